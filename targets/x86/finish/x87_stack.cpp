// The allocator sees seven flat x87 registers. This pass follows where on the stack each of them lies, and
// adds the exchanges, copies and pops that bring an operand to the top. The eighth place holds a copy.
//
// The invariant is that between instructions the stack holds exactly the live registers. Blocks that are
// joined by edges form a bundle, with one order for all the registers that any of its blocks needs at its
// start: a block leaves them in that order, and its successor pops those that it has no use for. So no edge
// needs code of its own.
#include "targets/x86/finish/x87_stack.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace lockstep::targets::x86 {
namespace {

/// A bit for each register.
using Registers = u8;
/// Registers by number, from the bottom up.
using Stack = std::vector<u8>;

constexpr u8 kCopy = kX87Registers;
constexpr Registers bitOf(unsigned number) { return 1 << number; }

/// The forms of an operation. A reversed one has its right operand in its destination.
struct Arithmetic {
  Opcode plain;
  Opcode reversed;
  Opcode popping;
  Opcode reversedPopping;
};
constexpr Arithmetic kArithmeticForms[] = {{Fadd, Fadd, Faddp, Faddp},
                                           {Fmul, Fmul, Fmulp, Fmulp},
                                           {Fsub, Fsubr, Fsubp, Fsubrp},
                                           {Fdiv, Fdivr, Fdivp, Fdivrp}};

/// The x87 registers among an instruction's operands. No instruction has more than two of either kind.
struct Effects {
  std::array<u8, 2> defs{};
  std::array<u8, 2> uses{};
  u8 defCount = 0;
  u8 useCount = 0;
  Registers written = 0;
  Registers read = 0;
};

Effects effectsOf(const MachineFunction& function, const MachineInst& inst) {
  Effects effects;
  const std::span<const Operand> operands = function.operandsOf(inst);
  for (const Operand& operand : operands) {
    if (!isX87(operand.reg)) continue;
    const u8 number = operand.reg - St0;
    // The allocator's moves have their destination first.
    const bool writes = operand.is(Operand::Kind::Phys) ? &operand == operands.data() : operand.isDef();
    (writes ? effects.defs[effects.defCount++] : effects.uses[effects.useCount++]) = number;
    (writes ? effects.written : effects.read) |= bitOf(number);
  }
  if (inst.clobbers != 0) effects.written = lowMask(kX87Registers);
  return effects;
}

class Stackifier {
 public:
  explicit Stackifier(MachineFunction& function) : function_(function) {}

  void run() {
    findLiveness();
    findBundles();
    for (u32 block = 0; block < function_.blocks.size(); ++block) rewriteBlock(block);
    function_.insts = std::move(code_);
  }

 private:
  struct Bundle {
    Registers live = 0;  // None where no edge enters: the caller and the unwinder leave the stack empty.
    std::optional<Stack> order;
  };

  Registers liveOut(u32 block) const {
    Registers live = 0;
    for (const isel::MachineEdge& edge : function_.edgesOf(block)) live |= liveIn_[edge.target];
    return live;
  }

  void findLiveness() {
    const u32 count = function_.blocks.size();
    liveIn_.assign(count, 0);
    std::vector<Registers> written(count);
    std::vector<std::vector<u32>> predecessors(count);
    for (u32 block = 0; block < count; ++block) {
      for (const MachineInst& inst : function_.instsOf(block)) {
        const Effects effects = effectsOf(function_, inst);
        liveIn_[block] |= effects.read & ~written[block];
        written[block] |= effects.written;
      }
      for (const isel::MachineEdge& edge : function_.edgesOf(block))
        predecessors[edge.target].push_back(block);
    }
    std::vector<u32> work(count);
    std::iota(work.begin(), work.end(), 0);
    while (!work.empty()) {
      const u32 block = work.back();
      work.pop_back();
      for (const u32 before : predecessors[block]) {
        const Registers added = liveIn_[block] & ~written[before] & ~liveIn_[before];
        liveIn_[before] |= added;
        if (added != 0) work.push_back(before);
      }
    }
  }

  /// The bundle at a block's start.
  u32 bundleOf(u32 block) {
    while (leaders_[block] != block) block = leaders_[block] = leaders_[leaders_[block]];
    return block;
  }

