#pragma once

#include <memory>

#include "targets/x86/instructions.h"

namespace lockstep::targets::x86 {

/// Turns the back end's own instructions into bytes, through asmjit.
class Encoder {
 public:
  Encoder();
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  void restart();
  std::span<const u8> bytes() const;
  u32 size() const;
  void append(std::span<const u8> bytes);
  /// Returns where the four bytes for the instruction's symbol lie, if it has one.
  u32 encode(const Instruction& instruction);

  /// Jumps are sized after everything else is encoded, so they go to a buffer of the caller's. A jump
  /// without a condition has none.
  static unsigned jumpSize(bool isConditional, bool isShort) { return isShort ? 2 : isConditional ? 6 : 5; }
  static void appendJump(std::vector<u8>& code, const Condition* condition, bool isShort, i64 target);
  static void appendNops(std::vector<u8>& code, unsigned count);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::targets::x86
