#include "sim/device/markers.h"

#include <algorithm>

#include "jit/ir/inserter.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "sim/device/slots.h"
#include "sim/values/leaves.h"

namespace lockstep::sim::device {
namespace {

using ir::Inst;
using ir::Op;
using ir::Ordering;
using ir::Type;
using ir::Value;
using wave::Marker;
using Kind = Marker::Kind;

constexpr u64 kWordBytes = 4;

/// OpenCL's functions whose meaning their code does not show.
enum class BuiltIn : u8 { Barrier, SubGroupBarrier, Fence, Copy, Wait };
constexpr std::pair<std::string_view, BuiltIn> kBuiltIns[] = {
    {"barrier", BuiltIn::Barrier},
    {"work_group_barrier", BuiltIn::Barrier},
    {"sub_group_barrier", BuiltIn::SubGroupBarrier},
    {"mem_fence", BuiltIn::Fence},
    {"write_mem_fence", BuiltIn::Fence},
    {"async_work_group_copy", BuiltIn::Copy},
    {"async_work_group_strided_copy", BuiltIn::Copy},
    {"wait_group_events", BuiltIn::Wait}};

std::optional<BuiltIn> builtInNamed(std::string_view symbol) {
  for (const auto& [name, builtIn] : kBuiltIns) {
    if (symbol.starts_with("_Z") && symbol.substr(2).starts_with(cat(name.size(), name))) return builtIn;
  }
  return std::nullopt;
}

bool releases(Ordering ordering) { return ordering >= Ordering::Release; }
bool acquires(Ordering ordering) { return ordering == Ordering::Acquire || ordering >= Ordering::AcqRel; }

class FunctionMarker {
 public:
  FunctionMarker(const ir::Module& module, const ir::TypeLayout& layout, ir::Function& function,
                 ir::GlobalId words, wave::Instrumentation& instrumentation, bool hasCopies)
      : module_(module),
        layout_(layout),
        function_(function),
        b_(function),
        words_(words),
        out_(instrumentation),
        hasSource_(module.sourceFiles.size() > 1 ? text::hasLocations(function)
                                                 : !module.globals[function.global].isLocal()),
        hasCopies_(hasCopies) {}

  /// Gives each value's new number.
  std::vector<Value> run() {
    for (const Value value : function_.order) {
      const Inst inst = function_[value];
      if (inst.op == Op::Call && hasSource_) markCall(value);
      if (inst.op == Op::Intrinsic) markIntrinsic(value, intrinsicOf(inst));
      if (inst.op < Op::Load || inst.op > Op::Fence) continue;
      if (inst.op != Op::Fence && hasSource_) markAccess(value, inst);
      markOrdering(value, inst);
    }
    return b_.finish();
  }

 private:
  void add(Marker marker, Value operand = ir::kNoValue) {
    const Type pointer = Type::pointer(values::kGlobalSpace);
    const Value offset = b_.constant(ir::kI32, static_cast<i64>(kWordBytes * out_.markers.size()));
    out_.markers.push_back(std::move(marker));
    b_.store(b_.gep(pointer, ir::kI8, std::array{b_.global(words_, pointer), offset}),
             operand == ir::kNoValue ? b_.constant(ir::kI32, 0) : operand, 2, ir::kVolatile);
  }

  void markOrdering(Value value, const Inst& inst) {
    const auto ordering = static_cast<Ordering>(inst.aux);
    b_.moveBefore(value);
    // Code that fences before a relaxed atomic seldom has a fence on the other side too.
    if (releases(ordering))
      add({.kind = Kind::Release,
           .isWithinGroup = inst.has(ir::kWithinGroup),
           .needsAcquire = inst.op != Op::Fence});
    b_.moveAfter(value);
    if (acquires(ordering)) add({Kind::Acquire});
  }

  void markIntrinsic(Value value, ir::Intrinsic id) {
    b_.moveBefore(value);
    if (id == ir::Intrinsic::WaveBarrier) add({Kind::WaveBarrier});
    // libclc has no wait_group_events, and the reader makes a barrier of it.
    if (id == ir::Intrinsic::Barrier && hasSource_ && hasCopies_) add({Kind::CopyWait});
  }

