// A symbolic run. Each cell (a register unit or a slot) holds a set of names: moves copy sets, a definition
// starts a new one, an edge adds each parameter's name wherever its argument is, and a join intersects.
#include "isel/allocate/checker.h"

#include <algorithm>
#include <set>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

/// Unit `part` of a value.
struct Name {
  u32 value;
  u32 part;
  auto operator<=>(const Name&) const = default;
};

struct Fact {
  u32 cell;
  Name name;
  auto operator<=>(const Fact&) const = default;
};
using Facts = std::vector<Fact>;

constexpr u32 kCellsPerSlot = 4;

class Checker {
 public:
  Checker(const MachineFunction& function, const RegisterFile& registers, const Liveness& liveness)
      : function_(function),
        registers_(registers),
        liveness_(liveness),
        entries_(function.blocks.size()),
        reached_(function.blocks.size()),
        cells_(slotCell(function.slots.size())),
        liveAt_(function.vregs.size(), kNone) {}

  void run() {
    reached_[0] = true;
    // Facts only shrink, so a use that fails on the way would fail at the end too.
    for (pending_ = {0}; !pending_.empty();) runBlock(pending_.extract(pending_.begin()).value());
  }

 private:
  static u32 slotCell(u64 slot) { return kMaxUnits + kCellsPerSlot * slot; }
  static u32 cellOf(const Operand& operand) {
    return operand.is(Operand::Kind::Slot)      ? slotCell(operand.id)
           : operand.is(Operand::Kind::Spilled) ? slotCell(operand.value)
                                                : operand.reg;
  }
  const RegClass& classOf(u32 value) const { return registers_.classes[function_.vregs[value].regClass]; }

  void require(bool holds, const Operand& operand, std::string_view what) const {
    if (!holds) internalError(cat("register allocation: v", operand.id, " in block ", block_, ' ', what));
  }

  void set(u32 cell, std::vector<Name> names) {
    touched_.push_back(cell);
    cells_[cell] = std::move(names);
  }

  /// The slot of a value that stays there is taken to hold it, since following it would cost what that saves.
  void assumeResident(const Operand& operand) {
    const u32 slot = (cellOf(operand) - kMaxUnits) / kCellsPerSlot;
    const auto found = std::ranges::lower_bound(liveness_.residents, slot, {}, &std::pair<u32, VReg>::first);
    if (found == liveness_.residents.end() || found->first != slot) return;
    for (u32 part = 0; part < classOf(index(found->second)).width; ++part)
      set(slotCell(slot) + part, {{index(found->second), part}});
  }

  void checkConstraints(std::span<const Operand> operands, std::size_t i) const {
    const Operand& operand = operands[i];
    const RegClass& regClass = classOf(operand.id);
    require(operand.reg != kNoReg, operand, "has no register");
    require(operand.has(kFixed) ? operand.reg == operand.value
                                : regClass.units.has(operand.reg) && operand.reg % regClass.width == 0,
            operand, "is in a wrong register");
    require(!operand.has(kTied) || operand.has(kLoosely) || operand.reg == operands[operand.value].reg,
            operand, "is not tied");
    require(!operand.has(kNext) || operand.reg == operands[i - 1].reg + 1, operand,
            "is apart from its group");
    for (const Operand& other : operands) {
      const bool mustDiffer =
          operand.isDef() && &other != &operand && (other.isDef() || (other.isUse() && operand.has(kEarly)));
      require(!mustDiffer || other.reg >= operand.reg + regClass.width ||
                  operand.reg >= other.reg + classOf(other.id).width,
              operand, "overlaps another operand");
    }
  }

