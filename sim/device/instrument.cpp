#include "sim/device/instrument.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "isel/gpu/local_memory.h"
#include "jit/ir/inserter.h"
#include "jit/support/strings.h"
#include "sim/device/doubts.h"
#include "sim/device/markers.h"
#include "sim/device/slots.h"
#include "sim/device/source_names.h"

namespace lockstep::sim::device {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr unsigned kGlobalSpace = 1;

/// The descriptors of a module, and the globals that hold their words.
struct Descriptors {
  ir::GlobalId add(wave::VariableDescriptor descriptor) {
    for (std::size_t number = module.globals.size();
         descriptor.symbol.empty() || module.find(descriptor.symbol) != kNone; ++number)
      descriptor.symbol = cat("lockstep.descriptor.", number);
    return module.addGlobal({.name = all.variables.emplace_back(std::move(descriptor)).symbol,
                             .linkage = ir::Linkage::Internal,
                             .defined = true,
                             .alignLog2 = 3,
                             .addressSpace = kGlobalSpace,
                             .valueType = ir::kI64,
                             .initializer = ir::Builder(module.constants).constant(ir::kI64, 0)});
  }

  ir::Module& module;
  const InstrumentOptions& options;
  wave::Instrumentation all;
  std::map<ir::GlobalId, ir::GlobalId> ofVariables;
  ir::GlobalId ofUndef = kNone;
  ir::GlobalId ofStray = kNone;
};

/// As the source calls it. LLVM appends such endings as `.addr` and `.i`.
std::string sourceName(const ir::Function& function, Value slot) {
  const std::string_view name = function.nameOf(slot);
  if (!name.empty() && (std::isalpha(static_cast<u8>(name[0])) != 0 || name[0] == '_'))
    return std::string(name.substr(0, name.find('.')));
  return function[slot].immType().kind() == Type::Kind::Array ? "a private array" : "a private variable";
}

/// As the source calls it. clang puts a kernel's name before that of its local variable.
std::string sourceName(const ir::Global& variable, bool hasSource) {
  const std::string& name = variable.name;
  if (name.starts_with("_Z")) {
    const std::string plain = demangled(name);
    return name.starts_with("_ZZ") ? plain.substr(plain.rfind(':') + 1) : plain;
  }
  const std::size_t dot = name.find('.');
  if (dot != std::string::npos && (variable.addressSpace == isel::kLocalSpace || hasSource))
    return name.substr((name.starts_with("__const.") ? name.rfind('.') : dot) + 1);
  return hasSource ? name : '@' + name;
}

/// Clears the bytes of `padding` that hold the fields of a `type` at `offset`.
void clearFields(std::vector<bool>& padding, u64 offset, Type type, const ir::Module& module,
                 const ir::TypeLayout& layout) {
  if (!type.isAggregate()) {
    std::fill_n(padding.begin() + static_cast<i64>(offset), layout.storeSize(type), false);
    return;
  }
  const ir::CompositeType& whole = module.types[type];
  for (u64 i = 0; i < whole.count; ++i) {
    const Type member = whole.member(i);
    const u64 start = offset + layout.memberOffset(type, i);
    const u64 size = layout.allocSize(member);
    // clang spells some padding out, as an array of bytes.
    const bool isFiller = i != 0 && type.kind() != Type::Kind::Array && member.kind() == Type::Kind::Array &&
                          module.types[member].member(0) == ir::kI8 &&
                          (start + size) % std::bit_ceil(size + 1) == 0;
    if (size == 0 && type.kind() == Type::Kind::Array) return;
    if (!isFiller) clearFields(padding, start, member, module, layout);
  }
}

std::vector<bool> paddingOf(Type type, const ir::Module& module, const ir::TypeLayout& layout) {
  constexpr u64 kLargestElement = 1024;
  while (type.kind() == Type::Kind::Array) type = module.types[type].member(0);
  if (layout.allocSize(type) > kLargestElement) return {};
  std::vector<bool> padding(layout.allocSize(type), true);
  clearFields(padding, 0, type, module, layout);
  if (std::count(padding.begin(), padding.end(), true) == 0) padding.clear();
  return padding;
}

/// Instruments one function.
class Instrumenter {
 public:
  Instrumenter(Descriptors& descriptors, const ir::TypeLayout& layout, ir::Function& function)
      : module_(descriptors.module),
        layout_(layout),
        descriptors_(descriptors),
        function_(function),
        builder_(function) {}

