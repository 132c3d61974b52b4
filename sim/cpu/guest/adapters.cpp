// The library has one signature for each function, but IR has several: `size_t` is an i64 in IR made for
// x86-64, clang 22 passes SPARC's `long double` by address, and each ABI returns a pair in its own way. An
// adapter takes the module's signature and calls the library's.
#include "sim/cpu/guest/adapters.h"

#include <algorithm>

#include "jit/ir/builder.h"
#include "jit/library/library.h"
#include "jit/support/strings.h"
#include "sim/cpu/guest/formats.h"
#include "sim/cpu/guest/library.h"

namespace lockstep::sim::guest {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

constexpr Type kQuad = Type::floating(128);

/// What a function on `long` becomes where the module's is wider than the guest's.
constexpr std::pair<std::string_view, std::string_view> kWiderFunctions[] = {
    {"strtol", "strtoll"}, {"strtoul", "strtoull"}, {"atol", "atoll"}, {"ldiv", "lldiv"}};

bool isIntrinsic(const ir::Inst& inst, ir::Intrinsic id) {
  return inst.op == Op::Intrinsic && inst.imm == static_cast<u32>(id);
}

class Adapters {
 public:
  Adapters(ir::Module& module, const targets::TargetSpec& target)
      : module_(module), library_(target), isForX86_(module.triple.starts_with("x86_64")) {
    if (isForX86_) {
      dialect_ = kLongHas64Bits | kLongDoubleIsForeign;
    } else if (target.dataLayout().pointerBits() == 32 && passesQuadByAddress()) {
      dialect_ = kLongDoubleIsByAddress;
    }
  }

  void addAll() {
    if (isForX86_) refuseForeignLists();
    const ir::GlobalId count = module_.globals.size();
    for (ir::GlobalId id = 0; id < count; ++id) {
      const ir::Global& global = module_.globals[id];
      // Calls of routines that the lowering already adapts need no adapter.
      if (global.kind == ir::Global::Kind::Function && !global.defined && global.unsupported.empty() &&
          library::support(cat("c.", global.name)) == kNone) {
        adapt(id);
      }
    }
  }

 private:
  /// The type of what is passed, whether by value or by address.
  Type passed(const ir::Parameter& param) const {
    const bool isByAddress = param.attributes.has(ir::kByVal) || param.attributes.has(ir::kStructRet);
    return isByAddress ? module_.attributeDetails[param.attributes.detail].pointee : param.type;
  }

  bool mentions(const ir::Function& function, Type type) const {
    return function.resultType == type ||
           std::ranges::any_of(function.params, [&](const ir::Parameter& it) { return passed(it) == type; });
  }

  bool passesQuadByAddress() const {
    const auto isQuad = [&](ir::Attributes attributes) { return passed({ir::kPtr, attributes}) == kQuad; };
    return std::ranges::any_of(module_.functions, [&](const ir::Function& function) {
      return std::ranges::any_of(function.attributeLists, isQuad);
    });
  }

  void refuse(ir::Function& function, std::string reason) {
    ir::Global& global = module_.globals[function.global];
    global.defined = true;
    global.unsupported = std::move(reason);
    function.clear();
    for (ir::Parameter& param : function.params) param.value = ir::kNoValue;
  }

  /// clang walks x86-64's `va_list` with loads and stores, which mean nothing on a guest's.
  void refuseForeignLists() {
    for (const ir::Function& function : module_.functions) {
      if (std::ranges::count(function.insts, Op::VaArg, &ir::Inst::op) != 0) return;
    }
    for (ir::Function& function : module_.functions) {
      if (std::ranges::any_of(function.insts,
                              [](const ir::Inst& inst) { return isIntrinsic(inst, ir::Intrinsic::VaStart); }))
        refuse(function, "the va_list of x86-64; make the IR for this target");
    }
  }

  std::string routineFor(const ir::Function& declared) const {
    std::string name = library_.plainName(module_.nameOf(declared), mentions(declared, kQuad));
    for (const auto& [narrow, wide] : kWiderFunctions) {
      if (name == narrow && mentions(declared, ir::kI64)) name = wide;
    }
    return name;
  }

