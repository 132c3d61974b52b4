#pragma once

#include <deque>

#include "sim/wave/lanes.h"
#include "sim/wave/memory.h"
#include "targets/r600/bundle.h"

namespace lockstep::sim::wave::r600 {

namespace isa = targets::r600;

/// What the clauses of one wave work on.
struct State {
  Row& gpr(unsigned number, unsigned channel) { return gprs[number * isa::kChannels + channel]; }

  std::array<Row, isa::kGprs * isa::kChannels> gprs;
  /// Each slot's result in the bundle before, and in this one. The two change places.
  std::array<std::array<Row, isa::kSlots>, 2> results;
  unsigned current = 0;
  Row addressRegister;
  std::deque<Row> queue;

  Mask active = 0;
  Mask activeAfterClause = 0;
  Mask predicate = 0;
  std::array<isa::CacheLock, 2> locks;

  u32 waveId = 0;
  u32 arguments = 0;  ///< The global address of constant buffer 0.
  u32 frames = 0;
  MemoryPort global;
  MemoryPort local;
};

/// Computes all lanes of `result` from three sources.
using Arithmetic = void (*)(Row& result, const Row& a, const Row& b, const Row& c);
/// Null for an instruction that needs more than its sources.
Arithmetic arithmeticOf(isa::Opcode opcode);

struct Operation {
  isa::Alu inst;
  u8 slot = 0;
  Arithmetic arithmetic = nullptr;
};

struct DecodedBundle {
  std::vector<Operation> operations;  ///< From the last slot to the first.
  std::array<u32, isa::kMaxLiterals> literals{};
  u32 address = 0;
  bool isBarrier = false;
};

void execute(State& state, const DecodedBundle& bundle);
void execute(State& state, const isa::Fetch& fetch);
void executeStore(State& state, const isa::Control& store);
/// An LDS instruction, for `lanes`.
void accessLocal(State& state, isa::Opcode opcode, const Row& address, const Row& data, Mask lanes);

}  // namespace lockstep::sim::wave::r600
