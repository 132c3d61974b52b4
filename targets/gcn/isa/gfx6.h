#pragma once

#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::targets::gcn {

inline constexpr Envelope kGfx6Envelopes[] = {
    {Format::Vop1, 0b0111111, 7, 9, 8, 4},    {Format::Vopc, 0b0111110, 7, 17, 8, 4},
    {Format::Vop2, 0b0, 1, 25, 6, 4},         {Format::Sop1, 0b101111101, 9, 8, 8, 4},
    {Format::Sopc, 0b101111110, 9, 16, 7, 4}, {Format::Sopp, 0b101111111, 9, 16, 7, 4},
    {Format::Sopk, 0b1011, 4, 23, 5, 4},      {Format::Sop2, 0b10, 2, 23, 7, 4},
    {Format::Smrd, 0b11000, 5, 22, 5, 4},     {Format::Vop3, 0b110100, 6, 17, 9, 8},
    {Format::Ds, 0b110110, 6, 18, 8, 8},      {Format::Flat, 0b110111, 6, 18, 7, 8},
    {Format::Mubuf, 0b111000, 6, 18, 7, 8}};

/// GCN 1.
inline constexpr InstructionSet kGfx6 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set;
  set.envelopes = kGfx6Envelopes;
  set.vop1InVop3 = 384;
  set.vop3ClampBit = 11;
  set.bufferBits = {.glc = 14, .slc = 54, .hasAddress = 12};
  set.flatBits = {.glc = 16, .slc = 17};
  set.scalarOperands = 104;
  set.hardwareRegisters[3] = HardwareRegister::Zero;
  set.maxScalarOffset = 1020;
  set.localGranule = 256;
  set.hasAddr64 = true;
  set.swizzledBuffersHaveFormat = true;
  set.alignsBufferAddresses = true;
  set.checksLocalBaseAlone = true;
  set.readsStoreDataLate = true;
  set.hasDoubleDivScaleBug = true;
  set.hasDoubleFractBug = true;
  set.hasFrexpInfinityBug = true;
  set.waitStates = {.sgprToScalarLoad = 4,
                    .sgprToVectorMemory = 0,
                    .sgprToLaneSelect = 4,
                    .vccToDivFmas = 4,
                    .vgprToDpp = 0,
                    .execToDpp = 0,
                    .setregToGetreg = 2,
                    .setregToSetreg = 1,
                    .wideStoreToWrite = 0};

  // clang-format off
  set.add(Sop1, {
    {s_mov_b32, 3}, {s_mov_b64, 4}, {s_cmov_b32, 5}, {s_cmov_b64, 6}, {s_not_b32, 7}, {s_not_b64, 8},
    {s_wqm_b32, 9}, {s_wqm_b64, 10}, {s_brev_b32, 11}, {s_brev_b64, 12}, {s_bcnt0_i32_b32, 13},
    {s_bcnt0_i32_b64, 14}, {s_bcnt1_i32_b32, 15}, {s_bcnt1_i32_b64, 16}, {s_ff0_i32_b32, 17},
    {s_ff0_i32_b64, 18}, {s_ff1_i32_b32, 19}, {s_ff1_i32_b64, 20}, {s_flbit_i32_b32, 21},
    {s_flbit_i32_b64, 22}, {s_flbit_i32, 23}, {s_flbit_i32_i64, 24}, {s_sext_i32_i8, 25},
    {s_sext_i32_i16, 26}, {s_bitset0_b32, 27}, {s_bitset0_b64, 28}, {s_bitset1_b32, 29}, {s_bitset1_b64, 30},
    {s_getpc_b64, 31}, {s_setpc_b64, 32}, {s_swappc_b64, 33}, {s_and_saveexec_b64, 36},
    {s_or_saveexec_b64, 37}, {s_xor_saveexec_b64, 38}, {s_andn2_saveexec_b64, 39}, {s_orn2_saveexec_b64, 40},
    {s_nand_saveexec_b64, 41}, {s_nor_saveexec_b64, 42}, {s_xnor_saveexec_b64, 43}, {s_movrels_b32, 46},
    {s_movrels_b64, 47}, {s_movreld_b32, 48}, {s_movreld_b64, 49}, {s_abs_i32, 52},
  });
  set.add(Sop2, {
    {s_add_u32, 0}, {s_sub_u32, 1}, {s_add_i32, 2}, {s_sub_i32, 3}, {s_addc_u32, 4}, {s_subb_u32, 5},
    {s_min_i32, 6}, {s_min_u32, 7}, {s_max_i32, 8}, {s_max_u32, 9}, {s_cselect_b32, 10}, {s_cselect_b64, 11},
    {s_and_b32, 14}, {s_and_b64, 15}, {s_or_b32, 16}, {s_or_b64, 17}, {s_xor_b32, 18}, {s_xor_b64, 19},
    {s_andn2_b32, 20}, {s_andn2_b64, 21}, {s_orn2_b32, 22}, {s_orn2_b64, 23}, {s_nand_b32, 24},
    {s_nand_b64, 25}, {s_nor_b32, 26}, {s_nor_b64, 27}, {s_xnor_b32, 28}, {s_xnor_b64, 29}, {s_lshl_b32, 30},
    {s_lshl_b64, 31}, {s_lshr_b32, 32}, {s_lshr_b64, 33}, {s_ashr_i32, 34}, {s_ashr_i64, 35}, {s_bfm_b32, 36},
    {s_bfm_b64, 37}, {s_mul_i32, 38}, {s_bfe_u32, 39}, {s_bfe_i32, 40}, {s_bfe_u64, 41}, {s_bfe_i64, 42},
    {s_absdiff_i32, 44},
  });
  set.add(Sopk, {
    {s_movk_i32, 0}, {s_cmovk_i32, 2}, {s_cmpk_eq_i32, 3}, {s_cmpk_lg_i32, 4}, {s_cmpk_gt_i32, 5},
    {s_cmpk_ge_i32, 6}, {s_cmpk_lt_i32, 7}, {s_cmpk_le_i32, 8}, {s_cmpk_eq_u32, 9}, {s_cmpk_lg_u32, 10},
    {s_cmpk_gt_u32, 11}, {s_cmpk_ge_u32, 12}, {s_cmpk_lt_u32, 13}, {s_cmpk_le_u32, 14}, {s_addk_i32, 15},
    {s_mulk_i32, 16}, {s_getreg_b32, 18}, {s_setreg_b32, 19}, {s_setreg_imm32_b32, 21},
  });
  set.add(Sopc, {
    {s_cmp_eq_i32, 0}, {s_cmp_lg_i32, 1}, {s_cmp_gt_i32, 2}, {s_cmp_ge_i32, 3}, {s_cmp_lt_i32, 4},
    {s_cmp_le_i32, 5}, {s_cmp_eq_u32, 6}, {s_cmp_lg_u32, 7}, {s_cmp_gt_u32, 8}, {s_cmp_ge_u32, 9},
    {s_cmp_lt_u32, 10}, {s_cmp_le_u32, 11}, {s_bitcmp0_b32, 12}, {s_bitcmp1_b32, 13}, {s_bitcmp0_b64, 14},
    {s_bitcmp1_b64, 15},
  });
  set.add(Sopp, {
    {s_nop, 0}, {s_endpgm, 1}, {s_branch, 2}, {s_cbranch_scc0, 4}, {s_cbranch_scc1, 5}, {s_cbranch_vccz, 6},
    {s_cbranch_vccnz, 7}, {s_cbranch_execz, 8}, {s_cbranch_execnz, 9}, {s_barrier, 10}, {s_waitcnt, 12},
    {s_sleep, 14}, {s_setprio, 15}, {s_trap, 18}, {s_icache_inv, 19}, {s_incperflevel, 20},
    {s_decperflevel, 21},
  });
  set.add(Smrd, {
    {s_load_dword, 0}, {s_load_dwordx2, 1}, {s_load_dwordx4, 2}, {s_load_dwordx8, 3}, {s_load_dwordx16, 4},
    {s_buffer_load_dword, 8}, {s_buffer_load_dwordx2, 9}, {s_buffer_load_dwordx4, 10},
    {s_buffer_load_dwordx8, 11}, {s_buffer_load_dwordx16, 12}, {s_memtime, 30}, {s_dcache_inv, 31},
  });
  set.add(Vop1, {
    {v_nop, 0}, {v_mov_b32, 1}, {v_readfirstlane_b32, 2}, {v_cvt_i32_f64, 3}, {v_cvt_f64_i32, 4},
    {v_cvt_f32_i32, 5}, {v_cvt_f32_u32, 6}, {v_cvt_u32_f32, 7}, {v_cvt_i32_f32, 8}, {v_cvt_f16_f32, 10},
    {v_cvt_f32_f16, 11}, {v_cvt_rpi_i32_f32, 12}, {v_cvt_flr_i32_f32, 13}, {v_cvt_off_f32_i4, 14},
    {v_cvt_f32_f64, 15}, {v_cvt_f64_f32, 16}, {v_cvt_f32_ubyte0, 17}, {v_cvt_f32_ubyte1, 18},
    {v_cvt_f32_ubyte2, 19}, {v_cvt_f32_ubyte3, 20}, {v_cvt_u32_f64, 21}, {v_cvt_f64_u32, 22},
    {v_fract_f32, 32}, {v_trunc_f32, 33}, {v_ceil_f32, 34}, {v_rndne_f32, 35}, {v_floor_f32, 36},
    {v_exp_f32, 37}, {v_log_clamp_f32, 38}, {v_log_f32, 39}, {v_rcp_clamp_f32, 40}, {v_rcp_legacy_f32, 41},
    {v_rcp_f32, 42}, {v_rcp_iflag_f32, 43}, {v_rsq_clamp_f32, 44}, {v_rsq_legacy_f32, 45}, {v_rsq_f32, 46},
    {v_rcp_f64, 47}, {v_rcp_clamp_f64, 48}, {v_rsq_f64, 49}, {v_rsq_clamp_f64, 50}, {v_sqrt_f32, 51},
    {v_sqrt_f64, 52}, {v_sin_f32, 53}, {v_cos_f32, 54}, {v_not_b32, 55}, {v_bfrev_b32, 56}, {v_ffbh_u32, 57},
    {v_ffbl_b32, 58}, {v_ffbh_i32, 59}, {v_frexp_exp_i32_f64, 60}, {v_frexp_mant_f64, 61}, {v_fract_f64, 62},
    {v_frexp_exp_i32_f32, 63}, {v_frexp_mant_f32, 64}, {v_movreld_b32, 66}, {v_movrels_b32, 67},
    {v_movrelsd_b32, 68},
  });
  set.add(Vop2, {
    {v_cndmask_b32, 0}, {v_readlane_b32, 1}, {v_writelane_b32, 2}, {v_add_f32, 3}, {v_sub_f32, 4},
    {v_subrev_f32, 5}, {v_mac_legacy_f32, 6}, {v_mul_legacy_f32, 7}, {v_mul_f32, 8}, {v_mul_i32_i24, 9},
    {v_mul_hi_i32_i24, 10}, {v_mul_u32_u24, 11}, {v_mul_hi_u32_u24, 12}, {v_min_legacy_f32, 13},
    {v_max_legacy_f32, 14}, {v_min_f32, 15}, {v_max_f32, 16}, {v_min_i32, 17}, {v_max_i32, 18},
    {v_min_u32, 19}, {v_max_u32, 20}, {v_lshr_b32, 21}, {v_lshrrev_b32, 22}, {v_ashr_i32, 23},
    {v_ashrrev_i32, 24}, {v_lshl_b32, 25}, {v_lshlrev_b32, 26}, {v_and_b32, 27}, {v_or_b32, 28},
    {v_xor_b32, 29}, {v_bfm_b32, 30}, {v_mac_f32, 31}, {v_madmk_f32, 32}, {v_madak_f32, 33},
    {v_bcnt_u32_b32, 34}, {v_mbcnt_lo_u32_b32, 35}, {v_mbcnt_hi_u32_b32, 36}, {v_add_i32, 37},
    {v_sub_i32, 38}, {v_subrev_i32, 39}, {v_addc_u32, 40}, {v_subb_u32, 41}, {v_subbrev_u32, 42},
    {v_ldexp_f32, 43}, {v_cvt_pknorm_i16_f32, 45}, {v_cvt_pknorm_u16_f32, 46}, {v_cvt_pkrtz_f16_f32, 47},
    {v_cvt_pk_u16_u32, 48}, {v_cvt_pk_i16_i32, 49},
  });
  set.add(Vopc, {
    {v_cmp_f_f32, 0}, {v_cmp_lt_f32, 1}, {v_cmp_eq_f32, 2}, {v_cmp_le_f32, 3}, {v_cmp_gt_f32, 4},
    {v_cmp_lg_f32, 5}, {v_cmp_ge_f32, 6}, {v_cmp_o_f32, 7}, {v_cmp_u_f32, 8}, {v_cmp_nge_f32, 9},
    {v_cmp_nlg_f32, 10}, {v_cmp_ngt_f32, 11}, {v_cmp_nle_f32, 12}, {v_cmp_neq_f32, 13}, {v_cmp_nlt_f32, 14},
    {v_cmp_tru_f32, 15}, {v_cmpx_f_f32, 16}, {v_cmpx_lt_f32, 17}, {v_cmpx_eq_f32, 18}, {v_cmpx_le_f32, 19},
    {v_cmpx_gt_f32, 20}, {v_cmpx_lg_f32, 21}, {v_cmpx_ge_f32, 22}, {v_cmpx_o_f32, 23}, {v_cmpx_u_f32, 24},
    {v_cmpx_nge_f32, 25}, {v_cmpx_nlg_f32, 26}, {v_cmpx_ngt_f32, 27}, {v_cmpx_nle_f32, 28},
    {v_cmpx_neq_f32, 29}, {v_cmpx_nlt_f32, 30}, {v_cmpx_tru_f32, 31}, {v_cmp_f_f64, 32}, {v_cmp_lt_f64, 33},
    {v_cmp_eq_f64, 34}, {v_cmp_le_f64, 35}, {v_cmp_gt_f64, 36}, {v_cmp_lg_f64, 37}, {v_cmp_ge_f64, 38},
    {v_cmp_o_f64, 39}, {v_cmp_u_f64, 40}, {v_cmp_nge_f64, 41}, {v_cmp_nlg_f64, 42}, {v_cmp_ngt_f64, 43},
    {v_cmp_nle_f64, 44}, {v_cmp_neq_f64, 45}, {v_cmp_nlt_f64, 46}, {v_cmp_tru_f64, 47}, {v_cmpx_f_f64, 48},
    {v_cmpx_lt_f64, 49}, {v_cmpx_eq_f64, 50}, {v_cmpx_le_f64, 51}, {v_cmpx_gt_f64, 52}, {v_cmpx_lg_f64, 53},
    {v_cmpx_ge_f64, 54}, {v_cmpx_o_f64, 55}, {v_cmpx_u_f64, 56}, {v_cmpx_nge_f64, 57}, {v_cmpx_nlg_f64, 58},
    {v_cmpx_ngt_f64, 59}, {v_cmpx_nle_f64, 60}, {v_cmpx_neq_f64, 61}, {v_cmpx_nlt_f64, 62},
    {v_cmpx_tru_f64, 63}, {v_cmp_f_i32, 128}, {v_cmp_lt_i32, 129}, {v_cmp_eq_i32, 130}, {v_cmp_le_i32, 131},
    {v_cmp_gt_i32, 132}, {v_cmp_ne_i32, 133}, {v_cmp_ge_i32, 134}, {v_cmp_t_i32, 135}, {v_cmp_class_f32, 136},
    {v_cmpx_f_i32, 144}, {v_cmpx_lt_i32, 145}, {v_cmpx_eq_i32, 146}, {v_cmpx_le_i32, 147},
    {v_cmpx_gt_i32, 148}, {v_cmpx_ne_i32, 149}, {v_cmpx_ge_i32, 150}, {v_cmpx_t_i32, 151},
    {v_cmpx_class_f32, 152}, {v_cmp_f_i64, 160}, {v_cmp_lt_i64, 161}, {v_cmp_eq_i64, 162},
    {v_cmp_le_i64, 163}, {v_cmp_gt_i64, 164}, {v_cmp_ne_i64, 165}, {v_cmp_ge_i64, 166}, {v_cmp_t_i64, 167},
    {v_cmp_class_f64, 168}, {v_cmpx_f_i64, 176}, {v_cmpx_lt_i64, 177}, {v_cmpx_eq_i64, 178},
    {v_cmpx_le_i64, 179}, {v_cmpx_gt_i64, 180}, {v_cmpx_ne_i64, 181}, {v_cmpx_ge_i64, 182},
    {v_cmpx_t_i64, 183}, {v_cmpx_class_f64, 184}, {v_cmp_f_u32, 192}, {v_cmp_lt_u32, 193},
    {v_cmp_eq_u32, 194}, {v_cmp_le_u32, 195}, {v_cmp_gt_u32, 196}, {v_cmp_ne_u32, 197}, {v_cmp_ge_u32, 198},
    {v_cmp_t_u32, 199}, {v_cmpx_f_u32, 208}, {v_cmpx_lt_u32, 209}, {v_cmpx_eq_u32, 210}, {v_cmpx_le_u32, 211},
    {v_cmpx_gt_u32, 212}, {v_cmpx_ne_u32, 213}, {v_cmpx_ge_u32, 214}, {v_cmpx_t_u32, 215}, {v_cmp_f_u64, 224},
    {v_cmp_lt_u64, 225}, {v_cmp_eq_u64, 226}, {v_cmp_le_u64, 227}, {v_cmp_gt_u64, 228}, {v_cmp_ne_u64, 229},
    {v_cmp_ge_u64, 230}, {v_cmp_t_u64, 231}, {v_cmpx_f_u64, 240}, {v_cmpx_lt_u64, 241}, {v_cmpx_eq_u64, 242},
    {v_cmpx_le_u64, 243}, {v_cmpx_gt_u64, 244}, {v_cmpx_ne_u64, 245}, {v_cmpx_ge_u64, 246},
    {v_cmpx_t_u64, 247},
  });
  set.add(Vop3, {
    {v_mad_legacy_f32, 320}, {v_mad_f32, 321}, {v_mad_i32_i24, 322}, {v_mad_u32_u24, 323},
    {v_cubeid_f32, 324}, {v_cubesc_f32, 325}, {v_cubetc_f32, 326}, {v_cubema_f32, 327}, {v_bfe_u32, 328},
    {v_bfe_i32, 329}, {v_bfi_b32, 330}, {v_fma_f32, 331}, {v_fma_f64, 332}, {v_lerp_u8, 333},
    {v_alignbit_b32, 334}, {v_alignbyte_b32, 335}, {v_min3_f32, 337}, {v_min3_i32, 338}, {v_min3_u32, 339},
    {v_max3_f32, 340}, {v_max3_i32, 341}, {v_max3_u32, 342}, {v_med3_f32, 343}, {v_med3_i32, 344},
    {v_med3_u32, 345}, {v_sad_u8, 346}, {v_sad_hi_u8, 347}, {v_sad_u16, 348}, {v_sad_u32, 349},
    {v_cvt_pk_u8_f32, 350}, {v_div_fixup_f32, 351}, {v_div_fixup_f64, 352}, {v_lshl_b64, 353},
    {v_lshr_b64, 354}, {v_ashr_i64, 355}, {v_add_f64, 356}, {v_mul_f64, 357}, {v_min_f64, 358},
    {v_max_f64, 359}, {v_ldexp_f64, 360}, {v_mul_lo_u32, 361}, {v_mul_hi_u32, 362}, {v_mul_lo_i32, 363},
    {v_mul_hi_i32, 364}, {v_div_scale_f32, 365}, {v_div_scale_f64, 366}, {v_div_fmas_f32, 367},
    {v_div_fmas_f64, 368}, {v_msad_u8, 369}, {v_mqsad_pk_u16_u8, 371}, {v_trig_preop_f64, 372},
  });
  set.add(Mubuf, {
    {buffer_load_ubyte, 8}, {buffer_load_sbyte, 9}, {buffer_load_ushort, 10}, {buffer_load_sshort, 11},
    {buffer_load_dword, 12}, {buffer_load_dwordx2, 13}, {buffer_load_dwordx4, 14}, {buffer_store_byte, 24},
    {buffer_store_short, 26}, {buffer_store_dword, 28}, {buffer_store_dwordx2, 29},
    {buffer_store_dwordx4, 30}, {buffer_atomic_swap, 48}, {buffer_atomic_cmpswap, 49},
    {buffer_atomic_add, 50}, {buffer_atomic_sub, 51}, {buffer_atomic_smin, 53}, {buffer_atomic_umin, 54},
    {buffer_atomic_smax, 55}, {buffer_atomic_umax, 56}, {buffer_atomic_and, 57}, {buffer_atomic_or, 58},
    {buffer_atomic_xor, 59}, {buffer_atomic_inc, 60}, {buffer_atomic_dec, 61}, {buffer_atomic_fmin, 63},
    {buffer_atomic_fmax, 64}, {buffer_atomic_swap_x2, 80}, {buffer_atomic_cmpswap_x2, 81},
    {buffer_atomic_add_x2, 82}, {buffer_atomic_sub_x2, 83}, {buffer_atomic_smin_x2, 85},
    {buffer_atomic_umin_x2, 86}, {buffer_atomic_smax_x2, 87}, {buffer_atomic_umax_x2, 88},
    {buffer_atomic_and_x2, 89}, {buffer_atomic_or_x2, 90}, {buffer_atomic_xor_x2, 91},
    {buffer_atomic_inc_x2, 92}, {buffer_atomic_dec_x2, 93}, {buffer_atomic_fmin_x2, 95},
    {buffer_atomic_fmax_x2, 96}, {buffer_wbinvl1, 113},
  });
  set.add(Ds, {
    {ds_gws_barrier, 29},
    {ds_add_u32, 0}, {ds_sub_u32, 1}, {ds_rsub_u32, 2}, {ds_inc_u32, 3}, {ds_dec_u32, 4}, {ds_min_i32, 5},
    {ds_max_i32, 6}, {ds_min_u32, 7}, {ds_max_u32, 8}, {ds_and_b32, 9}, {ds_or_b32, 10}, {ds_xor_b32, 11},
    {ds_mskor_b32, 12}, {ds_write_b32, 13}, {ds_write2_b32, 14}, {ds_write2st64_b32, 15}, {ds_cmpst_b32, 16},
    {ds_min_f32, 18}, {ds_max_f32, 19}, {ds_write_b8, 30}, {ds_write_b16, 31}, {ds_add_rtn_u32, 32},
    {ds_sub_rtn_u32, 33}, {ds_rsub_rtn_u32, 34}, {ds_inc_rtn_u32, 35}, {ds_dec_rtn_u32, 36},
    {ds_min_rtn_i32, 37}, {ds_max_rtn_i32, 38}, {ds_min_rtn_u32, 39}, {ds_max_rtn_u32, 40},
    {ds_and_rtn_b32, 41}, {ds_or_rtn_b32, 42}, {ds_xor_rtn_b32, 43}, {ds_mskor_rtn_b32, 44},
    {ds_wrxchg_rtn_b32, 45}, {ds_cmpst_rtn_b32, 48}, {ds_min_rtn_f32, 50}, {ds_max_rtn_f32, 51},
    {ds_swizzle_b32, 53}, {ds_read_b32, 54}, {ds_read2_b32, 55}, {ds_read2st64_b32, 56}, {ds_read_i8, 57},
    {ds_read_u8, 58}, {ds_read_i16, 59}, {ds_read_u16, 60}, {ds_add_u64, 64}, {ds_sub_u64, 65},
    {ds_rsub_u64, 66}, {ds_inc_u64, 67}, {ds_dec_u64, 68}, {ds_min_i64, 69}, {ds_max_i64, 70},
    {ds_min_u64, 71}, {ds_max_u64, 72}, {ds_and_b64, 73}, {ds_or_b64, 74}, {ds_xor_b64, 75},
    {ds_mskor_b64, 76}, {ds_write_b64, 77}, {ds_write2_b64, 78}, {ds_write2st64_b64, 79}, {ds_cmpst_b64, 80},
    {ds_min_f64, 82}, {ds_max_f64, 83}, {ds_add_rtn_u64, 96}, {ds_sub_rtn_u64, 97}, {ds_rsub_rtn_u64, 98},
    {ds_inc_rtn_u64, 99}, {ds_dec_rtn_u64, 100}, {ds_min_rtn_i64, 101}, {ds_max_rtn_i64, 102},
    {ds_min_rtn_u64, 103}, {ds_max_rtn_u64, 104}, {ds_and_rtn_b64, 105}, {ds_or_rtn_b64, 106},
    {ds_xor_rtn_b64, 107}, {ds_mskor_rtn_b64, 108}, {ds_wrxchg_rtn_b64, 109}, {ds_cmpst_rtn_b64, 112},
    {ds_min_rtn_f64, 114}, {ds_max_rtn_f64, 115}, {ds_read_b64, 118}, {ds_read2_b64, 119},
    {ds_read2st64_b64, 120},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
