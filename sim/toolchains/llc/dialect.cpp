#include "sim/toolchains/llc/dialect.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/ir/kernel_abi.h"
#include "jit/opt/callees.h"
#include "jit/support/strings.h"

namespace lockstep::llc {
namespace {

using ir::Inst;
using ir::Intrinsic;
using ir::Op;
using targets::TargetSpec;

bool calls(const Inst& inst, Intrinsic id) { return inst.op == Op::Intrinsic && intrinsicOf(inst) == id; }

/// On x86-64 the spaces from 256 are segments and narrow pointers.
bool isOrdinaryMemory(unsigned space, const TargetSpec& target) {
  return target.isGpu() ? space <= 5 && space != 2 : space < 256;
}

/// Whether the constraint `r` of inline assembly takes the type.
bool fitsRegister(ir::Type type, const TargetSpec& target) {
  if (target.isGpu() || type.isVector()) return false;
  return type.isPointer() || (type.isInt() && type.bits() <= target.dataLayout().pointerBits());
}

bool accessesGenericMemory(const ir::Function& function, const Inst& inst) {
  const auto isGeneric = [&](ir::Value pointer) {
    if (function.typeOf(pointer).element() != ir::kPtr) return false;
    // In dead code an address may be its own base.
    for (unsigned depth = 0; depth < ir::kMaxNesting && function[pointer].op == Op::Gep; ++depth)
      pointer = function.operands(function[pointer])[0];
    return function[pointer].op != Op::AddrSpaceCast;  // llc may see through a cast.
  };
  if (inst.op == Op::Intrinsic && (info(intrinsicOf(inst)).traits & ir::kHasEffect) != 0)
    return std::ranges::any_of(function.operands(inst), isGeneric);
  const bool isAccess =
      inst.op == Op::Load || inst.op == Op::Store || inst.op == Op::AtomicRmw || inst.op == Op::CmpXchg;
  return isAccess && isGeneric(inst.args[0]);
}

std::string tripleFor(const TargetSpec& target, const std::string& given) {
  const bool isHsa = target.hasCodeObjects && given.find("amdhsa") != std::string::npos;
  return std::string(isHsa ? "amdgcn-amd-amdhsa" : target.triple);
}

bool hasIntrinsic(const TargetSpec& target, const ir::Function& caller, Intrinsic id) {
  const std::string_view name = info(id).spelling;
  // These have a spelling for every GPU.
  if ((id >= Intrinsic::WorkItemX && id <= Intrinsic::WorkGroupZ) || id == Intrinsic::Barrier)
    return target.isGpu();
  if ((info(id).traits & ir::kNoBackEnd) != 0)
    return target.family == targets::Family::Gcn && !target.hasBackEnd;
  if (name.starts_with("mips.")) return target.has(targets::kDsp);
  if (name.starts_with("x86.avx")) {
    return target.has(targets::kAvx2) || targetFeature(caller.attrs, "avx").value_or(false) ||
           targetFeature(caller.attrs, "avx2").value_or(false);
  }
  const auto owns = [&](const TargetSpec& some) {
    return !some.intrinsics.empty() && name.starts_with(some.intrinsics);
  };
  return owns(target) || (std::ranges::none_of(targets::baselines(), owns) && !name.starts_with("lockstep."));
}

void makeInlined(ir::Module& module, ir::Function& function) {
  makeAlwaysInline(function.attrs);
  module.globals[function.global].linkage = ir::Linkage::Internal;
}

/// LLVM's offset and width are i32 whatever the source is. The reader widened them.
void narrowBitFieldOperands(ir::Function& function, u32 call) {
  for (const std::size_t i : {1, 2}) {
    const Inst given = function[function.operands(function.insts[call])[i]];
    if (given.type != ir::kI64 || (given.op != Op::ZExt && given.op != Op::Const)) continue;
    const ir::Value narrow =
        given.op == Op::ZExt ? given.args[0] : ir::Builder(function).constant(ir::kI32, given.constant());
    function.operands(function.insts[call])[i] = narrow;
  }
}

/// llc does not look behind an alias for how the callee takes its values, nor let it overrule the call.
void stateAttributes(const ir::Module& module, ir::Function& caller, Inst& call) {
  const ir::Function* callee = opt::directCallee(module, caller, call);
  std::vector<ir::Attributes> agreed(1 + caller.arguments(call).size());
  for (std::size_t i = 0; i < agreed.size(); ++i)
    agreed[i] = opt::agreedAttributes(module, caller, call, callee, i);
  ir::Builder(caller).setAttributes(call, agreed);
}

/// A call passes everything in vector registers, so the thunk for llc's scalar code gets a copy to inline.
void inlineIntoUniformThunk(ir::Module& module, ir::GlobalId thunk) {
  const ir::Function& caller = module.functionOf(thunk);
  const auto call = std::ranges::find(caller.insts, Op::Call, &Inst::op);
  if (!caller.params[0].attributes.has(ir::kReadOnly) || call == caller.insts.end()) return;
  const ir::Value callee = caller.operands(*call)[0];
  ir::Function copy = module.functionOf(caller[callee].imm);
  if (copy.attrs.has(ir::Attr::AlwaysInline) ||
      std::ranges::count(copy.insts, Op::IndirectBr, &Inst::op) != 0)
    return;
  std::string name = module.nameOf(copy) + ".inlined";
  while (module.find(name) != kNone) name += '.';
  const ir::GlobalId id = module.addFunction(std::move(name), std::move(copy));
  makeInlined(module, module.functions.back());
  module.functions[module.globals[thunk].function][callee].imm = id;
}

/// The language lets operations be rewritten together if all have the flag. llc asks only the last of them,
/// and under `contract` it also multiplies out a sum that has no infinities. It takes a comparison's `nsz`
/// for the select's.
void spreadRewriteFlags(ir::Function& function) {
  const auto isArithmetic = [](const Inst& inst) {
    return (inst.op >= Op::FNeg && inst.op <= Op::FDiv) || calls(inst, Intrinsic::Fma) ||
           calls(inst, Intrinsic::FMulAdd);
  };
  const std::vector<Inst> written = function.insts;
  for (u32 i = 0; i < written.size(); ++i) {
    const Inst& user = written[i];
    if (user.op == Op::Select && user.type.isFloat() && function[user.args[0]].op == Op::FCmp)
      function.insts[i].flags |= function[user.args[0]].flags & ir::kNoSignedZeros;
    if (!isArithmetic(user)) continue;
    for (const ir::Value operand : function.operands(user)) {
      Inst& source = function[operand];
      // A quotient and a root are contracted into one approximation.
      if (user.op == Op::FDiv && calls(source, Intrinsic::Sqrt) &&
          (user.flags & source.flags & ir::kContract) != 0)
        function.insts[i].flags |= ir::kInexactMath;
      if (!isArithmetic(source)) continue;
      source.flags |= user.flags & (ir::kInexactMath | ir::kContract);
      if (user.op != Op::FMul || !user.has(ir::kContract) || !source.has(ir::kNoInfs)) continue;
      source.flags |= ir::kInexactMath;
      function.insts[i].flags |= ir::kInexactMath;
    }
  }
}

}  // namespace

std::vector<std::string> flagsFor(const TargetSpec& target) {
  std::vector<std::string> flags{"-O2", cat("-mcpu=", target.llcProcessor)};
  if (!target.isGpu())
    flags.push_back(cat("-relocation-model=", target.objectLinking == ir::Linking::Pic ? "pic" : "static"));
  if (!target.llcFeatures.empty()) flags.push_back(cat("-mattr=", target.llcFeatures));
  return flags;
}

void adapt(ir::Module& module, const TargetSpec& target, std::span<const ir::GlobalId> thunks) {
  module.triple = tripleFor(target, module.triple);
  module.dataLayout.clear();
  std::vector<bool> isThunk(module.globals.size());
  for (const ir::GlobalId id : thunks) isThunk[id] = true;
  for (ir::Global& global : module.globals) {
    // A private global gets no symbol, and an available_externally one no code.
    if (global.defined &&
        (global.linkage == ir::Linkage::Private || global.linkage == ir::Linkage::AvailableExternally))
      global.linkage = ir::Linkage::Internal;
  }
  for (ir::Function& function : module.functions) {
    const bool isEntry = isThunk[function.global];
    const bool wasKernel = !isEntry && function.callConv == ir::CallConv::Kernel;
    if (wasKernel) function.callConv = ir::CallConv::C;
    if (!isEntry && function.hasBody() && target.isGpu() && (wasKernel || !target.hasCalls))
      makeInlined(module, function);
    for (u32 i = 0; i < function.insts.size(); ++i) {
      Inst& inst = function.insts[i];
      if (inst.op == Op::Call && inst.aux == static_cast<u8>(ir::CallConv::Kernel)) inst.aux = 0;
      if (inst.op == Op::Call) stateAttributes(module, function, inst);
      if (isEntry && calls(inst, Intrinsic::MipsWrdsp) && !target.has(targets::kDsp)) {
        inst = {};
        function.seal();
      } else if (inst.op == Op::Asm && inst.imm != kNone && !fitsRegister(inst.type, target)) {
        // The assembly's constraint is lost, and it only returns its operand, so use a freeze.
        inst = {.op = Op::Freeze,
                .type = inst.type,
                .args = {function.operands(inst)[inst.imm]},
                .block = inst.block};
      } else if (calls(inst, Intrinsic::SBfe) || calls(inst, Intrinsic::UBfe)) {
        narrowBitFieldOperands(function, i);
      }
    }
  }
  for (const ir::GlobalId id : thunks) {
    if (target.isGpu() && target.hasCalls) inlineIntoUniformThunk(module, id);
  }
}

std::string obstacleTo(const ir::Module& module, ir::GlobalId id, const TargetSpec& target) {
  const ir::Global& global = module.globals[id];
  if (!global.unsupported.empty()) return global.unsupported;
  if (global.threadLocal) return "a thread-local variable in llc's code";
  if (global.function == kNone) return {};
  const ir::Function& function = module.functionOf(id);
  if (target.isGpu() && target.gpu.waveLanes == ir::kWaveLanes && hasNarrowWaves(function))
    return "code for waves of 32 work-items (wavefrontsize32)";
  for (const ir::Parameter& param : function.params) {
    if (param.attributes.has(ir::kByVal) && target.isGpu() && param.type != ir::Type::pointer(5))
      return "llc takes byval on a GPU only in address space 5";
  }
  for (const Inst& inst : function.insts) {
    if (inst.type.isPointer() && !isOrdinaryMemory(inst.type.addressSpace(), target))
      return cat("address space ", inst.type.addressSpace(), ", which has a meaning of its own to llc");
    if (inst.type.element() == ir::Type::floating(80) && !target.hasLongDouble)
      return "llc has x86_fp80 only on x86";
    if (!target.hasGenericMemory() && accessesGenericMemory(function, inst))
      return "llc has no generic address space for this target";
    if (inst.op == Op::Alloca && target.isGpu() && inst.type != ir::Type::pointer(5))
      return "llc takes an alloca on a GPU only in address space 5";
    if (inst.op != Op::Intrinsic) continue;
    if (calls(inst, Intrinsic::KernelArguments)) return "under llc, the segment of arguments is the thunk's";
    if (!hasIntrinsic(target, function, intrinsicOf(inst)))
      return cat("llc has no llvm.", info(intrinsicOf(inst)).spelling, " for this target");
  }
  return {};
}

void markApproximations(ir::Module& module, const TargetSpec& target, unsigned version) {
  // llc gives no correctly rounded quotient or root without denormals to refine it with.
  const bool isRough = target.flushesSingles;
  for (ir::Function& function : module.functions) {
    spreadRewriteFlags(function);
    for (Inst& inst : function.insts) {
      const bool isRoughRoot = calls(inst, Intrinsic::Sqrt) && target.isGpu() && (isRough || version < 18);
      if (isRoughRoot || (isRough && (inst.op == Op::FDiv || inst.op == Op::FRem)))
        inst.flags |= ir::kInexactMath;
      // Without the instruction, llc clamps a NaN to a number, and nothing says that it may not.
      if (calls(inst, Intrinsic::ReciprocalRootClamped) && target.isGpu() &&
          !target.has(targets::kClampedRoot))
        inst.flags |= ir::kNoNans;
    }
  }
}

}  // namespace lockstep::llc
