#include "sim/wave/check/marks.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "isel/local_memory.h"
#include "jit/ir/builder.h"
#include "jit/support/strings.h"

namespace lockstep::sim::wave::check {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

constexpr std::string_view kMarkPrefix = "lockstep.mark.";
constexpr unsigned kGlobalSpace = 1;

ir::GlobalId addZeros(ir::Module& module, std::string name) {
  return module.addGlobal({.name = std::move(name),
                           .linkage = ir::Linkage::Internal,
                           .defined = true,
                           .alignLog2 = 3,
                           .addressSpace = kGlobalSpace,
                           .valueType = ir::kI64,
                           .initializer = ir::Builder(module.constants).constant(ir::kI64, 0)});
}

/// As the source calls it. clang puts a kernel's name before that of its local variable.
std::string sourceName(const ir::Global& variable) {
  const std::string& name = variable.name;
  if (name.starts_with("_ZZ")) {
    // A C++ function's variable ends in E, the length of its name, and the name.
    for (std::size_t length = 1; length < name.size(); ++length) {
      const std::string last = name.substr(name.size() - length);
      if (name.ends_with(cat('E', length, last))) return last;
    }
  }
  const std::size_t dot = name.find('.');
  return variable.addressSpace == isel::kLocalSpace && dot != std::string::npos ? name.substr(dot + 1)
                                                                                : '@' + name;
}

/// New instructions are appended, and listed with the one that they must follow. At the end all are put in
/// order.
class Marker {
 public:
  Marker(ir::Module& module, const ir::TypeLayout& layout, std::map<ir::GlobalId, ir::GlobalId>& marks,
         ir::Function& function)
      : module_(module),
        layout_(layout),
        marks_(marks),
        function_(function),
        builder_(function),
        oldSize_(function.insts.size()) {}

  void run() {
    const std::vector<Value> order = function_.order;
    for (const Value value : order) {
      if (function_[value].op == Op::Param) entry_ = value;
    }
    for (const Value value : order) {
      if (function_[value].op == Op::Alloca) markSlot(value);
    }
    for (const Value value : order) {
      for (std::size_t i = 0; i < function_.operands(function_[value]).size(); ++i) {
        const Value replacement = marked(function_.operands(function_[value])[i], function_[value].op);
        function_.operands(function_[value])[i] = replacement;
      }
      showAtomic(value);
    }
    if (!added_.empty()) reorder(order);
  }

 private:
  /// What `build` appends comes after `anchor`, or first of all if that is no value.
  template <class Build>
  Value after(Value anchor, Build build) {
    builder_.setBlock(anchor == ir::kNoValue ? 0 : function_[anchor].block);
    const u32 first = function_.insts.size();
    const Value result = build();
    for (u32 i = first; i < function_.insts.size(); ++i) {
      if (function_.insts[i].block != kNone) added_[anchor].push_back(Value{i});
    }
    return result;
  }

  Value offsetBy(Value pointer, Value bytes) {
    return builder_.gep(function_.typeOf(pointer), ir::kI8, std::array{pointer, bytes});
  }

  Value tagged(Value pointer, ir::GlobalId mark) {
    const Value first = builder_.global(mark, Type::pointer(kGlobalSpace));
    builder_.load(ir::kI8, offsetBy(pointer, builder_.load(ir::kI32, first, 2)), 0, ir::kVolatile);
    return offsetBy(pointer, builder_.load(ir::kI32, offsetBy(first, builder_.constant(ir::kI32, 4)), 2));
  }

  ir::GlobalId addMark(const Mark& mark) { return addZeros(module_, mark.symbol(module_.globals.size())); }

  void markSlot(Value slot) {
    const Inst count = function_[function_[slot].args[0]];
    const u64 size =
        count.op == Op::Const ? count.constant() * layout_.allocSize(function_[slot].immType()) : 0;
    if (size == 0) return;
    const ir::GlobalId mark = addMark(
        {function_[slot].immType().kind() == Type::Kind::Array ? "a private array" : "a private variable",
         size});
    replacements_[slot] = after(slot, [&] { return tagged(slot, mark); });
  }

  Value markedGlobal(Value address) {
    const ir::GlobalId id = function_[address].imm;
    const ir::Global variable = module_.globals[id];
    const bool isLocal = variable.addressSpace == isel::kLocalSpace;
    if (variable.kind != ir::Global::Kind::Variable ||
        (!isLocal && (!variable.defined || !variable.valueType.isAggregate())))
      return address;
    const u64 size = variable.defined ? layout_.allocSize(variable.valueType) : 0;
    if (size == 0 && variable.defined) return address;
    if (!marks_.contains(id)) marks_[id] = addMark({sourceName(variable), size});
    Value& pointer = pointers_[id];
    if (pointer == ir::kNoValue) pointer = after(entry_, [&] { return tagged(address, marks_[id]); });
    return pointer;
  }

