#include "sim/compare/printed_values.h"

#include "jit/ir/builder.h"
#include "jit/support/strings.h"
#include "sim/values/leaves.h"

namespace lockstep::compare {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

/// Later values are mixed into the earlier ones.
constexpr i64 kSlots = 8;
constexpr i64 kMixer = 1'000'003;

struct Site {
  u32 function;
  Value call;
};

bool prints(const ir::Module& module, const ir::Function& caller, const ir::Inst& inst) {
  if (inst.op != Op::Call || inst.has(ir::kMustTailCall)) return false;
  const ir::Inst& target = caller[caller.operands(inst)[0]];
  if (target.op != Op::Global) return false;
  const ir::Global& callee = module.globals[target.imm];
  return !callee.defined && (callee.name == "printf" || callee.name == "puts" || callee.name == "putchar");
}

class Recorder {
 public:
  explicit Recorder(ir::Module& module)
      : module_(module),
        space_(module.triple.starts_with("amdgcn") || module.triple.starts_with("r600") ? values::kGlobalSpace
                                                                                        : 0),
        slots_(addVariable("printed", module.types.array(ir::kI64, kSlots))),
        count_(addVariable("printed.count", ir::kI32)) {}

  void redirect(const Site& site, u32 number) {
    const ir::GlobalId callee = module_.addFunction(
        unusedName(cat("print.", number)), recorderFor(site, number), ir::Linkage::AvailableExternally);
    ir::Function& caller = module_.functions[site.function];
    const Value address = ir::Builder(caller).global(callee);
    ir::Inst& call = caller[site.call];
    caller.operands(call)[0] = address;
    call.flags &= ~ir::kVariadicCall;
    call.imm = caller.arguments(call).size();
  }

 private:
  std::string unusedName(std::string name) const {
    while (module_.find(name) != kNone) name += '.';
    return name;
  }

  ir::GlobalId addVariable(const std::string& name, Type type) {
    return module_.addGlobal({.name = unusedName(name),
                              .defined = true,
                              .addressSpace = space_,
                              .valueType = type,
                              .initializer = ir::Builder(module_.constants).zero(type)});
  }

  ir::Function recorderFor(const Site& site, u32 number) const {
    const ir::Function& caller = module_.functions[site.function];
    const ir::Inst& call = caller[site.call];
    ir::Function recorder;
    recorder.resultType = call.type;
    recorder.callConv = static_cast<ir::CallConv>(call.aux);
    ir::Builder builder(recorder);
    builder.setBlock(builder.addBlock());
    std::vector<Value> numbers;
    for (const Value argument : caller.arguments(call)) {
      const Type type = caller.typeOf(argument);
      const Value param = addParameter(recorder, type, {}, cat('a', recorder.params.size()));
      if ((type.isInt() || type.isFloat()) && !type.isVector()) numbers.push_back(param);
    }
    if (numbers.empty()) numbers.push_back(builder.constant(ir::kI64, number));
    for (const Value value : numbers) note(builder, value);
    if (call.type.isVoid()) {
      builder.ret();
    } else {
      builder.ret(std::array{builder.unary(Op::Freeze, call.type, builder.poison(call.type))});
    }
    recorder.seal();
    return recorder;
  }

  void note(ir::Builder& builder, Value value) const {
    const Type type = builder.body().typeOf(value);
    if (type.isFloat()) value = builder.unary(Op::Bitcast, Type::integer(type.bits()), value);
    if (type.bits() != 64) value = builder.unary(type.bits() < 64 ? Op::SExt : Op::Trunc, ir::kI64, value);
    const Type pointer = Type::pointer(space_);
    const Value counter = builder.global(count_, pointer);
    const Value count = builder.load(ir::kI32, counter);
    builder.store(counter, builder.binary(Op::Add, count, builder.constant(ir::kI32, 1)));
    const Value place = builder.binary(Op::And, count, builder.constant(ir::kI32, kSlots - 1));
    const Value slot = builder.gep(pointer, ir::kI64, std::array{builder.global(slots_, pointer), place});
    const Value earlier = builder.load(ir::kI64, slot);
    builder.store(
        slot,
        builder.binary(Op::Add, builder.binary(Op::Mul, earlier, builder.constant(ir::kI64, kMixer)), value));
  }

  ir::Module& module_;
  u32 space_;
  ir::GlobalId slots_;
  ir::GlobalId count_;
};

}  // namespace

void recordPrintedValues(ir::Module& module) {
  std::vector<Site> sites;
  for (u32 i = 0; i < module.functions.size(); ++i) {
    const ir::Function& function = module.functions[i];
    for (const Value value : function.order) {
      if (prints(module, function, function[value])) sites.push_back({i, value});
    }
  }
  if (sites.empty()) return;
  Recorder recorder(module);
  for (u32 i = 0; i < sites.size(); ++i) recorder.redirect(sites[i], i + 1);
}

}  // namespace lockstep::compare
