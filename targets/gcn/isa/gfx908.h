#pragma once

#include "targets/gcn/isa/gfx906.h"

namespace lockstep::targets::gcn {

/// CDNA 1, with accumulator registers and MFMA.
inline constexpr InstructionSet kGfx908 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx906;
  set.matrixStyle = MatrixStyle::Blocks;
  set.summation = Summation::Pairwise;
  set.waitStates.vgprToMatrix = 2;
  set.waitStates.matrixToUse = 2;

  // clang-format off
  set.add(Vop2, {
    {v_dot2c_f32_f16, 55}, {v_dot2c_i32_i16, 56}, {v_dot4c_i32_i8, 57}, {v_dot8c_i32_i4, 58},
    {v_pk_fmac_f16, 60},
  });
  set.add(Vop3p, {
    {v_mfma_f32_32x32x1_2b_f32, 64, "v_mfma_f32_32x32x1f32"},
    {v_mfma_f32_16x16x1_4b_f32, 65, "v_mfma_f32_16x16x1f32"},
    {v_mfma_f32_4x4x1_16b_f32, 66, "v_mfma_f32_4x4x1f32"},
    {v_mfma_f32_32x32x2_f32, 68, "v_mfma_f32_32x32x2f32"},
    {v_mfma_f32_16x16x4_f32, 69, "v_mfma_f32_16x16x4f32"},
    {v_mfma_f32_32x32x4_2b_f16, 72, "v_mfma_f32_32x32x4f16"},
    {v_mfma_f32_16x16x4_4b_f16, 73, "v_mfma_f32_16x16x4f16"},
    {v_mfma_f32_4x4x4_16b_f16, 74, "v_mfma_f32_4x4x4f16"},
    {v_mfma_f32_32x32x8_f16, 76, "v_mfma_f32_32x32x8f16"},
    {v_mfma_f32_16x16x16_f16, 77, "v_mfma_f32_16x16x16f16"},
    {v_mfma_i32_32x32x4_2b_i8, 80, "v_mfma_i32_32x32x4i8"},
    {v_mfma_i32_16x16x4_4b_i8, 81, "v_mfma_i32_16x16x4i8"},
    {v_mfma_i32_4x4x4_16b_i8, 82, "v_mfma_i32_4x4x4i8"}, {v_mfma_i32_32x32x8_i8, 84, "v_mfma_i32_32x32x8i8"},
    {v_mfma_i32_16x16x16_i8, 85, "v_mfma_i32_16x16x16i8"}, {v_accvgpr_read_b32, 88},
    {v_accvgpr_write_b32, 89}, {v_mfma_f32_32x32x2_2b_bf16, 104, "v_mfma_f32_32x32x2bf16"},
    {v_mfma_f32_16x16x2_4b_bf16, 105, "v_mfma_f32_16x16x2bf16"},
    {v_mfma_f32_4x4x2_16b_bf16, 107, "v_mfma_f32_4x4x2bf16"},
    {v_mfma_f32_32x32x4_bf16, 108, "v_mfma_f32_32x32x4bf16"},
    {v_mfma_f32_16x16x8_bf16, 109, "v_mfma_f32_16x16x8bf16"},
  });
  set.add(Mubuf, {
    {buffer_atomic_add_f32, 77}, {buffer_atomic_pk_add_f16, 78},
  });
  set.add(Global, {
    {flat_atomic_add_f32, 77}, {flat_atomic_pk_add_f16, 78},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