  void adapt(ir::GlobalId id) {
    const u32 index = module_.globals[id].function;
    ir::Function adapter = module_.functions[index];
    std::string name = routineFor(adapter);
    const bool givesPair = library_.find(cat(kPairPrefix, name)) != nullptr;
    if (givesPair) name.insert(0, kPairPrefix);
    const ir::Function* routine = library_.find(name);
    if (!routine) return;
    if (mentions(adapter, Type::floating(80)))
      return refuse(module_.functions[index], "the long double of x86-64; make the IR for this target");
    if (routine->variadic != adapter.variadic) return;
    const bool hasFormat = name.ends_with("printf") || name.ends_with("scanf");
    const bool isSame =
        name == library_.plainName(module_.nameOf(adapter)) && adapter.resultType == routine->resultType &&
        std::ranges::equal(adapter.params, routine->params, {}, &ir::Parameter::type, &ir::Parameter::type);
    if (isSame && (!hasFormat || dialect_ == 0)) return;
    if (!writeBody(adapter, adapter.variadic ? 'v' + name : name, givesPair, hasFormat)) return;
    adapter.seal();
    module_.functions[index] = std::move(adapter);
    module_.globals[id].defined = true;
    module_.globals[id].linkage = ir::Linkage::Internal;
  }

  const ir::Function& declare(const std::string& name) {
    const std::string symbol = cat(kRoutinePrefix, name);
    if (module_.find(symbol) == kNone) {
      const ir::Function& routine = *library_.find(name);
      ir::Function declaration;
      declaration.resultType = routine.resultType;
      declaration.params.reserve(routine.params.size());
      for (const ir::Parameter& param : routine.params) declaration.params.push_back({.type = param.type});
      module_.addFunction(symbol, std::move(declaration));
    }
    return module_.functionOf(module_.find(symbol));
  }

  /// kNoValue unless the types are the same, or both integers. Most integers in the library are sizes, and
  /// one that is too large stays so.
  static Value convert(ir::Builder& b, Value value, Type to) {
    const Type from = b.body().typeOf(value);
    if (from == to) return value;
    if (!from.isInt() || !to.isInt() || from.isVector() || to.isVector()) return ir::kNoValue;
    if (from.bits() < to.bits()) return b.unary(from.bits() < 32 ? Op::ZExt : Op::SExt, to, value);
    const Value most = b.constant(from, static_cast<i64>(lowMask(to.bits())));
    return b.unary(Op::Trunc, to, b.select(b.icmp(ir::Cond::Sgt, value, most), most, value));
  }

  /// False if the declaration is not that of the routine, in any dialect.
  bool writeBody(ir::Function& adapter, const std::string& name, bool givesPair, bool hasFormat) {
    const ir::Function& routine = declare(name);
    ir::Builder b(adapter);
    b.setBlock(b.addBlock());
    std::vector<Value> arguments;
    Value place = ir::kNoValue;
    for (const ir::Parameter& param : std::exchange(adapter.params, {})) {
      const Value value = addParameter(adapter, param.type, param.attributes, param.name);
      if (param.attributes.has(ir::kStructRet)) {
        place = value;
      } else {
        arguments.push_back(param.attributes.has(ir::kByVal) ? b.load(passed(param), value, 0) : value);
      }
    }
    const Value room = b.allocate(kQuad, b.constant(ir::kI32, 2), 4);
    if (givesPair) arguments.insert(arguments.begin(), place != ir::kNoValue ? place : room);
    if (adapter.variadic) {
      b.intrinsic(ir::Intrinsic::VaStart, ir::kVoid, {&room, 1});
      arguments.push_back(b.load(ir::kPtr, room));
    }
    if (arguments.size() != routine.params.size()) return false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      // clang leaves `byval` off its declarations of the complex routines.
      if (givesPair && routine.params[i].type == kQuad && adapter.typeOf(arguments[i]) == ir::kPtr)
        arguments[i] = b.load(kQuad, arguments[i], 0);
      arguments[i] = convert(b, arguments[i], routine.params[i].type);
      if (arguments[i] == ir::kNoValue) return false;
    }
    if (hasFormat)
      b.store(b.unary(Op::IntToPtr, ir::kPtr, b.constant(ir::kI32, kDialect)),
              b.constant(ir::kI32, dialect_));

    Value result = b.call(routine, arguments);
    if (adapter.resultType.isVoid()) {
      if (place != ir::kNoValue && !routine.resultType.isVoid()) b.store(place, result, 0);
      b.ret();
      return true;
    }
    result = givesPair ? b.load(adapter.resultType, room) : convert(b, result, adapter.resultType);
    if (result != ir::kNoValue) b.ret({&result, 1});
    return result != ir::kNoValue;
  }

  ir::Module& module_;
  Library library_;
  bool isForX86_;
  u32 dialect_ = 0;
};

}  // namespace

void addAdapters(ir::Module& module, const targets::TargetSpec& target) { Adapters(module, target).addAll(); }

}  // namespace lockstep::sim::guest
