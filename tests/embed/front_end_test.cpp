// What a language's front end needs of the builder. Each module is also held against LLVM's verifier.
#include <thread>

#include "lockstep/builder.h"
#include "lockstep/lockstep.h"
#include "tests/embed/common.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using B = Builder;
using Mark = B::Mark;
using Operation = B::Operation;
using Ordering = B::Ordering;

/// Checks the module as it is optimised, as it is not, and when it is lazy.
void inEachMode(Builder& b, const std::function<void(const Module&)>& check, Options options = {}) {
  EXPECT_EQ(runProgram({"llvm-as-19", "-o", "/dev/null"}, orThrow(b.text())).err, "");
  check(orThrow(Module::compile(b, options)));
  check(orThrow(Module::compile(b, Options(options).optimise(false))));
  check(orThrow(Module::compile(b, options.lazy())));
}

TEST(Builder, HasStructsAndSeveralResults) {
  struct Row {
    char tag;
    double weights[2];
    short count;
  };
  B b;
  const B::Type weights = b.array(B::kF64, 2);
  const B::Type row = b.structure({B::kI8, weights, B::kI16});
  const B::Type pair = b.structure({B::kI64, B::kF64});
  const B::Value read = b.define("read", pair, {B::kPointer, B::kI64});
  const B::Value own = b.allocate(row);
  b.store(b.load(row, b.element(b.parameter(0), b.parameter(1), row)), own);
  const B::Value count = b.convert(B::Conversion::SExt, b.load(B::kI16, b.field(own, row, 2)), B::kI64);
  b.ret(b.aggregate(pair, {count, b.member(b.load(weights, b.field(own, row, 1)), 1)}));
  b.define("sizes", pair, {B::kPointer});
  const B::Value both =
      b.binary(Operation::Add, b.sizeOf(row), b.sizeOf(b.structure({B::kI8, B::kI32}, true)));
  b.ret(b.withMember(b.call(read, {b.parameter(0), b.zero(B::kI64)}), 0, both));
  inEachMode(b, [](const Module& module) {
    struct Pair {
      long whole;
      double real;
    };
    const Row rows[] = {{1, {2, 3}, 4}, {5, {6, 7.5}, -8}};
    const auto run = [&](const char* name) {
      const Pair result =
          reinterpret_cast<Pair (*)(const Row*, long)>(orThrow(module.address(name)))(rows, 1);
      return std::pair(result.whole, result.real);
    };
    EXPECT_EQ(run("read"), std::pair(-8L, 7.5));
    EXPECT_EQ(run("sizes"), std::pair(static_cast<long>(sizeof(Row) + 5), 3.0));
  });
}

TEST(Builder, BeginsAHelperInTheMiddleAndLeavesDeadCodeOpen) {
  B b;
  b.define("f", B::kI32, {B::kI32});
  const B::Value one = b.integer(B::kI32, 1);
  const B::Value next = b.binary(Operation::Add, b.parameter(0), one);
  const B::Block here = b.currentBlock();
  const B::Value square = b.define("square", B::kI32, {B::kI32});
  b.mark(square, Mark::Internal);
  b.mark(square, Mark::AlwaysInline);
  b.ret(b.binary(Operation::Sub, b.binary(Operation::Mul, b.parameter(0), b.parameter(0)), one));
  b.enter(here);
  b.ret(b.call(square, {next}));
  b.call(square, {next});
  b.jump(b.block());
  b.block();
  EXPECT_THAT(orThrow(b.text()), AllOf(HasSubstr("define internal i32 @square"), HasSubstr("alwaysinline")));
  inEachMode(b, [](const Module& module) { EXPECT_EQ(call<int(int)>(module, "f", 6), 48); });
}

