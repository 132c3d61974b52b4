#pragma once

#include "targets/gcn/isa/gfx908.h"

namespace lockstep::targets::gcn {

/// CDNA 2. Memory instructions reach the accumulators too.
inline constexpr InstructionSet kGfx90a = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx908;
  set.bufferBits.scope = 15;
  set.flatBits.scope = 25;
  set.bufferBits.accumulator = set.flatBits.accumulator = 55;
  set.localAccumulatorBit = 25;
  set.hasRowShare = true;
  set.hasOneRegisterFile = true;
  set.packsLocalIds = true;
  set.preloadsArguments = true;
  set.summation = Summation::PairwiseFlushed;
  set.waitStates.matrixToUse = 3;

  // clang-format off
  set.remove({
    v_mul_legacy_f32,
  });
  set.add(Vop1, {
    {v_accvgpr_mov_b32, 82},
  });
  set.add(Vop2, {
    {v_fmac_f64, 4},
  });
  set.add(Vop3, {
    {v_mul_legacy_f32, 673},
  });
  set.add(Vop3p, {
    {v_pk_fma_f32, 48}, {v_pk_mul_f32, 49}, {v_pk_add_f32, 50}, {v_pk_mov_b32, 51},
    {v_mfma_f32_32x32x4_2b_bf16, 99, "v_mfma_f32_32x32x4bf16_1k"},
    {v_mfma_f32_16x16x4_4b_bf16, 100, "v_mfma_f32_16x16x4bf16_1k"},
    {v_mfma_f32_4x4x4_16b_bf16, 101, "v_mfma_f32_4x4x4bf16_1k"},
    {v_mfma_f32_32x32x8_bf16, 102, "v_mfma_f32_32x32x8bf16_1k"},
    {v_mfma_f32_16x16x16_bf16, 103, "v_mfma_f32_16x16x16bf16_1k"},
    {v_mfma_f64_16x16x4_f64, 110, "v_mfma_f64_16x16x4f64"},
    {v_mfma_f64_4x4x4_4b_f64, 111, "v_mfma_f64_4x4x4f64"},
  });
  set.add(Mubuf, {
    {buffer_wbl2, 40}, {buffer_invl2, 41}, {buffer_atomic_add_f64, 79},
    {buffer_atomic_fmin_x2, 80, "buffer_atomic_min_f64"},
    {buffer_atomic_fmax_x2, 81, "buffer_atomic_max_f64"},
  });
  set.add(Flat, {
    {flat_atomic_add_f64, 79}, {flat_atomic_fmin_x2, 80, "flat_atomic_min_f64"},
    {flat_atomic_fmax_x2, 81, "flat_atomic_max_f64"},
  });
  set.add(Ds, {
    {ds_add_f64, 92}, {ds_add_rtn_f64, 124},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
