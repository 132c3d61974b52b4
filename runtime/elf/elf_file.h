#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "isel/image/image.h"
#include "isel/image/object_format.h"

namespace lockstep::runtime {

/// The container of a relocatable ELF file: its header, section table and names.
class ElfFile {
 public:
  using Bytes = std::vector<u8>;

  struct Section {
    std::string name;
    u32 type = 0;
    u64 flags = 0;
    u64 alignment = 1;
    Bytes bytes;
    u64 size = 0;  ///< Of a section without bytes.
    u32 link = 0;
    u32 info = 0;
    u64 entrySize = 0;
    u64 address = 0;
  };

  /// Only an object for a linker has thread-local symbols. In a loaded image they name plain variables.
  explicit ElfFile(const isel::ObjectFormat& format, bool hasThreadLocals = false)
      : format_(format), hasThreadLocals_(hasThreadLocals) {}

  unsigned wordSize() const { return format_.is64Bit ? 8 : 4; }
  void put(Bytes& out, u64 value, unsigned size) const;
  void putWord(Bytes& out, u64 value) const { put(out, value, wordSize()); }

  /// Adds the image's sections, which must come first, and then its symbol table. Gives each symbol's number.
  std::vector<u32> addImage(const isel::Image& image);
  static constexpr u32 kSymbolTable = 1 + isel::kSectionCount;

  /// The place of one of the image's sections among `sections`.
  u32 indexOf(isel::SectionId id) const;
  /// The number of that section's own symbol, in a file without explicit addends.
  static u32 symbolOf(isel::SectionId id);
  /// Puts the section that was added last into the same group as `member`, if that is in one.
  void joinGroupOf(u32 member);

  /// Adds the string table, and gives the whole file.
  Bytes finish();

  std::vector<Section> sections = std::vector<Section>(1);

 private:
  void addNamedSections(const isel::Image& image, const std::map<std::string_view, u32>& signatures);
  u32 addString(std::string_view text);
  void putSymbol(Bytes& out, const isel::Symbol& symbol, bool isSection = false);

  const isel::ObjectFormat& format_;
  bool hasThreadLocals_;
  u32 firstNamed_ = kSymbolTable + 1;
  std::map<u32, u32> groupOf_;
  bool isGnu_ = false;  // Linkers heed a retained section only in such a file.
  Bytes strings_ = Bytes(1);
};

}  // namespace lockstep::runtime
