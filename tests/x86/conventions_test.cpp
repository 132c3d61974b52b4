// Generated calls under each of LLVM's further conventions, with either side from clang.
#include <gmock/gmock.h>

#include <random>

#include "jit/support/strings.h"
#include "tests/support/whole_programs.h"
#include "tests/x86/beside_clang.h"

namespace lockstep::test {
namespace {

constexpr unsigned kFunctions = 16;
constexpr unsigned kLiveValues = 13;

/// Function `n` mixes its parameters, and calls the next with other ones. The two modules take turns, so
/// every call goes from one to the other. After the last, the chain starts again until a count runs out.
class Chain {
 public:
  Chain(std::string convention, bool jumps) : convention_(std::move(convention)), jumps_(jumps) {
    std::seed_seq seed{convention_.size()};
    std::mt19937 random(seed);
    for (std::vector<std::string>& types : signatures_) {
      for (unsigned count = random() % 18; count > 0; --count)
        types.emplace_back(random() % 3 == 0 ? "double" : "i64");
      if (convention_ == "swiftcc" && random() % 2 == 0) types.emplace_back("ptr swiftself");
    }
  }

  std::string module(unsigned side, unsigned calls) const {
    std::string text = "declare i32 @printf(ptr, ...)\ndeclare double @cbrt(double)\n";
    for (unsigned n = 0; n < kFunctions; ++n)
      text += n % 2 == side ? definition(n) : cat("declare ", head(n), '\n');
    if (side == 0) return text;
    return cat(text, "@format = constant [5 x i8] c\"%lx\\0A\\00\"\ndefine i32 @main() {\n",
               call(0, cat(calls), "7", false),
               "call i32 (ptr, ...) @printf(ptr @format, i64 %r)\nret i32 0\n}\n");
  }

 private:
  std::string head(unsigned n) const {
    std::string text = cat("hidden ", convention_, " i64 @f", n, "(i64 %count, i64 %h0");
    for (std::size_t i = 0; i < signatures_[n].size(); ++i) append(text, ", ", signatures_[n][i], " %p", i);
    return text + ") noinline";
  }

  std::string call(unsigned n, const std::string& count, const std::string& hash, bool isTail) const {
    std::string text;
    std::string arguments;
    for (std::size_t i = 0; i < signatures_[n].size(); ++i) {
      const std::string& type = signatures_[n][i];
      append(text, "%n", i, " = lshr i64 ", hash, ", ", 12 + i, "\n%a", i, " = ",
             type == "double" ? "sitofp"
             : type == "i64"  ? "bitcast"
                              : "inttoptr",
             " i64 %n", i, " to ", type.substr(0, type.find(' ')), '\n');
      append(arguments, ", ", type, " %a", i);
    }
    return cat(text, "%r = ", isTail ? "tail " : "", "call ", convention_, " i64 @f", n, "(i64 ", count,
               ", i64 ", hash, arguments, ")\n");
  }

  std::string definition(unsigned n) const {
    const std::vector<std::string>& types = signatures_[n];
    std::string text = cat("define ", head(n), n % 4 < 2 ? " \"frame-pointer\"=\"all\"" : "", " {\n");
    for (std::size_t i = 0; i < types.size(); ++i) {
      append(text, "%w", i, " = ", types[i][0] == 'p' ? "ptrtoint ptr" : cat("bitcast ", types[i]), " %p", i,
             " to i64\n%m", i, " = mul i64 %h", i, ", 1000003\n%h", i + 1, " = xor i64 %m", i, ", %w", i,
             '\n');
    }
    const std::string hash = cat("%h", types.size());
    append(text, "%isLast = icmp eq i64 %count, 0\nbr i1 %isLast, label %last, label %more\nlast:\n",
           "call double @cbrt(double 2.0)\nret i64 ", hash, "\nmore:\n%less = sub i64 %count, 1\n");
    if (jumps_) return cat(text, call((n + 1) % kFunctions, "%less", hash, true), "ret i64 %r\n}\n");
    // These live across the call, in whatever registers the caller trusts the callee with.
    for (unsigned i = 0; i < kLiveValues; ++i) {
      append(text, "%k", i, " = call i64 asm sideeffect \"lea ", i, "($1), $0\", \"=r,r\"(i64 ", hash,
             ")\n%d", i, " = call double asm sideeffect \"movq $1, $0\", \"=x,r\"(i64 %k", i, ")\n");
    }
    append(text, call((n + 1) % kFunctions, "%less", hash, false), "%s0 = add i64 %r, 1\n");
    for (unsigned i = 0; i < kLiveValues; ++i) {
      append(text, "%s", i + 1,
             " = call i64 asm sideeffect \"add $2, $0; rol $0; movq $3, $2; add $2, $0\", "
             "\"=&r,0,{rax},x\"(i64 %s",
             i, ", i64 %k", i, ", double %d", i, ")\n");
    }
    return cat(text, "ret i64 %s", kLiveValues, "\n}\n");
  }

