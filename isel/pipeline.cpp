#include "isel/pipeline.h"

#include <algorithm>
#include <set>

#include "isel/allocate/checker.h"
#include "isel/legalise/legalise.h"
#include "isel/schedule.h"
#include "jit/ir/attributes.h"
#include "jit/library/library.h"
#include "jit/opt/pointers.h"
#include "jit/opt/promote_slots.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "jit/text/spelling.h"

namespace lockstep::isel {
namespace {

constexpr std::string_view kPassNames[] = {"lower", "optimise", "legalise", "select", "allocate"};

/// A slot's address may have been kept in another slot, so promotion takes a few rounds.
constexpr int kPromotionRounds = 3;

bool needsOwnFrame(const ir::Function& function, const opt::Traits& traits) {
  const auto isCopied = [&](const ir::Parameter& param) {
    return traits.passesByValOnStack && param.attributes.has(ir::kByVal);
  };
  return std::ranges::any_of(function.params, isCopied) || opt::growsStack(function);
}

using Bodies = std::set<const ir::Function*>;

Bodies inlinedBy(const opt::Inliner& inliner, const ir::Function& caller) {
  Bodies callees;
  for (const Inst& inst : caller.insts) {
    if (const ir::Function* callee = inst.op == Op::Call ? inliner.calleeOf(caller, inst) : nullptr)
      callees.insert(callee);
  }
  return callees;
}

bool inlinesItself(const opt::Inliner& inliner, const ir::Function* function) {
  Bodies reached;
  for (std::vector work{function}; !work.empty();) {
    const Bodies callees = inlinedBy(inliner, *work.back());
    work.pop_back();
    for (const ir::Function* callee : callees) {
      if (reached.insert(callee).second) work.push_back(callee);
    }
  }
  return reached.contains(function);
}

/// Replaces the global that holds DSPControl by a stack slot that starts at zero.
class DspControlInFrame : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void enterFunction() override {
    slot_ = f_.addSlot({4, 2});
    f_.store(f_.constant(ir::kI32, 0), {slot_, 0, 2});
  }
  void visit(Value value, const Inst& inst) override {
    if (inst.op == Op::Global && inst.imm == library::support("dsp.control")) return define(value, slot_);
    Rewriter::visit(value, inst);
  }

  Value slot_ = ir::kNoValue;
};

}  // namespace

std::span<const std::string_view> passNames() { return kPassNames; }

Pipeline::Pipeline(const Globals& globals, const Target& target, const CompileOptions& options)
    : globals_(globals),
      target_(target),
      options_(options),
      generator_(target.createGenerator(globals)),
      folder_(target.traits, generator_->expander()),
      calleeFolder_(target.traits, generator_->expander()),
      inliner_(folder_, [this](ir::GlobalId id) { return bodyToInline(id); }),
      allocator_(target.registers) {
  if (target.traits.isGpu && target.traits.hasCalls) calls_.emplace(globals.moduleOf(0));
}

void Pipeline::compile(ir::GlobalId id, Emission& emission) {
  id_ = id;
  needs_ = loweringFor(id, folder_).run(globals_.functionOf(id), function_);
  dump("lower");

  inlineCalls();
  if (target_.traits.dspControl == opt::DspControl::Local) keepDspControlInFrame();
  promoteSlots();
  dump("optimise");

  if ((needs_ & opt::kNeedsVectors) != 0) needs_ = generator_->packVectors(function_, folder_, needs_);
  if ((needs_ & opt::kNeedsMasks) != 0) replay(widenMasks);
  while ((needs_ & opt::kNeedsVectors) != 0) {
    replay(splitVectors);
    inlineCalls();  // A lane's division may have become a call.
    promoteSlots();
  }
  if ((needs_ & opt::kNeedsIntegers) != 0) replay(splitIntegers);
  if (!target_.traits.isGpu) sinkSteps(function_);
  dump("legalise");

  generator_->select(function_, folder_, machine_);
  dump("select");

  allocator_.run(machine_);
  dump("allocate");
  if (options_.checkAllocation) checkAllocation(machine_, target_.registers, allocator_.liveness());

  emission.code.alignment = target_.format.functionAlignment;
  emission.pool = {.bytes = machine_.pool, .alignment = machine_.poolAlignment};
  emission.locate(function_.location);
  generator_->finish(machine_, emission);
}