  void runInst(const MachineInst& inst) {
    const std::span<const Operand> operands = function_.operandsOf(inst);
    if (inst.opcode == kMove || inst.opcode == kSpill || inst.opcode == kReload) {
      const RegClass& moved = registers_.classes[inst.aux];
      if (inst.opcode == kReload) assumeResident(operands[1]);
      for (u32 part = 0; part < moved.width; ++part) {
        std::vector<Name> names = cells_[cellOf(operands[1]) + part];
        // A narrow move does not carry a wide value that shares the unit.
        std::erase_if(names, [&](Name name) {
          return classOf(name.value).spillBytes * moved.width > moved.spillBytes * classOf(name.value).width;
        });
        set(cellOf(operands[0]) + part, std::move(names));
      }
      return;
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Operand& operand = operands[i];
      if (operand.is(Operand::Kind::Reg)) checkConstraints(operands, i);
      if (operand.is(Operand::Kind::Spilled)) assumeResident(operand);
      if (!operand.isUse() && !operand.is(Operand::Kind::Spilled)) continue;
      for (u32 part = 0; part < classOf(operand.id).width; ++part) {
        require(std::ranges::count(cells_[cellOf(operand) + part], Name{operand.id, part}) != 0, operand,
                "is read from a place that lacks it");
      }
    }
    registers_.clobbers[inst.clobbers].forEach([&](PhysReg unit) { cells_[unit].clear(); });
    for (const Operand& operand : operands) {
      for (u32 part = 0; operand.isDef() && part < classOf(operand.id).width; ++part)
        set(operand.reg + part, {{operand.id, part}});
    }
  }

  /// A value's earlier incarnations are dropped here, since a value is not live on the way to its definition.
  Facts factsAfter(const MachineEdge& edge) {
    const bool isOnEdge = function_.blocks[edge.target].source == kNone;
    std::vector<std::pair<u32, u32>> renamings;
    if (!isOnEdge) {
      for (const VReg value : liveness_.liveIn[edge.target]) liveAt_[index(value)] = edge.target;
      const std::span<const VReg> arguments = function_.argumentsOf(edge);
      for (std::size_t i = 0; i < arguments.size(); ++i)
        renamings.emplace_back(index(arguments[i]), index(function_.paramsOf(edge.target)[i]));
      std::ranges::sort(renamings);
    }
    Facts facts;
    for (const u32 cell : touched_) {
      for (const Name name : cells_[cell]) {
        if (isOnEdge || liveAt_[name.value] == edge.target) facts.push_back({cell, name});
        for (const auto& [argument, param] :
             std::ranges::equal_range(renamings, name.value, {}, &std::pair<u32, u32>::first)) {
          facts.push_back({cell, {param, name.part}});
        }
      }
    }
    std::ranges::sort(facts);
    return facts;
  }

  void runBlock(u32 block) {
    block_ = block;
    for (const Fact& fact : entries_[block]) {
      touched_.push_back(fact.cell);
      cells_[fact.cell].push_back(fact.name);
    }
    for (const MachineInst& inst : function_.instsOf(block)) runInst(inst);
    std::ranges::sort(touched_);
    touched_.erase(std::unique(touched_.begin(), touched_.end()), touched_.end());

    for (const MachineEdge& edge : function_.edgesOf(block)) {
      Facts facts = factsAfter(edge);
      Facts& entry = entries_[edge.target];
      if (reached_[edge.target]) {
        std::erase_if(facts, [&](const Fact& fact) { return !std::ranges::binary_search(entry, fact); });
        if (facts.size() == entry.size()) continue;
      }
      reached_[edge.target] = true;
      entry = std::move(facts);
      pending_.insert(edge.target);
    }
    for (const u32 cell : touched_) cells_[cell].clear();
    touched_.clear();
  }

  const MachineFunction& function_;
  const RegisterFile& registers_;
  const Liveness& liveness_;
  std::vector<Facts> entries_;
  std::vector<bool> reached_;
  std::set<u32> pending_;
  std::vector<std::vector<Name>> cells_;
  std::vector<u32> touched_;
  std::vector<u32> liveAt_;
  u32 block_ = 0;
};

}  // namespace

void checkAllocation(const MachineFunction& function, const RegisterFile& registers,
                     const Liveness& liveness) {
  Checker(function, registers, liveness).run();
}

}  // namespace lockstep::isel
