#include "tools/fuzz/writer.h"

#include "jit/text/literals.h"

namespace lockstep::fuzz {

std::string suffixOf(Type type) {
  return cat(type.isVector() ? cat('v', type.lanes()) : "", type.isFloat() ? 'f' : 'i', type.bits());
}

Writer::Writer(u64 seed, Dialect dialect)
    : dialect(dialect),
      random_(compare::Random(seed).next() + static_cast<u64>(dialect)),
      constantOdds_(pick({2, 3, 3, 5, 12})) {
  const bool floats = dialect != Dialect::Integers && oneIn(4);
  const bool vectors = oneIn(3);
  for (u64 count = 1 + below(4); count > 0; --count) palette_.push_back(inventType(floats, vectors));
}

Type Writer::inventFloat() {
  if (dialect == Dialect::R600) return ir::kF32;
  return Type::floating(oneIn(5) ? pick({16, 16, isForGpu() ? 16 : 128}) : pick({32, 64}));
}

Type Writer::inventType(bool floats, bool vectors) {
  const bool isR600 = dialect == Dialect::R600;
  const bool isFloat = floats && !oneIn(3);
  if (!vectors || oneIn(3)) {
    if (isFloat) return inventFloat();
    if (!oneIn(3)) return Type::integer(pick({1, 8, 16, 32, 32, 32, 64, 64, isR600 ? 32 : 128}));
    if (oneIn(3)) return Type::integer(pick({24, 31, 33, 40, 48, 63, isR600 ? 23 : 65, isR600 ? 25 : 96}));
    return Type::integer(2 + below(isR600 ? 62 : pick({30, 70, 70, 260})));
  }
  const Type element =
      isFloat ? inventFloat() : Type::integer(oneIn(8) ? 2 + below(62) : pick({1, 8, 8, 16, 16, 32, 32, 64}));
  if (oneIn(6)) return Type::vector(element, 1 + below(isR600 ? 4 : 7));
  // Whole registers matter where there are vector units. Elsewhere more lanes only take longer.
  const bool isLong = isFor({Dialect::Everything, Dialect::Integers, Dialect::X86}) && oneIn(2);
  const unsigned bits = isLong ? pick({128, 128, 256}) : pick({32, 64});
  return Type::vector(element, std::clamp(std::bit_floor(bits / element.bits()), 2U,
                                          isR600   ? 4U
                                          : isLong ? 32U
                                                   : 8U));
}

Type Writer::intType() {
  const Type type = anyType();
  return type.withIntBits(type.bits());
}

Type Writer::floatType() {
  const Type type = anyType();
  if (type.isFloat()) return type;
  const auto other = std::ranges::find_if(palette_, &Type::isFloat);
  return other != palette_.end() ? *other : ir::kF32;
}

Type Writer::vectorType() {
  const Type type = anyType();
  if (type.isVector()) return type;
  const auto other = std::ranges::find_if(palette_, &Type::isVector);
  return other != palette_.end() ? *other : Type::vector(type.bits() > 64 ? ir::kI16 : type, 2);
}

Named Writer::number(Type type, i64 value) {
  const std::string scalar = cat(signExtend(value, type.bits()));
  return {type, type.isVector() ? cat("splat (", spell(type.element()), ' ', scalar, ')') : scalar};
}

std::string Writer::scalarConstant(Type type) {
  using Integer = reference::Integer;
  const unsigned bits = type.bits();
  const Integer one(bits, 1);
  Integer value = compare::uniform(random_, bits);
  if (type.isFloat()) {
    const unsigned exponentBits = bits == 16 ? 5 : bits == 32 ? 8 : bits == 64 ? 11 : 15;
    const unsigned fraction = bits - 1 - exponentBits;
    const u64 bias = lowMask(exponentBits - 1);
    const u64 exponent = pick<u64>({0, bias, bias, bias - 1, bias + 1, bias + below(15), bias - below(14),
                                    std::min(bias + pick({23, 31, 32, 63}), 2 * bias), 2 * bias + 1});
    const unsigned kept = exponent > 2 * bias ? 0 : pick({0U, 0U, 2U, fraction});
    value = kept == 0 ? Integer(bits, 0) : value.lshr(bits - kept).shl(fraction - kept);
    value = value | Integer(bits, exponent | (oneIn(3) ? 2 * bias + 2 : 0)).shl(fraction);
    return text::formatFloat({value.low(), bits > 64 ? value.lshr(64).low() : 0}, bits);
  }
  const Integer zero(bits, 0);
  const Integer power =
      one.shl(oneIn(3) ? std::min(pick({7U, 8U, 15U, 16U, 24U, 31U, 32U, bits}), bits - 1) : below(bits));
  value = pick({zero, one, zero - one, power, power - one, power - one, zero - power, power + one,
                Integer(bits, below(12) & lowMask(bits)), Integer(bits, below(bits)), value,
                value.lshr(below(bits)), (power - one).shl(below(bits))});
  return value.isNegative() ? cat('-', value.magnitude().digits(10)) : value.digits(10);
}

Named Writer::constant(Type type) {
  if (!type.isVector()) return {type, scalarConstant(type)};
  const std::string element = spell(type.element());
  if (oneIn(2)) return {type, cat("splat (", element, ' ', scalarConstant(type), ')')};
  std::string lanes;
  for (unsigned i = 0; i < type.lanes(); ++i)
    append(lanes, i == 0 ? "<" : ", ", element, ' ', scalarConstant(type));
  return {type, lanes + '>'};
}

Named Writer::variable(Type type) {
  constexpr int kAttempts = 6;
  Named chosen;
  for (int attempt = 0; attempt < kAttempts && chosen.type != type; ++attempt) {
    const std::size_t reach = attempt < 2 ? std::min<std::size_t>(live.size(), 2) : live.size();
    chosen = live[live.size() - 1 - below(reach)];
  }
  used.insert(chosen.name);
  return convert(chosen, type);
}

Named Writer::bounded(Type type, u64 limit) {
  if (limit == 1 || oneIn(2)) return number(type, below(limit));
  if (isPowerOfTwo(limit) || type.bits() > 64 || type.isVector() || oneIn(2))
    return binary("and", {variable(type), number(type, std::bit_floor(limit) - 1)});
  return binary("urem", {variable(type), number(type, limit)});
}

Named Writer::condition(Type shape) {
  const Type type = shape.isVector() && oneIn(2) ? shape : shape.withElement(anyType().element());
  const char* relation = type.isFloat()
                             ? pick({"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt",
                                     "uge", "ult", "ule", "une"})
                             : pick({"eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"});
  return compare(relation, {variable(type), operand(type)});
}

Named Writer::binary(std::string_view op, const std::array<Named, 2>& operands) {
  return emit(operands[0].type, op, ' ', operands[0].typed(), ", ", operands[1].name);
}

Named Writer::compare(std::string_view condition, const std::array<Named, 2>& operands) {
  const Type type = operands[0].type;
  return emit(type.withIntBits(1), type.isFloat() ? "fcmp " : "icmp ", condition, ' ', operands[0].typed(),
              ", ", operands[1].name);
}

Named Writer::select(const std::array<Named, 3>& operands) {
  return emit(operands[1].type, "select ", operands[0].typed(), ", ", operands[1].typed(), ", ",
              operands[2].typed());
}

Named Writer::cast(std::string_view op, const Named& value, Type type) {
  return value.type == type ? value : emit(type, op, ' ', value.typed(), " to ", spell(type));
}

Named Writer::call(Type result, std::string_view callee, const std::vector<Named>& arguments) {
  std::string list;
  for (const Named& argument : arguments) append(list, list.empty() ? "" : ", ", argument.typed());
  if (!result.isVoid()) return emit(result, "call ", spell(result), " @", callee, '(', list, ')');
  line("call void @", callee, '(', list, ')');
  return {};
}

Named Writer::intrinsic(Type result, std::string_view name, const std::vector<Named>& arguments) {
  return call(result, cat("llvm.", name, '.', suffixOf(arguments[0].type)), arguments);
}

Named Writer::resize(const Named& value, unsigned bits) {
  return cast(bits < value.type.bits() ? "trunc" : pick({"zext", "sext"}), value,
              value.type.withIntBits(bits));
}

Named Writer::shuffle(const std::array<Named, 2>& operands, unsigned lanes) {
  const u64 width = operands[0].type.lanes();
  const u64 style = below(7);
  const u64 start = below(2 * width);
  std::string mask;
  for (u64 i = 0; i < lanes; ++i) {
    const std::array choices = {below(2 * width),
                                below(width),
                                start + i,
                                start,
                                i + below(2) * width,
                                2 * i + start % 2,
                                (start & width / 2) + i / 2 + i % 2 * width};
    append(mask, i == 0 ? "<i32 " : ", i32 ", choices[style] % (2 * width));
  }
  return emit(operands[0].type.withLanes(lanes), "shufflevector ", operands[0].typed(), ", ",
              operands[1].typed(), ", <", lanes, " x i32> ", mask, '>');
}

/// The bits of a computed NaN are open, and would spread to all that follows.
Named Writer::bitsOf(const Named& value) {
  if (!value.type.isFloat()) return value;
  const Named certain = select({compare("ord", {value, value}), value, {value.type, "zeroinitializer"}});
  return cast("bitcast", certain, value.type.withIntBits(value.type.bits()));
}

Named Writer::convert(const Named& value, Type type) {
  const Type from = value.type;
  if (from == type) return value;
  if (from.isVector() && !type.isVector() && !oneIn(3))
    return convert(emit(from.element(), "extractelement ", value.typed(), ", i32 ", below(from.lanes())),
                   type);
  if (from.isVector() && type.isVector() && from.lanes() != type.lanes() && !oneIn(3))
    return convert(shuffle({value, value}, type.lanes()), type);
  if (from.withElement(type.element()) == type) {
    if (from.isFloat() && type.isFloat())
      return cast(from.bits() < type.bits() ? "fpext" : "fptrunc", value, type);
    if (type.isInt()) return resize(bitsOf(value), type.bits());
    if (from.bits() <= 64 && !oneIn(4)) return cast(pick({"sitofp", "uitofp"}), value, type);
  }
  const Named bits = bitsOf(value);
  if (from.totalBits() == type.totalBits()) return cast("bitcast", bits, type);
  // No integer can hold all of a very wide vector, so it goes by one lane.
  if (from.totalBits() > ir::kMaxIntegerBits)
    return convert(emit(bits.type.element(), "extractelement ", bits.typed(), ", i32 0"), type);
  if (type.totalBits() > ir::kMaxIntegerBits ||
      (type.isVector() && type.totalBits() > 2 * from.totalBits() && oneIn(2))) {
    const Named lane = convert(bits, type.element());
    const Named others = constant(type);
    return emit(type, "insertelement ", others.typed(), ", ", lane.typed(), ", i32 ", below(type.lanes()));
  }
  return cast("bitcast", resize(cast("bitcast", bits, Type::integer(from.totalBits())), type.totalBits()),
              type);
}

}  // namespace lockstep::fuzz
