// Runs the same compiled code under Unicorn and under QEMU.

#include <sstream>

#include "jit/support/bytes.h"
#include "sim/compare/check.h"
#include "sim/cpu/qemu/qemu.h"
#include "sim/cpu/unicorn/unicorn.h"
#include "tests/risc/common.h"
#include "tools/fuzz/generator.h"

namespace lockstep::test {
namespace {

using namespace std::chrono_literals;
using Inputs = compare::CheckOptions::Inputs;
using Kind = sim::Outcome::Kind;

class Guest : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  bool isQemu() const { return std::get<0>(GetParam()) == "qemu"; }
  auto opener() const { return isQemu() ? sim::qemu::openMachine : sim::unicorn::openMachine; }

  void expectAllOk(const std::string& text, Inputs inputs, std::size_t functions) const {
    const compare::Source source{text, readText(text)};
    compare::CheckOptions options{.inputs = inputs, .targets = {&spec_}, .inputCount = 32};
    options.toolchain.open = opener();
    const compare::Report report = compare::check({&source, 1}, options);
    for (const Error& error : report.errors) ADD_FAILURE() << error.toString();
    EXPECT_EQ(report.verdicts.size(), functions);
    for (const compare::Verdict& verdict : report.verdicts) {
      // Invented calls pass a variadic function nothing to read.
      EXPECT_EQ(spelling(verdict.kind),
                source.module.functionOf(verdict.function).variadic ? "skipped" : "ok")
          << source.module.globals[verdict.function].name << ": " << verdict.detail << ' ' << verdict.actual;
    }
  }

  void load(isel::Image image) {
    if (!machine_) machine_ = *opener()(spec_);
    image_ = std::move(image);
    const std::optional<Error> error = machine_->load(image_);
    if (error) throw std::runtime_error(error->cause);
    buffer_ = *machine_->allocate(256, 8, 0);
  }

  sim::Outcome call(const std::string& name, std::chrono::milliseconds limit = 20s) {
    return machine_->call(
        std::ranges::find(image_.symbols, name, &isel::Symbol::name) - image_.symbols.begin(), buffer_, 1,
        limit);
  }

  std::vector<i64> numbers(std::size_t count) const {
    std::vector<u8> bytes(8 * count);
    machine_->read(buffer_, bytes, 0);
    std::vector<i64> result(count);
    for (std::size_t i = 0; i < count; ++i)
      result[i] = loadNumber(&bytes[8 * i], 8, spec_.dataLayout().bigEndian());
    return result;
  }

  /// Defines the image's undefined functions by llc's code for `text`, which must need no relocations.
  void addLlcCode(isel::Image& image, const std::string& text) const {
    const TempDir dir;
    makeObject("llc-19", spec_, text, dir.path("peer.o"));
    isel::Section& code = image[isel::SectionId::Text];
    std::istringstream lines(output({"llvm-nm-19", "--format=posix", dir.path("peer.o")}));
    std::string name;
    char type = 0;
    for (u64 offset = 0, size = 0; lines >> name >> type >> std::hex >> offset >> size;) {
      const auto symbol = std::ranges::find(image.symbols, name, &isel::Symbol::name);
      ASSERT_NE(symbol, image.symbols.end()) << name;
      symbol->section = isel::SectionId::Text;
      symbol->offset = code.size + offset;
    }
    for (const char byte : sectionOf(dir.path("peer.o"), ".text")) code.bytes.push_back(byte);
    code.size = code.bytes.size();
  }