  void run() {
    for (const Value value : function_.order) {
      if (function_[value].op == Op::Param) entry_ = value;
    }
    const bool isInLibrary = !module_.sourceLines.empty() && function_.location == 0;
    const InstrumentOptions& options = descriptors_.options;

    const std::vector<Indexed> indexed = isInLibrary ? std::vector<Indexed>() : indexedAccesses();
    if (!isInLibrary) {
      for (const Value slot : riskySlots(function_, module_, layout_)) {
        if (!function_[slot].has(kTrusted)) instrumentSlot(slot);
      }
    }
    for (const DeclaredVariable& variable : options.variables) {
      if (variable.function == function_.global) keepVariable(variable);
    }
    for (const Value value : function_.order) skipCast(value);
    if (options.keepsAccesses && !isInLibrary) keepAccesses();
    if (!isInLibrary && !function_.locations.empty()) keepLinesApart();
    for (const Value value : function_.order) {
      if (startsLifetime(function_[value])) restart(value);
    }
    for (const Value value : function_.order) {
      for (std::size_t i = 0; i < function_.operands(function_[value]).size(); ++i) {
        const Value replacement = instrumented(function_.operands(function_[value])[i], function_[value].op);
        function_.operands(function_[value])[i] = replacement;
      }
      showAtomic(value);
    }
    for (const Indexed& access : indexed) checkIndices(access);
    builder_.finish();
  }

 private:
  struct Indexed {
    Value access;
    std::size_t operand;
    std::vector<std::pair<Value, u64>> indices;
  };

  bool isLibrarys(Value value) const {
    return isOfLibrary(module_, descriptors_.options.debug, function_, value);
  }

  std::vector<Indexed> indexedAccesses() const {
    std::vector<Indexed> found;
    for (const Value value : function_.order) {
      const std::span<const Value> pointers = pointersOf(function_, function_[value]);
      for (std::size_t i = 0; i < pointers.size(); ++i) {
        const Inst& base = function_[baseOf(function_, pointers[i])];
        Indexed access{value, i, innerIndicesOf(function_, module_, pointers[i])};
        if (!access.indices.empty() && (base.op != Op::Alloca || !base.has(kTrusted)))
          found.push_back(std::move(access));
      }
    }
    return found;
  }

  /// An optimiser drops all of this where it can tell that the indices are in range.
  void checkIndices(const Indexed& it) {
    ir::GlobalId& id = descriptors_.ofStray;
    if (id == kNone) id = descriptors_.add({.isStray = true});
    if (stray_ == ir::kNoValue)
      stray_ = after(entry_, [&] {
        return builder_.load(ir::kI32, builder_.global(id, Type::pointer(kGlobalSpace)), 2);
      });
    builder_.moveBefore(it.access);
    Value added = builder_.constant(ir::kI32, 0);
    for (auto [position, limit] : it.indices) {
      if (function_.typeOf(position) != ir::kI32) position = builder_.unary(Op::Trunc, ir::kI32, position);
      const Value end = builder_.constant(ir::kI32, static_cast<i32>(std::min<u64>(limit, INT32_MAX)));
      added = builder_.select(builder_.icmp(ir::Cond::Ult, position, end), added, stray_);
    }
    const Value pointer = offsetBy(function_.operands(function_[it.access])[it.operand], added);
    function_.operands(function_[it.access])[it.operand] = pointer;
  }

  /// What `build` appends comes after `anchor`, or first of all if that is no value.
  template <class Build>
  Value after(Value anchor, Build build) {
    anchor == ir::kNoValue ? builder_.moveBefore(function_.instsOf(0)[0]) : builder_.moveAfter(anchor);
    if (!startsLifetime(function_[anchor])) function_.setLocation(function_.location);
    return build();
  }

  Value offsetBy(Value pointer, Value bytes) {
    return builder_.gep(function_.typeOf(pointer), ir::kI8, std::array{pointer, bytes});
  }

  Value declare(Value pointer, ir::GlobalId descriptor) {
    const Value tag = builder_.load(ir::kI32, builder_.global(descriptor, Type::pointer(kGlobalSpace)), 2);
    return builder_.load(ir::kI8, offsetBy(pointer, tag), 0, ir::kVolatile);
  }

  Value tagged(Value pointer, ir::GlobalId descriptor) {
    declare(pointer, descriptor);
    const Value first = builder_.global(descriptor, Type::pointer(kGlobalSpace));
    return offsetBy(pointer, builder_.load(ir::kI32, offsetBy(first, builder_.constant(ir::kI32, 4)), 2));
  }

  /// A variable in a loop is new in each round.
  void restart(Value start) {
    const Value slot = slotOf(function_, function_.operands(function_[start])[0]);
    const auto descriptor = slotDescriptors_.find(slot);
    if (descriptor != slotDescriptors_.end() && function_[start].block != 0)
      after(start, [&] { return declare(slot, descriptor->second); });
  }

