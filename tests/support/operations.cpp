#include "tests/support/operations.h"

#include "jit/ir/intrinsics.h"
#include "jit/ir/x86_intrinsics.h"
#include "jit/support/strings.h"
#include "sim/compare/inputs/numbers.h"

namespace lockstep::test {

using ir::Type;

namespace {

std::string suffix(Type type) {
  return cat(type.isVector() ? cat('v', type.lanes()) : "", type.isFloat() ? 'f' : 'i', type.bits());
}

std::string parameterList(const std::vector<Type>& params) {
  std::string list;
  for (std::size_t i = 0; i < params.size(); ++i)
    append(list, i == 0 ? "" : ", ", spell(params[i]), " %a", i);
  return list;
}

Operation define(const std::string& name, Type result, const std::vector<Type>& params,
                 const std::string& body) {
  return {name, cat("define ", spell(result), " @", name, '(', parameterList(params), ") {\n  %r = ", body,
                    "\n  ret ", spell(result), " %r\n}\n")};
}

Operation call(const std::string& name, Type result, const std::vector<Type>& params,
               const std::string& last = {}) {
  return define(last.empty() ? name : cat(name, '.', last), result, params,
                cat("call ", spell(result), " @llvm.", name, '(', parameterList(params),
                    last.empty() ? "" : ", i32 ", last, ')'));
}

}  // namespace

std::vector<Operation> floatOperations(unsigned width, unsigned lanes) {
  const Type scalar = Type::floating(width);
  const Type type = lanes == 0 ? scalar : Type::vector(scalar, lanes);
  const std::string own = '.' + suffix(type);
  const std::string pair = cat(' ', spell(type), " %a0, %a1");
  std::vector<Operation> all;
  const auto cast = [&](std::string_view op, Type from, Type to) {
    all.push_back(define(cat(op, '.', suffix(from), '.', suffix(to)), to, {from},
                         cat(op, ' ', spell(from), " %a0 to ", spell(to))));
  };

  all.push_back(define("fneg" + own, type, {type}, cat("fneg ", spell(type), " %a0")));
  for (const char* op : {"fadd", "fsub", "fmul", "fdiv", "frem"})
    all.push_back(define(op + own, type, {type, type}, op + pair));
  for (u8 cond = 0; cond <= static_cast<u8>(ir::FloatCond::True); ++cond) {
    const std::string_view name = spelling(ir::FloatCond{cond});
    all.push_back(
        define(cat("fcmp.", name, own), type.withIntBits(1), {type, type}, cat("fcmp ", name, pair)));
  }
  for (const unsigned other : {16, 32, 64, 80, 128}) {
    if (other != width)
      cast(other < width ? "fptrunc" : "fpext", type, type.withElement(Type::floating(other)));
  }
  for (const unsigned bits : {1, 8, 16, 32, 47, 64, 128, 200}) {
    const Type integer = type.withIntBits(bits);
    if (lanes != 0 && bits > 64) continue;
    for (const char* op : {"fptosi", "fptoui"}) {
      cast(op, type, integer);
      all.push_back(call(cat(op, ".sat.", suffix(integer), own), integer, {type}));
    }
    for (const char* op : {"sitofp", "uitofp"}) cast(op, integer, type);
  }

  for (const char* name :
       {"fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven", "canonicalize"})
    all.push_back(call(name + own, type, {type}));
  for (const char* name : {"copysign", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"})
    all.push_back(call(name + own, type, {type, type}));
  for (const char* name : {"fma", "fmuladd"}) all.push_back(call(name + own, type, {type, type, type}));
  for (const std::string_view name : {"lround", "llround", "lrint", "llrint"}) {
    if (lanes != 0 && name.ends_with("round")) continue;
    all.push_back(call(cat(name, '.', suffix(type.withIntBits(64)), own), type.withIntBits(64), {type}));
  }
  for (const unsigned mask : {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 3, 96, 144, 264, 504, 516, 1020})
    all.push_back(call("is.fpclass" + own, type.withIntBits(1), {type}, cat(mask)));
  if (lanes == 0) return all;

  for (const char* name : {"fadd", "fmul"})
    all.push_back(call(cat("vector.reduce.", name, own), scalar, {scalar, type}));
  for (const char* name : {"fmin", "fmax", "fminimum", "fmaximum"})
    all.push_back(call(cat("vector.reduce.", name, own), scalar, {type}));
  return all;
}

std::string randomFloatFunction(unsigned seed, bool mixesFlags) {
  compare::Random random(seed);
  const auto pick = [&](std::initializer_list<const char*> words) {
    return words.begin()[random.below(words.size())];
  };
  const Type scalar = random.oneIn(2) ? ir::kF32 : ir::kF64;
  const Type type = random.oneIn(2) ? scalar : Type::vector(scalar, 2 + random.below(7));
  const std::string name = spell(type);
  const char* favourite = pick({"", "", "contract", "contract", "nsz", "nnan ninf", "reassoc nsz", "fast"});
  std::string text = cat("define ", name, " @chain", seed, '(', parameterList({type, type, type}), ") {\n");
  const unsigned end = 5 + random.below(6);
  for (unsigned i = 3; i < end; ++i) {
    const char* flags = random.oneIn(4) && mixesFlags ? "" : favourite;
    const std::string last = cat(name, " %a", i - 1);
    const auto any = [&] {
      if (!random.oneIn(4)) return cat("%a", random.below(i));
      const char* number = pick({"0.0", "-0.0", "1.0", "-1.0", "2.0", "0.5", "3.0"});
      return type.isVector() ? cat("splat (", spell(scalar), ' ', number, ')') : number;
    };
    const std::string second = any();
    const std::string third = any();
    const auto define = [&](const auto&... parts) { append(text, "  %a", i, " = ", parts..., '\n'); };
    const auto intrinsic = [&](const char* id, const std::string& more) {
      define("call ", flags, ' ', name, " @llvm.", id, '.', suffix(type), '(', last, more, ')');
    };
    const auto roundTrip = [&](const char* there, Type other, const char* back) {
      append(text, "  %t", i, " = ", there, ' ', last, " to ", spell(other), '\n');
      define(back, ' ', spell(other), " %t", i, " to ", name);
    };
    switch (random.below(12)) {
      case 0: define("fneg ", flags, ' ', last); break;
      case 1: intrinsic(pick({"fabs", "sqrt", "floor", "rint", "round"}), ""); break;
      case 2: intrinsic(pick({"copysign", "minnum", "maxnum"}), cat(", ", name, ' ', second)); break;
      case 3:
        intrinsic(pick({"fma", "fmuladd"}), cat(", ", name, ' ', second, ", ", name, ' ', third));
        break;
      case 4:
        append(text, "  %t", i, " = fcmp ", flags, ' ',
               spelling(static_cast<ir::FloatCond>(1 + random.below(14))), ' ', last, ", ", second, '\n');
        define("select ", flags, ' ', spell(type.withIntBits(1)), " %t", i, ", ", last, ", ", name, ' ',
               random.oneIn(2) ? second : third);
        break;
      case 5:
        if (scalar == ir::kF64 && random.oneIn(2)) {
          roundTrip("fptrunc", type.withElement(ir::kF32), "fpext");
        } else {
          roundTrip("fptosi", type.withIntBits(32), pick({"sitofp", "uitofp"}));
        }
        break;
      default:
        define(pick({"fadd", "fadd", "fsub", "fmul", "fmul", "fdiv"}), ' ', flags, ' ', last, ", ", second);
    }
  }
  return cat(text, "  ret ", name, " %a", end - 1, "\n}\n");
}

std::vector<Operation> x86Operations() {
  std::vector<Operation> all;
  for (unsigned id = 0; id < ir::intrinsicCount(); ++id) {
    const ir::IntrinsicInfo& intrinsic = info(static_cast<ir::Intrinsic>(id));
    if ((intrinsic.traits & ir::kX86) == 0) continue;
    const std::string name(intrinsic.spelling);
    const ir::X86Intrinsic& row = x86Intrinsic(static_cast<ir::Intrinsic>(id));
    const Type operand = row.operandType();
    if (intrinsic.signature == "w:I") {
      all.push_back(call(name, row.resultType(), {operand}));
    } else if (intrinsic.signature == "I:Iw") {
      all.push_back(call(name, operand, {operand, ir::kI32}));
      for (const unsigned by : {0U, 5U, operand.bits() - 1, operand.bits(), 256U})
        all.push_back(call(name, operand, {operand}, cat(by)));
    } else {
      all.push_back(call(name, row.resultType(), {operand, operand}));
    }
  }
  return all;
}

}  // namespace lockstep::test
