// One stack machine, dispatched by a switch and by computed goto. Errors leave through longjmp.
#include <setjmp.h>

#include "common.h"

#define BINARY(operation) (--top, top[0] = top[0] operation top[1])
#define OPERATIONS(X)                                                                 \
  X(Push, *++top = *next++)                                                           \
  X(Get, *++top = frame[*next++])                                                     \
  X(Set, frame[*next++] = *top--)                                                     \
  X(Add, BINARY(+))                                                                   \
  X(Subtract, BINARY(-))                                                              \
  X(Multiply, BINARY(*))                                                              \
  X(Remainder, if (*top == 0) longjmp(on_error, next - code); BINARY(%))              \
  X(And, BINARY(&))                                                                   \
  X(Shift, BINARY(>>))                                                                \
  X(Less, BINARY(<))                                                                  \
  X(Jump, next = code + *next)                                                        \
  X(Unless, next = *top-- ? next + 1 : code + *next)                                  \
  X(Call, *calls++ = ((Caller){next + 1, frame}); frame = top; next = code + *next)   \
  X(Return, *frame = *top; top = frame; frame = (--calls)->frame; next = calls->next) \
  X(Halt, return *top)

#define NAME(name, action) k##name,
enum { OPERATIONS(NAME) };

typedef struct {
  const uint8_t* next;
  int64_t* frame;
} Caller;

static jmp_buf on_error;

#define MACHINE_STATE                       \
  int64_t stack[256] = {argument};          \
  int64_t *frame = stack, *top = stack + 3; \
  Caller callers[64], *calls = callers;     \
  const uint8_t* next = code

static int64_t run_switch(const uint8_t* code, int64_t argument) {
  MACHINE_STATE;
#define CASE(name, action) \
  case k##name: action; break;
  for (;;) {
    switch (*next++) { OPERATIONS(CASE) }
  }
}

static int64_t run_threaded(const uint8_t* code, int64_t argument) {
  MACHINE_STATE;
#define ADDRESS(name, action) &&do##name,
#define LABEL(name, action) \
  do ##name : action;       \
  goto* labels[*next++];
  static const void* const labels[] = {OPERATIONS(ADDRESS)};
  goto* labels[*next++];
  OPERATIONS(LABEL)
}

// clang-format off
static const uint8_t kFibonacci[] = {
    /*  0 */ kGet, 0, kCall, 5, kHalt,
    /*  5 */ kGet, 0, kPush, 2, kLess, kUnless, 15, kGet, 0, kReturn,
    /* 15 */ kGet, 0, kPush, 1, kSubtract, kCall, 5, kGet, 0, kPush, 2, kSubtract, kCall, 5, kAdd, kReturn};

// The steps that the Collatz sequences of 1 to the argument take together.
static const uint8_t kCollatz[] = {
    /*  0 */ kGet, 0, kUnless, 62, kGet, 0, kSet, 1,
    /*  8 */ kPush, 1, kGet, 1, kLess, kUnless, 53, kGet, 2, kPush, 1, kAdd, kSet, 2,
    /* 22 */ kGet, 1, kPush, 1, kAnd, kUnless, 41,
    /* 29 */ kGet, 1, kPush, 3, kMultiply, kPush, 1, kAdd, kSet, 1, kJump, 8,
    /* 41 */ kGet, 1, kPush, 1, kShift, kSet, 1, kJump, 8, kHalt, kHalt, kHalt,
    /* 53 */ kGet, 0, kPush, 1, kSubtract, kSet, 0, kJump, 0,
    /* 62 */ kGet, 2, kHalt};

static const uint8_t kDivide[] = {kPush, 100, kGet, 0, kRemainder, kHalt};
// clang-format on

static void report(const char* name, int64_t (*run)(const uint8_t*, int64_t), int size) {
  int64_t fibonacci = 0, steps = 0;
  for (int round = 0; round < size; ++round) {
    fibonacci += run(kFibonacci, 18 + round % 2);
    steps += run(kCollatz, 300 + round % 10);
  }
  printf("%s %" PRId64 " %" PRId64 " %" PRId64 "\n", name, fibonacci, steps, run(kDivide, 7));
  switch (setjmp(on_error)) {
    case 0: run(kDivide, 0); break;
    case 5: printf("%s stopped at the division\n", name); return;
  }
  require(0, "division by zero is caught");
}

int main(int argc, char** argv) {
  report("switch", run_switch, size_argument(argc, argv));
  report("threaded", run_threaded, size_argument(argc, argv));
}