  void markCall(Value value) {
    const Values operands(function_.operands(function_[value]).begin(),
                          function_.operands(function_[value]).end());
    const Inst target = function_[operands[0]];
    if (target.op != Op::Global) return;
    // A program may have a function of its own with such a name.
    if (module_.sourceFiles.size() > 1 && module_.globals[target.imm].function != kNone &&
        text::hasLocations(module_.functionOf(target.imm)))
      return;
    const std::optional<BuiltIn> builtIn = builtInNamed(module_.globals[target.imm].name);
    if (!builtIn) return;
    b_.moveBefore(value);
    switch (*builtIn) {
      case BuiltIn::Barrier:
        if (operands.size() > 1 && function_.typeOf(operands[1]) == ir::kI32)
          add({Kind::BarrierFlags}, operands[1]);
        return;
      case BuiltIn::SubGroupBarrier:
        add({.kind = Kind::Release, .isWithinGroup = true});
        return add({Kind::WaveBarrier});
      // OpenCL 1.2 has no other fence, so programs use this one between groups too.
      case BuiltIn::Fence: return add({Kind::Release});
      case BuiltIn::Wait: return add({Kind::CopyWait});
      case BuiltIn::Copy:
        add({Kind::CopyStart});
        b_.moveAfter(value);
        return add({Kind::CopyEnd});
    }
  }

  void markAccess(Value value, const Inst& inst) {
    const Value pointer = inst.args[0];
    if (slotOf(function_, pointer) != ir::kNoValue) return;
    const u32 bytes = layout_.storeSize(inst.op == Op::Load ? inst.type : function_.typeOf(inst.args[1]));
    const Marker access{.writes = inst.op != Op::Load, .bytes = bytes};
    b_.moveBefore(value);
    markMembers(pointer, access);
    const u64 alignment = inst.alignLog2 == ir::kNaturalAlign ? 1 : u64{1} << inst.alignLog2;
    // A frame is only as aligned as the back end finds useful.
    if (function_.typeOf(pointer).addressSpace() != values::kPrivateSpace &&
        mayBeMisaligned(pointer, alignment)) {
      Marker marker = access;
      marker.kind = Kind::Alignment;
      marker.limit = alignment;
      add(marker, b_.unary(Op::PtrToInt, ir::kI32, pointer));
    }
    if (out_.showsVolatile && inst.op == Op::Load && (inst.has(ir::kVolatile) || inst.aux != 0))
      add({Kind::VolatileLoad});
  }

  /// Calls `visit` for each index of a Gep after the first, with the type that it indexes.
  template <class Visit>
  void forEachIndex(const Inst& gep, Visit visit) {
    const Values operands(function_.operands(gep).begin(), function_.operands(gep).end());
    Type type = gep.immType();
    for (std::size_t i = 2; i < operands.size() && type.isAggregate(); ++i) {
      const Inst position = function_[operands[i]];
      visit(type, operands[i]);
      type = module_.types[type].member(position.op == Op::Const ? position.constant() : 0);
    }
  }

  /// The struct that has `pointer` as a member other than its last, or void. The last may be meant to grow.
  Type holderOf(Value pointer) {
    Type holder;
    if (function_[pointer].op != Op::Gep) return holder;
    forEachIndex(Inst(function_[pointer]),
                 [&](Type type, Value position) { holder = innerMember(type, position); });
    return holder;
  }

  Type innerMember(Type type, Value position) const {
    const bool isInner = type.kind() == Type::Kind::Struct &&
                         function_[position].constant() + u64{1} < module_.types[type].count;
    return isInner ? type : Type();
  }

  void markMembers(Value pointer, Marker marker) {
    marker.kind = Kind::MemberIndex;
    for (; function_[pointer].op == Op::Gep; pointer = function_.operands(function_[pointer])[0]) {
      const Inst gep = function_[pointer];
      if (gep.type.isVector() || function_.operands(gep).size() < 3) return;
      const Inst first = function_[function_.operands(gep)[1]];
      Type holder =
          first.op == Op::Const && first.constant() == 0 ? holderOf(function_.operands(gep)[0]) : Type();
      forEachIndex(gep, [&](Type type, Value position) {
        const Inst known = function_[position];
        marker.limit = module_.types[type].count;
        const bool isInside = known.op == Op::Const && static_cast<u64>(known.constant()) < marker.limit;
        if (type.kind() == Type::Kind::Array && !holder.isVoid() && !isInside && known.type.bits() >= 32)
          add(marker, known.type == ir::kI32 ? position : b_.unary(Op::Trunc, ir::kI32, position));
        holder = innerMember(type, position);
      });
    }
  }

