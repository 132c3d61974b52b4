#include "sim/device/doubts.h"

#include <map>

#include "jit/ir/inserter.h"
#include "jit/support/strings.h"
#include "sim/device/slots.h"
#include "sim/values/leaves.h"

namespace lockstep::sim::device {
namespace {

using ir::Op;
using ir::Value;

class Doubter {
 public:
  Doubter(ir::Module& module, const ir::TypeLayout& layout, ir::Function& function)
      : module_(module), layout_(layout), function_(function), b_(function) {}

  void run(const std::set<std::string>& doubted) {
    for (const Value slot : indexedSlots(function_, module_, layout_)) {
      const std::string name = cat(kDoubtPrefix, function_.global, '.', index(slot));
      if (function_[slot].has(kTrusted) || doubted.contains(name)) continue;
      function_[slot].flags |= kTrusted;
      doubts_[slot] =
          module_.addGlobal({.name = name, .addressSpace = values::kGlobalSpace, .valueType = ir::kI32});
    }
    if (doubts_.empty()) return;
    for (const Value value : function_.order) {
      const ir::Inst inst = function_[value];
      if (inst.op == Op::Alloca || startsLifetime(inst))
        unset(value, inst.op == Op::Alloca ? value : baseOf(function_, function_.operands(inst)[0]));
      for (std::size_t i = 0; i < pointersOf(function_, inst).size(); ++i) confine(value, i);
    }
    b_.finish();
  }

 private:
  Value word(u64 value) { return b_.constant(ir::kI32, static_cast<i32>(value)); }

  Value wordOf(Value value) {
    const unsigned bits = function_.typeOf(value).bits();
    return bits == 32 ? value : b_.unary(bits < 32 ? Op::SExt : Op::Trunc, ir::kI32, value);
  }

  Value doubtOf(Value slot, ir::Type type) {
    return b_.load(type, b_.global(doubts_[slot], ir::Type::pointer(values::kGlobalSpace)));
  }

  void unset(Value start, Value slot) {
    if (!doubts_.contains(slot)) return;
    b_.moveAfter(start);
    b_.intrinsic(ir::Intrinsic::Memset, ir::kVoid,
                 std::array{slot, doubtOf(slot, ir::kI8), word(sizeOfSlot(function_, layout_, slot)),
                            b_.constant(ir::kI1, 0)});
  }

  void confine(Value access, std::size_t operand) {
    const ir::Inst inst = function_[access];
    const Value pointer = function_.operands(inst)[operand];
    const Value slot = baseOf(function_, pointer);
    if (!doubts_.contains(slot)) return;
    b_.moveBefore(access);
    u64 constant = 0;
    const auto terms = termsOf(function_, module_, layout_, pointer, constant);
    Value offset = word(constant);
    for (const auto& [position, stride] : terms)
      offset = b_.binary(Op::Add, offset, b_.binary(Op::Mul, wordOf(position), word(stride)));
    auto limits = innerIndicesOf(function_, module_, pointer);
    limits.emplace_back(offset, sizeOfSlot(function_, layout_, slot) - bytesOf(function_, layout_, inst) + 1);
    if (inst.op != Op::Intrinsic && inst.alignLog2 != ir::kNaturalAlign &&
        !(inst.op == Op::Load ? inst.type : function_.typeOf(inst.args[1])).isPointer())
      limits.emplace_back(b_.binary(Op::And, offset, word(lowMask(inst.alignLog2))), 1);
    Value fits = b_.constant(ir::kI1, 1);
    for (const auto& [position, limit] : limits)
      fits = b_.binary(Op::And, fits, b_.icmp(ir::Cond::Ult, wordOf(position), word(limit)));
    offset = b_.select(fits, offset, word(0));
    const Value doubt = doubtOf(slot, ir::kI32);
    b_.store(function_[doubt].args[0], b_.select(fits, doubt, word(1)));
    Value confined = b_.gep(function_.typeOf(slot), ir::kI8, std::array{slot, offset});
    if (function_.typeOf(pointer) != function_.typeOf(slot))
      confined = b_.unary(Op::AddrSpaceCast, function_.typeOf(pointer), confined);
    function_.operands(function_[access])[operand] = confined;
  }

  ir::Module& module_;
  const ir::TypeLayout& layout_;
  ir::Function& function_;
  ir::Inserter b_;
  std::map<Value, ir::GlobalId> doubts_;
};

}  // namespace

void addDoubts(ir::Module& module, const ir::TypeLayout& layout, ir::GlobalId function,
               const std::set<std::string>& doubted) {
  Doubter(module, layout, module.functions[module.globals[function].function]).run(doubted);
}

}  // namespace lockstep::sim::device