template <class Pass>
void Pipeline::replay(Pass pass) {
  std::swap(function_, spare_);
  needs_ = pass(folder_, spare_, function_);
}

opt::Lowering& Pipeline::loweringFor(ir::GlobalId id, opt::Folder& folder) {
  const ir::GlobalId first = id - library::indexOf(id);
  return lowerings_.try_emplace({&folder, first}, folder, globals_.moduleOf(id), first).first->second;
}

const ir::Function* Pipeline::bodyToInline(ir::GlobalId id) {
  const ir::Global& global = globals_[id];
  if (global.kind != ir::Global::Kind::Function || !global.defined) return nullptr;
  const ir::Function& callee = globals_.functionOf(id);
  const bool handlesExceptions = callee.personality != ir::kNoValue && target_.traits.hasUnwinding;
  const bool isWanted =
      (callee.attrs.has(ir::Attr::AlwaysInline) && id != id_ && !callee.variadic && !handlesExceptions) ||
      library::isDsp(id) || callee.callConv == ir::CallConv::Kernel;
  // A GPU inlines all that it can.
  const bool prefersCalls = target_.traits.hasCalls && !target_.traits.isGpu;
  if (prefersCalls && (!isWanted || !global.unsupported.empty())) return nullptr;
  if (calls_ && !library::contains(id) && calls_->staysCalled[id]) return nullptr;
  if (!global.unsupported.empty())
    unsupported(cat(global.unsupported, ", in ", text::spellName('@', global.name)));
  if (prefersCalls && needsOwnFrame(callee, target_.traits)) return nullptr;
  if (const auto known = callees_.find(id); known != callees_.end()) return &known->second;
  ir::Function lowered;
  loweringFor(id, calleeFolder_).run(callee, lowered);
  return &callees_.emplace(id, std::move(lowered)).first->second;
}

void Pipeline::inlineCalls() {
  Bodies seen;
  for (std::size_t depth = 0; (needs_ & opt::kHasCalls) != 0; ++depth) {
    const Bodies callees = inlinedBy(inliner_, function_);
    const bool returnsToCycle = std::ranges::any_of(callees, [&](const ir::Function* callee) {
      return !seen.insert(callee).second && inlinesItself(inliner_, callee);
    });
    const bool hasWork = !callees.empty();
    // Recursion through a pointer shows only as calls that nest deeper than there are callees.
    const bool isRecursive = returnsToCycle || (hasWork && depth > seen.size());
    if (hasWork && !isRecursive) {
      replay([&](Folder&, const ir::Function& from, ir::Function& to) { return inliner_.run(from, to); });
      continue;
    }
    if (target_.traits.hasCalls) return;
    if (isRecursive) unsupported("recursion on a GPU");
    const Inst& callee =
        function_[function_.operands(*std::ranges::find(function_.insts, Op::Call, &Inst::op))[0]];
    unsupported(callee.op == Op::Global ? cat("a call of the external ",
                                              text::spellName('@', globals_[callee.imm].name), " on a GPU")
                                        : "an indirect call on a GPU");
  }
}

void Pipeline::keepDspControlInFrame() {
  const auto isControl = [](const Inst& inst) {
    return inst.op == Op::Global && library::contains(inst.imm) &&
           inst.imm == library::support("dsp.control");
  };
  if (std::ranges::none_of(function_.insts, isControl)) return;
  replay([](Folder& folder, const ir::Function& from, ir::Function& to) {
    return DspControlInFrame(folder).run(from, to);
  });
}

void Pipeline::promoteSlots() {
  for (int round = 0; round < kPromotionRounds && opt::promoteSlots(function_); ++round) {
    replay([](Folder& folder, const ir::Function& from, ir::Function& to) {
      return opt::Rewriter(folder).run(from, to);
    });
  }
}

void Pipeline::dump(std::string_view pass) const {
  if (options_.printAfter != pass) return;
  const bool isMachineCode = pass == "select" || pass == "allocate";
  options_.print(cat("; @", globals_[id_].name, " after ", pass, '\n',
                     isMachineCode ? print(machine_, target_.opcodeName)
                                   : text::printFunction(globals_.moduleOf(id_), function_)));
}

}  // namespace lockstep::isel
