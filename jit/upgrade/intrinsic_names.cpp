#include "jit/upgrade/intrinsic_names.h"

#include "jit/ir/x86_intrinsics.h"

namespace lockstep::upgrade {
namespace {

using Kind = IntrinsicMeaning::Kind;
using enum ir::Intrinsic;

struct OtherSpelling {
  std::string_view spelling;
  ir::Intrinsic id;
  u8 extraArguments = 0;
};

constexpr OtherSpelling kOtherSpellings[] = {
    {"AMDGPU.bfe.i32", SBfe},
    {"AMDGPU.bfe.u32", UBfe},
    {"AMDGPU.brev", BitReverse},
    {"AMDGPU.imax", SMax},
    {"AMDGPU.imin", SMin},
    {"AMDGPU.umax", UMax},
    {"AMDGPU.umin", UMin},
    {"AMDGPU.barrier.local", Barrier},
    {"AMDGPU.barrier.global", Barrier},
    {"r600.group.barrier", Barrier},
    {"r600.read.tidig.x", WorkItemX},
    {"r600.read.tidig.y", WorkItemY},
    {"r600.read.tidig.z", WorkItemZ},
    {"r600.read.tgid.x", WorkGroupX},
    {"r600.read.tgid.y", WorkGroupY},
    {"r600.read.tgid.z", WorkGroupZ},
    {"r600.implicitarg.ptr", ImplicitArguments},
    {"r600.recipsqrt.ieee", ReciprocalRoot},
    {"r600.recipsqrt.clamped", ReciprocalRootClamped},
    {"amdgcn.alignbit", Fshr},
    {"amdgcn.ldexp", Ldexp},
    {"amdgcn.s.memrealtime", Clock},
    {"amdgcn.s.barrier.wait", Barrier, 1},
    {"memcpy.inline", Memcpy},
    {"memset.inline", Memset},
    {"expect.with.probability", Expect, 1},
    {"ubsantrap", Trap, 1},
    {"flt.rounds", GetRounding},
};

struct RespelledName {
  std::string_view spelling;
  Respelling respelling;
  ir::AtomicOp update{};
};

constexpr RespelledName kRespelled[] = {
    {"load.relative", Respelling::LoadRelative},
    {"amdgcn.icmp", Respelling::CompareIntegerLanes},
    {"amdgcn.fcmp", Respelling::CompareFloatLanes},
    {"amdgcn.mov.dpp", Respelling::MoveLanes},
    {"amdgcn.s.waitcnt", Respelling::WaitForCounters},
    {"amdgcn.atomic.inc", Respelling::AtomicUpdate, ir::AtomicOp::UIncWrap},
    {"amdgcn.atomic.dec", Respelling::AtomicUpdate, ir::AtomicOp::UDecWrap},
    {"amdgcn.ds.fadd", Respelling::AtomicUpdate, ir::AtomicOp::FAdd},
    {"amdgcn.ds.fmin", Respelling::AtomicUpdate, ir::AtomicOp::FMin},
    {"amdgcn.ds.fmax", Respelling::AtomicUpdate, ir::AtomicOp::FMax},
    {"amdgcn.global.atomic.fadd", Respelling::AtomicUpdate, ir::AtomicOp::FAdd},
    {"amdgcn.flat.atomic.fadd", Respelling::AtomicUpdate, ir::AtomicOp::FAdd},
};

constexpr std::string_view kHints[] = {"amdgcn.s.sleep",
                                       "amdgcn.s.nop",
                                       "amdgcn.s.barrier.signal",
                                       "amdgcn.s.setprio",
                                       "amdgcn.sched.barrier",
                                       "dbg.declare",
                                       "dbg.value",
                                       "dbg.label",
                                       "dbg.addr",
                                       "dbg.assign",
                                       "donothing",
                                       "sideeffect",
                                       "pseudoprobe",
                                       "fake.use",
                                       "var.annotation",
                                       "codeview.annotation",
                                       "invariant.start",
                                       "invariant.end",
                                       "experimental.noalias.scope.decl"};

constexpr std::string_view kIdentities[] = {"annotation",
                                            "ptr.annotation",
                                            "ssa.copy",
                                            "launder.invariant.group",
                                            "strip.invariant.group",
                                            "invariant.group.barrier"};

/// Whether `name` is `spelling` and perhaps type suffixes. `memcpy.element.unordered.atomic` is no `memcpy`.
bool matches(std::string_view name, std::string_view spelling) {
  if (name.empty() || name[0] != spelling[0] || !name.starts_with(spelling)) return false;
  name.remove_prefix(spelling.size());
  if (name.empty() || name == ".") return true;
  if (name[0] != '.') return false;
  if (name.starts_with(".s_") || name.starts_with(".sl_")) return true;
  return name.substr(0, name.find('.', 1)).find_first_of("0123456789") != std::string_view::npos;
}

IntrinsicMeaning findConstrained(std::string_view name) {
  using ir::Op;
  if (matches(name, "fcmps"))
    return {.kind = Kind::Respelled, .respelling = Respelling::SignallingCompare, .op = Op::FCmp};
  for (const Op op : {Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem, Op::FCmp, Op::FPTrunc, Op::FPExt,
                      Op::FPToUI, Op::FPToSI, Op::UIToFP, Op::SIToFP}) {
    if (matches(name, spelling(op)))
      return {.kind = Kind::Respelled, .respelling = Respelling::Constrained, .op = op};
  }
  const IntrinsicMeaning plain = findIntrinsic(name);
  if (plain.kind != Kind::Intrinsic || (info(plain.id).traits & (ir::kFloat | ir::kFromLibm)) == 0) return {};
  return {
      .kind = Kind::Respelled, .id = plain.id, .respelling = Respelling::Constrained, .op = Op::Intrinsic};
}

}  // namespace

IntrinsicMeaning findIntrinsic(std::string_view name) {
  constexpr std::string_view kConstrained = "experimental.constrained.";
  if (name.starts_with(kConstrained)) return findConstrained(name.substr(kConstrained.size()));
  if (name.starts_with("x86.")) {
    // Their names have no suffixes, and `.512` at the end makes another intrinsic.
    const std::optional<ir::Intrinsic> id = ir::findX86Intrinsic(name);
    return id ? IntrinsicMeaning{Kind::Intrinsic, *id} : IntrinsicMeaning{};
  }
  if (name.starts_with("experimental.vector.reduce.")) name.remove_prefix(name.find('.') + 1);
  for (const auto& [spelling, id, extraArguments] : kOtherSpellings) {
    if (matches(name, spelling)) return {Kind::Intrinsic, id, extraArguments};
  }
  for (const std::string_view hint : kHints) {
    if (matches(name, hint)) return {Kind::Nothing};
  }
  for (const std::string_view identity : kIdentities) {
    if (matches(name, identity)) return {Kind::Identity};
  }
  for (const auto& [spelling, respelling, update] : kRespelled) {
    if (matches(name, spelling)) return {.kind = Kind::Respelled, .respelling = respelling, .update = update};
  }
  IntrinsicMeaning best;
  std::size_t longest = 0;
  for (unsigned i = 0; i < ir::intrinsicCount(); ++i) {
    const auto id = static_cast<ir::Intrinsic>(i);
    const std::string_view spelling = info(id).spelling;
    if (spelling.size() <= longest || !matches(name, spelling)) continue;
    best = {Kind::Intrinsic, id};
    longest = spelling.size();
  }
  return best;
}

}  // namespace lockstep::upgrade
