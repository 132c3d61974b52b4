#include "isel/pipeline.h"

#include <algorithm>

#include "isel/allocate/checker.h"
#include "isel/legalise/legalise.h"
#include "isel/select/schedule.h"
#include "isel/verify.h"
#include "jit/ir/attributes.h"
#include "jit/ir/kernel_abi.h"
#include "jit/library/library.h"
#include "jit/opt/pointers.h"
#include "jit/opt/promote_slots.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "jit/text/spelling.h"

namespace lockstep::isel {
namespace {

void requireWideWaves(const ir::Function& function) {
  if (hasNarrowWaves(function)) unsupported("code for waves of 32 work-items (wavefrontsize32)");
}

constexpr std::string_view kPassNames[] = {"simplify", "lower", "optimise", "legalise", "select", "allocate"};

/// A slot's address may have been kept in another slot, so promotion takes a few rounds.
constexpr int kPromotionRounds = 3;
/// An indirect call may turn direct only after a round of inlining. More rounds than this mean recursion.
constexpr int kInliningRounds = 16;

bool needsOwnFrame(const ir::Function& function, const ir::Function& caller, const Abi& abi) {
  if (function.attrs.has(ir::Attr::ProbeStack) && !caller.attrs.has(ir::Attr::ProbeStack)) return true;
  const auto isCopied = [&](const ir::Parameter& param) {
    return abi.copiesByVal && param.attributes.has(ir::kByVal);
  };
  return std::ranges::any_of(function.params, isCopied) || opt::growsStack(function);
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

Pipeline::Pipeline(const Globals& globals, const Target& target, const CompileOptions& options,
                   const opt::Optimiser* optimiser)
    : globals_(globals),
      target_(target),
      options_(options),
      optimiser_(optimiser),
      generator_(target.createGenerator(globals)),
      folder_(target.legality, generator_->expander()),
      calleeFolder_(target.legality, generator_->expander()),
      inliner_(folder_, [this](ir::GlobalId id, std::size_t depth) { return bodyToInline(id, depth); }),
      allocator_(target.registers) {
  if (target.environment.runsInWaves && target.abi->hasCalls) calls_.emplace(globals.moduleOf(0));
  generator_->afterPass = [this](std::string_view pass) { verify(pass); };
}

void Pipeline::compile(ir::GlobalId id, Emission& emission) {
  const ir::Function& source = globals_.functionOf(id);
  requireWideWaves(source);
  id_ = id;
  const bool optimises =
      optimiser_ && !library::contains(id) && std::ranges::count(options_.unoptimised, id) == 0;
  const ir::Function& optimised = optimises ? optimiser_->finish(id, optimised_) : source;
  if (options_.printAfter == kPassNames[0])
    dump(kPassNames[0], text::printFunction(globals_.moduleOf(id), optimised));
  const auto build = [&](const ir::Function& function) {
    generate(function);
    emission.code = {.alignment = target_.format.functionAlignment};
    emission.pool = {.bytes = machine_.pool, .alignment = machine_.poolAlignment};
    emission.fragments.clear();
    emission.locations.clear();
    emission.text.clear();
    emission.locate(function_.location);
    generator_->finish(machine_, emission);
  };
  try {
    build(optimised);
  } catch (const Failure& failure) {
    // What an inlined callee needs must stop only the calls of that callee.
    if (failure.error.kind != Error::Kind::Unsupported || &optimised == &source) throw;
    build(source);
  }
}

void Pipeline::compileIfunc(ir::GlobalId resolver, Emission& emission) {
  emission.code.alignment = target_.format.functionAlignment;
  generator_->makeIfunc(resolver, emission);
}

void Pipeline::generate(const ir::Function& source) {
  isLegal_ = false;
  needs_ = loweringFor(id_, folder_).run(source, function_);
  verify("lower");
  dump("lower");

  inlineCalls();
  if (target_.environment.dspControl == DspControl::Local) keepDspControlInFrame();
  promoteSlots();
  dump("optimise");

  legalise();
  if (!target_.environment.runsInWaves) {
    sinkInductionIncrements(function_);
    verify("sink induction increments");
  }
  dump("legalise");

  generator_->select(function_, folder_, machine_);
  dump("select");

  const RegisterFile* fewer = generator_->fewerRegisters();
  Allocator& allocator = fewer ? narrowAllocators_.try_emplace(fewer, *fewer).first->second : allocator_;
  allocator.run(machine_);
  dump("allocate");
  if (options_.verify) checkAllocation(machine_, fewer ? *fewer : target_.registers, allocator.liveness());
}

template <class Pass>
void Pipeline::replay(std::string_view name, Pass pass) {
  std::swap(function_, spare_);
  needs_ = pass(folder_, spare_, function_);
  verify(name);
}

void Pipeline::verify(std::string_view pass) const {
  if (options_.verify) verifyAfter(pass, function_, isLegal_ ? &target_.legality : nullptr);
}

void Pipeline::legalise() {
  if ((needs_ & opt::kNeedsVectors) != 0) {
    needs_ = generator_->packVectors(function_, folder_, needs_);
    verify("pack vectors");
  }
  if ((needs_ & opt::kNeedsMasks) != 0) replay("widen masks", widenMasks);
  while ((needs_ & opt::kNeedsVectors) != 0) {
    replay("split vectors", splitVectors);
    inlineCalls();  // A lane's division may have become a call.
    promoteSlots();
  }
  if ((needs_ & opt::kNeedsIntegers) != 0) replay("split integers", splitIntegers);
  isLegal_ = true;
  verify("legalise");
}

lower::Lowering& Pipeline::loweringFor(ir::GlobalId id, opt::Folder& folder) {
  const ir::GlobalId first = id - library::indexOf(id);
  return lowerings_.try_emplace({&folder, first}, folder, globals_.moduleOf(id), first).first->second;
}

const ir::Function* Pipeline::bodyToInline(ir::GlobalId id, std::size_t depth) {
  const ir::Global& global = globals_[id];
  if (global.kind != ir::Global::Kind::Function || !global.defined) return nullptr;
  const ir::Function& callee = globals_.functionOf(id);
  const bool handlesExceptions = callee.personality != ir::kNoValue && target_.environment.hasUnwinding;
  const bool isWanted =
      (callee.attrs.has(ir::Attr::AlwaysInline) && id != id_ && !callee.variadic && !handlesExceptions) ||
      library::isDsp(id) || callee.callConv == ir::CallConv::Kernel;
  // A GPU inlines all that it can.
  const bool prefersCalls = target_.abi->hasCalls && !target_.environment.runsInWaves;
  if (prefersCalls && (!isWanted || !global.unsupported.empty())) return nullptr;
  if (calls_ && !library::contains(id) && calls_->staysCalled[id]) return nullptr;
  if (!global.unsupported.empty())
    unsupported(cat(global.unsupported, ", in ", text::spellName('@', global.name)));
  requireWideWaves(callee);
  if (prefersCalls && needsOwnFrame(callee, globals_.functionOf(id_), *target_.abi)) return nullptr;
  if (calls_ && target_.environment.linking != ir::Linking::InMemory && global.isInterposable() && !isWanted)
    unsupported(cat("a call of ", text::spellName('@', global.name), ", which a linker may replace"));
  if (prefersCalls && depth >= kMaxExportedDepth && !global.isLocal() && !library::contains(id)) {
    isTooDeep_ = true;
    return nullptr;
  }
  if (const auto known = callees_.find(id); known != callees_.end()) return &known->second;
  loweringFor(id, calleeFolder_)
      .run(optimiser_ && !library::contains(id) ? optimiser_->bodyOf(id) : callee, callee_);
  if (options_.verify) verifyAfter("lower", callee_);
  // A copy has no spare capacity, which saves much memory when there are many small callees.
  return &callees_.emplace(id, callee_).first->second;
}

void Pipeline::inlineCalls() {
  bool isRecursive = false;
  isTooDeep_ = false;
  for (int round = 1; (needs_ & opt::kHasCalls) != 0 && !isRecursive && !isTooDeep_; ++round) {
    if (!inliner_.hasWork(function_)) break;
    replay("inline",
           [&](Folder&, const ir::Function& from, ir::Function& to) { return inliner_.run(from, to); });
    isRecursive = inliner_.metRecursion() || round == kInliningRounds;
  }
  if ((needs_ & opt::kHasCalls) == 0 || target_.abi->hasCalls) return;
  if (isRecursive) unsupported("recursion on a GPU");
  const Inst& callee =
      function_[function_.operands(*std::ranges::find(function_.insts, Op::Call, &Inst::op))[0]];
  unsupported(callee.op == Op::Global ? cat("a call of the external ",
                                            text::spellName('@', globals_[callee.imm].name), " on a GPU")
                                      : "an indirect call on a GPU");
}

void Pipeline::keepDspControlInFrame() {
  const auto isControl = [](const Inst& inst) {
    return inst.op == Op::Global && library::contains(inst.imm) &&
           inst.imm == library::support("dsp.control");
  };
  if (std::ranges::none_of(function_.insts, isControl)) return;
  replay("keep DSPControl in the frame", [](Folder& folder, const ir::Function& from, ir::Function& to) {
    return DspControlInFrame(folder).run(from, to);
  });
}

void Pipeline::promoteSlots() {
  for (int round = 0; round < kPromotionRounds && opt::promoteSlots(function_); ++round) {
    verify("promote slots");
    replay("fold", [](Folder& folder, const ir::Function& from, ir::Function& to) {
      return opt::Rewriter(folder).run(from, to);
    });
  }
}

void Pipeline::dump(std::string_view pass) const {
  if (options_.printAfter != pass) return;
  const bool isMachineCode = pass == "select" || pass == "allocate";
  dump(pass, isMachineCode ? print(machine_, target_.opcodeName)
                           : text::printFunction(globals_.moduleOf(id_), function_));
}

void Pipeline::dump(std::string_view pass, const std::string& text) const {
  options_.print(cat("; @", globals_[id_].name, " after ", pass, '\n', text));
}

}  // namespace lockstep::isel
