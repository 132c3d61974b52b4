// The allocator on an invented machine with few registers and every kind of constraint, held by the checker;
// and the checker itself, on allocations that were damaged.
#include "isel/allocate/allocator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "isel/allocate/checker.h"
#include "jit/support/failure.h"

namespace lockstep::isel {
namespace {

enum TestClass : u8 { kSingle, kPair };
constexpr u16 kWork = kFirstTargetOpcode;

RegisterFile smallMachine() {
  RegisterFile registers;
  registers.classes = {{.units = RegSet::range(0, 12), .groupAlign = 2},
                       {.units = RegSet::range(0, 12), .width = 2, .spillBytes = 8}};
  registers.clobbers[kCallClobbers] = RegSet::range(0, 7);
  return registers;
}

/// A loop around a diamond, with random instructions in each block.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    function.vregs.resize(1);
    function.hasCalls = true;
    function.loops = {{.header = 1, .end = 5}};
    function.blocks.resize(6);
    for (const u32 block : {1, 4}) {
      function.blocks[block].firstParam = function.valueLists.size();
      function.blocks[block].paramCount = below(12);
      for (u32 i = 0; i < function.blocks[block].paramCount; ++i)
        function.valueLists.push_back(fresh(below(4) == 0 ? kPair : kSingle));
    }
    for (const u8 regClass : {kSingle, kPair}) {
      live_.push_back(fresh(regClass));
      function.vregs.back().constant = function.constants.size();
      function.constants.push_back(function.makeInst(kWork, std::array{defOf(live_.back())}));
    }
    const std::vector<std::vector<u32>> successors = {{1}, {2, 3}, {4}, {4}, {1, 5}, {}};
    for (u32 block = 0; block < successors.size(); ++block) {
      const std::vector<VReg> dominating = live_;
      fill(block, successors[block]);
      if (block == 2 || block == 3) live_ = dominating;
    }
  }

  MachineFunction function;

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  VReg fresh(u8 regClass) {
    function.vregs.push_back({regClass});
    return static_cast<VReg>(function.vregs.size() - 1);
  }
  Operand define(u8 regClass) { return defOf(made_.emplace_back(fresh(regClass))); }
  Operand use(u8 regClass) {
    for (;;) {
      const VReg value = live_[below(live_.size())];
      if (function.vregs[index(value)].regClass == regClass) return useOf(value);
    }
  }

  std::vector<Operand> randomOperands(unsigned kind) {
    switch (kind) {
      case 0:
        return {define(kSingle).fixedTo(0), use(kSingle).fixedTo(1), use(kPair).fixedTo(2),
                use(kSingle).fixedTo(0), use(kSingle)};
      case 1: return {define(kSingle).tiedTo(1).with(kCommutes), use(kSingle), use(kSingle).with(kMaySpill)};
      case 2: return {define(kPair).tiedTo(1), use(kPair), use(kSingle)};
      case 3: return {define(kPair).with(kEarly), use(kSingle), use(kPair)};
      case 4:
        return {define(kSingle), use(kSingle), use(kSingle).with(kNext), use(kSingle).with(kNext),
                use(kPair)};
      case 5: return {define(kSingle), define(kSingle).with(kNext), use(kSingle), use(kPair)};
      case 6: return {define(kSingle).tiedTo(1), use(kSingle), use(kSingle).fixedTo(5)};
      case 7:
        return {define(kSingle).fixedTo(3).with(kEarly), define(kPair), use(kSingle).fixedTo(4),
                use(kSingle)};
      default: return {define(kSingle).tiedTo(1).with(kLoosely), use(kSingle), use(kPair)};
    }
  }

  void fill(u32 number, const std::vector<u32>& successors) {
    MachineBlock& block = function.blocks[number];
    block.firstInst = function.insts.size();
    block.source = number;
    block.loop = number >= 1 && number < 5 ? 0 : kNone;
    block.frequency = block.loop == kNone ? 1 : 1 + below(8);
    for (const VReg param : function.paramsOf(number)) live_.push_back(param);
    for (unsigned count = below(12); count > 0; --count) {
      const unsigned kind = below(9);
      function.insts.push_back(function.makeInst(kWork, randomOperands(kind)));
      if (kind == 0) function.insts.back().clobbers = kCallClobbers;
      live_.insert(live_.end(), made_.begin(), made_.end());
      made_.clear();
    }
    std::vector<Operand> terminator;
    block.firstEdge = function.edges.size();
    block.edgeCount = successors.size();
    for (const u32 target : successors) {
      terminator.push_back(blockOperand(target));
      function.edges.push_back({target, static_cast<u32>(function.valueLists.size()), block.frequency / 2});
      for (u32 i = 0; i < function.blocks[target].paramCount; ++i) {
        function.valueLists.push_back(
            use(function.vregs[index(function.paramsOf(target)[i])].regClass).vreg());
      }
    }
    if (successors.size() != 1) terminator.push_back(use(kSingle));
    function.insts.push_back(function.makeInst(successors.size() == 1 ? u16{kJump} : kWork, terminator));
    block.instCount = function.insts.size() - block.firstInst;
  }

  std::mt19937 random_;
  std::vector<VReg> live_;
  std::vector<VReg> made_;
};

std::string complaint(const MachineFunction& function, const RegisterFile& registers,
                      const Allocator& allocator) {
  try {
    checkAllocation(function, registers, allocator.liveness());
    return "";
  } catch (const Failure& failure) {
    return failure.error.cause;
  }
}

TEST(Allocator, SatisfiesEveryConstraintUnderPressure) {
  const RegisterFile registers = smallMachine();
  Allocator allocator(registers);
  for (unsigned seed = 0; seed < 3000; ++seed) {
    MachineFunction function = RandomProgram(seed).function;
    allocator.run(function);
    ASSERT_EQ(complaint(function, registers, allocator), "")
        << "seed " << seed << '\n'
        << print(function, [](u16) { return std::string_view("work"); });
  }
}

TEST(Checker, NoticesAMissingMoveSpillOrReload) {
  const RegisterFile registers = smallMachine();
  Allocator allocator(registers);
  for (const u16 opcode : {kMove, kSpill, kReload}) {
    int damaged = 0;
    int noticed = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
      MachineFunction function = RandomProgram(seed).function;
      allocator.run(function);
      damaged += std::ranges::count(function.insts, opcode, &MachineInst::opcode) != 0 ? 1 : 0;
      for (MachineInst& inst : function.insts) {
        if (inst.opcode == opcode) inst = {kWork};
      }
      noticed += complaint(function, registers, allocator).empty() ? 0 : 1;
    }
    EXPECT_GT(damaged, 50);
    EXPECT_EQ(noticed, damaged) << "opcode " << opcode;
  }
}

}  // namespace
}  // namespace lockstep::isel
