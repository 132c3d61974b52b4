#pragma once

#include "targets/gcn/isa/gfx11.h"

namespace lockstep::targets::gcn {

/// RDNA 3.5, with floats in the scalar unit.
inline constexpr InstructionSet kGfx115 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx11;

  // clang-format off
  set.add(Sop1, {
    {s_ceil_f32, 96}, {s_floor_f32, 97}, {s_trunc_f32, 98}, {s_rndne_f32, 99}, {s_cvt_f32_i32, 100},
    {s_cvt_f32_u32, 101}, {s_cvt_i32_f32, 102}, {s_cvt_u32_f32, 103}, {s_cvt_f16_f32, 104},
    {s_cvt_f32_f16, 105}, {s_cvt_hi_f32_f16, 106}, {s_ceil_f16, 107}, {s_floor_f16, 108}, {s_trunc_f16, 109},
    {s_rndne_f16, 110},
  });
  set.add(Sop2, {
    {s_add_f32, 64}, {s_sub_f32, 65}, {s_min_f32, 66}, {s_max_f32, 67}, {s_mul_f32, 68}, {s_fmaak_f32, 69},
    {s_fmamk_f32, 70}, {s_fmac_f32, 71}, {s_cvt_pk_rtz_f16_f32, 72}, {s_add_f16, 73}, {s_sub_f16, 74},
    {s_min_f16, 75}, {s_max_f16, 76}, {s_mul_f16, 77}, {s_fmac_f16, 78},
  });
  set.add(Sopc, {
    {s_cmp_lt_f32, 65}, {s_cmp_eq_f32, 66}, {s_cmp_le_f32, 67}, {s_cmp_gt_f32, 68}, {s_cmp_lg_f32, 69},
    {s_cmp_ge_f32, 70}, {s_cmp_o_f32, 71}, {s_cmp_u_f32, 72}, {s_cmp_nge_f32, 73}, {s_cmp_nlg_f32, 74},
    {s_cmp_ngt_f32, 75}, {s_cmp_nle_f32, 76}, {s_cmp_neq_f32, 77}, {s_cmp_nlt_f32, 78}, {s_cmp_lt_f16, 81},
    {s_cmp_eq_f16, 82}, {s_cmp_le_f16, 83}, {s_cmp_gt_f16, 84}, {s_cmp_lg_f16, 85}, {s_cmp_ge_f16, 86},
    {s_cmp_o_f16, 87}, {s_cmp_u_f16, 88}, {s_cmp_nge_f16, 89}, {s_cmp_nlg_f16, 90}, {s_cmp_ngt_f16, 91},
    {s_cmp_nle_f16, 92}, {s_cmp_neq_f16, 93}, {s_cmp_nlt_f16, 94},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