  /// A pointer of unknown origin is trusted as far as a word, so that plain arrays of floats cost nothing.
  bool mayBeMisaligned(Value pointer, u64 alignment) {
    if (alignment == 1) return false;
    u64 offsets = 0;
    for (;;) {
      const Inst inst = function_[pointer];
      if (inst.op == Op::Alloca) return false;
      if (inst.op == Op::Global && module_.globals[inst.imm].defined &&
          module_.globals[inst.imm].alignLog2 != ir::kNaturalAlign)
        return (offsets | u64{1} << module_.globals[inst.imm].alignLog2) % alignment != 0;
      if (inst.op != Op::Gep && inst.op != Op::AddrSpaceCast) break;
      pointer = function_.operands(inst)[0];
      if (inst.op == Op::AddrSpaceCast || function_.operands(inst).size() < 2) continue;
      const auto step = [&](Value position, u64 size) {
        offsets |= function_[position].op == Op::Const ? function_[position].constant() * size : size;
      };
      step(function_.operands(inst)[1], layout_.allocSize(inst.immType()));
      forEachIndex(inst, [&](Type type, Value position) {
        if (type.kind() == Type::Kind::Array)
          return step(position, layout_.allocSize(module_.types[type].member(0)));
        offsets |= layout_.memberOffset(type, function_[position].constant());
      });
    }
    return (offsets | (hasByteOffsets() ? 1 : kWordBytes)) % alignment != 0;
  }

  /// Whether the function moves any pointer by less than a word, which may then pass through a variable.
  bool hasByteOffsets() {
    if (!hasByteOffsets_) {
      hasByteOffsets_ = std::ranges::any_of(function_.order, [&](Value value) {
        const Inst& inst = function_[value];
        return inst.op == Op::IntToPtr ||
               (inst.op == Op::Gep && layout_.allocSize(inst.immType()) % kWordBytes != 0);
      });
    }
    return *hasByteOffsets_;
  }

  using Values = std::vector<Value>;

  const ir::Module& module_;
  const ir::TypeLayout& layout_;
  ir::Function& function_;
  ir::Inserter b_;
  ir::GlobalId words_;
  wave::Instrumentation& out_;
  bool hasSource_;  ///< Otherwise it is of a library, in which only the fences are marked.
  bool hasCopies_;
  std::optional<bool> hasByteOffsets_;
};

}  // namespace

void addMarkers(ir::Module& module, const ir::TypeLayout& layout, const std::vector<bool>& exempt,
                std::span<DeclaredVariable> variables, wave::Instrumentation& instrumentation) {
  for (instrumentation.markerSymbol = "lockstep.markers"; module.find(instrumentation.markerSymbol) != kNone;)
    instrumentation.markerSymbol += '.';
  const ir::GlobalId words = module.addGlobal({.name = instrumentation.markerSymbol,
                                               .linkage = ir::Linkage::Internal,
                                               .defined = true,
                                               .alignLog2 = 2,
                                               .addressSpace = values::kGlobalSpace});
  const bool hasCopies = std::ranges::any_of(
      module.globals, [](const ir::Global& it) { return builtInNamed(it.name) == BuiltIn::Copy; });
  for (ir::Function& function : module.functions) {
    if (!function.hasBody() || (!exempt.empty() && exempt[function.global])) continue;
    const std::vector<Value> renamed =
        FunctionMarker(module, layout, function, words, instrumentation, hasCopies).run();
    for (DeclaredVariable& variable : variables) {
      if (variable.function == function.global) variable.pointer = renamed[index(variable.pointer)];
    }
  }
  const Type type = module.globals[words].valueType =
      module.types.array(ir::kI32, instrumentation.markers.size() + 1);
  module.globals[words].initializer = ir::Builder(module.constants).zero(type);
  instrumentation.showsOrder = exempt.empty();
}

}  // namespace lockstep::sim::device
