#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jit/support/bits.h"

namespace lockstep::targets::x86 {

class InstructionEncoder;

/// A place whose bytes depend on where sections and symbols end up.
struct Fixup {
  u32 offset = 0;
  u32 type = 0;  ///< An ELF relocation.
  i64 addend = 0;
  u32 section = kNone;  ///< It counts from the start of this section,
  std::string symbol;   ///< or else from this symbol, which the text does not define.
};

struct AssembledSection {
  std::string name;
  std::string flags;  ///< As `.section` spells them, such as `aw`.
  std::string group;
  std::string symbol;  ///< A weak name for its start.
  u64 alignment = 1;
  std::vector<u8> bytes;
  std::vector<Fixup> fixups;
};

/// Turns one statement of inline assembly, with its operands filled in, into bytes. It knows nothing of any
/// other statement. The text starts in AT&T's syntax.
class Assembler {
 public:
  Assembler();
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;
  ~Assembler();

  /// The first section is the code. Throws a Failure of kind Unsupported that names what it cannot do.
  std::vector<AssembledSection> run(std::string_view text);

 private:
  std::unique_ptr<InstructionEncoder> encoder_;
};

}  // namespace lockstep::targets::x86
