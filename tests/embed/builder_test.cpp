// The builder, through the C++ API and through the C API.
#include "lockstep/builder.h"

#include <cstring>

#include "jit/support/strings.h"
#include "lockstep/lockstep.h"
#include "tests/embed/common.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using Operation = Builder::Operation;
using Predicate = Builder::Predicate;

/// The steps from the argument to 1 by Collatz's rule.
Builder collatz() {
  Builder b;
  b.define("steps", Builder::kI32, {Builder::kI64});
  const auto wide = [&](long number) { return b.integer(Builder::kI64, number); };
  const Builder::Variable n = b.variable(Builder::kI64);
  const std::array blocks{b.block(), b.block(), b.block(), b.block(), b.block()};
  const auto [test, step, odd, even, done] = blocks;
  b.set(n, b.parameter(0));
  b.jump(test);
  b.enter(test);
  b.branch(b.compare(Predicate::Eq, b.get(n), wide(1)), done, step);
  b.enter(step);
  const Builder::Variable count = b.variable(Builder::kI32);
  b.set(count, b.binary(Operation::Add, b.get(count), b.integer(Builder::kI32, 1)));
  b.choose(b.binary(Operation::And, b.get(n), wide(1)), {{0, even}}, odd);
  b.enter(odd);
  b.set(n, b.binary(Operation::Add, b.binary(Operation::Mul, b.get(n), wide(3)), wide(1)));
  b.jump(test);
  b.enter(even);
  b.set(n, b.binary(Operation::LShr, b.get(n), wide(1)));
  b.jump(test);
  b.enter(done);
  b.ret(b.get(count));
  return b;
}

TEST(Builder, VariablesNeedNoPhis) {
  Builder builder = collatz();
  for (const bool isLazy : {false, true})
    EXPECT_EQ(call<int(long)>(orThrow(Module::compile(builder, Options().lazy(isLazy))), "steps", 27), 111);
  const std::string text = orThrow(builder.text());
  EXPECT_EQ(runProgram({"llvm-as-19", "-o", "/dev/null"}, text).err, "");
  EXPECT_EQ(call<int(long)>(orThrow(Module::compile(text)), "steps", 97), 118);
}

TEST(Builder, CallsTheHostAndUsesMemory) {
  Builder b;
  const Builder::Value print =
      b.declare("snprintf", Builder::kI32, {Builder::kPointer, Builder::kI64, Builder::kPointer}, true);
  const Builder::Value total = b.global("total", Builder::kF64);
  const Builder::Value half = b.declare("half", Builder::kF64, {Builder::kF64});
  const std::array<short, 3> hosts{7, -8, 9};
  b.define("show", Builder::kVoid, {Builder::kPointer, Builder::kI32});
  const Builder::Value table = b.integer(Builder::kPointer, std::bit_cast<long>(hosts.data()));
  const Builder::Value number = b.load(Builder::kI16, b.element(table, b.parameter(1), sizeof(short)));
  Builder::Value overflow{};
  b.intrinsic("smul.with.overflow", Builder::kI16, {number, b.integer(Builder::kI16, 5000)}, &overflow);
  const Builder::Value scratch = b.allocate(16, 16);
  b.store(b.real(Builder::kF64.vector(2), 6.25), scratch);
  const Builder::Value root =
      b.intrinsic("sqrt", Builder::kF64, {b.load(Builder::kF64, b.offset(scratch, 8))});
  b.store(b.callPointer(half, Builder::kF64, {b.negate(root)}), total);
  b.call(print, {b.parameter(0), b.integer(Builder::kI64, 32), b.string("%d %s"),
                 b.convert(Builder::Conversion::SExt, number, Builder::kI32),
                 b.select(overflow, b.string("overflows"), b.external("word"))});
  b.ret();
  b.define("half", Builder::kF64, {Builder::kF64});
  b.ret(b.binary(Operation::FDiv, b.parameter(0), b.real(Builder::kF64, 2)));

  char word[] = "fits";
  const Module module =
      orThrow(Module::compile(b, Options().define("snprintf", std::snprintf).define("word", word)));
  char out[32];
  call<void(char*, int)>(module, "show", out, 1);
  EXPECT_STREQ(out, "-8 overflows");
  EXPECT_EQ(*orThrow(module.variable<double>("total")), -1.25);
}

