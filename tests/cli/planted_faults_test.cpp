// Each test breaks the compiler in one way, and sees that the right function gets the right verdict.

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "jit/text/reader.h"
#include "sim/compare/check.h"

namespace lockstep::compare {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Verdict::Kind;

constexpr std::string_view kModule = R"(
@count = global i32 0
define i32 @first(i32 %a) {
  %r = xor i32 %a, 305419896
  ret i32 %r
}
define i32 @divide(i32 %a) {
  %r = sdiv i32 %a, 4
  ret i32 %r
}
define void @store(ptr %p, i16 %a) {
  store i16 %a, ptr %p
  ret void
}
define void @tally(i32 %a) {
  %old = load i32, ptr @count
  %new = add i32 %old, %a
  store i32 %new, ptr @count
  ret void
}
)";

class PlantedFault : public testing::Test {
 protected:
  PlantedFault() { options_.targets = {targets::find("x86-64+sse4.1")}; }

  /// Has `change` see each instruction of the functions whose names start with `prefix`.
  void plantInIr(const std::string& prefix, const std::function<void(ir::Function&, ir::Inst&)>& change) {
    options_.toolchain.compile = [=](ir::Module module, const targets::TargetSpec& target,
                                     const sim::Roots& roots) {
      for (ir::Function& function : module.functions) {
        if (!module.nameOf(function).starts_with(prefix)) continue;
        for (ir::Inst& inst : function.insts) change(function, inst);
      }
      return sim::ownToolchain().compile(module, target, roots);
    };
  }

  void plantInImage(const std::function<void(isel::Image&)>& change) {
    options_.toolchain.compile = [=](const ir::Module& module, const targets::TargetSpec& target,
                                     const sim::Roots& roots) {
      Result<isel::Image> image = sim::ownToolchain().compile(module, target, roots);
      change(*image);
      return image;
    };
  }

  void overwriteEntry(const std::string& name, const std::vector<u8>& code) {
    plantInImage([=](isel::Image& image) {
      for (const isel::Symbol& symbol : image.symbols) {
        if (symbol.name == name) std::ranges::copy(code, &image[isel::SectionId::Text].bytes[symbol.offset]);
      }
    });
  }

  std::vector<Kind> run() {
    const Source source{std::string(kModule), *text::readModule(kModule, "a.ll")};
    Report report = check({&source, 1}, options_);
    EXPECT_TRUE(report.errors.empty());
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a worker is left";
    verdicts_ = std::move(report.verdicts);
    std::vector<Kind> kinds(verdicts_.size());
    std::ranges::transform(verdicts_, kinds.begin(), &Verdict::kind);
    return kinds;
  }

  CheckOptions options_;
  std::vector<Verdict> verdicts_;
};

/// The classic wrong fold: a signed division by four as a shift, which rounds the other way.
void shiftInsteadOfDividing(ir::Function& function, ir::Inst& inst) {
  if (inst.op != ir::Op::SDiv) return;
  inst.op = ir::Op::AShr;
  function[inst.args[1]].setConstant(2);
}

TEST_F(PlantedFault, None) {
  options_.fold = true;
  EXPECT_THAT(run(), testing::Each(Kind::Ok));
  EXPECT_THAT(verdicts_,
              testing::AllOf(testing::SizeIs(4), testing::Each(testing::Field(&Verdict::compared, 256))));
}

TEST_F(PlantedFault, WrongFold) {
  plantInIr("divide", shiftInsteadOfDividing);
  ASSERT_THAT(run(), ElementsAre(Kind::Ok, Kind::Mismatch, Kind::Ok, Kind::Ok));
  EXPECT_THAT(verdicts_[1].arguments, ElementsAre("-1"));
  EXPECT_EQ(verdicts_[1].expected, "0");
  EXPECT_EQ(verdicts_[1].actual, "-1");
}

TEST_F(PlantedFault, WrongFoldOfConstantsNeedsTheFoldOption) {
  plantInIr("divide.inlined", shiftInsteadOfDividing);
  EXPECT_THAT(run(), testing::Each(Kind::Ok));
  options_.fold = true;
  ASSERT_THAT(run(), ElementsAre(Kind::Ok, Kind::Mismatch, Kind::Ok, Kind::Ok));
  EXPECT_THAT(verdicts_[1].detail, HasSubstr("as constants"));
  EXPECT_FALSE(verdicts_[1].repeatsAlone);
}

TEST_F(PlantedFault, WrongEncoding) {
  plantInImage([](isel::Image& image) {
    std::vector<u8>& code = image[isel::SectionId::Text].bytes;
    constexpr std::array<u8, 4> kImmediate{0x78, 0x56, 0x34, 0x12};
    while (const auto found = std::ranges::search(code, kImmediate)) found[3] ^= 0x40;
  });
  EXPECT_THAT(run(), ElementsAre(Kind::Mismatch, Kind::Ok, Kind::Ok, Kind::Ok));
}

TEST_F(PlantedFault, MissingStore) {
  overwriteEntry("store.thunk", {0xc3});  // ret
  ASSERT_THAT(run(), ElementsAre(Kind::Ok, Kind::Ok, Kind::Mismatch, Kind::Ok));
  EXPECT_EQ(verdicts_[2].detail, "%p differs");
  EXPECT_THAT(verdicts_[2].expected, testing::StartsWith("i16["));
}

TEST_F(PlantedFault, WrongGlobal) {
  plantInIr("tally",
            [](ir::Function&, ir::Inst& inst) { inst.op = inst.op == ir::Op::Add ? ir::Op::Sub : inst.op; });
  ASSERT_THAT(run(), ElementsAre(Kind::Ok, Kind::Ok, Kind::Ok, Kind::Mismatch));
  EXPECT_EQ(verdicts_[3].detail, "@count differs");
}

TEST_F(PlantedFault, CodeThatTraps) {
  overwriteEntry("divide.thunk", {0x0f, 0x0b});  // ud2
  ASSERT_THAT(run(), ElementsAre(Kind::Ok, Kind::Trap, Kind::Ok, Kind::Ok));
  EXPECT_THAT(verdicts_[1].arguments, ElementsAre("0"));
}

TEST_F(PlantedFault, CodeThatNeverReturns) {
  overwriteEntry("first.thunk", {0xeb, 0xfe});  // jmp .
  EXPECT_THAT(run(), ElementsAre(Kind::Timeout, Kind::Ok, Kind::Ok, Kind::Ok));
}

TEST_F(PlantedFault, CompilerThatCrashes) {
  options_.toolchain.compile = [](const ir::Module& module, const targets::TargetSpec& target,
                                  const sim::Roots& roots) {
    if (std::ranges::count(roots.thunks, module.find("divide.thunk")) != 0) std::raise(SIGSEGV);
    return sim::ownToolchain().compile(module, target, roots);
  };
  ASSERT_THAT(run(), ElementsAre(Kind::Ok, Kind::CompileError, Kind::Ok, Kind::Ok));
  EXPECT_THAT(verdicts_[1].detail, HasSubstr("the compiler crashed"));
}

TEST_F(PlantedFault, Refusals) {
  plantInImage([](isel::Image& image) {
    image.refusals = {{"first.thunk", Error(Error::Kind::Unsupported, "a")},
                      {"store.thunk", Error(Error::Kind::Internal, "b")}};
  });
  EXPECT_THAT(run(), ElementsAre(Kind::Unsupported, Kind::Ok, Kind::CompileError, Kind::Ok));
}

}  // namespace
}  // namespace lockstep::compare
