#pragma once

#include <array>
#include <string>
#include <vector>

#include "isel/image/kernel.h"
#include "jit/ir/linkage.h"
#include "lockstep/error.h"

namespace lockstep::isel {

/// An image that Lockstep loads has only the first four. An object's further sections count from FirstNamed.
// NOLINTNEXTLINE(performance-enum-size)
enum class SectionId : u32 { Text, ReadOnly, Data, Zeroed, Undefined, Common, FirstNamed };
inline constexpr std::size_t kSectionCount = 4;

/// As in ELF's RELA form: the addend is here, and the bytes at the place hold zero in its stead.
struct Relocation {
  u64 offset = 0;
  u32 type = 0;  ///< The ELF relocation number of the image's machine.
  u32 symbol = 0;
  i64 addend = 0;
};

struct Section {
  std::vector<u8> bytes;  ///< Empty for the zeroed section.
  u64 size = 0;
  u64 alignment = 1;
  std::vector<Relocation> relocations;
  u64 linkedAddress = 0;
};

struct NamedSection : Section {
  std::string name;
  SectionId kind = SectionId::Data;  ///< The usual section that it is like.
  bool isThreadLocal = false;
  bool isAllocated = true;  ///< Else only tools read it.
  bool isRetained = false;  ///< From the linker's garbage collection.
  std::string group;        ///< The comdat, if any.
};

struct Symbol {
  enum class Binding : u8 { Local, Global, Weak };

  std::string name;
  SectionId section = SectionId::Undefined;
  Binding binding = Binding::Global;
  bool isFunction = false;
  bool isThreadLocal = false;
  bool isIfunc = false;  ///< Only in an object.
  ir::Visibility visibility = ir::Visibility::Default;
  u64 offset = 0;  ///< Of a common symbol: its alignment.
  u64 size = 0;
  u32 kernel = kNone;   ///< An index into the image's `kernels`.
  u32 refusal = kNone;  ///< If it is undefined because it was refused: an index into the image's `refusals`.
};

/// A definition that is not in the image, because it or something that it uses could not be compiled.
struct Refusal {
  /// The error, with a cause that names the definition.
  Error describe() const;

  std::string name;
  Error error;
};

/// The functions to call before `main`, or after it.
struct Hooks {
  static constexpr u32 kDefaultPriority = 65535;

  struct Entry {
    u32 priority = kDefaultPriority;
    u32 symbol = 0;
  };

  /// The ELF section for the entries of this priority.
  std::string section(u32 priority) const;

  std::string_view global;  ///< The IR's list.
  std::string_view sectionStem;
  std::vector<Entry> entries;  ///< By rising priority. Constructors run forwards, and destructors backwards.
};

/// The code from `offset` in the text section to the next entry's comes from this line. 0 is no line.
struct LineEntry {
  u64 offset = 0;
  u32 file = 0;  ///< An index into the image's `sourceFiles`.
  u32 line = 0;
  u32 column = 0;
};

/// Relocatable code and data. Loading, simulating and writing ELF all start from here.
struct Image {
  Section& operator[](SectionId id) {
    return id < SectionId::FirstNamed ? sections[static_cast<u8>(id)] : named[namedIndex(id)];
  }
  const Section& operator[](SectionId id) const { return const_cast<Image&>(*this)[id]; }
  static u32 namedIndex(SectionId id) {
    return static_cast<u32>(id) - static_cast<u32>(SectionId::FirstNamed);
  }
  static SectionId namedId(u32 index) { return SectionId{index + static_cast<u32>(SectionId::FirstNamed)}; }

  std::array<Section, kSectionCount> sections;
  std::vector<NamedSection> named;
  Section frames;                ///< `.eh_frame`, without an end mark.
  std::vector<LineEntry> lines;  ///< By rising offset. Empty unless the module was read with its lines.
  std::vector<std::string> sourceFiles;
  std::vector<Symbol> symbols;
  std::vector<KernelInfo> kernels;
  KernelInfo::Abi kernelAbi = KernelInfo::Abi::Bare;  ///< Also of an image without kernels.
  u32 codeObjectVersion = 0;                          ///< For amdhsa.
  std::vector<Refusal> refusals;
  bool isLinked = false;  ///< Its sections must stay as far apart as their `linkedAddress`es are.
  Hooks constructors{"llvm.global_ctors", ".init_array"};
  Hooks destructors{"llvm.global_dtors", ".fini_array"};
  std::string assembly;  ///< The whole image as assembler text, if that was asked for.
};

}  // namespace lockstep::isel
