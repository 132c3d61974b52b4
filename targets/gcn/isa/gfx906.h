#pragma once

#include "targets/gcn/isa/gfx900.h"

namespace lockstep::targets::gcn {

/// Vega 20, with dot products.
inline constexpr InstructionSet kGfx906 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx900;

  // clang-format off
  set.remove({
    v_mad_mix_f32, v_mad_mixlo_f16, v_mad_mixhi_f16,
  });
  set.add(Vop2, {
    {v_fmac_f32, 59}, {v_xnor_b32, 61},
  });
  set.add(Vop3p, {
    {v_fma_mix_f32, 32}, {v_fma_mixlo_f16, 33}, {v_fma_mixhi_f16, 34}, {v_dot2_f32_f16, 35},
    {v_dot2_i32_i16, 38}, {v_dot2_u32_u16, 39}, {v_dot4_i32_i8, 40}, {v_dot4_u32_u8, 41}, {v_dot8_i32_i4, 42},
    {v_dot8_u32_u4, 43},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
