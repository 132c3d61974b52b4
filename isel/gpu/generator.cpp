#include "isel/gpu/generator.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "isel/legalise/limbs.h"
#include "jit/opt/promote_slots.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

bool widensLocalPointer(const Inst& inst) { return inst.op == Op::AddrSpaceCast && inst.imm == kLocalSpace; }

/// Puts a test for local memory before each access through a generic pointer.
class GenericDispatcher final : public opt::Rewriter {
 public:
  GenericDispatcher(Folder& folder, GpuExpansions& target) : Rewriter(folder), target_(target) {}

 private:
  void visit(Value value, const Inst& inst) override {
    if (widensLocalPointer(inst)) return define(value, target_.toGeneric(f_, get(inst.args[0])));
    if (inst.op < Op::Load || inst.op > Op::CmpXchg || inst.space != kGenericSpace ||
        source()[inst.args[0]].block == kNone)
      return Rewriter::visit(value, inst);

    const Inst global = translated(inst);
    const Value pointer = global.args[0];
    Inst local = global;
    local.space = kLocalSpace;
    local.args[0] = target_.toLocal(f_, f_.bitsOf(pointer) == 32 ? pointer : limbs::halves(f_, pointer)[0]);
    const Value test = target_.isLocal(f_, pointer);
    if (f_.isConstant(test)) return define(value, f_.keep(f_.isZero(test) ? global : local));

    ir::Builder& builder = f_.builder();
    const std::array arms{builder.addBlock(), builder.addBlock()};
    const BlockId after = builder.addBlock();
    builder.condBr(test, arms[0], arms[1]);
    std::array<Values, 2> results;
    for (unsigned arm = 0; arm < 2; ++arm) {
      builder.setBlock(arms[arm]);
      const Value result = f_.keep(arm == 0 ? local : global);
      results[arm] = inst.type == ir::kI64 ? limbs::halves(f_, result) : Values{result};
      builder.br(after);
    }
    builder.setBlock(after);
    if (inst.op == Op::Store) return;
    Values words;
    for (std::size_t i = 0; i < results[0].size(); ++i)
      builder.setIncoming(words.emplace_back(f_.phi(ir::kI32)), std::array{results[0][i], results[1][i]},
                          arms);
    define(value, words.size() == 1 ? words[0] : limbs::pair(f_, words[0], words[1]));
  }

  GpuExpansions& target_;
};

bool callsThroughPointer(const ir::Function& function, const Inst& inst) {
  return inst.op == Op::Call && function[function.operands(inst)[0]].op != Op::Global;
}

/// A wave has one program counter. So a call through a pointer is made in a loop, each time by the lanes that
/// agree with the first of those that are left.
class CallSerialiser final : public opt::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Value value, const Inst& inst) override {
    if (inst.op == Op::CallResult && !results_.empty()) {
      define(value, results_.back());
      return results_.pop_back();
    }
    if (!callsThroughPointer(source(), inst)) return Rewriter::visit(value, inst);

    ir::Builder& builder = f_.builder();
    const Value callee = source().operands(inst)[0];
    const Value own = get(callee);
    const Values words = limbs::halves(f_, own);
    const std::array blocks{builder.addBlock(), builder.addBlock(), builder.addBlock(), builder.addBlock()};
    builder.br(blocks[0]);
    builder.setBlock(blocks[0]);
    Values first = words;
    for (Value& word : first) {
      const Inst read{
          .op = Op::Intrinsic, .type = ir::kI32, .imm = static_cast<u32>(ir::Intrinsic::ReadFirstLane)};
      word = f_.keepList(read, std::array{word});
    }
    const Value agrees = limbs::compare(f_, Cond::Eq, words, first);
    builder.condBr(agrees, blocks[1], blocks[2]);

    builder.setBlock(blocks[1]);
    define(callee, limbs::pair(f_, first[0], first[1]));
    Rewriter::visit(value, inst);
    define(callee, own);
    for (const Value next : following()) {
      if (source()[next].op == Op::Call) break;
      if (source()[next].op == Op::CallResult) results_.push_back(f_.keep(source()[next]));
    }
    builder.br(blocks[2]);

