#include "sim/device/markers.h"

#include <algorithm>

#include "jit/ir/inserter.h"
#include "jit/support/strings.h"
#include "jit/text/line_reader.h"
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
constexpr i64 kLocalFenceFlag = 1;
constexpr i64 kGlobalFenceFlag = 2;
constexpr i64 kMaxEvents = 16;

/// OpenCL's functions whose meaning their code does not show.
enum class BuiltIn : u8 { Barrier, SubGroupBarrier, Fence, ReadFence, Copy, Wait };
constexpr std::pair<std::string_view, BuiltIn> kBuiltIns[] = {
    {"barrier", BuiltIn::Barrier},
    {"work_group_barrier", BuiltIn::Barrier},
    {"sub_group_barrier", BuiltIn::SubGroupBarrier},
    {"mem_fence", BuiltIn::Fence},
    {"write_mem_fence", BuiltIn::Fence},
    {"read_mem_fence", BuiltIn::ReadFence},
    {"async_work_group_copy", BuiltIn::Copy},
    {"async_work_group_strided_copy", BuiltIn::Copy},
    {"wait_group_events", BuiltIn::Wait}};

bool isNamed(std::string_view symbol, std::string_view name) {
  return symbol.starts_with("_Z") && symbol.substr(2).starts_with(cat(name.size(), name));
}

std::optional<BuiltIn> builtInNamed(std::string_view symbol) {
  for (const auto& [name, builtIn] : kBuiltIns) {
    if (isNamed(symbol, name)) return builtIn;
  }
  return std::nullopt;
}

/// OpenCL 1.2's atomics order nothing, whatever a library makes of them.
bool isRelaxedAtomic(std::string_view symbol) {
  constexpr std::string_view kUpdates[] = {"add", "sub", "xchg", "inc", "dec", "cmpxchg",
                                           "min", "max", "and",  "or",  "xor"};
  return std::ranges::any_of(kUpdates, [&](std::string_view update) {
    return isNamed(symbol, cat("atomic_", update)) || isNamed(symbol, cat("atom_", update));
  });
}

bool releases(Ordering ordering) { return ordering >= Ordering::Release; }
bool acquires(Ordering ordering) { return ordering == Ordering::Acquire || ordering >= Ordering::AcqRel; }

const std::string& fileOf(const ir::Module& module, const wave::DebugInfo& debug, u32 location) {
  return module.sourceFiles[debug.locations[location].file];
}

class FunctionMarker {
 public:
  FunctionMarker(const ir::Module& module, const ir::TypeLayout& layout, ir::Function& function,
                 ir::GlobalId words, const InstrumentOptions& options, wave::Instrumentation& instrumentation,
                 bool hasCopies)
      : module_(module),
        layout_(layout),
        function_(function),
        b_(function),
        words_(words),
        options_(options),
        out_(instrumentation),
        hasSource_(module.sourceFiles.size() > 1 ? text::hasLocations(function)
                                                 : !module.globals[function.global].isLocal()),
        hasCopies_(hasCopies) {}

  /// Gives each value's new number.
  std::vector<Value> run() {
    const bool isRelaxed = !hasSource_ && isRelaxedAtomic(module_.globals[function_.global].name);
    for (const Value value : function_.order) {
      const Inst inst = function_[value];
      if (inst.op == Op::Call && hasSource_) markCall(value);
      if (inst.op == Op::Intrinsic) markIntrinsic(value, intrinsicOf(inst));
      if (inst.op < Op::Load || inst.op > Op::Fence) continue;
      if (!isRelaxed) markOrdering(value, inst);
      if (inst.op != Op::Fence) markAccess(value, inst);
    }
    // A copy's event is the marker's, since the libraries give all copies the same one.
    for (const Value value : events_.empty() ? Values() : function_.order) {
      for (Value& operand : function_.operands(function_[value])) {
        if (const auto event = events_.find(operand); event != events_.end()) operand = event->second;
      }
    }
    return b_.finish();
  }

