#pragma once

#include <memory>
#include <span>

#include "targets/x86/assembler/mnemonics.h"

namespace lockstep::targets::x86 {

/// Has asmjit check and encode the instructions of inline assembly.
class InstructionEncoder {
 public:
  struct Encoded {
    std::span<const u8> bytes;  ///< They last until the next instruction.
    /// The one operand whose value is not a number, if any, and the bytes that await it.
    const syntax::Argument* symbolic = nullptr;
    u32 field = 0;
    u32 fieldBytes = 4;
  };

  InstructionEncoder();
  InstructionEncoder(const InstructionEncoder&) = delete;
  InstructionEncoder& operator=(const InstructionEncoder&) = delete;
  ~InstructionEncoder();

  static bool knows(std::string_view name);
  /// Empty if there is no such instruction with these operands.
  std::optional<Encoded> encode(const syntax::Reading& reading);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::targets::x86
