#pragma once

#include "sim/wave/fault.h"
#include "sim/wave/lanewise.h"
#include "sim/wave/port.h"
#include "targets/r600/bundle.h"

// An operation without a handler must not compile, whatever the build's flags.
#pragma GCC diagnostic error "-Wswitch"

namespace lockstep::sim::wave::r600 {

namespace isa = targets::r600;

/// Global memory starts above every index of a word, so an atomic's operand shows which of the two it is.
inline constexpr u32 kGlobalStart = u32{1} << 30;

/// What the clauses of one wave work on.
struct State {
  Row& gpr(unsigned number, unsigned channel) { return gprs[number * isa::kChannels + channel]; }

  std::array<Row, isa::kGprs * isa::kChannels> gprs;
  /// Each slot's result in the bundle before, and in this one. The two change places.
  std::array<std::array<Row, isa::kSlots>, 2> results;
  Row addressRegister;
  /// What each lane's last atomic put into the return buffer, and at which word.
  Row returned;
  Row returnPlaces;
  std::vector<Row> queue;
  std::size_t queueHead = 0;
  unsigned current = 0;

  Mask active = 0;
  Mask activeAfterClause = 0;
  Mask predicate = 0;

  bool trapsOnRegisterIndex = true;
  u32 waveId = 0;
  u32 arguments = 0;  ///< The global address of constant buffer 0.
  u32 frames = 0;
  Port global;
  Port local;
};

inline Mask lanesOf(const State& state, const isa::Alu& inst) {
  if (inst.predication == isa::Predication::Off) return state.active;
  return state.active & (inst.predication == isa::Predication::WhereOne ? state.predicate : ~state.predicate);
}

/// A source as an instruction reads it.
struct Input {
  enum class Kind : u8 {
    Register,  ///< `value` counts the rows of `gprs`.
    Previous,  ///< The result of slot `value` in the bundle before.
    Constant,  ///< It lies in `row`.
    Argument,  ///< `value` is the byte in constant buffer 0.
    Indexed,
    Queue,
    Frames,
    WaveId,
    Neighbour,  ///< The result of slot `value` in this bundle.
  };

  Kind kind = Kind::Constant;
  u32 value = 0;
  u32 kept = ~u32{0};  ///< The modifiers, as bits to keep and then to flip.
  u32 flipped = 0;
  const Row* row = nullptr;
};

struct Operation {
  isa::Alu inst;
  std::array<Input, 3> inputs;
  LaneFunction compute = nullptr;  ///< Null for local memory and the barrier.
  u8 inputCount = 0;
  u8 slot = 0;
  bool isPlain = false;  ///< It only writes its register, in all active lanes.
  /// It is plain, and no later operation of the bundle reads its register, so it writes at once. Its result
  /// is then read from the register, never from `results`.
  bool isDirect = false;
  bool isModified = false;
  u16 row = 0;  ///< Of its register, in `gprs`.
};

struct DecodedBundle {
  std::vector<Operation> operations;  ///< From the last slot to the first.
  u32 address = 0;
  bool isBarrier = false;
  bool isDotProduct = false;
  bool isDirect = false;  ///< All of its operations are.
};

/// Null for an LDS instruction and for the barrier.
LaneFunction arithmeticOf(isa::Opcode opcode);

void execute(State& state, const DecodedBundle& bundle);
void execute(State& state, const isa::Fetch& fetch);
void executeStore(State& state, const isa::Control& store);
/// An LDS instruction, for `lanes`.
void accessLocal(State& state, isa::Opcode opcode, const LaneOperands& operands, Mask lanes);

}  // namespace lockstep::sim::wave::r600