 private:
  using Values = std::vector<Value>;

  void add(Marker marker, Value operand = ir::kNoValue) {
    const Type pointer = Type::pointer(values::kGlobalSpace);
    const Value offset = b_.constant(ir::kI32, static_cast<i64>(kWordBytes * out_.markers.size()));
    out_.markers.push_back(marker);
    b_.store(b_.gep(pointer, ir::kI8, std::array{b_.global(words_, pointer), offset}),
             operand == ir::kNoValue ? b_.constant(ir::kI32, 0) : operand, 2, ir::kVolatile);
  }

  /// The low word of a pointer, or of an integer that has one.
  Value wordOf(Value value) {
    const Type type = function_.typeOf(value);
    return type == ir::kI32 ? value : b_.unary(type.isPointer() ? Op::PtrToInt : Op::Trunc, ir::kI32, value);
  }

  Values operandsOf(Value value) const {
    const std::span<const Value> operands = function_.operands(function_[value]);
    return {operands.begin(), operands.end()};
  }

  void markOrdering(Value value, const Inst& inst) {
    const auto ordering = static_cast<Ordering>(inst.aux);
    const bool isWithinGroup = inst.has(ir::kWithinGroup);
    b_.moveBefore(value);
    // The idiom of __threadfence has no second fence on the other side.
    if (releases(ordering))
      add({Kind::Release, isWithinGroup, inst.op != Op::Fence || ordering == Ordering::Release});
    b_.moveAfter(value);
    if (acquires(ordering)) add({Kind::Acquire, isWithinGroup});
    // A tile's `sync` is nothing but a fence.
    if (inst.op == Op::Fence && isOfLibrary(module_, options_.debug, function_, value) &&
        fileOf(module_, *options_.debug, function_.locationOf(value)).find("cooperative_groups") !=
            std::string::npos)
      add({Kind::WaveBarrier});
  }

  void markIntrinsic(Value value, ir::Intrinsic id) {
    b_.moveBefore(value);
    // Libraries for these GPUs, such as rocPRIM, leave the fences out.
    if (id == ir::Intrinsic::WaveBarrier && isOfLibrary(module_, options_.debug, function_, value))
      add({Kind::Release, true, true});
    if (id == ir::Intrinsic::WaveBarrier) add({Kind::WaveBarrier});
    // libclc has no wait_group_events, and the reader makes a barrier of it.
    if (id == ir::Intrinsic::Barrier && hasSource_ && hasCopies_) add({Kind::CopyWait});
    const Inst inst = function_[value];
    const Values operands = operandsOf(value);
    if (!hasSource_ || !inst.has(ir::kHasAttributes)) return;
    for (std::size_t i = 0, count = pointersOf(function_, inst).size(); i < count; ++i) {
      const Inst size = function_[operands[2]];
      if (size.op == Op::Const)
        markAlignment(value, operands[i], function_.attributes(inst)[i + 1].alignLog2,
                      {.writes = i == 0, .bytes = static_cast<u32>(size.constant())});
    }
  }

  void markCall(Value value) {
    const Values operands = operandsOf(value);
    const Inst target = function_[operands[0]];
    if (target.op != Op::Global) return;
    // A program may have a function of its own with such a name.
    if (module_.sourceFiles.size() > 1 && module_.globals[target.imm].function != kNone &&
        text::hasLocations(module_.functionOf(target.imm)))
      return;
    const std::optional<BuiltIn> builtIn = builtInNamed(module_.globals[target.imm].name);
    if (!builtIn || operands.size() < 2) return;
    const Inst flags = function_[operands[1]];
    const auto isGiven = [&](i64 bits) { return flags.op == Op::Const && (flags.constant() & bits) == bits; };
    const bool isWithinGroup = flags.op == Op::Const && !isGiven(kGlobalFenceFlag);
    b_.moveBefore(value);
    switch (*builtIn) {
      case BuiltIn::Barrier:
        if (flags.type == ir::kI32 && !isGiven(kLocalFenceFlag | kGlobalFenceFlag))
          add({Kind::BarrierFlags}, operands[1]);
        return;
      case BuiltIn::SubGroupBarrier: add({Kind::Release, true, true}); return add({Kind::WaveBarrier});
      // OpenCL 1.2 has no other fence, so programs use this one between groups too.
      case BuiltIn::Fence: add({Kind::Release, isWithinGroup}); [[fallthrough]];
      case BuiltIn::ReadFence: return add({Kind::Acquire, isWithinGroup});
      case BuiltIn::Wait: return markWait(operands);
      case BuiltIn::Copy: return markCopy(value, operands);
    }
  }

