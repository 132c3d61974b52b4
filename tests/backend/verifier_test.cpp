// The checks that run after each pass, on bodies that are broken in one way each.
#include <gmock/gmock.h>

#include "isel/compile.h"
#include "isel/legalise/expand.h"
#include "isel/verify.h"
#include "jit/support/failure.h"
#include "jit/text/reader.h"
#include "targets/backends.h"

namespace lockstep::isel {
namespace {

using ir::kI32;
using testing::HasSubstr;

std::unique_ptr<Target> backend(std::string_view name) {
  return orThrow(targets::createBackend(*targets::find(name)));
}

/// A valid lowered function: `x == 0 ? x + x : x`, and then that squared twice.
class LoweredVerifier : public testing::Test {
 protected:
  LoweredVerifier() {
    for (int i = 0; i < 3; ++i) builder.addBlock();
    x = addParameter(function, kI32);
    builder.setBlock(0);
    branch = builder.condBr(builder.icmp(Cond::Eq, x, builder.constant(kI32, 0)), 1, 2);
    builder.setBlock(1);
    sum = builder.binary(Op::Add, x, x);
    builder.br(2);
    builder.setBlock(2);
    phi = builder.phi(kI32);
    builder.setIncoming(phi, std::array{x, sum}, std::array{0U, 1U});
    square = builder.binary(Op::Mul, phi, phi);
    builder.ret(std::array{builder.binary(Op::Mul, square, square)});
    function.seal();
  }

  /// Empty if there is none.
  std::string fault(const opt::Legality* legality = nullptr) const {
    try {
      verifyAfter("test", function, legality);
      return "";
    } catch (const Failure& failure) {
      EXPECT_EQ(failure.error.kind, Error::Kind::Internal);
      EXPECT_THAT(failure.error.cause, HasSubstr("after the pass 'test'"));
      return failure.error.cause;
    }
  }

  ir::Function function;
  ir::Builder builder{function};
  Value x, branch, sum, phi, square;
};

TEST_F(LoweredVerifier, AcceptsAValidBody) { EXPECT_EQ(fault(&backend("mipsel")->legality), ""); }

TEST_F(LoweredVerifier, RejectsABlockWithoutATerminator) {
  builder.addBlock();
  EXPECT_THAT(fault(), HasSubstr("no terminator"));
}

TEST_F(LoweredVerifier, RejectsABranchWithOneSuccessorMissing) {
  function.blocks[0].successorCount = 1;
  EXPECT_THAT(fault(), HasSubstr("number of successors"));
}

TEST_F(LoweredVerifier, RejectsAPhiThatLacksAPredecessor) {
  builder.setIncoming(phi, std::array{sum}, std::array{1U});
  EXPECT_THAT(fault(), HasSubstr("lacks a value"));
}

TEST_F(LoweredVerifier, RejectsAPhiThatNamesAnotherBlock) {
  builder.setIncoming(phi, std::array{x, sum, x}, std::array{0U, 1U, 2U});
  EXPECT_THAT(fault(), HasSubstr("does not branch here"));
}

TEST_F(LoweredVerifier, RejectsAUseThatIsNotDominated) {
  function[square].args[0] = sum;
  EXPECT_THAT(fault(), HasSubstr("not defined on every path"));
}

TEST_F(LoweredVerifier, RejectsAUseThatWasScheduledBeforeItsDefinition) {
  const auto place = std::ranges::find(function.order, square);
  std::iter_swap(place, place + 1);
  EXPECT_THAT(fault(), HasSubstr("used before it is defined"));
}

TEST_F(LoweredVerifier, RejectsAUseOfARemovedInstruction) {
  function[sum] = {};
  function.seal();
  EXPECT_THAT(fault(), HasSubstr("does not exist"));
}

TEST_F(LoweredVerifier, RejectsOperandsOfTheWrongType) {
  const Value wide = builder.constant(ir::kI64, 1);
  for (const auto& [user, position] : {std::pair(sum, 1), {phi, 0}, {branch, 0}}) {
    const Value right = std::exchange(function.operands(function[user])[position], wide);
    EXPECT_THAT(fault(), HasSubstr("the types that it needs"));
    function.operands(function[user])[position] = right;
  }
}

TEST_F(LoweredVerifier, RejectsWhatLoweringShouldHaveRemoved) {
  function[sum].op = Op::PtrToInt;
  EXPECT_THAT(fault(), HasSubstr("operation is left"));
  function[sum].type = ir::kPtr;
  EXPECT_THAT(fault(), HasSubstr("a pointer or an aggregate"));
}

TEST_F(LoweredVerifier, RejectsATypeThatTheTargetLacks) {
  builder.setBlock(1);
  builder.unary(Op::ZExt, ir::kI64, x);
  function.seal();
  EXPECT_EQ(fault(), "");
  EXPECT_EQ(fault(&backend("sparcv9")->legality), "");
  EXPECT_THAT(fault(&backend("sparc")->legality), HasSubstr("zext i64: its type is not legal"));
}

/// A real target, but with a pass that forgets a conversion.
class Faulty : public Target {
 public:
  Faulty() : real_(backend("sparc")) {
    legality = real_->legality;
    environment = real_->environment;
    registers = real_->registers;
    format = real_->format;
    abi = std::move(backend("sparc")->abi);
  }

  std::unique_ptr<Generator> createGenerator(const Globals& globals) const override {
    return std::make_unique<Passes>(real_->createGenerator(globals));
  }

 private:
  struct Passes : Generator {
    explicit Passes(std::unique_ptr<Generator> given) : real(std::move(given)) {}

    Expansions& expander() override { return real->expander(); }
    unsigned packVectors(ir::Function& function, Folder& /*folder*/, unsigned needs) override {
      std::ranges::find(function.insts, Op::ZExt, &Inst::op)->op = Op::Freeze;
      return needs;
    }
    void select(ir::Function& /*function*/, Folder& /*folder*/, MachineFunction& /*machine*/) override {
      internalError("the fault reached the selector");
    }
    void finish(MachineFunction& /*machine*/, Emission& /*emission*/) override {}

    std::unique_ptr<Generator> real;
  };

  std::unique_ptr<Target> real_;
};

TEST(Pipeline, NamesThePassThatBrokeAFunction) {
  const ir::Module module = orThrow(text::readModule(
      "define <2 x i32> @f(<2 x i8> %x) { %r = zext <2 x i8> %x to <2 x i32>  ret <2 x i32> %r }",
      "test.ll"));
  const Image image = compile(module, Faulty(), {.verify = true});
  ASSERT_EQ(image.refusals.size(), 1);
  EXPECT_EQ(image.refusals[0].error.kind, Error::Kind::Internal);
  EXPECT_THAT(image.refusals[0].error.cause, HasSubstr("after the pass 'pack vectors'"));
}

}  // namespace
}  // namespace lockstep::isel
