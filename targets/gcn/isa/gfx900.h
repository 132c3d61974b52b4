#pragma once

#include "targets/gcn/isa/gfx8.h"

namespace lockstep::targets::gcn {

inline constexpr Envelope kGfx900Envelopes[] = {
    {Format::Vop1, 0b0111111, 7, 9, 8, 4},    {Format::Vopc, 0b0111110, 7, 17, 8, 4},
    {Format::Vop2, 0b0, 1, 25, 6, 4},         {Format::Sop1, 0b101111101, 9, 8, 8, 4},
    {Format::Sopc, 0b101111110, 9, 16, 7, 4}, {Format::Sopp, 0b101111111, 9, 16, 7, 4},
    {Format::Sopk, 0b1011, 4, 23, 5, 4},      {Format::Sop2, 0b10, 2, 23, 7, 4},
    {Format::Smem, 0b110000, 6, 18, 8, 8},    {Format::Vop3p, 0b110100111, 9, 16, 7, 8},
    {Format::Vop3, 0b110100, 6, 16, 10, 8},   {Format::Ds, 0b110110, 6, 17, 8, 8},
    {Format::Flat, 0b110111, 6, 18, 7, 8},    {Format::Mubuf, 0b111000, 6, 18, 7, 8}};

/// Vega. It adds global and scratch instructions, and packed arithmetic.
inline constexpr InstructionSet kGfx900 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx8;
  set.envelopes = kGfx900Envelopes;
  set.bufferBits.toLocal = 16;
  set.flatBits.toLocal = 13;
  set.flatOffsetBits = 13;
  set.segmentShift = 14;
  set.scalarOffsetBits = 21;
  set.scalarOffsets = ScalarOffsets::OneOrBoth;
  set.waitFields.vmHighShift = 14;
  set.hasScalarSdwa = true;
  set.hasOpSel = true;
  set.hasSpecialSources = true;
  set.flushesExtremes = true;
  set.hasWideAngles = true;
  set.scratchBase = ScratchBase::Registers;
  set.rangeCheck = RangeCheck::ByInstruction;
  set.limitsLocalByM0 = false;
  set.allowsMisalignment = true;
  set.hasSlowSingleFma = false;
  set.hasSgprInitBug = false;
  set.hardwareRegisters[4] = HardwareRegister::Zero;
  set.hardwareRegisters[15] = HardwareRegister::Apertures;

