// What a compiler for a dynamic language emits: boxed values, a helper for each operator, and a slow path in
// each.
#include "common.h"

typedef enum { kNil, kInteger, kFloat } Kind;

typedef struct {
  Kind kind;
  union {
    int64_t integer;
    double real;
  } as;
} Box;

static Box box_integer(int64_t integer) { return (Box){kInteger, {.integer = integer}}; }
static Box box_float(double real) { return (Box){kFloat, {.real = real}}; }
static _Bool are_integers(Box a, Box b) { return a.kind == kInteger && b.kind == kInteger; }

static double to_float(Box box) {
  require(box.kind != kNil, "a number");
  return box.kind == kFloat ? box.as.real : (double)box.as.integer;
}

static Box sum(Box a, Box b) {
  int64_t exact;
  if (are_integers(a, b) && !__builtin_add_overflow(a.as.integer, b.as.integer, &exact))
    return box_integer(exact);
  return box_float(to_float(a) + to_float(b));
}

static Box product(Box a, Box b) {
  int64_t exact;
  if (are_integers(a, b) && !__builtin_mul_overflow(a.as.integer, b.as.integer, &exact))
    return box_integer(exact);
  return box_float(to_float(a) * to_float(b));
}

static Box remainder_of(Box a, Box b) {
  require(are_integers(a, b) && b.as.integer > 0, "integers");
  return box_integer(a.as.integer % b.as.integer);
}

static _Bool is_below(Box a, Box b) {
  return are_integers(a, b) ? a.as.integer < b.as.integer : to_float(a) < to_float(b);
}

static Box digit_sum(Box number, Box so_far) {
  if (is_below(number, box_integer(1))) return so_far;
  return digit_sum(box_integer(number.as.integer / 10), sum(so_far, remainder_of(number, box_integer(10))));
}

int main(int argc, char** argv) {
  const Box end = box_integer(20000 * (int64_t)size_argument(argc, argv));
  Box digits = box_integer(0);
  Box average = box_float(0);
  Box seed = box_integer(7);
  for (Box i = box_integer(0); is_below(i, end); i = sum(i, box_integer(1))) {
    seed = remainder_of(sum(product(seed, box_integer(1103)), i), box_integer(1000003));
    digits = digit_sum(seed, digits);
    average = sum(product(average, box_float(0.5)), seed);
  }
  printf("%.0f %.0f\n", to_float(digits), to_float(average));
}