  void instrumentSlot(Value slot) {
    const Inst count = function_[function_[slot].args[0]];
    const u64 size = sizeOfSlot(function_, layout_, slot);
    if (size == 0) return;
    const ir::GlobalId descriptor = slotDescriptors_[slot] =
        descriptors_.add({.name = sourceName(function_, slot),
                          .size = size,
                          .padding = paddingOf(function_[slot].immType(), module_, layout_)});
    // LLVM knows that any offset into a single byte is zero, and would drop the tag.
    const Value roomier = builder_.constant(count.type, count.constant() * (size == 1 ? 2 : 1));
    function_[slot].args[0] = roomier;
    // Shadows are reset by words.
    if (function_[slot].alignLog2 < 2) function_[slot].alignLog2 = 2;
    replacements_[slot] = after(slot, [&] { return tagged(slot, descriptor); });
  }

  void keepVariable(const DeclaredVariable& declared) {
    wave::DebugInfo::Variable& variable = descriptors_.options.debug->variables[declared.variable];
    const Value slot = slotOf(function_, declared.pointer);
    // One that escapes has its descriptor already.
    variable.isAssigned =
        variable.argument != 0 &&
        (slotDescriptors_.contains(slot) || std::ranges::count_if(function_.order, [&](Value value) {
                                              return function_[value].op == Op::Store &&
                                                     baseOf(function_, function_[value].args[0]) == slot;
                                            }) > 1);
    if (slot != ir::kNoValue && !slotDescriptors_.contains(slot)) instrumentSlot(slot);
    ir::GlobalId descriptor = kNone;
    if (slotDescriptors_.contains(slot)) {
      descriptor = slotDescriptors_[slot];
    } else {
      descriptor = descriptors_.add({.name = variable.name, .size = 1, .isAlias = true});
      const Inst pointer = function_[declared.pointer];
      after(pointer.op == Op::Param ? entry_ : declared.pointer,
            [&] { return declare(declared.pointer, descriptor); });
    }
    variable.home = wave::DebugInfo::Variable::Home::Descriptor;
    variable.symbol = module_.globals[descriptor].name;
  }

  /// HIP reaches each variable through a generic pointer, which would keep it out of a register.
  void skipCast(Value value) {
    Inst& inst = function_[value];
    if (inst.op != Op::Load && inst.op != Op::Store) return;
    if (const Value slot = slotOf(function_, inst.args[0]); slot != ir::kNoValue) inst.args[0] = slot;
  }

  /// Makes each of the user's accesses volatile, but for those to variables that need no checks.
  void keepAccesses() {
    for (const Value value : function_.order) {
      Inst& inst = function_[value];
      if (inst.op != Op::Load && inst.op != Op::Store) continue;
      const Value base = baseOf(function_, inst.args[0]);
      const bool isUnchecked = function_[base].op == Op::Global
                                   ? module_.globals[function_[base].imm].name.starts_with(kDoubtPrefix)
                                   : function_[base].op == Op::Alloca && !slotDescriptors_.contains(base);
      if (!isUnchecked && !isLibrarys(value)) inst.flags |= ir::kVolatile;
    }
  }

  Value instrumentedGlobal(Value address) {
    const ir::GlobalId id = function_[address].imm;
    const ir::Global variable = module_.globals[id];
    const bool isLocal = variable.addressSpace == isel::kLocalSpace;
    if (variable.kind != ir::Global::Kind::Variable || variable.name == descriptors_.all.markerSymbol ||
        (!isLocal && (!variable.defined || !variable.valueType.isAggregate())))
      return address;
    const u64 size = variable.defined ? layout_.allocSize(variable.valueType) : 0;
    // HIP's threadIdx and its kin are empty classes.
    if (size <= (isLocal ? 0 : 1) && variable.defined) return address;
    const auto [descriptor, isNew] = descriptors_.ofVariables.try_emplace(id);
    if (isNew) {
      descriptor->second = descriptors_.add({.name = sourceName(variable, module_.sourceFiles.size() > 1),
                                             .size = size,
                                             .padding = paddingOf(variable.valueType, module_, layout_),
                                             .isStatic = true});
    }
    Value& pointer = pointers_[id];
    if (pointer == ir::kNoValue)
      pointer = after(entry_, [&] { return tagged(address, descriptors_.ofVariables[id]); });
    return pointer;
  }

  Value unset(Type type) {
    ir::GlobalId& id = descriptors_.ofUndef;
    if (id == kNone) id = descriptors_.add({.isUndef = true});
    return after(entry_,
                 [&] { return builder_.load(type, builder_.global(id, Type::pointer(kGlobalSpace))); });
  }

