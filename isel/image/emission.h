#pragma once

#include <optional>

#include "isel/gpu/call_needs.h"
#include "isel/image/image.h"
#include "isel/machine_ir.h"

namespace lockstep::isel {

/// The globals of one compile: the user's and the library's.
class Globals {
 public:
  explicit Globals(const ir::Module& module, ir::Linking linking = ir::Linking::InMemory)
      : module_(module), linking_(linking) {}

  const ir::Module& moduleOf(ir::GlobalId id) const;
  const ir::Global& operator[](ir::GlobalId id) const;
  const ir::Function& functionOf(ir::GlobalId id) const {
    return moduleOf(id).functions[(*this)[id].function];
  }
  /// Where the library and the user's module name the same external symbol, the user's id.
  ir::GlobalId canonical(ir::GlobalId id) const;
  /// Whether the image will define it.
  bool isDefined(ir::GlobalId id) const;
  /// Whether the image defines it, and no other shared object can take its place.
  bool isInReach(ir::GlobalId id) const;
  /// Whether code reaches it through a local symbol, since a linker would take its own for preemptible.
  bool hasLocalAlias(ir::GlobalId id) const;
  ir::Linking linking() const { return linking_; }
  std::string symbolName(ir::GlobalId id) const;
  std::string assemblyName(ir::GlobalId id) const;
  std::string localAliasName(ir::GlobalId id) const;

 private:
  const ir::Module& module_;
  ir::Linking linking_;
};

/// Quotes a name if an assembler needs that.
std::string quoteForAssembler(std::string_view name);

/// A relocation before symbols are numbered.
struct Reference {
  /// Stands for the constants of the function that holds the reference.
  static constexpr ir::GlobalId kOwnPool = kNone;

  u64 offset = 0;
  u32 type = 0;
  ir::GlobalId global = kOwnPool;
  i64 addend = 0;
  u32 block = kNone;  ///< In a jump table: the block of `global` that starts at `addend`.
  /// With kOwnPool: it means this one of the function's `fragments` instead.
  u32 fragment = kNone;
};

struct Piece {
  std::vector<u8> bytes;
  std::vector<Reference> references;
  u64 alignment = 1;
};

/// What inline assembly puts into a section other than its function's.
struct Fragment {
  NamedSection section;  ///< Without its contents. Only the first fragment of a group is kept.
  Piece piece;
  std::string symbol;  ///< A weak and hidden name for its start, if it has one.
};

std::string blockLabel(ir::GlobalId function, u32 block);

/// What a target's `finish` makes of one function.
struct Emission {
  /// Refers to a Global or Pool operand from `offset` in the code.
  void refer(u64 offset, u32 type, const Operand& address, i64 addend = 0);
  /// A Global, Pool or Block operand as an assembler expression.
  std::string spell(const Operand& operand) const;
  /// Adds a label for the block to the text, if text is wanted.
  void label(u32 block);
  /// Adds an instruction's line to the text. Its bytes are those from `start` to the code's end.
  void line(std::string_view instruction, std::size_t start);
  /// Says that the code appended next is for an instruction with this `location`.
  void locate(u32 location) {
    if (location != 0 && (locations.empty() || locations.back().second != location))
      locations.emplace_back(code.bytes.size(), location);
  }

  const Globals& globals;
  ir::GlobalId function;
  bool wantsText = false;
  bool showEncoding = false;
  std::string_view comment;

  Piece code;
  /// Starts as the machine function's. A table of code addresses refers to `function` itself.
  Piece pool;
  std::vector<Fragment> fragments;
  /// Its entry in `.eh_frame` and the common entry that this points to, if the target has unwinding.
  Piece frame;
  Piece commonFrame;
  std::vector<std::pair<u32, u32>> locations;  ///< Offsets in the code, and their locations.
  std::string text;
  std::optional<KernelInfo> kernel;
  CallSummary calls;  ///< Only on a GPU.
  /// Another compiler's code could not call it, so no other object is offered its symbol.
  bool hasOwnConvention = false;
};

}  // namespace lockstep::isel