  std::string convention_;
  bool jumps_;
  std::array<std::vector<std::string>, kFunctions> signatures_;
};

/// Builds the two modules by each pair of compilers.
void expectToLink(const std::string& first, const std::string& second) {
  const TempDir folder;
  for (const auto& [name, text] : {std::pair("a", first), std::pair("b", second)}) {
    const std::string file = folder.write(cat(name, ".ll"), text);
    outputOf({"llc-19", "-relocation-model=pic", "-filetype=obj", file, "-o", folder.path(cat(name, "0.o"))});
    outputOf({kLockstep, "llc", "-relocation-model=pic", "-filetype=obj", "-verify-machineinstrs", file, "-o",
              folder.path(cat(name, "1.o"))});
  }
  std::string expected;
  for (unsigned ours = 0; ours < 4; ++ours) {
    clang({folder.path(cat('a', ours % 2, ".o")), folder.path(cat('b', ours / 2, ".o")), "-lm", "-o",
           folder.path("program")});
    const std::string printed = outputOf({folder.path("program")});
    if (ours == 0) expected = printed;
    EXPECT_EQ(printed, expected) << ours;
  }
}

class Conventions : public testing::TestWithParam<const char*> {};

TEST_P(Conventions, AgreeWithLlvms) {
  const Chain chain(GetParam(), false);
  expectToLink(chain.module(0, 40), chain.module(1, 40));
}

INSTANTIATE_TEST_SUITE_P(All, Conventions,
                         testing::Values("tailcc", "swiftcc", "preserve_mostcc", "preserve_allcc",
                                         "preserve_nonecc"),
                         [](const auto& info) { return info.param; });

TEST(Conventions, TailccJumpsWhateverTheArguments) {
  // So many frames would overflow the stack.
  const Chain chain("tailcc", true);
  expectToLink(chain.module(0, 3'000'000), chain.module(1, 3'000'000));
}

TEST(Conventions, PreserveNoneJumpsWithTwelveRegisters) {
  std::string parameters;
  std::string rotated;
  for (unsigned i = 1; i < 12; ++i) {
    append(parameters, ", i64 %p", i);
    append(rotated, ", i64 %", i == 11 ? "mixed" : cat('p', i + 1));
  }
  const auto step = [&](std::string_view name, std::string_view next) {
    return cat("declare hidden preserve_nonecc i64 @", next, "(i64", parameters,
               ")\ndefine preserve_nonecc i64 @", name, "(i64 %count", parameters, R"() {
      %isLast = icmp eq i64 %count, 0
      br i1 %isLast, label %last, label %more
    last: ret i64 %p1
    more:
      %less = sub i64 %count, 1
      %sum = add i64 %p1, %p7
      %mixed = xor i64 %sum, %count
      %r = musttail call preserve_nonecc i64 @)",
               next, "(i64 %less", rotated, ")\nret i64 %r\n}\n");
  };
  expectToLink(step("a", "b"), step("b", "a") + R"(@format = constant [4 x i8] c"%lx\00"
    declare i32 @printf(ptr, ...)
    define i32 @main() {
      %r = call preserve_nonecc i64 @a(i64 3000000, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11)
      call i32 (ptr, ...) @printf(ptr @format, i64 %r)
      ret i32 0
    })");
}

TEST(Conventions, SwiftPassesErrorsAndLargeResults) {
  expectToLink(R"(
    define swiftcc { i64, i64, i64, i64, double, double, double } @parts(i64 %a, ptr swiftself %self, ptr swifterror %error) {
      %fails = icmp eq i64 %a, 0
      br i1 %fails, label %fail, label %done
    fail:
      store ptr %self, ptr %error
      br label %done
    done:
      %r = insertvalue { i64, i64, i64, i64, double, double, double } { i64 1, i64 2, i64 3, i64 4, double 5.0, double 6.0, double 7.0 }, i64 %a, 3
      ret { i64, i64, i64, i64, double, double, double } %r
    }
    define swiftcc void @fill(ptr sret(i64) %out, i64 %a) {
      store i64 %a, ptr %out
      ret void
    })",
               R"(@format = constant [16 x i8] c"%ld %g %p %ld\0A\00\00"
    declare i32 @printf(ptr, ...)
    declare swiftcc { i64, i64, i64, i64, double, double, double } @parts(i64, ptr swiftself, ptr swifterror)
    declare swiftcc void @fill(ptr sret(i64), i64)
    define void @show(i64 %a) noinline {
      %error = alloca swifterror ptr
      %out = alloca i64
      store ptr null, ptr %error
      %r = call swiftcc { i64, i64, i64, i64, double, double, double } @parts(i64 %a, ptr swiftself inttoptr (i64 48 to ptr), ptr swifterror %error)
      call swiftcc void @fill(ptr sret(i64) %out, i64 %a)
      %fourth = extractvalue { i64, i64, i64, i64, double, double, double } %r, 3
      %last = extractvalue { i64, i64, i64, i64, double, double, double } %r, 6
      %thrown = load ptr, ptr %error
      %filled = load i64, ptr %out
      call i32 (ptr, ...) @printf(ptr @format, i64 %fourth, double %last, ptr %thrown, i64 %filled)
      ret void
    }
    define i32 @main() {
      call void @show(i64 0)
      call void @show(i64 9)
      ret i32 0
    })");
}

}  // namespace
}  // namespace lockstep::test