TEST(Builder, NamesTheFirstMistake) {
  const auto mistake = [](const std::function<void(Builder&)>& make) {
    Builder b;
    b.define("f", Builder::kI32, {Builder::kI32, Builder::kI64});
    make(b);
    b.ret(b.parameter(0));
    return errorOf(Module::compile(b));
  };
  EXPECT_EQ(mistake([](Builder&) {}), "no error");
  EXPECT_THAT(mistake([](Builder& b) {
                b.at("query.sql", 7);
                b.binary(Operation::Add, b.parameter(0), b.parameter(1));
                b.at("query.sql", 8);
              }),
              HasSubstr("query.sql:7:1: error: in @f: add in block 0: "));
  EXPECT_THAT(mistake([](Builder& b) { b.parameter(2); }), HasSubstr("there is no parameter 2"));
  EXPECT_THAT(mistake([](Builder& b) { b.jump(b.block()); }), HasSubstr("block 1 does not end"));
  EXPECT_THAT(mistake([](Builder& b) { b.negate({}); }), HasSubstr("this value is missing"));
  EXPECT_THAT(mistake([](Builder& b) { b.negate(Builder::Value{~u64{0}}); }), HasSubstr("does not belong"));
  EXPECT_THAT(mistake([](Builder& b) { b.set(b.variable(Builder::kI32), b.parameter(1)); }),
              HasSubstr("cannot take i64"));
  EXPECT_THAT(mistake([](Builder& b) { b.call(b.declare("g", Builder::kVoid, {}), {b.parameter(0)}); }),
              HasSubstr("@g has 0 parameters"));
  EXPECT_THAT(mistake([](Builder& b) { b.declare("f", Builder::kVoid, {}); }),
              HasSubstr("another signature"));
  EXPECT_THAT(mistake([](Builder& b) { b.global("f", Builder::kI8); }), HasSubstr("@f is taken"));
  EXPECT_THAT(mistake([](Builder& b) { b.integer(Builder::Type::integer(0), 1); }),
              HasSubstr("1 to 4096 bits"));
  EXPECT_THAT(mistake([](Builder& b) { b.intrinsic("frobnicate", Builder::kVoid, {}); }),
              HasSubstr("llvm.frobnicate"));
  EXPECT_THAT(mistake([](Builder& b) {
                const Builder::Value old = b.parameter(0);
                b.ret(old);
                b.define("g", Builder::kI32, {Builder::kI32});
                b.negate(old);
              }),
              HasSubstr("in @g: this value does not belong"));
}

/// The instruction that the C API makes of a word.
std::string built(const char* signature, const std::function<void(lockstep_builder*, u64, u64)>& make) {
  lockstep_builder* builder = lockstep_builder_new();
  lockstep_build_define(builder, "f", signature);
  make(builder, lockstep_build_parameter(builder, 0), lockstep_build_parameter(builder, 1));
  lockstep_build_ret(builder, 0);
  lockstep_error* error = nullptr;
  const char* text = lockstep_builder_text(builder, &error);
  std::string result = text ? text : lockstep_error_message(error);
  lockstep_error_free(error);
  lockstep_builder_free(builder);
  return result;
}

TEST(CApi, NamesOperationsAsLlvmDoes) {
  const auto signatureFor = [](const char* word) {
    return word[0] == 'f' ? "void (float, float)" : "void (i8, i8)";
  };
  for (const char* word : {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and",
                           "or", "xor", "fadd", "fsub", "fmul", "fdiv", "frem"}) {
    EXPECT_THAT(
        built(signatureFor(word), [&](auto* b, u64 x, u64 y) { lockstep_build_binary(b, word, x, y); }),
        HasSubstr(cat("= ", word, ' ')));
  }
  for (const char* word :
       {"eq",   "ne",   "ult",  "uge",  "ugt",  "ule",  "slt",  "sge",  "sgt",  "sle",  "foeq", "fogt",
        "foge", "folt", "fole", "fone", "ford", "funo", "fueq", "fugt", "fuge", "fult", "fule", "fune"}) {
    EXPECT_THAT(
        built(signatureFor(word), [&](auto* b, u64 x, u64 y) { lockstep_build_compare(b, word, x, y); }),
        HasSubstr(word[0] == 'f' ? cat("fcmp ", word + 1, ' ') : cat("icmp ", word, ' ')));
  }
  constexpr std::array<const char*, 3> kConversions[] = {
      {"trunc", "i16", "i8"},         {"zext", "i8", "i16"},        {"sext", "i8", "i16"},
      {"fptrunc", "double", "float"}, {"fpext", "float", "double"}, {"fptoui", "float", "i8"},
      {"fptosi", "float", "i8"},      {"uitofp", "i8", "float"},    {"sitofp", "i8", "float"},
      {"ptrtoint", "ptr", "i64"},     {"inttoptr", "i64", "ptr"},   {"bitcast", "<2 x i32>", "i64"}};
  for (const auto& row : kConversions) {
    EXPECT_THAT(built(cat("void (", row[1], ", i1)").c_str(),
                      [&](auto* b, u64 x, u64) { lockstep_build_convert(b, row[0], x, row[2]); }),
                HasSubstr(cat(row[0], ' ', row[1], " %0 to ", row[2])));
  }
  EXPECT_EQ(built("void (i8, i8)", [](auto* b, u64 x, u64 y) { lockstep_build_binary(b, "plus", x, y); }),
            "error: 'plus' is not an operation");
  EXPECT_THAT(built("void (i8 i8)", [](auto*, u64, u64) {}), HasSubstr("'void (i8 i8)' is not a type"));
}