  /// A new event is the number of its copy's marker.
  void markCopy(Value call, const Values& operands) {
    const Type type = function_.typeOf(call);
    const auto hasWord = [&](Value it) {
      return function_.typeOf(it).isPointer() || function_.typeOf(it) == ir::kI32 ||
             function_.typeOf(it) == ir::kI64;
    };
    if (!type.isPointer() || !std::ranges::all_of(operands, hasWord)) return;
    Value hash = b_.constant(ir::kI32, 0);
    for (std::size_t i = 1; i + 1 < operands.size(); ++i)
      hash = b_.binary(Op::Add, b_.binary(Op::Mul, hash, b_.constant(ir::kI32, 8191)), wordOf(operands[i]));
    add({Kind::CopyArguments}, hash);
    const auto known = events_.find(operands.back());
    const Value given = wordOf(known == events_.end() ? operands.back() : known->second);
    // Null is -1 in some address spaces.
    const Value isNew = b_.icmp(ir::Cond::Sle, given, b_.constant(ir::kI32, 0));
    const Value event = b_.select(isNew, b_.constant(ir::kI32, std::ssize(out_.markers)), given);
    events_[call] = b_.unary(Op::IntToPtr, type, event);
    eventType_ = type;
    add({Kind::CopyStart}, event);
    b_.moveAfter(call);
    add({Kind::CopyEnd});
  }

  void markWait(const Values& operands) {
    const Inst count = function_[operands[1]];
    if (eventType_.isVoid() || count.op != Op::Const || count.constant() > kMaxEvents || operands.size() < 3)
      return add({Kind::CopyWait});
    // The oldest GPUs cannot load through a generic pointer.
    const Value list =
        function_[operands[2]].op == Op::AddrSpaceCast ? function_[operands[2]].args[0] : operands[2];
    for (i64 i = 0; i < count.constant(); ++i) {
      const Value place =
          b_.gep(function_.typeOf(list), eventType_, std::array{list, b_.constant(ir::kI32, i)});
      add({Kind::CopyWait}, wordOf(b_.load(eventType_, place)));
    }
  }

  void markAccess(Value value, const Inst& inst) {
    const Value pointer = inst.args[0];
    const u32 bytes = bytesOf(function_, layout_, inst);
    Marker access{.isWithinGroup = inst.has(ir::kWithinGroup), .writes = inst.op != Op::Load, .bytes = bytes};
    b_.moveBefore(value);
    // clang aligns an event_t as a wider pointer than it is.
    const bool isEvent = (inst.op == Op::Load ? inst.type : function_.typeOf(inst.args[1])) == eventType_;
    if (hasSource_ && !isEvent) markAlignment(value, pointer, inst.alignLog2, access);
    if (function_.typeOf(pointer).addressSpace() == values::kPrivateSpace ||
        function_[baseOf(function_, pointer)].op == Op::Alloca)
      return;
    // An update shows what it is, but for its scope, unless an optimiser makes a load or a store of it.
    const bool isUpdate = inst.op != Op::Load && inst.op != Op::Store;
    if (isUpdate ? !access.isWithinGroup && !options_.keepsAccesses
                 : inst.aux == 0 && !inst.has(ir::kVolatile))
      return;
    // Those libraries also say volatile where they mean atomic.
    access.kind = inst.aux != 0 || isOfLibrary(module_, options_.debug, function_, value) ? Kind::Atomic
                                                                                          : Kind::Volatile;
    add(access, wordOf(pointer));
  }