  void findBundles() {
    const u32 count = function_.blocks.size();
    leaders_.resize(count);
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (u32 block = 0; block < count; ++block) {
      const std::span<const isel::MachineEdge> edges = function_.edgesOf(block);
      for (const isel::MachineEdge& edge : edges) leaders_[bundleOf(edge.target)] = bundleOf(edges[0].target);
    }
    bundles_.resize(count);
    for (u32 block = 0; block < count; ++block) {
      for (const isel::MachineEdge& edge : function_.edgesOf(block))
        bundles_[bundleOf(edge.target)].live |= liveIn_[edge.target];
    }
  }

  static Operand place(unsigned depth) { return isel::phys(St0 + depth); }
  unsigned depthOf(u8 number) const { return stack_.end() - 1 - std::ranges::find(stack_, number); }
  bool holds(u8 number) const { return std::ranges::count(stack_, number) != 0; }

  void put(Opcode opcode, std::initializer_list<Operand> operands, u32 aux = 0) {
    code_.push_back(function_.makeInst(opcode, operands, aux));
  }

  void exchangeWith(unsigned depth) {
    if (depth == 0) return;
    put(Fxch, {place(depth)});
    std::swap(stack_.back(), stack_[stack_.size() - 1 - depth]);
  }

  /// Puts the register's value on top, to be overwritten or popped.
  void take(u8 number, Registers kept) {
    if ((kept & bitOf(number)) == 0) return exchangeWith(depthOf(number));
    put(Fld, {place(depthOf(number))});
    stack_.push_back(kCopy);
  }

  /// Makes the stack hold just these registers. One that no instruction has written may hold anything.
  void settle(Registers live) {
    for (std::size_t i = stack_.size(); i-- > 0;) {
      if ((live & bitOf(stack_[i])) != 0) continue;
      put(Fstp, {place(stack_.size() - 1 - i)});
      stack_[i] = stack_.back();
      stack_.pop_back();
    }
    for (u8 number = 0; live >> number != 0; ++number) {
      if ((live & bitOf(number)) == 0 || holds(number)) continue;
      put(Fldz, {});
      stack_.push_back(number);
    }
  }

  /// `order` has the same registers as the stack.
  void arrange(const Stack& order) {
    while (stack_ != order) {
      const auto home = stack_.back() != order.back() ? std::ranges::find(order, stack_.back())
                                                      : std::ranges::mismatch(order, stack_).in1;
      exchangeWith(order.end() - 1 - home);
    }
  }

  /// The register's earlier value may still be on the stack, as a dead operand.
  void name(unsigned depth, u8 number) {
    std::ranges::replace(stack_, number, kCopy);
    stack_[stack_.size() - 1 - depth] = number;
  }

  void compute(const Arithmetic& forms, const Effects& effects, Registers kept) {
    const auto [left, right] = effects.uses;
    const auto dies = [&](u8 number) { return (kept & bitOf(number)) == 0; };
    const bool isReady = (stack_.back() == left || stack_.back() == right) && (dies(left) || dies(right));
    const bool rightIsOnTop = isReady ? stack_.back() != left : !dies(left) && dies(right);
    if (!isReady) take(rightIsOnTop ? right : left, kept);
    const u8 other = rightIsOnTop ? left : right;
    const unsigned depth = depthOf(other);
    if (!dies(other) || depth == 0) {
      put(rightIsOnTop ? forms.reversed : forms.plain, {place(0), place(depth)});
      return name(0, effects.defs[0]);
    }
    if (!dies(stack_.back())) {
      put(rightIsOnTop ? forms.plain : forms.reversed, {place(depth), place(0)});
      return name(depth, effects.defs[0]);
    }
    put(rightIsOnTop ? forms.popping : forms.reversedPopping, {place(depth)});
    stack_.pop_back();
    name(depth - 1, effects.defs[0]);
  }