TEST(Builder, RunsAThreadedInterpreterInConstantStack) {
  B b;
  const std::vector parameters{B::kI64, B::kI64};
  const B::Type handlers = b.array(B::kPointer, 2);
  const B::Value table = b.global("", handlers);
  b.mark(table, Mark::Constant);
  const B::Value stop = b.define("stop", B::kI64, parameters);
  b.ret(b.parameter(1));
  const B::Value step = b.define("step", B::kI64, parameters);
  const B::Value left = b.binary(Operation::Sub, b.parameter(0), b.integer(B::kI64, 1));
  const B::Value which =
      b.convert(B::Conversion::ZExt, b.compare(B::Predicate::Ne, left, b.zero(B::kI64)), B::kI64);
  b.tailCall(b.load(B::kPointer, b.element(table, which, B::kPointer)),
             {left, b.binary(Operation::Add, b.parameter(0), b.parameter(1))});
  b.variable(B::kI32);
  b.initialize(table, b.aggregate(handlers, {stop, step}));
  inEachMode(b, [](const Module& module) {
    EXPECT_EQ(call<long(long, long)>(module, "step", 2'000'000, 0), 2'000'001'000'000);
  });
}

TEST(Builder, MakesDataThatHoldsAddresses) {
  struct Node {
    const Node* next;
    const char* name;
    char code[2];
    long double weight;
  };
  B b;
  const B::Type node = b.structure({B::kPointer, B::kPointer, b.array(B::kI8, 2), B::Type::floating(80)});
  const B::Value ring = b.global("ring", node);
  b.initialize(ring, b.aggregate(node, {ring, b.offset(b.offset(b.string("a ring"), 5), -3), b.bytes("ok"),
                                        b.real(B::Type::floating(80), -1.5)}));
  inEachMode(b, [](const Module& module) {
    const Node* first = orThrow(module.variable<Node>("ring"));
    EXPECT_EQ(first->next, first);
    EXPECT_STREQ(first->name, "ring");
    EXPECT_EQ(std::string(first->code, 2), "ok");
    EXPECT_EQ(first->weight, -1.5L);
  });
}

TEST(Builder, SharesAndSeparatesVariablesBetweenThreads) {
  B b;
  const B::Value added = b.global("added", B::kI64);
  const B::Value swapped = b.global("swapped", B::kI64);
  const B::Value own = b.global("own", B::kI64);
  const B::Value one = b.integer(B::kI64, 1);
  b.mark(own, Mark::ThreadLocal);
  b.initialize(own, b.integer(B::kI64, 7));
  b.define("count", B::kI64, {});
  const B::Block again = b.block();
  const B::Block done = b.block();
  b.updateAtomic(B::Update::Add, added, one, Ordering::Monotonic);
  b.jump(again);
  b.enter(again);
  const B::Value old = b.loadAtomic(B::kI64, swapped, Ordering::Acquire);
  b.branch(b.member(b.compareExchange(swapped, old, b.binary(Operation::Add, old, one), Ordering::AcqRel), 1),
           done, again, true);
  b.enter(done);
  b.fence(Ordering::SeqCst);
  b.storeVolatile(b.binary(Operation::Add, b.loadVolatile(B::kI64, own), one), own);
  b.ret(b.load(B::kI64, own));
  EXPECT_THAT(orThrow(b.text()), AllOf(HasSubstr("load volatile"), HasSubstr("store volatile"),
                                       HasSubstr(" acq_rel "), HasSubstr("fence seq_cst")));
  inEachMode(b, [](const Module& module) {
    constexpr long kRounds = 100'000;
    const auto count = orThrow(module.function<long()>("count"));
    const auto work = [&] {
      for (long i = 1; i < kRounds; ++i) count();
      EXPECT_EQ(count(), 7 + kRounds);
    };
    std::thread other(work);
    work();
    other.join();
    EXPECT_EQ(*orThrow(module.variable<long>("added")), 2 * kRounds);
    EXPECT_EQ(*orThrow(module.variable<long>("swapped")), 2 * kRounds);
  });
}

void throwByKind(int kind) {
  if (kind == 1) throw 41;
  if (kind == 2) throw 2.5;
}