  Value instrumented(Value operand, Op user) {
    const Inst inst = function_[operand];
    // Intrinsics take undef for the operands that they ignore.
    if (inst.op == Op::Undef && user == Op::Intrinsic) return operand;
    if (const auto known = replacements_.find(operand); known != replacements_.end()) return known->second;
    if (inst.block != kNone) return operand;
    Value result = operand;
    if (inst.op == Op::Global) {
      result = instrumentedGlobal(operand);
    } else if (inst.op == Op::Undef && inst.type.kind() < Type::Kind::Array && !inst.type.isVector() &&
               layout_.allocSize(inst.type) <= 8) {
      result = unset(inst.type);
    } else if (inst.op == Op::Gep || inst.op == Op::AddrSpaceCast) {
      std::vector<Value> operands(function_.operands(inst).begin(), function_.operands(inst).end());
      const Value base = instrumented(operands[0], user);
      if (std::exchange(operands[0], base) == base) return operand;
      result = after(entry_, [&] {
        return inst.op == Op::Gep ? builder_.gep(inst.type, inst.immType(), operands)
                                  : builder_.unary(inst.op, inst.type, base);
      });
    }
    return replacements_[operand] = result;
  }

  /// Makes accesses on different lines volatile, or the back end would merge them into one instruction with
  /// one line. A load from global memory stays as it is, since the checks take a volatile one for atomic.
  void keepLinesApart() {
    std::map<std::tuple<ir::BlockId, Op, unsigned>, Value> latest;
    const auto lineOf = [&](Value value) { return module_.sourceLines[function_.locationOf(value)].line; };
    for (const Value value : function_.order) {
      Inst& inst = function_[value];
      if ((inst.op != Op::Load && inst.op != Op::Store) ||
          function_[baseOf(function_, inst.args[0])].op == Op::Alloca || isLibrarys(value))
        continue;
      const unsigned space = function_.typeOf(inst.args[0]).addressSpace();
      if (space != isel::kLocalSpace && (inst.op == Op::Load || space > kGlobalSpace)) continue;
      const Value before = std::exchange(latest[{inst.block, inst.op, space}], value);
      if (before == ir::kNoValue || lineOf(before) == lineOf(value)) continue;
      inst.flags |= ir::kVolatile;
      function_[before].flags |= ir::kVolatile;
    }
  }

  /// An atomic load or store is a plain one in machine code, so it becomes an update.
  void showAtomic(Value value) {
    const Inst inst = function_[value];
    if ((inst.op != Op::Load && inst.op != Op::Store) || inst.aux == 0) return;
    const Type type = inst.op == Op::Load ? inst.type : function_.typeOf(inst.args[1]);
    const unsigned space = function_.typeOf(inst.args[0]).addressSpace();
    const bool hasUpdate =
        type == ir::kI32 || (type == ir::kI64 && layout_.data().pointerBits(kGlobalSpace) == 64);
    if (!hasUpdate || (space > kGlobalSpace && space != isel::kLocalSpace)) return;
    const Value operand = inst.op == Op::Load ? builder_.constant(type, 0) : inst.args[1];
    function_[value] = {.op = Op::AtomicRmw,
                        .aux = std::max(inst.aux, static_cast<u8>(ir::Ordering::Monotonic)),
                        .alignLog2 = inst.alignLog2,
                        .flags = ir::kVolatile,
                        .type = type,
                        .args = {inst.args[0], operand},
                        .imm = static_cast<u32>(inst.op == Op::Load ? ir::AtomicOp::Or : ir::AtomicOp::Xchg),
                        .block = inst.block};
  }

  ir::Module& module_;
  const ir::TypeLayout& layout_;
  Descriptors& descriptors_;
  ir::Function& function_;
  ir::Inserter builder_;
  Value entry_ = ir::kNoValue;  // The last parameter.
  Value stray_ = ir::kNoValue;
  std::map<Value, Value> replacements_;
  std::map<Value, ir::GlobalId> slotDescriptors_;
  std::map<ir::GlobalId, Value> pointers_;
};

}  // namespace

wave::Instrumentation instrument(ir::Module& module, const ir::DataLayout& layout,
                                 InstrumentOptions options) {
  const ir::TypeLayout types(layout, module.types);
  const std::vector<bool>& exempt = options.exempt;
  Descriptors descriptors{module, options, {}};
  addMarkers(module, types, options, descriptors.all);
  for (ir::Function& function : module.functions) {
    if (function.hasBody() && (exempt.empty() || !exempt[function.global]))
      Instrumenter(descriptors, types, function).run();
  }
  return std::move(descriptors.all);
}

}  // namespace lockstep::sim::device