  void markAlignment(Value access, Value pointer, u8 alignLog2, Marker marker) {
    if (alignLog2 == ir::kNaturalAlign || alignLog2 == 0) return;
    marker.kind = Kind::Alignment;
    marker.limit = u64{1} << alignLog2;
    // Such a pointer is most often to the library's own variables, which a marker would keep in memory.
    if (function_[baseOf(function_, pointer)].op == Op::Load && marker.limit < 16 &&
        isOfLibrary(module_, options_.debug, function_, access))
      return;
    if (mayBeMisaligned(pointer, marker.limit)) add(marker, wordOf(pointer));
  }

  bool mayBeMisaligned(Value pointer, u64 alignment) {
    const Inst origin = function_[baseOf(function_, pointer)];
    if (origin.op == Op::Alloca && origin.has(kTrusted)) return false;
    u64 offsets = 0;
    for (const auto& [position, stride] : termsOf(function_, module_, layout_, pointer, offsets))
      offsets |= stride;
    // Only offsets count in a variable, since its start is the compiler's choice. OpenCL's buffers are
    // aligned, so that plain arrays of floats cost nothing there.
    if (origin.op != Op::Alloca && origin.op != Op::Global)
      offsets |= function_.typeOf(pointer).addressSpace() == 0 || hasByteOffsets() ? 1 : kWordBytes;
    return offsets % alignment != 0;
  }

  /// Whether the function or a caller may move a pointer by less than a word, which may then pass through a
  /// variable.
  bool hasByteOffsets() {
    if (!hasByteOffsets_) {
      hasByteOffsets_ = std::ranges::any_of(function_.order, [&](Value value) {
        const Inst& inst = function_[value];
        const bool isGiven = inst.op == Op::Param && function_.callConv != ir::CallConv::Kernel;
        if (inst.op != Op::Gep) return inst.op == Op::IntToPtr || isGiven;
        u64 offsets = 0;
        for (const auto& [position, stride] : termsOf(function_, module_, layout_, value, offsets))
          offsets |= stride;
        return offsets % kWordBytes != 0;
      });
    }
    return *hasByteOffsets_;
  }

  const ir::Module& module_;
  const ir::TypeLayout& layout_;
  ir::Function& function_;
  ir::Inserter b_;
  ir::GlobalId words_;
  const InstrumentOptions& options_;
  wave::Instrumentation& out_;
  bool hasSource_;  ///< Otherwise it is of a library, in which only the fences are marked.
  bool hasCopies_;
  std::optional<bool> hasByteOffsets_;
  std::map<Value, Value> events_;  // By the copy.
  Type eventType_;
};

}  // namespace

bool isOfLibrary(const ir::Module& module, const wave::DebugInfo* debug, const ir::Function& function,
                 Value value) {
  const u32 location = function.locationOf(value);
  return debug != nullptr && location != 0 && location < debug->locations.size() &&
         text::isSystemHeader(fileOf(module, *debug, location));
}

void addMarkers(ir::Module& module, const ir::TypeLayout& layout, InstrumentOptions& options,
                wave::Instrumentation& instrumentation) {
  const std::vector<bool>& exempt = options.exempt;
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
        FunctionMarker(module, layout, function, words, options, instrumentation, hasCopies).run();
    for (DeclaredVariable& variable : options.variables) {
      if (variable.function == function.global) variable.pointer = renamed[index(variable.pointer)];
    }
  }
  const Type type = module.globals[words].valueType =
      module.types.array(ir::kI32, instrumentation.markers.size() + 1);
  module.globals[words].initializer = ir::Builder(module.constants).zero(type);
  instrumentation.showsOrder = exempt.empty();
}

}  // namespace lockstep::sim::device