TEST(Builder, CatchesCleansUpAndResumes) {
  B b;
  const B::Value cleaned = b.global("cleaned", B::kI32);
  const B::Value type = b.external("_ZTIi");
  b.define("attempt", B::kI32, {B::kI32});
  const B::Block pad = b.block();
  const B::Block caught = b.block();
  const B::Block other = b.block();
  b.invoke(b.declare("risky", B::kVoid, {B::kI32}), {b.parameter(0)}, pad);
  b.ret(b.get(b.variable(B::kI32)));
  b.enter(pad);
  const B::Value exception = b.landingPad({type}, true);
  b.branch(b.compare(B::Predicate::Eq, b.member(exception, 1), b.intrinsic("eh.typeid.for", B::kI32, {type})),
           caught, other);
  b.enter(caught);
  const B::Value thrown = b.load(
      B::kI32, b.call(b.declare("__cxa_begin_catch", B::kPointer, {B::kPointer}), {b.member(exception, 0)}));
  b.call(b.declare("__cxa_end_catch", B::kVoid, {}), {});
  b.ret(thrown);
  b.enter(other);
  b.store(b.parameter(0), cleaned);
  b.resume(exception);
  const auto check = [](const Module& module) {
    EXPECT_EQ(call<int(int)>(module, "attempt", 0), 0);
    EXPECT_EQ(call<int(int)>(module, "attempt", 1), 41);
    EXPECT_THROW(call<int(int)>(module, "attempt", 2), double);
    EXPECT_EQ(*orThrow(module.variable<int>("cleaned")), 2);
  };
  inEachMode(b, check, Options().define("risky", throwByKind).useProcessSymbols());
}

TEST(Builder, ShufflesTakesVariadicArgumentsAndAssembles) {
  B b;
  b.define("f", B::kVoid, {B::kPointer}, true);
  const B::Value list = b.allocate(24, 8);
  b.intrinsic("va_start", B::kVoid, {list});
  const B::Value first = b.nextArgument(list, B::kI32);
  const B::Value second = b.assembly("", "=r,0", B::kI32, {b.nextArgument(list, B::kI32)});
  b.intrinsic("va_end", B::kVoid, {list});
  const B::Type two = B::kI32.vector(2);
  b.store(b.shuffle(b.aggregate(two, {first, second}), b.integer(two, 9), {1, 2, 0, 1}), b.parameter(0), 4);
  b.ret();
  inEachMode(b, [](const Module& module) {
    std::array<int, 4> out{};
    call<void(int*, ...)>(module, "f", out.data(), 3, 4);
    EXPECT_EQ(out, (std::array{4, 9, 3, 4}));
  });
}