  const targets::TargetSpec& spec_ = *targets::find(std::get<1>(GetParam()));
  std::unique_ptr<sim::Machine> machine_;
  isel::Image image_;
  u64 buffer_ = 0;
};

TEST_P(Guest, GivesTheExpectedAnswers) { expectAllOk(programs() + longLoop(), Inputs::RunLines, 19); }

TEST_P(Guest, AgreesWithTheReferenceOnTheWholeLanguage) {
  expectAllOk(readFile(LOCKSTEP_SOURCE_DIR "/tests/risc/language.ll"), Inputs::Invented, 20);
}

TEST_P(Guest, AgreesWithTheReferenceOnRandomFunctions) {
  std::string text;
  for (unsigned seed = 0; seed < 3; ++seed)
    text += fuzz::generate(cat('f', seed), 100 * spec_.features + seed, fuzz::Dialect::Integers);
  expectAllOk(text, Inputs::Invented, 6);
}

constexpr std::string_view kFaults = R"(
@fixed = constant i64 1
declare void @absent()
define void @works(ptr %p) {
  store i64 42, ptr %p
  ret void
}
define void @reads(ptr %p) {
  %a = load volatile i32, ptr inttoptr (i32 4096 to ptr)
  store i32 %a, ptr %p
  ret void
}
define void @readsHigh(ptr %p) {
  %a = load volatile i32, ptr inttoptr (i64 -4096 to ptr)
  ret void
}
define void @jumps(ptr %p) {
  call void %p()
  ret void
}
define void @writes(ptr %p) {
  store volatile i8 0, ptr @fixed
  ret void
}
define void @misaligns(ptr %p) {
  %odd = getelementptr i8, ptr %p, i32 1
  store volatile i32 0, ptr %odd, align 4
  ret void
}
define void @divides(ptr %p) {
  %place = getelementptr i8, ptr %p, i32 64
  %zero = load i32, ptr %place
  %a = udiv i32 1, %zero
  store i32 %a, ptr %p
  ret void
}
define void @traps(ptr %p) {
  call void @llvm.trap()
  unreachable
}
define void @recurses(ptr %p) {
  %room = alloca [50000 x i8]
  store volatile i8 0, ptr %room
  call void @recurses(ptr %p)
  call void @works(ptr %room)
  ret void
}
define void @callsReader(ptr %p) {
  call void @works(ptr %p)
  call void @reads(ptr %p)
  ret void
}
define void @callsAbsent(ptr %p) {
  call void @absent()
  ret void
}
define void @spins(ptr %p) {
  br label %again
again:
  br label %again
}
declare void @llvm.trap()
)";

TEST_P(Guest, ReportsFaultsAndCarriesOn) {
  load(compileText(std::string(kFaults), spec_));
  const std::pair<const char*, const char*> faults[] = {{"callsReader", "bad address 0x1000 in @reads"},
                                                        {"readsHigh", "bad address.* in @readsHigh"},
                                                        {"jumps", "bad address.*"},
                                                        {"writes", "bad address 0x.* in @writes"},
                                                        {"misaligns", "misaligned access in @misaligns"},
                                                        {"divides", "division by zero in @divides"},
                                                        {"traps", "trap in @traps"},
                                                        {"recurses", "stack overflow in @recurses"},
                                                        {"callsAbsent", "use of the undefined @absent.*"}};
  for (const auto& [name, pattern] : faults) {
    const sim::Outcome outcome = call(name);
    EXPECT_EQ(outcome.kind, Kind::Trap) << name;
    EXPECT_THAT(outcome.detail, testing::MatchesRegex(pattern));
    EXPECT_EQ(call("works").kind, Kind::Returned) << "after " << name;
  }
  EXPECT_EQ(call("spins", 100ms).detail, "out of time in @spins");
  machine_->write(buffer_, std::vector<u8>(8), 0);
  EXPECT_EQ(call("works").kind, Kind::Returned);
  EXPECT_THAT(numbers(1), testing::ElementsAre(42));
}

TEST_P(Guest, ForgetsThePreviousImage) {
  for (const i64 number : {1, 2}) {
    load(compileText(
        cat("@sum = global i64 0\ndefine void @f(ptr %p) {\n%old = load i64, ptr @sum\n%new = add i64 %old, ",
            number, "\nstore i64 %new, ptr @sum\nstore i64 %new, ptr %p\nret void\n}"),
        spec_));
    EXPECT_EQ(call("f").detail, "");
    EXPECT_THAT(numbers(1), testing::ElementsAre(number));
  }
}

TEST_P(Guest, SuppliesCRoutinesByAddress) {
  load(compileText(R"(
@routine = global ptr @llabs
declare i64 @llabs(i64)
define void @f(ptr %p) {
  %callee = load ptr, ptr @routine
  %r = call i64 %callee(i64 -5000000000)
  store i64 %r, ptr %p
  ret void
})",
                   spec_));
  EXPECT_EQ(call("f").detail, "");
  EXPECT_THAT(numbers(1), testing::ElementsAre(5000000000));
}

struct Argument {
  std::string type;
  std::string attribute;
  i64 value;
};