  /// `kept` are the registers whose present values outlive the instruction.
  void rewrite(MachineInst inst, const Effects& effects, Registers kept) {
    const u8 result = effects.defs[0];
    const auto [first, second] = effects.uses;
    const auto opcode = static_cast<Opcode>(inst.opcode);
    if (const auto* forms = std::ranges::find(kArithmeticForms, opcode, &Arithmetic::plain);
        forms != std::end(kArithmeticForms)) {
      return compute(*forms, effects, kept);
    }
    const auto slot = [&](unsigned position) { return function_.operandsOf(inst)[position]; };
    switch (inst.opcode) {
      case isel::kUndef: return;
      case isel::kMove:
        if ((kept & bitOf(first)) == 0) return name(depthOf(first), result);
        take(first, kept);
        return name(0, result);
      case isel::kReload:
        put(Fld, {memoryHeader(0, 0), slot(1), Operand()}, Details{kExtendedBytes}.packed());
        return stack_.push_back(result);
      case isel::kSpill:
        take(first, kept);
        put(Fstp, {memoryHeader(0, 0), slot(0), Operand()}, Details{kExtendedBytes}.packed());
        return stack_.pop_back();
      case Call:
        for (unsigned i = effects.defCount; i-- > 0;) stack_.push_back(effects.defs[i]);
        return code_.push_back(inst);
      case Ret:
        arrange(effects.useCount == 1 ? Stack{first} : Stack{second, first});
        stack_.clear();
        return code_.push_back(inst);
      case Fld:
      case Fild:
      case Fldz:
      case Fld1:
        ++inst.firstOperand;
        --inst.operandCount;
        stack_.push_back(result);
        return code_.push_back(inst);
      case Fstp:
      case Fisttp:
        take(first, kept);
        --inst.operandCount;
        stack_.pop_back();
        return code_.push_back(inst);
      case Fucomi:
        exchangeWith(depthOf(first));
        if ((kept & bitOf(first)) != 0) return put(Fucomi, {place(depthOf(second))});
        put(Fucomip, {place(depthOf(second))});
        return stack_.pop_back();
      default:
        // An operation on the top, or a conditional move to it.
        take(first, kept);
        effects.useCount == 1 ? put(opcode, {}) : put(opcode, {place(depthOf(second))});
        return name(0, result);
    }
  }

  void rewriteBlock(u32 block) {
    const std::span<const MachineInst> insts = function_.instsOf(block);
    liveAfter_.resize(insts.size());
    Registers live = liveOut(block);
    for (std::size_t i = insts.size(); i-- > 0;) {
      const Effects effects = effectsOf(function_, insts[i]);
      liveAfter_[i] = live;
      live = (live & ~effects.written) | effects.read;
    }

    const u32 start = code_.size();
    Bundle& entry = bundles_[bundleOf(block)];
    if (!entry.order) {
      entry.order.emplace();
      for (u8 number = 0; number < kX87Registers; ++number) {
        if ((entry.live & bitOf(number)) != 0) entry.order->push_back(number);
      }
    }
    stack_ = *entry.order;
    const std::span<const isel::MachineEdge> edges = function_.edgesOf(block);
    if (insts.size() > 1 || edges.empty()) settle(live);
    for (std::size_t i = 0; i < insts.size(); ++i) {
      if (i + 1 == insts.size() && !edges.empty()) {
        // None of this touches the flags that a branch reads.
        Bundle& exit = bundles_[bundleOf(edges[0].target)];
        settle(exit.live);
        if (!exit.order) exit.order = stack_;
        arrange(*exit.order);
        code_.push_back(insts[i]);
        break;
      }
      const Effects effects = effectsOf(function_, insts[i]);
      const std::size_t first = code_.size();
      effects.defCount + effects.useCount == 0 ? code_.push_back(insts[i])
                                               : rewrite(insts[i], effects, liveAfter_[i] & ~effects.written);
      settle(liveAfter_[i]);
      if (first < code_.size()) code_[first].location = insts[i].location;
    }
    function_.blocks[block].firstInst = start;
    function_.blocks[block].instCount = code_.size() - start;
  }

  MachineFunction& function_;
  std::vector<Registers> liveIn_;
  std::vector<Registers> liveAfter_;
  std::vector<u32> leaders_;
  std::vector<Bundle> bundles_;
  std::vector<MachineInst> code_;
  Stack stack_;
};

}  // namespace

void stackifyX87(MachineFunction& function) {
  if (function.usedRegisters.hasAny(St0, kX87Registers)) Stackifier(function).run();
}

}  // namespace lockstep::targets::x86