  Value unset(Type type) {
    ir::GlobalId id = module_.find(kUnsetSymbol);
    if (id == kNone) id = addZeros(module_, std::string(kUnsetSymbol));
    return after(entry_,
                 [&] { return builder_.load(type, builder_.global(id, Type::pointer(kGlobalSpace))); });
  }

  Value marked(Value operand, Op user) {
    const Inst inst = function_[operand];
    // Intrinsics take undef for the operands that they ignore.
    if (inst.op == Op::Undef && user == Op::Intrinsic) return operand;
    if (const auto known = replacements_.find(operand); known != replacements_.end()) return known->second;
    if (inst.block != kNone) return operand;
    Value result = operand;
    if (inst.op == Op::Global) {
      result = markedGlobal(operand);
    } else if (inst.op == Op::Undef && inst.type.kind() < Type::Kind::Array && !inst.type.isVector() &&
               layout_.allocSize(inst.type) <= 8) {
      result = unset(inst.type);
    } else if (inst.op == Op::Gep || inst.op == Op::AddrSpaceCast) {
      std::vector<Value> operands(function_.operands(inst).begin(), function_.operands(inst).end());
      const Value base = marked(operands[0], user);
      if (std::exchange(operands[0], base) == base) return operand;
      result = after(entry_, [&] {
        return inst.op == Op::Gep ? builder_.gep(inst.type, inst.immType(), operands)
                                  : builder_.unary(inst.op, inst.type, base);
      });
    }
    return replacements_[operand] = result;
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

  void reorder(std::span<const Value> order) {
    std::vector<Value> sequence;
    for (u32 i = 0; i < function_.insts.size(); ++i) {
      if (function_.insts[i].block == kNone) sequence.push_back(Value{i});
    }
    const auto addFollowers = [&](Value anchor) {
      if (const auto found = added_.find(anchor); found != added_.end())
        sequence.insert(sequence.end(), found->second.begin(), found->second.end());
    };
    addFollowers(ir::kNoValue);
    for (const Value value : order) {
      sequence.push_back(value);
      addFollowers(value);
    }
    std::vector<Value> renamed(function_.insts.size());
    for (u32 i = 0; i < sequence.size(); ++i) renamed[index(sequence[i])] = Value{i};
    const auto rename = [&](Value& value) { value = renamed[index(value)]; };

    std::vector<Inst> insts;
    std::vector<ir::LocationRun> locations;
    insts.reserve(sequence.size());
    for (const Value value : sequence) {
      const u32 location = index(value) < oldSize_ ? function_.locationOf(value) : function_.location;
      if (location != (locations.empty() ? 0 : locations.back().location))
        locations.push_back({static_cast<u32>(insts.size()), location});
      Inst& inst = insts.emplace_back(function_[value]);
      if (info(inst.op).operands != ir::kList) std::ranges::for_each(function_.operands(inst), rename);
    }
    std::ranges::for_each(function_.valueLists, rename);
    for (ir::Parameter& param : function_.params) rename(param.value);
    rename(function_.personality);
    function_.insts = std::move(insts);
    function_.locations = std::move(locations);
    function_.seal();
  }

  ir::Module& module_;
  const ir::TypeLayout& layout_;
  std::map<ir::GlobalId, ir::GlobalId>& marks_;
  ir::Function& function_;
  ir::Builder builder_;
  std::size_t oldSize_;
  Value entry_ = ir::kNoValue;  // The last parameter.
  std::map<Value, Value> replacements_;
  std::map<ir::GlobalId, Value> pointers_;
  std::map<Value, std::vector<Value>> added_;
};

}  // namespace

std::string Mark::symbol(std::size_t number) const { return cat(kMarkPrefix, size, '.', name, '.', number); }

std::optional<Mark> Mark::read(std::string_view symbol) {
  if (!symbol.starts_with(kMarkPrefix)) return std::nullopt;
  Mark mark;
  const std::size_t start =
      std::from_chars(symbol.begin() + kMarkPrefix.size(), symbol.end(), mark.size).ptr - symbol.begin() + 1;
  if (start > symbol.rfind('.')) return std::nullopt;
  mark.name = symbol.substr(start, symbol.rfind('.') - start);
  return mark;
}

void addMarks(ir::Module& module, const ir::DataLayout& layout) {
  if (std::ranges::any_of(module.globals,
                          [](const ir::Global& global) { return global.name.starts_with(kMarkPrefix); }))
    return;
  const ir::TypeLayout types(layout, module.types);
  std::map<ir::GlobalId, ir::GlobalId> marks;
  for (ir::Function& function : module.functions) {
    if (function.hasBody()) Marker(module, types, marks, function).run();
  }
}

}  // namespace lockstep::sim::wave::check