    builder.setBlock(blocks[2]);
    for (Value& result : results_) {
      const std::array inputs{f_.undef(f_.typeOf(result)), result};
      result = f_.phi(f_.typeOf(result));
      builder.setIncoming(result, inputs, std::span(blocks).first(2));
    }
    std::ranges::reverse(results_);
    builder.condBr(agrees, blocks[3], blocks[0]);
    builder.setBlock(blocks[3]);
  }

  Values results_;  // Of the latest call, in reverse.
};

bool readsLaunchRecord(const Inst& inst) {
  return inst.op == Op::Intrinsic && intrinsicOf(inst) >= ir::Intrinsic::DispatchPacket &&
         intrinsicOf(inst) <= ir::Intrinsic::KernelArguments;
}

void checkObjectFormat(const ir::Module& module, ir::KernelAbi abi) {
  if (module.triple.find("amdpal") != std::string::npos) unsupported("an object for amdpal");
  if (const u32 version = codeObjectVersionOf(module);
      loaderAbiOf(abi) == KernelInfo::Abi::Hsa && (version < 4 || version > 6))
    unsupported(cat("a code object of version ", version, "; Lockstep writes 4 to 6"));
}

}  // namespace

void GpuGenerator::select(ir::Function& function, opt::Folder& folder, MachineFunction& machine) {
  const ir::Module& module = globals_.moduleOf(0);
  if (!calls_) {
    calls_.emplace(module);
    if (target_.environment.hasLaunchRecords) context_.abi = kernelAbiOf(module);
    if (target_.abi->hasCalls && calls_->hasCalls) context_.calls = &*calls_;
  }
  if (target_.environment.hasLaunchRecords && target_.environment.linking != ir::Linking::InMemory)
    checkObjectFormat(module, context_.abi);
  const auto next = [&]() -> const ir::Function& {
    std::swap(function, spare_);
    return spare_;
  };
  const bool isKernel = function.callConv == ir::CallConv::Kernel;
  context_.signature = isKernel ? KernelSignature(module, globals_.functionOf(function.global),
                                                  target_.legality.layout, context_.abi)
                                : KernelSignature();
  if (isKernel || std::ranges::any_of(function.insts, readsLaunchRecord)) {
    const std::size_t slots = function.slots.size();
    loadLaunchInputs(folder, globals_, isKernel ? &context_.signature : nullptr, next(), function);
    afterPass("load launch inputs");
    if (function.slots.size() != slots && opt::promoteSlots(function)) {
      afterPass("promote slots");
      opt::Rewriter(folder).run(next(), function);
      afterPass("fold");
    }
  }
  if (std::ranges::any_of(function.insts, widensLocalPointer) ||
      (context_.calls && context_.calls->makesLocalPointersGeneric)) {
    GenericDispatcher(folder, expander()).run(next(), function);
    afterPass("dispatch generic accesses");
  }
  if (std::ranges::any_of(function.insts,
                          [&](const Inst& inst) { return callsThroughPointer(function, inst); })) {
    CallSerialiser(folder).run(next(), function);
    afterPass("serialise calls");
  }
  selectPrepared(function, context_, machine);
  afterPass("structurize");
}

void describeGpu(Target& target) {
  Environment& environment = target.environment;
  environment.launchesKernels = environment.runsInWaves = environment.hasSeparateMemories = true;
  environment.hasThreads = true;
  environment.memoryModel = MemoryModel::Cached;
  environment.threadLocals = ThreadLocals::None;
  environment.stackGuard = StackGuard::None;
  environment.dspControl = DspControl::Local;

  opt::Legality& legality = target.legality;
  legality.sufficientAlignLog2 = 2;
  // All updates of integers but nand.
  legality.atomicUpdates =
      (lowMask(static_cast<u8>(ir::AtomicOp::FAdd)) & ~(1 << static_cast<u8>(ir::AtomicOp::Nand))) |
      3 << static_cast<u8>(ir::AtomicOp::UIncWrap);
  keepBasicOperations(legality, opt::kI32Class);
  using enum ir::Op;
  legality.keep({SMin, SMax, UMin,   UMax,   Abs,  Ctpop, Ctlz, Cttz,   Bswap,     BitReverse,
                 Fshl, Fshr, MulHiS, MulHiU, SBfe, UBfe,  UDiv, Native, AtomicRmw, CmpXchg},
                opt::kI32Class);
}

}  // namespace lockstep::isel