/// Pairs at odd and even words, one that straddles the last register, and narrow ones on the stack.
const Argument kArguments[] = {{"i64", "", -0x123456789}, {"i8", " signext", -3}, {"i64", "", 0x500000006},
                               {"i32", " signext", -7},   {"i16", " zeroext", 8}, {"i64", "", 0x90000000a},
                               {"i32", "", 11},           {"i8", " signext", -12}};

/// `@SIDE.plain` and `@SIDE.apart` store their arguments; `@SIDE.calls` calls such a pair, and stores a
/// result.
std::string abiFunctions(const std::string& side) {
  std::string params;
  std::string arguments;
  std::string stores;
  for (std::size_t i = 0; i < std::size(kArguments); ++i) {
    const auto& [type, attribute, value] = kArguments[i];
    append(params, ", ", type, attribute, " %a", i);
    append(arguments, ", ", type, attribute, ' ', value);
    append(stores, "%w", i, " = ", type == "i64" ? "bitcast " : "sext ", type, " %a", i, " to i64\n");
    append(stores, "%p", i, " = getelementptr i64, ptr %out, i32 ", i, "\nstore i64 %w", i, ", ptr %p", i,
           '\n');
  }
  const std::string apart = "ptr sret([8 x i64]) ";
  return cat("define i64 @", side, ".plain(ptr %out", params, ") nounwind {\n", stores,
             "ret i64 %a0\n}\n",  //
             "define void @", side, ".apart(", apart, "%out", params, ") nounwind {\n", stores,
             "ret void\n}\n", "define void @", side, ".calls(ptr %out, ptr %plain, ptr %apart) nounwind {\n",
             "%r = call i64 %plain(ptr %out", arguments, ")\n%second = getelementptr i64, ptr %out, i32 8\n",
             "call void %apart(", apart, "%second", arguments,
             ")\n%third = getelementptr i64, ptr %out, i32 16\n", "store i64 %r, ptr %third\nret void\n}\n");
}

TEST_P(Guest, CallsLlcsCodeAndIsCalledByIt) {
  isel::Image image = compileText(abiFunctions("ours") + R"(
declare void @theirs.plain()
declare void @theirs.apart()
declare void @theirs.calls(ptr, ptr, ptr)
declare i64 @theirs.variadic(i32, ...)
define void @out(ptr %p) {
  call void @ours.calls(ptr %p, ptr @theirs.plain, ptr @theirs.apart)
  ret void
}
define void @in(ptr %p) {
  call void @theirs.calls(ptr %p, ptr @ours.plain, ptr @ours.apart)
  ret void
}
define void @variadic(ptr %p) {
  %r = call i64 (i32, ...) @theirs.variadic(i32 1, i64 u0x100000000, i64 20, i64 300, i64 4000, i64 50000, i64 600000)
  store i64 %r, ptr %p
  ret void
})",
                                  spec_);
  std::string variadic =
      "declare void @llvm.va_start(ptr)\ndefine i64 @theirs.variadic(i32 %a, ...) nounwind {\n%list = alloca "
      "ptr\n"
      "call void @llvm.va_start(ptr %list)\n%s0 = zext i32 %a to i64\n";
  for (int i = 0; i < 6; ++i)
    append(variadic, "%v", i, " = va_arg ptr %list, i64\n%s", i + 1, " = add i64 %s", i, ", %v", i, '\n');
  addLlcCode(image, abiFunctions("theirs") + variadic + "ret i64 %s6\n}\n");

  std::vector<i64> expected(2 * std::size(kArguments) + 1);
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = kArguments[i % std::size(kArguments)].value;
  load(image);
  for (const char* direction : {"out", "in"}) {
    machine_->write(buffer_, std::vector<u8>(8 * expected.size()), 0);
    EXPECT_EQ(call(direction).detail, "");
    EXPECT_EQ(numbers(expected.size()), expected) << direction;
  }
  EXPECT_EQ(call("variadic").detail, "");
  EXPECT_THAT(numbers(1), testing::ElementsAre(0x100000000 + 654321));
}

INSTANTIATE_TEST_SUITE_P(
    Risc, Guest, testing::Combine(testing::Values("unicorn", "qemu"), testing::ValuesIn(kRiscTargets)),
    [](const auto& info) { return identifier(cat(std::get<0>(info.param), '_', std::get<1>(info.param))); });

}  // namespace
}  // namespace lockstep::test
