// An application's own test: the code that its front end makes means the same on every target.
#include <gtest/gtest.h>
#include <lockstep/sim.h>

using lockstep::Builder;

TEST(Average, AgreesEverywhere) {
  Builder b;
  b.define("average", Builder::kI64, {Builder::kI64, Builder::kI64});
  const Builder::Value common = b.binary(Builder::Operation::And, b.parameter(0), b.parameter(1));
  const Builder::Value rest = b.binary(Builder::Operation::Xor, b.parameter(0), b.parameter(1));
  b.ret(b.binary(Builder::Operation::Add, common,
                 b.binary(Builder::Operation::AShr, rest, b.integer(Builder::kI64, 1))));

  const lockstep::sim::Program program = *lockstep::sim::Program::from(b);
  const lockstep::sim::Comparison comparison = *program.compare("average");
  EXPECT_TRUE(comparison) << comparison;
  EXPECT_EQ(program.call("sparc", "average", {INT64_MAX, INT64_MAX - 2})->result,
            std::to_string(INT64_MAX - 1));
}