  // clang-format off
  set.remove({
    v_movreld_b32, v_movrels_b32, v_movrelsd_b32, v_mad_f16, v_mad_u16, v_mad_i16, v_fma_f16, v_div_fixup_f16,
  });
  set.rename({
    {v_add_i32, "v_add_co_u32"}, {v_sub_i32, "v_sub_co_u32"}, {v_subrev_i32, "v_subrev_co_u32"},
    {v_addc_u32, "v_addc_co_u32"}, {v_subb_u32, "v_subb_co_u32"}, {v_subbrev_u32, "v_subbrev_co_u32"},
  });
  set.add(Sop1, {
    {s_quadmask_b32, 40}, {s_quadmask_b64, 41}, {s_set_gpr_idx_idx, 50}, {s_andn1_saveexec_b64, 51},
    {s_orn1_saveexec_b64, 52}, {s_andn1_wrexec_b64, 53}, {s_andn2_wrexec_b64, 54},
    {s_bitreplicate_b64_b32, 55},
  });
  set.add(Sop2, {
    {s_mul_hi_u32, 44}, {s_mul_hi_i32, 45}, {s_lshl1_add_u32, 46}, {s_lshl2_add_u32, 47},
    {s_lshl3_add_u32, 48}, {s_lshl4_add_u32, 49}, {s_pack_ll_b32_b16, 50}, {s_pack_lh_b32_b16, 51},
    {s_pack_hh_b32_b16, 52},
  });
  set.add(Sopk, {
    {s_call_b64, 21},
  });
  set.add(Sopc, {
    {s_set_gpr_idx_on, 17},
  });
  set.add(Sopp, {
    {s_wakeup, 3}, {s_sethalt, 13}, {s_sendmsg, 16}, {s_ttracedata, 22}, {s_set_gpr_idx_off, 28},
    {s_set_gpr_idx_mode, 29},
  });
  set.add(Vop1, {
    {v_cvt_norm_i16_f16, 77}, {v_cvt_norm_u16_f16, 78}, {v_sat_pk_u8_i16, 79}, {v_swap_b32, 81},
  });
  set.add(Vop2, {
    {v_add_nc_u32, 52, "v_add_u32"}, {v_sub_nc_u32, 53, "v_sub_u32"}, {v_subrev_nc_u32, 54, "v_subrev_u32"},
  });
  set.add(Vop3, {
    {v_mqsad_u32_u8, 487}, {v_mad_legacy_f16, 490}, {v_mad_legacy_u16, 491}, {v_mad_legacy_i16, 492},
    {v_fma_legacy_f16, 494}, {v_div_fixup_legacy_f16, 495}, {v_mad_u32_u16, 497}, {v_mad_i32_i16, 498},
    {v_xad_u32, 499}, {v_min3_f16, 500}, {v_min3_i16, 501}, {v_min3_u16, 502}, {v_max3_f16, 503},
    {v_max3_i16, 504}, {v_max3_u16, 505}, {v_med3_f16, 506}, {v_med3_i16, 507}, {v_med3_u16, 508},
    {v_lshl_add_u32, 509}, {v_add_lshl_u32, 510}, {v_add3_u32, 511}, {v_lshl_or_b32, 512},
    {v_and_or_b32, 513}, {v_or3_b32, 514}, {v_mad_f16, 515}, {v_mad_u16, 516}, {v_mad_i16, 517},
    {v_fma_f16, 518}, {v_div_fixup_f16, 519}, {v_cvt_pknorm_i16_f16, 665}, {v_cvt_pknorm_u16_f16, 666},
    {v_add_nc_i32, 668, "v_add_i32"}, {v_sub_nc_i32, 669, "v_sub_i32"}, {v_add_i16, 670}, {v_sub_i16, 671},
    {v_pack_b32_f16, 672},
  });
  set.add(Vop3p, {
    {v_pk_mad_i16, 0}, {v_pk_mul_lo_u16, 1}, {v_pk_add_i16, 2}, {v_pk_sub_i16, 3}, {v_pk_lshlrev_b16, 4},
    {v_pk_lshrrev_b16, 5}, {v_pk_ashrrev_i16, 6}, {v_pk_max_i16, 7}, {v_pk_min_i16, 8}, {v_pk_mad_u16, 9},
    {v_pk_add_u16, 10}, {v_pk_sub_u16, 11}, {v_pk_max_u16, 12}, {v_pk_min_u16, 13}, {v_pk_fma_f16, 14},
    {v_pk_add_f16, 15}, {v_pk_mul_f16, 16}, {v_pk_min_f16, 17}, {v_pk_max_f16, 18}, {v_mad_mix_f32, 32},
    {v_mad_mixlo_f16, 33}, {v_mad_mixhi_f16, 34},
  });
  set.add(Mubuf, {
    {buffer_store_byte_d16_hi, 25}, {buffer_store_short_d16_hi, 27}, {buffer_load_ubyte_d16, 32},
    {buffer_load_ubyte_d16_hi, 33}, {buffer_load_sbyte_d16, 34}, {buffer_load_sbyte_d16_hi, 35},
    {buffer_load_short_d16, 36}, {buffer_load_short_d16_hi, 37},
  });
  set.add(Flat, {
    {flat_store_byte_d16_hi, 25}, {flat_store_short_d16_hi, 27}, {flat_load_ubyte_d16, 32},
    {flat_load_ubyte_d16_hi, 33}, {flat_load_sbyte_d16, 34}, {flat_load_sbyte_d16_hi, 35},
    {flat_load_short_d16, 36}, {flat_load_short_d16_hi, 37},
  });
  set.add(Ds, {
    {ds_cmpst_f32, 17}, {ds_nop, 20}, {ds_write_addtid_b32, 29}, {ds_wrxchg2_rtn_b32, 46},
    {ds_wrxchg2st64_rtn_b32, 47}, {ds_cmpst_rtn_f32, 49}, {ds_wrap_rtn_b32, 52}, {ds_cmpst_f64, 81},
    {ds_write_b8_d16_hi, 84}, {ds_write_b16_d16_hi, 85}, {ds_read_u8_d16, 86}, {ds_read_u8_d16_hi, 87},
    {ds_read_i8_d16, 88}, {ds_read_i8_d16_hi, 89}, {ds_read_u16_d16, 90}, {ds_read_u16_d16_hi, 91},
    {ds_wrxchg2_rtn_b64, 110}, {ds_wrxchg2st64_rtn_b64, 111}, {ds_cmpst_rtn_f64, 113},
    {ds_read_addtid_b32, 182}, {ds_consume, 189}, {ds_append, 190},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
