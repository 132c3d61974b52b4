// Compiles a query's WHERE clause through the builder, and times that against walking its tree for each row.
#include <lockstep/builder.h>
#include <lockstep/jit.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <random>

namespace {

using lockstep::Builder;

enum Column : std::uint8_t { kPrice, kQuantity, kDiscount, kRegion };
using Row = std::array<std::int32_t, 4>;

struct Expression {
  enum Kind : std::uint8_t { kColumn, kNumber, kTimes, kMinus, kLess, kEqual, kAnd, kOr };
  Kind kind;
  std::int64_t value = 0;  // The column or the number.
  std::vector<Expression> sides = {};
};

Expression column(Column which) { return {Expression::kColumn, which}; }
Expression number(std::int64_t value) { return {Expression::kNumber, value}; }
Expression join(Expression left, Expression::Kind kind, Expression right) {
  return {kind, 0, {std::move(left), std::move(right)}};
}

std::int64_t interpret(const Expression& expression, const Row& row) {
  const auto side = [&](int which) { return interpret(expression.sides[which], row); };
  switch (expression.kind) {
    case Expression::kColumn: return row[expression.value];
    case Expression::kNumber: return expression.value;
    case Expression::kTimes: return side(0) * side(1);
    case Expression::kMinus: return side(0) - side(1);
    case Expression::kLess: return side(0) < side(1);
    case Expression::kEqual: return side(0) == side(1);
    case Expression::kAnd: return side(0) != 0 && side(1) != 0;
    default: return side(0) != 0 || side(1) != 0;
  }
}

// Comparisons give booleans, and all else 64-bit integers. Both sides are computed, which spares a branch.
Builder::Value translate(Builder& b, const Expression& expression, Builder::Value row) {
  if (expression.kind == Expression::kNumber) return b.integer(Builder::kI64, expression.value);
  if (expression.kind == Expression::kColumn) {
    const Builder::Value field = b.load(Builder::kI32, b.offset(row, 4 * expression.value));
    return b.convert(Builder::Conversion::SExt, field, Builder::kI64);
  }
  const Builder::Value left = translate(b, expression.sides[0], row);
  const Builder::Value right = translate(b, expression.sides[1], row);
  switch (expression.kind) {
    case Expression::kTimes: return b.binary(Builder::Operation::Mul, left, right);
    case Expression::kMinus: return b.binary(Builder::Operation::Sub, left, right);
    case Expression::kLess: return b.compare(Builder::Predicate::Slt, left, right);
    case Expression::kEqual: return b.compare(Builder::Predicate::Eq, left, right);
    case Expression::kAnd: return b.binary(Builder::Operation::And, left, right);
    default: return b.binary(Builder::Operation::Or, left, right);
  }
}

/// int64_t count(const Row* rows, int64_t size)
lockstep::Result<lockstep::Module> compileCount(const Expression& filter) {
  Builder b;
  b.define("count", Builder::kI64, {Builder::kPointer, Builder::kI64});
  const Builder::Variable position = b.variable(Builder::kI64);
  const Builder::Variable matches = b.variable(Builder::kI64);
  const Builder::Block test = b.block();
  const Builder::Block body = b.block();
  const Builder::Block done = b.block();
  b.jump(test);

  b.enter(test);
  b.branch(b.compare(Builder::Predicate::Slt, b.get(position), b.parameter(1)), body, done);

  b.enter(body);
  const Builder::Value keeps = translate(b, filter, b.element(b.parameter(0), b.get(position), sizeof(Row)));
  const Builder::Value gain = b.convert(Builder::Conversion::ZExt, keeps, Builder::kI64);
  b.set(matches, b.binary(Builder::Operation::Add, b.get(matches), gain));
  b.set(position, b.binary(Builder::Operation::Add, b.get(position), b.integer(Builder::kI64, 1)));
  b.jump(test);

  b.enter(done);
  b.ret(b.get(matches));
  return lockstep::Module::compile(b);
}

int report(const lockstep::Error& error) {
  std::fprintf(stderr, "%s\n", error.toString().c_str());
  return 1;
}

double now() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace

int main() try {
  // 2000000 < price * quantity * (100 - discount) AND (region = 3 OR discount < 5)
  const Expression total = join(join(column(kPrice), Expression::kTimes, column(kQuantity)),
                                Expression::kTimes, join(number(100), Expression::kMinus, column(kDiscount)));
  const Expression filter = join(join(number(2'000'000), Expression::kLess, total), Expression::kAnd,
                                 join(join(column(kRegion), Expression::kEqual, number(3)), Expression::kOr,
                                      join(column(kDiscount), Expression::kLess, number(5))));
  std::minstd_rand random;
  const auto below = [&](unsigned limit) { return static_cast<std::int32_t>(random() % limit); };
  std::vector<Row> rows(1'000'000);
  for (Row& row : rows) row = {below(2000), below(50), below(30), below(8)};

  const double start = now();
  long interpreted = 0;
  for (const Row& row : rows) interpreted += interpret(filter, row);
  const double walked = now();
  const lockstep::Result<lockstep::Module> module = compileCount(filter);
  if (!module) return report(module.error());
  const auto count = module->function<long(const Row*, std::size_t)>("count");
  if (!count) return report(count.error());
  const double compiled = now();
  const long matches = (*count)(rows.data(), rows.size());
  const double end = now();

  std::printf("interpreted: %ld rows in %.2f ms\n", interpreted, walked - start);
  std::printf("compiled:    %ld rows in %.2f ms, after %.2f ms to compile: %.1f times faster in all\n",
              matches, end - compiled, compiled - walked, (walked - start) / (end - walked));
  return matches == interpreted ? 0 : 1;
} catch (const std::exception& exception) {
  std::fprintf(stderr, "%s\n", exception.what());
  return 1;
}