TEST(CApi, BuildsLinksAndCalls) {
  lockstep_builder* b = lockstep_builder_new();
  const lockstep_value outside = lockstep_build_declare(b, "outside", "i32 (i32)");
  const std::array<int, 2> numbers{20, 30};
  const lockstep_value table = lockstep_build_data(b, nullptr, numbers.data(), sizeof numbers, 4, true);
  lockstep_build_define(b, "f", "i32 (i64)");
  const lockstep_variable result = lockstep_build_variable(b, "i32");
  const lockstep_value index = lockstep_build_parameter(b, 0);
  const lockstep_block inside = lockstep_build_block(b);
  const lockstep_block end = lockstep_build_block(b);
  const std::array<int64_t, 2> cases{0, 1};
  lockstep_build_choose(b, index, cases.data(), std::array{inside, inside}.data(), 2, end);
  lockstep_build_enter(b, inside);
  const lockstep_value number = lockstep_build_load(b, "i32", lockstep_build_element(b, table, index, 4), 0);
  lockstep_build_set(b, result, lockstep_build_call(b, outside, &number, 1));
  lockstep_build_jump(b, end);
  lockstep_build_enter(b, end);
  lockstep_build_ret(b, lockstep_build_get(b, result));

  lockstep_options* options = lockstep_options_new();
  int (*increment)(int) = [](int x) { return x + 1; };
  lockstep_options_resolver(
      options, [](void* context, const char*) { return context; }, reinterpret_cast<void*>(increment));
  lockstep_options_lazy(options, true);
  lockstep_error* error = nullptr;
  lockstep_module* module = lockstep_compile_built(b, options, &error);
  lockstep_options_free(options);
  lockstep_builder_free(b);
  ASSERT_NE(module, nullptr) << lockstep_error_message(error);
  const auto f = reinterpret_cast<int (*)(long)>(lockstep_module_function(module, "f", "i32(i64)", &error));
  EXPECT_EQ(f(1), 31);
  EXPECT_EQ(f(2), 0);
  EXPECT_TRUE(lockstep_module_supports(module, "f", nullptr));
  EXPECT_EQ(lockstep_module_lazy_error(module), nullptr);
  EXPECT_EQ(lockstep_module_function(module, "f", "i32 (i32)", &error), nullptr);
  EXPECT_STREQ(lockstep_error_message(error), "error: @f is i32 (i64), not i32 (i32)");
  lockstep_error_free(error);
  lockstep_module_free(module);
}

TEST(CApi, ReportsErrorsAndLetsNoExceptionOut) {
  const auto failure = [](const char* text, lockstep_options* options) {
    lockstep_error* error = nullptr;
    EXPECT_EQ(lockstep_compile(text, text ? std::strlen(text) : 0, options, &error), nullptr);
    std::string seen = cat(static_cast<int>(lockstep_error_kind(error)), ' ', lockstep_error_line(error), ' ',
                           lockstep_error_column(error), ' ', lockstep_error_message(error));
    lockstep_error_free(error);
    lockstep_options_free(options);
    return seen;
  };
  EXPECT_THAT(failure("\n  what", nullptr),
              testing::StartsWith("0 2 3 <text>:2:3: error: expected a definition"));
  EXPECT_EQ(failure(nullptr, nullptr), "0 0 0 error: the text is null");
  lockstep_options* options = lockstep_options_new();
  lockstep_options_link(options, nullptr);
  EXPECT_EQ(failure("", options), "0 0 0 error: a module to link is null");
  options = lockstep_options_new();
  lockstep_options_define_function(options, "start", [] { throw std::bad_alloc(); });
  EXPECT_EQ(failure(R"(declare void @start()
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @start, ptr null }])",
                    options),
            "2 0 0 error: out of memory");
  EXPECT_EQ(lockstep_module_address(nullptr, "f", nullptr), nullptr);
  EXPECT_EQ(lockstep_build_block(nullptr), 0);
}

}  // namespace
}  // namespace lockstep::test