TEST(Builder, InlinesHelpersThatWereWrittenInC) {
  const TempDir folder;
  const auto compiled = [&](const char* form, const char* source) {
    return outputOf({"clang-19", "-O2", form, "-emit-llvm", "-o", "-", folder.write("a.c", source)});
  };
  B runtime;
  runtime.include(compiled("-c", R"(int scale(void), absent(void);
    static int calls;
    int unused(void) { return absent(); }
    int scaled(int x) { return x * scale() + ++calls; })"));
  runtime.include(
      compiled("-S", "static int calls = 10; extern int base; int scale(void) { return base + calls++; }"));
  runtime.initialize(runtime.global("base", B::kI32), runtime.integer(B::kI32, 100));
  const B::Value scaled = runtime.find("scaled");
  for (const int constant : {2, 3}) {
    B b = runtime.copy();
    b.define("query", B::kI32, {});
    b.ret(b.call(scaled, {b.integer(B::kI32, constant)}));
    inEachMode(b, [&](const Module& module) {
      EXPECT_EQ(call<int()>(module, "query"), constant * 110 + 1);
      EXPECT_EQ(call<int()>(module, "query"), constant * 111 + 2);
    });
    const Module module = orThrow(Module::compile(b));
    for (const char* name : {"scaled", "scale", "unused"})
      EXPECT_THAT(errorOf(module.address(name)), HasSubstr("does not define"));
  }
  runtime.mark(scaled, Mark::External);
  EXPECT_EQ(call<int(int)>(orThrow(Module::compile(runtime)), "scaled", 1), 111);
}

TEST(Builder, PrintsAnIntrinsicWhoseResultIsNarrowerThanItsOperand) {
  B b;
  b.define("f", B::kI32.vector(4), {B::kF64.vector(4)});
  b.ret(b.intrinsic("x86.avx.cvtt.pd2dq.256", B::kI32.vector(4), {b.parameter(0)}));
  EXPECT_THAT(orThrow(b.text()), HasSubstr("declare <4 x i32> @llvm.x86.avx.cvtt.pd2dq.256(<4 x double>)"));
}

TEST(Builder, KeepsNothingOfAnEarlierCompile) {
  B b;
  const B::Value helper = b.declare("helper", B::kI32, {});
  const B::Value hook = b.define("hook", B::kI32, {});
  b.mark(hook, Mark::Weak);
  b.ret(b.integer(B::kI32, 1));
  b.define("f", B::kI32, {});
  b.ret(b.binary(Operation::Add, b.call(helper, {}), b.call(hook, {})));
  const Module first =
      orThrow(Module::compile("define i32 @helper() { ret i32 10 } define i32 @hook() { ret i32 2 }"));
  const Module second = orThrow(Module::compile("define i32 @helper() { ret i32 20 }"));
  EXPECT_EQ(call<int()>(orThrow(Module::compile(b, Options().link(first))), "f"), 12);
  EXPECT_EQ(call<int()>(orThrow(Module::compile(b, Options().link(second))), "f"), 21);
}

TEST(Builder, NamesMistakesWithAggregatesAndMarks) {
  const auto mistake = [](const std::function<void(B&)>& make) {
    B b;
    b.define("f", B::kI32, {B::kI32});
    make(b);
    b.ret(b.parameter(0));
    return errorOf(b.finish());
  };
  EXPECT_THAT(mistake([](B& b) { b.zero(B().structure({})); }), HasSubstr("another builder"));
  EXPECT_THAT(mistake([](B& b) { b.member(b.zero(b.structure({B::kI8})), 1); }),
              HasSubstr("has no member 1"));
  EXPECT_THAT(mistake([](B& b) { b.aggregate(b.array(B::kI8, 1), {b.parameter(0)}); }),
              HasSubstr("member 0 is i8, not i32"));
  EXPECT_THAT(mistake([](B& b) { b.initialize(b.global("g", B::kI32), b.parameter(0)); }),
              HasSubstr("not a constant"));
  EXPECT_THAT(mistake([](B& b) { b.initialize(b.global("g", B::kI32), b.string("")); }),
              HasSubstr("@g is i32, not ptr"));
  EXPECT_THAT(mistake([](B& b) { b.mark(b.parameter(0), Mark::Nsw); }), HasSubstr("cannot have this mark"));
  EXPECT_THAT(mistake([](B& b) { b.mark(b.declare("g", B::kVoid, {}), Mark::Internal); }),
              HasSubstr("never defined"));
  EXPECT_THAT(mistake([](B& b) { b.tailCall(b.declare("g", B::kI32, {}), {}); }), HasSubstr("own signature"));
  EXPECT_THAT(mistake([](B& b) { b.loadAtomic(B::kI8, b.string(""), Ordering::Release); }),
              HasSubstr("cannot be release"));
  EXPECT_THAT(mistake([](B& b) { b.invoke(b.find("f"), {b.parameter(0)}, b.block()); }),
              HasSubstr("does not end"));
  EXPECT_THAT(mistake([](B& b) { b.define("g", B::kI32, {B::kI32}); }),
              HasSubstr("in @f: block 0 does not end"));
  EXPECT_THAT(mistake([](B& b) { b.include(""); }), HasSubstr("include comes before"));
  B b;
  b.include("\n what", "helpers.ll");
  EXPECT_THAT(errorOf(b.finish()), HasSubstr("helpers.ll:2:2: "));
}

TEST(CApi, SaysAllThatTheBuilderCan) {
  lockstep_builder* start = lockstep_builder_new();
  const std::string_view helpers =
      "declare i32 @catcher(...) define { i8, ptr } @helper(ptr %p) { unreachable }";
  lockstep_build_include(start, helpers.data(), helpers.size(), nullptr);
  lockstep_builder* b = lockstep_builder_copy(start);
  lockstep_builder_free(start);
  const char* record = "<{ [2 x i8], ptr, i64, half }>";
  const lockstep_value g = lockstep_build_global(b, "g", record);
  const lockstep_value members[] = {lockstep_build_bytes(b, "hi", 2), g, lockstep_build_zero(b, "i64"),
                                    lockstep_build_real(b, "half", 1)};
  lockstep_build_initialize(b, g, lockstep_build_aggregate(b, record, members, 4));
  lockstep_build_mark(b, g, "weak");
  lockstep_build_mark(b, g, "constant");
  const lockstep_value f = lockstep_build_define(b, "f", "void (ptr)");
  lockstep_build_mark(b, f, "noinline");
  lockstep_build_personality(b, lockstep_build_find(b, "catcher"));
  const lockstep_value p = lockstep_build_parameter(b, 0);
  lockstep_build_mark(b, p, "noalias");
  const lockstep_value n = lockstep_build_load_atomic(b, "i32", p, "acquire");
  lockstep_build_store_atomic(b, n, lockstep_build_field(b, p, record, 2), "release");
  lockstep_build_update_atomic(
      b, "umax", lockstep_build_element_typed(b, p, lockstep_build_size_of(b, "i8"), "i32"), n, "monotonic");
  const lockstep_value exchanged = lockstep_build_compare_exchange(b, p, n, n, "seq_cst");
  lockstep_build_fence(b, "acq_rel");
  lockstep_build_mark(b, lockstep_build_binary(b, "add", n, lockstep_build_next_argument(b, p, "i32")),
                      "nuw");
  const lockstep_value v = lockstep_build_load_volatile(b, "<2 x float>", p, 4);
  lockstep_build_mark(b, lockstep_build_binary(b, "fmul", v, v), "contract");
  lockstep_build_store_volatile(b, lockstep_build_shuffle(b, v, v, std::array{3, 0}.data(), 2),
                                lockstep_build_allocate_typed(b, "fp128", n), 0);
  lockstep_build_assembly(b, "", "r", "void", &n, 1);
  const lockstep_block pad = lockstep_build_block(b);
  const lockstep_block last = lockstep_build_block(b);
  lockstep_build_invoke(b, lockstep_build_find(b, "helper"), &p, 1, pad);
  lockstep_build_invoke_pointer(b, p, "void", nullptr, 0, pad);
  lockstep_build_branch_expecting(b, lockstep_build_member(b, exchanged, 1), last,
                                  lockstep_build_current_block(b), true);
  lockstep_build_enter(b, last);
  lockstep_build_tail_call(b, f, &p, 1);
  lockstep_build_enter(b, pad);
  lockstep_build_resume(b, lockstep_build_with_member(b, lockstep_build_landing_pad(b, &g, 1, true), 1, n));

  lockstep_error* error = nullptr;
  const char* text = lockstep_builder_text(b, &error);
  ASSERT_NE(text, nullptr) << lockstep_error_message(error);
  const ProgramResult printed = runProgram({"opt-19", "-S"}, text);
  EXPECT_EQ(printed.err, "");
  for (const char* part : {"weak constant",
                           "c\"hi\", ptr @g, i64 0, half 0xH3C00",
                           "ptr noalias %0",
                           "noinline",
                           "personality ptr @catcher",
                           "load atomic i32, ptr %0 acquire",
                           " release, align 4",
                           "i32 0, i32 2",
                           "atomicrmw umax",
                           "seq_cst seq_cst",
                           "fence acq_rel",
                           "va_arg ptr %0, i32",
                           "add nuw",
                           "load volatile <2 x float>",
                           "fmul contract",
                           "<i32 3, i32 0>",
                           "alloca fp128, i32 %",
                           "store volatile",
                           "asm sideeffect",
                           "invoke void %0()",
                           "musttail call void @f",
                           "cleanup",
                           "catch ptr @g",
                           "insertvalue",
                           "resume"})
    EXPECT_THAT(printed.out, HasSubstr(part));
  lockstep_builder_free(b);
}

}  // namespace
}  // namespace lockstep::test
