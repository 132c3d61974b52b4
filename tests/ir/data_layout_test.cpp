#include "jit/ir/data_layout.h"

#include <gtest/gtest.h>

#include "targets/targets.h"

namespace lockstep::ir {
namespace {

// The expected figures are the System V ABIs' for the same C structs.
TEST(DataLayout, PadsStructsAsTheAbiDoes) {
  TypeTable types;
  const Type mixed = types.structure({kI8, kPtr, kI16, kI64});
  const Type packed = types.structure({kI8, kI64}, true);
  const DataLayout wide = targets::find("x86-64+avx2")->dataLayout();
  const DataLayout narrow = targets::find("mipsel")->dataLayout();

  EXPECT_EQ(TypeLayout(wide, types).memberOffset(mixed, 3), 24);
  EXPECT_EQ(TypeLayout(wide, types).allocSize(mixed), 32);
  EXPECT_EQ(TypeLayout(narrow, types).memberOffset(mixed, 3), 16);
  EXPECT_EQ(TypeLayout(wide, types).allocSize(packed), 9);
}

TEST(DataLayout, RoundsOddIntegersAndVectors) {
  const TypeTable types;
  const DataLayout data = targets::find("x86-64+avx2")->dataLayout();
  const TypeLayout layout(data, types);

  EXPECT_EQ(layout.storeSize(Type::integer(65)), 9);
  EXPECT_EQ(layout.allocSize(Type::integer(65)), 16);
  EXPECT_EQ(layout.storeSize(Type::vector(kI1, 12)), 2);
  EXPECT_EQ(layout.allocSize(Type::vector(kI32, 3)), 16);
}

TEST(DataLayout, RejectsMalformedText) {
  EXPECT_FALSE(DataLayout::parse("e-i64:x"));
  EXPECT_FALSE(DataLayout::parse("e--p:32:32"));
  for (const char* text : {"garbage", "e-", "m:q", "S12", "n8:0", "i64:4", "i64:64:32", "a:3", "Fx8", "A"})
    EXPECT_FALSE(DataLayout::parse(text)) << text;
  for (const char* text :
       {"a0:0:64-s0:64:64", "m:o-Fn32-a:0:32", "p7:160:256:256:32-A5-G1-ni:7:8", "pe1:64:64"})
    EXPECT_TRUE(DataLayout::parse(text)) << text;
  EXPECT_TRUE(DataLayout::parse("e-m:e-p270:32:32-i64:64-f80:128-n8:16:32:64-S128"));
}

}  // namespace
}  // namespace lockstep::ir
