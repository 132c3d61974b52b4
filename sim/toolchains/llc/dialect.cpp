#include "sim/toolchains/llc/dialect.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/opt/callees.h"
#include "jit/support/strings.h"

namespace lockstep::llc {
namespace {

using ir::Inst;
using ir::Intrinsic;
using ir::Op;
using targets::Family;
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

bool hasGenericMemory(const TargetSpec& target) {
  return target.family != Family::R600 && target.name != "tahiti";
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
  switch (target.family) {
    case Family::X86: return "x86_64-unknown-linux-gnu";
    case Family::Sparc:
      return target.has(targets::kSparc64) ? "sparcv9-unknown-linux-gnu" : "sparc-unknown-linux-gnu";
    case Family::Mips:
      return target.has(targets::kBigEndianMips) ? "mips-unknown-linux-gnu" : "mipsel-unknown-linux-gnu";
    case Family::Gcn:
      return given.find("amdhsa") != std::string::npos ? "amdgcn-amd-amdhsa" : "amdgcn-mesa-mesa3d";
    default: return "r600--";
  }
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
  std::vector<std::string> flags{"-O2"};
  const auto add = [&](std::string_view processor, std::string_view features, std::string_view model) {
    flags.insert(flags.end(), {cat("-mcpu=", processor), cat("-relocation-model=", model)});
    if (!features.empty()) flags.push_back(cat("-mattr=", features));
  };
  if (target.family == Family::X86) {
    add(target.has(targets::kAvx2) ? "x86-64-v3" : "x86-64", "+sse4.1", "pic");
  } else if (target.family == Family::Sparc) {
    const std::string_view features = target.has(targets::kPopc)   ? "+popc"
                                      : target.has(targets::kVis3) ? "+vis,+vis2,+vis3"
                                                                   : "";
    add(target.features == 0 ? "v8" : "v9", features, "static");
  } else if (target.family == Family::Mips) {
    add("mips32r2",
        cat("+noabicalls", target.has(targets::kDspR2) ? ",+dspr2"
                           : target.has(targets::kDsp) ? ",+dsp"
                                                       : ""),
        "static");
  } else {
    flags.push_back(cat("-mcpu=", target.processor.empty() ? target.name : target.processor));
  }
  return flags;
}

void adapt(ir::Module& module, const TargetSpec& target, std::span<const ir::GlobalId> thunks) {
  module.triple = tripleFor(target, module.triple);
  module.dataLayout.clear();
  std::vector<bool> isThunk(module.globals.size());
  for (const ir::GlobalId id : thunks) isThunk[id] = true;
  for (ir::Global& global : module.globals) {
    // A private one has no symbol by which to find it, and a copy would not be compiled.
    if (global.defined &&
        (global.linkage == ir::Linkage::Private || global.linkage == ir::Linkage::AvailableExternally))
      global.linkage = ir::Linkage::Internal;
  }
  for (ir::Function& function : module.functions) {
    const bool isEntry = isThunk[function.global];
    const bool wasKernel = !isEntry && function.callConv == ir::CallConv::Kernel;
    if (wasKernel) function.callConv = ir::CallConv::C;
    if (!isEntry && function.hasBody() && target.isGpu() && (wasKernel || target.family == Family::R600))
      makeInlined(module, function);
    for (u32 i = 0; i < function.insts.size(); ++i) {
      Inst& inst = function.insts[i];
      if (inst.op == Op::Call && inst.aux == static_cast<u8>(ir::CallConv::Kernel)) inst.aux = 0;
      if (inst.op == Op::Call) stateAttributes(module, function, inst);
      if (isEntry && calls(inst, Intrinsic::MipsWrdsp) && !target.has(targets::kDsp)) {
        inst = {};
        function.seal();
      } else if (inst.op == Op::Asm && inst.imm != kNone && !fitsRegister(inst.type, target)) {
        // Its constraint was not kept, and it gives back its operand.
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
    if (target.family == Family::Gcn) inlineIntoUniformThunk(module, id);
  }
}

std::string obstacleTo(const ir::Module& module, ir::GlobalId id, const TargetSpec& target) {
  const ir::Global& global = module.globals[id];
  if (!global.unsupported.empty()) return global.unsupported;
  if (global.threadLocal) return "a thread-local variable in llc's code";
  if (global.function == kNone) return {};
  const ir::Function& function = module.functionOf(id);
  for (const ir::Parameter& param : function.params) {
    if (param.attributes.has(ir::kByVal) && target.isGpu() && param.type != ir::Type::pointer(5))
      return "llc takes byval on a GPU only in address space 5";
  }
  for (const Inst& inst : function.insts) {
    if (inst.type.isPointer() && !isOrdinaryMemory(inst.type.addressSpace(), target))
      return cat("address space ", inst.type.addressSpace(), ", which has a meaning of its own to llc");
    if (inst.type.element() == ir::Type::floating(80) && target.family != Family::X86)
      return "llc has x86_fp80 only on x86";
    if (!hasGenericMemory(target) && accessesGenericMemory(function, inst))
      return "llc has no generic address space for this target";
    if (inst.op == Op::Alloca && target.isGpu() && inst.type != ir::Type::pointer(5))
      return "llc takes an alloca on a GPU only in address space 5";
    if (inst.op != Op::Intrinsic) continue;
    if (calls(inst, Intrinsic::KernelArguments)) return "under llc, the segment of arguments is the thunk's";
    const ir::IntrinsicInfo& intrinsic = info(intrinsicOf(inst));
    const std::string_view name = intrinsic.spelling;
    const bool hasR600Twin =
        intrinsicOf(inst) <= Intrinsic::WorkGroupZ && intrinsicOf(inst) >= Intrinsic::WorkItemX;
    const bool isAtHome =
        name.starts_with("amdgcn.")
            ? target.family == Family::Gcn ||
                  (target.family == Family::R600 && (hasR600Twin || calls(inst, Intrinsic::Barrier)))
        : name.starts_with("r600.") ? target.family == Family::R600
        : name.starts_with("mips.") ? target.has(targets::kDsp)
        : name.starts_with("x86.avx")
            ? target.has(targets::kAvx2) || targetFeature(function.attrs, "avx").value_or(false) ||
                  targetFeature(function.attrs, "avx2").value_or(false)
        : name.starts_with("x86.") ? target.family == Family::X86
                                   : !name.starts_with("lockstep.");
    if (!isAtHome) return cat("llc has no llvm.", name, " for this target");
  }
  return {};
}

void markApproximations(ir::Module& module, const TargetSpec& target, unsigned version) {
  const bool isR600 = target.family == Family::R600;
  for (ir::Function& function : module.functions) {
    spreadRewriteFlags(function);
    for (Inst& inst : function.insts) {
      const bool isRoughRoot = calls(inst, Intrinsic::Sqrt) && target.isGpu() && (isR600 || version < 18);
      if (isRoughRoot || (isR600 && (inst.op == Op::FDiv || inst.op == Op::FRem)))
        inst.flags |= ir::kInexactMath;
      // Without the instruction, llc clamps a NaN to a number, and nothing says that it may not.
      if (calls(inst, Intrinsic::ReciprocalRootClamped) && target.name == "tonga") inst.flags |= ir::kNoNans;
    }
  }
}

}  // namespace lockstep::llc
