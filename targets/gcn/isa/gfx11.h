#pragma once

#include "targets/gcn/isa/gfx10.h"

namespace lockstep::targets::gcn {

inline constexpr Envelope kGfx11Envelopes[] = {
    {Format::Vop1, 0b0111111, 7, 9, 8, 4},    {Format::Vopc, 0b0111110, 7, 17, 8, 4},
    {Format::Vop2, 0b0, 1, 25, 6, 4},         {Format::Sop1, 0b101111101, 9, 8, 8, 4},
    {Format::Sopc, 0b101111110, 9, 16, 7, 4}, {Format::Sopp, 0b101111111, 9, 16, 7, 4},
    {Format::Sopk, 0b1011, 4, 23, 5, 4},      {Format::Sop2, 0b10, 2, 23, 7, 4},
    {Format::Vop3p, 0b11001100, 8, 16, 7, 8}, {Format::Vop3, 0b110101, 6, 16, 10, 8},
    {Format::Ds, 0b110110, 6, 18, 8, 8},      {Format::Smem, 0b111101, 6, 18, 8, 8},
    {Format::Flat, 0b110111, 6, 18, 7, 8},    {Format::Mubuf, 0b111000, 6, 18, 8, 8},
    {Format::Vopd, 0b110010, 6, 22, 4, 8}};

inline constexpr InstructionSet::Mapping kGfx11Duals[] = {
    {Opcode::v_fmac_f32, 0, "v_dual_fmac_f32"},
    {Opcode::v_fmaak_f32, 1, "v_dual_fmaak_f32"},
    {Opcode::v_fmamk_f32, 2, "v_dual_fmamk_f32"},
    {Opcode::v_mul_f32, 3, "v_dual_mul_f32"},
    {Opcode::v_add_f32, 4, "v_dual_add_f32"},
    {Opcode::v_sub_f32, 5, "v_dual_sub_f32"},
    {Opcode::v_subrev_f32, 6, "v_dual_subrev_f32"},
    {Opcode::v_mul_legacy_f32, 7, "v_dual_mul_dx9_zero_f32"},
    {Opcode::v_mov_b32, 8, "v_dual_mov_b32"},
    {Opcode::v_cndmask_b32, 9, "v_dual_cndmask_b32"},
    {Opcode::v_max_f32, 10, "v_dual_max_f32"},
    {Opcode::v_min_f32, 11, "v_dual_min_f32"},
    {Opcode::v_dot2_f32_f16, 12, "v_dual_dot2acc_f32_f16"},
    {Opcode::v_dot2_f32_bf16, 13, "v_dual_dot2acc_f32_bf16"},
    {Opcode::v_add_nc_u32, 16, "v_dual_add_nc_u32"},
    {Opcode::v_lshlrev_b32, 17, "v_dual_lshlrev_b32"},
    {Opcode::v_and_b32, 18, "v_dual_and_b32"},
};

/// RDNA 3, with dual issue, 16-bit registers and WMMA. It renumbers and renames much.
inline constexpr InstructionSet kGfx11 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx10;
  set.clearOperations();
  set.envelopes = kGfx11Envelopes;
  set.duals = kGfx11Duals;
  set.bufferBits = {.glc = 14, .slc = 12, .dlc = 13, .hasAddress = 54};
  set.flatBits = {.glc = 14, .slc = 15, .dlc = 13, .hasAddress = 55};
  set.scalarBits = {.glc = 14, .dlc = 13};
  set.flatOffsetBits = 13;
  set.segmentShift = 16;
  set.waitFields = {.vmShift = 10, .vmBits = 6, .expShift = 0, .lgkmShift = 4, .lgkmBits = 6};
  set.scratchGranule = 256;
  set.hasSdwa = set.hasScalarSdwa = false;
  set.hasLongDpp = true;
  set.hasHalfRegisters = true;
  set.swapsNullAndM0 = true;
  set.matrixStyle = MatrixStyle::Replicated;
  set.summation = Summation::AlignedTwos;
  set.packsLocalIds = true;
  set.deallocatesRegisters = true;
  set.scratchBase = ScratchBase::SetByHardware;
  set.hasTwoSwizzleBits = true;
  set.waitStates.waveMatrixToFactor = 1;

  // clang-format off
  set.add(Sop1, {
    {s_mov_b32, 0}, {s_mov_b64, 1}, {s_cmov_b32, 2}, {s_cmov_b64, 3}, {s_brev_b32, 4}, {s_brev_b64, 5},
    {s_ff1_i32_b32, 8, "s_ctz_i32_b32"}, {s_ff1_i32_b64, 9, "s_ctz_i32_b64"},
    {s_flbit_i32_b32, 10, "s_clz_i32_u32"}, {s_flbit_i32_b64, 11, "s_clz_i32_u64"},
    {s_flbit_i32, 12, "s_cls_i32"}, {s_flbit_i32_i64, 13, "s_cls_i32_i64"}, {s_sext_i32_i8, 14},
    {s_sext_i32_i16, 15}, {s_bitset0_b32, 16}, {s_bitset0_b64, 17}, {s_bitset1_b32, 18}, {s_bitset1_b64, 19},
    {s_bitreplicate_b64_b32, 20}, {s_abs_i32, 21}, {s_bcnt0_i32_b32, 22}, {s_bcnt0_i32_b64, 23},
    {s_bcnt1_i32_b32, 24}, {s_bcnt1_i32_b64, 25}, {s_quadmask_b32, 26}, {s_quadmask_b64, 27}, {s_wqm_b32, 28},
    {s_wqm_b64, 29}, {s_not_b32, 30}, {s_not_b64, 31}, {s_and_saveexec_b32, 32}, {s_and_saveexec_b64, 33},
    {s_or_saveexec_b32, 34}, {s_or_saveexec_b64, 35}, {s_xor_saveexec_b32, 36}, {s_xor_saveexec_b64, 37},
    {s_nand_saveexec_b32, 38}, {s_nand_saveexec_b64, 39}, {s_nor_saveexec_b32, 40}, {s_nor_saveexec_b64, 41},
    {s_xnor_saveexec_b32, 42}, {s_xnor_saveexec_b64, 43},
    {s_andn1_saveexec_b32, 44, "s_and_not0_saveexec_b32"},
    {s_andn1_saveexec_b64, 45, "s_and_not0_saveexec_b64"},
    {s_orn1_saveexec_b32, 46, "s_or_not0_saveexec_b32"}, {s_orn1_saveexec_b64, 47, "s_or_not0_saveexec_b64"},
    {s_andn2_saveexec_b32, 48, "s_and_not1_saveexec_b32"},
    {s_andn2_saveexec_b64, 49, "s_and_not1_saveexec_b64"},
    {s_orn2_saveexec_b32, 50, "s_or_not1_saveexec_b32"}, {s_orn2_saveexec_b64, 51, "s_or_not1_saveexec_b64"},
    {s_andn1_wrexec_b32, 52, "s_and_not0_wrexec_b32"}, {s_andn1_wrexec_b64, 53, "s_and_not0_wrexec_b64"},
    {s_andn2_wrexec_b32, 54, "s_and_not1_wrexec_b32"}, {s_andn2_wrexec_b64, 55, "s_and_not1_wrexec_b64"},
    {s_movrels_b32, 64}, {s_movrels_b64, 65}, {s_movreld_b32, 66}, {s_movreld_b64, 67}, {s_getpc_b64, 71},
    {s_setpc_b64, 72}, {s_swappc_b64, 73}, {s_sendmsg_rtn_b32, 76}, {s_sendmsg_rtn_b64, 77},
  });
  set.add(Sop2, {
    {s_add_u32, 0}, {s_sub_u32, 1}, {s_add_i32, 2}, {s_sub_i32, 3}, {s_addc_u32, 4}, {s_subb_u32, 5},
    {s_absdiff_i32, 6}, {s_lshl_b32, 8}, {s_lshl_b64, 9}, {s_lshr_b32, 10}, {s_lshr_b64, 11},
    {s_ashr_i32, 12}, {s_ashr_i64, 13}, {s_lshl1_add_u32, 14}, {s_lshl2_add_u32, 15}, {s_lshl3_add_u32, 16},
    {s_lshl4_add_u32, 17}, {s_min_i32, 18}, {s_min_u32, 19}, {s_max_i32, 20}, {s_max_u32, 21},
    {s_and_b32, 22}, {s_and_b64, 23}, {s_or_b32, 24}, {s_or_b64, 25}, {s_xor_b32, 26}, {s_xor_b64, 27},
    {s_nand_b32, 28}, {s_nand_b64, 29}, {s_nor_b32, 30}, {s_nor_b64, 31}, {s_xnor_b32, 32}, {s_xnor_b64, 33},
    {s_andn2_b32, 34, "s_and_not1_b32"}, {s_andn2_b64, 35, "s_and_not1_b64"},
    {s_orn2_b32, 36, "s_or_not1_b32"}, {s_orn2_b64, 37, "s_or_not1_b64"}, {s_bfe_u32, 38}, {s_bfe_i32, 39},
    {s_bfe_u64, 40}, {s_bfe_i64, 41}, {s_bfm_b32, 42}, {s_bfm_b64, 43}, {s_mul_i32, 44}, {s_mul_hi_u32, 45},
    {s_mul_hi_i32, 46}, {s_cselect_b32, 48}, {s_cselect_b64, 49}, {s_pack_ll_b32_b16, 50},
    {s_pack_lh_b32_b16, 51}, {s_pack_hh_b32_b16, 52}, {s_pack_hl_b32_b16, 53},
  });
  set.add(Sopk, {
    {s_movk_i32, 0}, {s_version, 1}, {s_cmovk_i32, 2}, {s_cmpk_eq_i32, 3}, {s_cmpk_lg_i32, 4},
    {s_cmpk_gt_i32, 5}, {s_cmpk_ge_i32, 6}, {s_cmpk_lt_i32, 7}, {s_cmpk_le_i32, 8}, {s_cmpk_eq_u32, 9},
    {s_cmpk_lg_u32, 10}, {s_cmpk_gt_u32, 11}, {s_cmpk_ge_u32, 12}, {s_cmpk_lt_u32, 13}, {s_cmpk_le_u32, 14},
    {s_addk_i32, 15}, {s_mulk_i32, 16}, {s_getreg_b32, 17}, {s_setreg_b32, 18}, {s_setreg_imm32_b32, 19},
    {s_call_b64, 20}, {s_waitcnt_vscnt, 24}, {s_waitcnt_vmcnt, 25}, {s_waitcnt_expcnt, 26},
    {s_waitcnt_lgkmcnt, 27},
  });
  set.add(Sopc, {
    {s_cmp_eq_i32, 0}, {s_cmp_lg_i32, 1}, {s_cmp_gt_i32, 2}, {s_cmp_ge_i32, 3}, {s_cmp_lt_i32, 4},
    {s_cmp_le_i32, 5}, {s_cmp_eq_u32, 6}, {s_cmp_lg_u32, 7}, {s_cmp_gt_u32, 8}, {s_cmp_ge_u32, 9},
    {s_cmp_lt_u32, 10}, {s_cmp_le_u32, 11}, {s_bitcmp0_b32, 12}, {s_bitcmp1_b32, 13}, {s_bitcmp0_b64, 14},
    {s_bitcmp1_b64, 15}, {s_cmp_eq_u64, 16}, {s_cmp_lg_u64, 17},
  });
  set.add(Sopp, {
    {s_nop, 0}, {s_sethalt, 2}, {s_sleep, 3}, {s_inst_prefetch, 4, "s_set_inst_prefetch_distance"},
    {s_clause, 5}, {s_delay_alu, 7}, {s_waitcnt_depctr, 8}, {s_waitcnt, 9}, {s_wait_idle, 10},
    {s_wait_event, 11}, {s_trap, 16}, {s_round_mode, 17}, {s_denorm_mode, 18}, {s_code_end, 31},
    {s_branch, 32}, {s_cbranch_scc0, 33}, {s_cbranch_scc1, 34}, {s_cbranch_vccz, 35}, {s_cbranch_vccnz, 36},
    {s_cbranch_execz, 37}, {s_cbranch_execnz, 38}, {s_endpgm, 48}, {s_wakeup, 52}, {s_setprio, 53},
    {s_sendmsg, 54}, {s_incperflevel, 56}, {s_decperflevel, 57}, {s_ttracedata, 58}, {s_ttracedata_imm, 59},
    {s_icache_inv, 60}, {s_barrier, 61},
  });
  set.add(Smem, {
    {s_load_dword, 0, "s_load_b32"}, {s_load_dwordx2, 1, "s_load_b64"}, {s_load_dwordx4, 2, "s_load_b128"},
    {s_load_dwordx8, 3, "s_load_b256"}, {s_load_dwordx16, 4, "s_load_b512"},
    {s_buffer_load_dword, 8, "s_buffer_load_b32"}, {s_buffer_load_dwordx2, 9, "s_buffer_load_b64"},
    {s_buffer_load_dwordx4, 10, "s_buffer_load_b128"}, {s_buffer_load_dwordx8, 11, "s_buffer_load_b256"},
    {s_buffer_load_dwordx16, 12, "s_buffer_load_b512"}, {s_gl1_inv, 32}, {s_dcache_inv, 33},
  });
  set.add(Vop1, {
    {v_nop, 0}, {v_mov_b32, 1}, {v_readfirstlane_b32, 2}, {v_cvt_i32_f64, 3}, {v_cvt_f64_i32, 4},
    {v_cvt_f32_i32, 5}, {v_cvt_f32_u32, 6}, {v_cvt_u32_f32, 7}, {v_cvt_i32_f32, 8}, {v_cvt_f16_f32, 10},
    {v_cvt_f32_f16, 11}, {v_cvt_rpi_i32_f32, 12, "v_cvt_nearest_i32_f32"},
    {v_cvt_flr_i32_f32, 13, "v_cvt_floor_i32_f32"}, {v_cvt_off_f32_i4, 14}, {v_cvt_f32_f64, 15},
    {v_cvt_f64_f32, 16}, {v_cvt_f32_ubyte0, 17}, {v_cvt_f32_ubyte1, 18}, {v_cvt_f32_ubyte2, 19},
    {v_cvt_f32_ubyte3, 20}, {v_cvt_u32_f64, 21}, {v_cvt_f64_u32, 22}, {v_trunc_f64, 23}, {v_ceil_f64, 24},
    {v_rndne_f64, 25}, {v_floor_f64, 26}, {v_mov_b16, 28}, {v_fract_f32, 32}, {v_trunc_f32, 33},
    {v_ceil_f32, 34}, {v_rndne_f32, 35}, {v_floor_f32, 36}, {v_exp_f32, 37}, {v_log_f32, 39}, {v_rcp_f32, 42},
    {v_rcp_iflag_f32, 43}, {v_rsq_f32, 46}, {v_rcp_f64, 47}, {v_rsq_f64, 49}, {v_sqrt_f32, 51},
    {v_sqrt_f64, 52}, {v_sin_f32, 53}, {v_cos_f32, 54}, {v_not_b32, 55}, {v_bfrev_b32, 56},
    {v_ffbh_u32, 57, "v_clz_i32_u32"}, {v_ffbl_b32, 58, "v_ctz_i32_b32"}, {v_ffbh_i32, 59, "v_cls_i32"},
    {v_frexp_exp_i32_f64, 60}, {v_frexp_mant_f64, 61}, {v_fract_f64, 62}, {v_frexp_exp_i32_f32, 63},
    {v_frexp_mant_f32, 64}, {v_movreld_b32, 66}, {v_movrels_b32, 67}, {v_movrelsd_b32, 68},
    {v_cvt_f16_u16, 80}, {v_cvt_f16_i16, 81}, {v_cvt_u16_f16, 82}, {v_cvt_i16_f16, 83}, {v_rcp_f16, 84},
    {v_sqrt_f16, 85}, {v_rsq_f16, 86}, {v_log_f16, 87}, {v_exp_f16, 88}, {v_frexp_mant_f16, 89},
    {v_frexp_exp_i16_f16, 90}, {v_floor_f16, 91}, {v_ceil_f16, 92}, {v_trunc_f16, 93}, {v_rndne_f16, 94},
    {v_fract_f16, 95}, {v_sin_f16, 96}, {v_cos_f16, 97}, {v_sat_pk_u8_i16, 98}, {v_cvt_norm_i16_f16, 99},
    {v_cvt_norm_u16_f16, 100}, {v_swap_b32, 101}, {v_swap_b16, 102}, {v_permlane64_b32, 103},
    {v_not_b16, 105}, {v_cvt_i32_i16, 106}, {v_cvt_u32_u16, 107},
  });
  set.add(Vop2, {
    {v_cndmask_b32, 1}, {v_dot2c_f32_f16, 2, "v_dot2acc_f32_f16"}, {v_add_f32, 3}, {v_sub_f32, 4},
    {v_subrev_f32, 5}, {v_fmac_legacy_f32, 6, "v_fmac_dx9_zero_f32"},
    {v_mul_legacy_f32, 7, "v_mul_dx9_zero_f32"}, {v_mul_f32, 8}, {v_mul_i32_i24, 9}, {v_mul_hi_i32_i24, 10},
    {v_mul_u32_u24, 11}, {v_mul_hi_u32_u24, 12}, {v_min_f32, 15}, {v_max_f32, 16}, {v_min_i32, 17},
    {v_max_i32, 18}, {v_min_u32, 19}, {v_max_u32, 20}, {v_lshlrev_b32, 24}, {v_lshrrev_b32, 25},
    {v_ashrrev_i32, 26}, {v_and_b32, 27}, {v_or_b32, 28}, {v_xor_b32, 29}, {v_xnor_b32, 30},
    {v_addc_u32, 32, "v_add_co_ci_u32"}, {v_subb_u32, 33, "v_sub_co_ci_u32"},
    {v_subbrev_u32, 34, "v_subrev_co_ci_u32"}, {v_add_nc_u32, 37}, {v_sub_nc_u32, 38}, {v_subrev_nc_u32, 39},
    {v_fmac_f32, 43}, {v_fmamk_f32, 44}, {v_fmaak_f32, 45}, {v_cvt_pkrtz_f16_f32, 47, "v_cvt_pk_rtz_f16_f32"},
    {v_add_f16, 50}, {v_sub_f16, 51}, {v_subrev_f16, 52}, {v_mul_f16, 53}, {v_fmac_f16, 54},
    {v_fmamk_f16, 55}, {v_fmaak_f16, 56}, {v_max_f16, 57}, {v_min_f16, 58}, {v_ldexp_f16, 59},
    {v_pk_fmac_f16, 60},
  });
  set.add(Vopc, {
    {v_cmp_f_f16, 0}, {v_cmp_lt_f16, 1}, {v_cmp_eq_f16, 2}, {v_cmp_le_f16, 3}, {v_cmp_gt_f16, 4},
    {v_cmp_lg_f16, 5}, {v_cmp_ge_f16, 6}, {v_cmp_o_f16, 7}, {v_cmp_u_f16, 8}, {v_cmp_nge_f16, 9},
    {v_cmp_nlg_f16, 10}, {v_cmp_ngt_f16, 11}, {v_cmp_nle_f16, 12}, {v_cmp_neq_f16, 13}, {v_cmp_nlt_f16, 14},
    {v_cmp_tru_f16, 15, "v_cmp_t_f16"}, {v_cmp_f_f32, 16}, {v_cmp_lt_f32, 17}, {v_cmp_eq_f32, 18},
    {v_cmp_le_f32, 19}, {v_cmp_gt_f32, 20}, {v_cmp_lg_f32, 21}, {v_cmp_ge_f32, 22}, {v_cmp_o_f32, 23},
    {v_cmp_u_f32, 24}, {v_cmp_nge_f32, 25}, {v_cmp_nlg_f32, 26}, {v_cmp_ngt_f32, 27}, {v_cmp_nle_f32, 28},
    {v_cmp_neq_f32, 29}, {v_cmp_nlt_f32, 30}, {v_cmp_tru_f32, 31, "v_cmp_t_f32"}, {v_cmp_f_f64, 32},
    {v_cmp_lt_f64, 33}, {v_cmp_eq_f64, 34}, {v_cmp_le_f64, 35}, {v_cmp_gt_f64, 36}, {v_cmp_lg_f64, 37},
    {v_cmp_ge_f64, 38}, {v_cmp_o_f64, 39}, {v_cmp_u_f64, 40}, {v_cmp_nge_f64, 41}, {v_cmp_nlg_f64, 42},
    {v_cmp_ngt_f64, 43}, {v_cmp_nle_f64, 44}, {v_cmp_neq_f64, 45}, {v_cmp_nlt_f64, 46},
    {v_cmp_tru_f64, 47, "v_cmp_t_f64"}, {v_cmp_lt_i16, 49}, {v_cmp_eq_i16, 50}, {v_cmp_le_i16, 51},
    {v_cmp_gt_i16, 52}, {v_cmp_ne_i16, 53}, {v_cmp_ge_i16, 54}, {v_cmp_lt_u16, 57}, {v_cmp_eq_u16, 58},
    {v_cmp_le_u16, 59}, {v_cmp_gt_u16, 60}, {v_cmp_ne_u16, 61}, {v_cmp_ge_u16, 62}, {v_cmp_f_i32, 64},
    {v_cmp_lt_i32, 65}, {v_cmp_eq_i32, 66}, {v_cmp_le_i32, 67}, {v_cmp_gt_i32, 68}, {v_cmp_ne_i32, 69},
    {v_cmp_ge_i32, 70}, {v_cmp_t_i32, 71}, {v_cmp_f_u32, 72}, {v_cmp_lt_u32, 73}, {v_cmp_eq_u32, 74},
    {v_cmp_le_u32, 75}, {v_cmp_gt_u32, 76}, {v_cmp_ne_u32, 77}, {v_cmp_ge_u32, 78}, {v_cmp_t_u32, 79},
    {v_cmp_f_i64, 80}, {v_cmp_lt_i64, 81}, {v_cmp_eq_i64, 82}, {v_cmp_le_i64, 83}, {v_cmp_gt_i64, 84},
    {v_cmp_ne_i64, 85}, {v_cmp_ge_i64, 86}, {v_cmp_t_i64, 87}, {v_cmp_f_u64, 88}, {v_cmp_lt_u64, 89},
    {v_cmp_eq_u64, 90}, {v_cmp_le_u64, 91}, {v_cmp_gt_u64, 92}, {v_cmp_ne_u64, 93}, {v_cmp_ge_u64, 94},
    {v_cmp_t_u64, 95}, {v_cmp_class_f16, 125}, {v_cmp_class_f32, 126}, {v_cmp_class_f64, 127},
    {v_cmpx_f_f16, 128}, {v_cmpx_lt_f16, 129}, {v_cmpx_eq_f16, 130}, {v_cmpx_le_f16, 131},
    {v_cmpx_gt_f16, 132}, {v_cmpx_lg_f16, 133}, {v_cmpx_ge_f16, 134}, {v_cmpx_o_f16, 135},
    {v_cmpx_u_f16, 136}, {v_cmpx_nge_f16, 137}, {v_cmpx_nlg_f16, 138}, {v_cmpx_ngt_f16, 139},
    {v_cmpx_nle_f16, 140}, {v_cmpx_neq_f16, 141}, {v_cmpx_nlt_f16, 142},
    {v_cmpx_tru_f16, 143, "v_cmpx_t_f16"}, {v_cmpx_f_f32, 144}, {v_cmpx_lt_f32, 145}, {v_cmpx_eq_f32, 146},
    {v_cmpx_le_f32, 147}, {v_cmpx_gt_f32, 148}, {v_cmpx_lg_f32, 149}, {v_cmpx_ge_f32, 150},
    {v_cmpx_o_f32, 151}, {v_cmpx_u_f32, 152}, {v_cmpx_nge_f32, 153}, {v_cmpx_nlg_f32, 154},
    {v_cmpx_ngt_f32, 155}, {v_cmpx_nle_f32, 156}, {v_cmpx_neq_f32, 157}, {v_cmpx_nlt_f32, 158},
    {v_cmpx_tru_f32, 159, "v_cmpx_t_f32"}, {v_cmpx_f_f64, 160}, {v_cmpx_lt_f64, 161}, {v_cmpx_eq_f64, 162},
    {v_cmpx_le_f64, 163}, {v_cmpx_gt_f64, 164}, {v_cmpx_lg_f64, 165}, {v_cmpx_ge_f64, 166},
    {v_cmpx_o_f64, 167}, {v_cmpx_u_f64, 168}, {v_cmpx_nge_f64, 169}, {v_cmpx_nlg_f64, 170},
    {v_cmpx_ngt_f64, 171}, {v_cmpx_nle_f64, 172}, {v_cmpx_neq_f64, 173}, {v_cmpx_nlt_f64, 174},
    {v_cmpx_tru_f64, 175, "v_cmpx_t_f64"}, {v_cmpx_lt_i16, 177}, {v_cmpx_eq_i16, 178}, {v_cmpx_le_i16, 179},
    {v_cmpx_gt_i16, 180}, {v_cmpx_ne_i16, 181}, {v_cmpx_ge_i16, 182}, {v_cmpx_lt_u16, 185},
    {v_cmpx_eq_u16, 186}, {v_cmpx_le_u16, 187}, {v_cmpx_gt_u16, 188}, {v_cmpx_ne_u16, 189},
    {v_cmpx_ge_u16, 190}, {v_cmpx_f_i32, 192}, {v_cmpx_lt_i32, 193}, {v_cmpx_eq_i32, 194},
    {v_cmpx_le_i32, 195}, {v_cmpx_gt_i32, 196}, {v_cmpx_ne_i32, 197}, {v_cmpx_ge_i32, 198},
    {v_cmpx_t_i32, 199}, {v_cmpx_f_u32, 200}, {v_cmpx_lt_u32, 201}, {v_cmpx_eq_u32, 202},
    {v_cmpx_le_u32, 203}, {v_cmpx_gt_u32, 204}, {v_cmpx_ne_u32, 205}, {v_cmpx_ge_u32, 206},
    {v_cmpx_t_u32, 207}, {v_cmpx_f_i64, 208}, {v_cmpx_lt_i64, 209}, {v_cmpx_eq_i64, 210},
    {v_cmpx_le_i64, 211}, {v_cmpx_gt_i64, 212}, {v_cmpx_ne_i64, 213}, {v_cmpx_ge_i64, 214},
    {v_cmpx_t_i64, 215}, {v_cmpx_f_u64, 216}, {v_cmpx_lt_u64, 217}, {v_cmpx_eq_u64, 218},
    {v_cmpx_le_u64, 219}, {v_cmpx_gt_u64, 220}, {v_cmpx_ne_u64, 221}, {v_cmpx_ge_u64, 222},
    {v_cmpx_t_u64, 223}, {v_cmpx_class_f16, 253}, {v_cmpx_class_f32, 254}, {v_cmpx_class_f64, 255},
  });
  set.add(Vop3, {
    {v_fma_legacy_f32, 521, "v_fma_dx9_zero_f32"}, {v_mad_i32_i24, 522}, {v_mad_u32_u24, 523},
    {v_cubeid_f32, 524}, {v_cubesc_f32, 525}, {v_cubetc_f32, 526}, {v_cubema_f32, 527}, {v_bfe_u32, 528},
    {v_bfe_i32, 529}, {v_bfi_b32, 530}, {v_fma_f32, 531}, {v_fma_f64, 532}, {v_lerp_u8, 533},
    {v_alignbit_b32, 534}, {v_alignbyte_b32, 535}, {v_mullit_f32, 536}, {v_min3_f32, 537}, {v_min3_i32, 538},
    {v_min3_u32, 539}, {v_max3_f32, 540}, {v_max3_i32, 541}, {v_max3_u32, 542}, {v_med3_f32, 543},
    {v_med3_i32, 544}, {v_med3_u32, 545}, {v_sad_u8, 546}, {v_sad_hi_u8, 547}, {v_sad_u16, 548},
    {v_sad_u32, 549}, {v_cvt_pk_u8_f32, 550}, {v_div_fixup_f32, 551}, {v_div_fixup_f64, 552},
    {v_div_fmas_f32, 567}, {v_div_fmas_f64, 568}, {v_msad_u8, 569}, {v_qsad_pk_u16_u8, 570},
    {v_mqsad_pk_u16_u8, 571}, {v_mqsad_u32_u8, 573}, {v_xor3_b32, 576}, {v_mad_u16, 577}, {v_perm_b32, 580},
    {v_xad_u32, 581}, {v_lshl_add_u32, 582}, {v_add_lshl_u32, 583}, {v_fma_f16, 584}, {v_min3_f16, 585},
    {v_min3_i16, 586}, {v_min3_u16, 587}, {v_max3_f16, 588}, {v_max3_i16, 589}, {v_max3_u16, 590},
    {v_med3_f16, 591}, {v_med3_i16, 592}, {v_med3_u16, 593}, {v_mad_i16, 595}, {v_div_fixup_f16, 596},
    {v_add3_u32, 597}, {v_lshl_or_b32, 598}, {v_and_or_b32, 599}, {v_or3_b32, 600}, {v_mad_u32_u16, 601},
    {v_mad_i32_i16, 602}, {v_permlane16_b32, 603}, {v_permlanex16_b32, 604}, {v_cndmask_b16, 605},
    {v_maxmin_f32, 606}, {v_minmax_f32, 607}, {v_maxmin_f16, 608}, {v_minmax_f16, 609}, {v_maxmin_u32, 610},
    {v_minmax_u32, 611}, {v_maxmin_i32, 612}, {v_minmax_i32, 613}, {v_dot2_f16_f16, 614},
    {v_dot2_bf16_bf16, 615}, {v_div_scale_f32, 764}, {v_div_scale_f64, 765}, {v_mad_u64_u32, 766},
    {v_mad_i64_i32, 767}, {v_add_i32, 768, "v_add_co_u32"}, {v_sub_i32, 769, "v_sub_co_u32"},
    {v_subrev_i32, 770, "v_subrev_co_u32"}, {v_add_u16, 771, "v_add_nc_u16"},
    {v_sub_u16, 772, "v_sub_nc_u16"}, {v_mul_lo_u16, 773}, {v_cvt_pk_i16_f32, 774}, {v_cvt_pk_u16_f32, 775},
    {v_max_u16, 777}, {v_max_i16, 778}, {v_min_u16, 779}, {v_min_i16, 780}, {v_add_i16, 781, "v_add_nc_i16"},
    {v_sub_i16, 782, "v_sub_nc_i16"}, {v_pack_b32_f16, 785},
    {v_cvt_pknorm_i16_f16, 786, "v_cvt_pk_norm_i16_f16"},
    {v_cvt_pknorm_u16_f16, 787, "v_cvt_pk_norm_u16_f16"}, {v_ldexp_f32, 796}, {v_bfm_b32, 797},
    {v_bcnt_u32_b32, 798}, {v_mbcnt_lo_u32_b32, 799}, {v_mbcnt_hi_u32_b32, 800},
    {v_cvt_pknorm_i16_f32, 801, "v_cvt_pk_norm_i16_f32"},
    {v_cvt_pknorm_u16_f32, 802, "v_cvt_pk_norm_u16_f32"}, {v_cvt_pk_u16_u32, 803}, {v_cvt_pk_i16_i32, 804},
    {v_sub_nc_i32, 805}, {v_add_nc_i32, 806}, {v_add_f64, 807}, {v_mul_f64, 808}, {v_min_f64, 809},
    {v_max_f64, 810}, {v_ldexp_f64, 811}, {v_mul_lo_u32, 812}, {v_mul_hi_u32, 813}, {v_mul_hi_i32, 814},
    {v_trig_preop_f64, 815}, {v_lshlrev_b16, 824}, {v_lshrrev_b16, 825}, {v_ashrrev_i16, 826},
    {v_lshlrev_b64, 828}, {v_lshrrev_b64, 829}, {v_ashrrev_i64, 830}, {v_readlane_b32, 864},
    {v_writelane_b32, 865}, {v_and_b16, 866}, {v_or_b16, 867}, {v_xor_b16, 868},
  });
  set.add(Vop3p, {
    {v_pk_mad_i16, 0}, {v_pk_mul_lo_u16, 1}, {v_pk_add_i16, 2}, {v_pk_sub_i16, 3}, {v_pk_lshlrev_b16, 4},
    {v_pk_lshrrev_b16, 5}, {v_pk_ashrrev_i16, 6}, {v_pk_max_i16, 7}, {v_pk_min_i16, 8}, {v_pk_mad_u16, 9},
    {v_pk_add_u16, 10}, {v_pk_sub_u16, 11}, {v_pk_max_u16, 12}, {v_pk_min_u16, 13}, {v_pk_fma_f16, 14},
    {v_pk_add_f16, 15}, {v_pk_mul_f16, 16}, {v_pk_min_f16, 17}, {v_pk_max_f16, 18}, {v_dot2_f32_f16, 19},
    {v_dot4_i32_iu8, 22}, {v_dot4_u32_u8, 23}, {v_dot8_i32_iu4, 24}, {v_dot8_u32_u4, 25},
    {v_dot2_f32_bf16, 26}, {v_fma_mix_f32, 32}, {v_fma_mixlo_f16, 33}, {v_fma_mixhi_f16, 34},
    {v_wmma_f32_16x16x16_f16, 64}, {v_wmma_f32_16x16x16_bf16, 65}, {v_wmma_f16_16x16x16_f16, 66},
    {v_wmma_bf16_16x16x16_bf16, 67}, {v_wmma_i32_16x16x16_iu8, 68}, {v_wmma_i32_16x16x16_iu4, 69},
  });
  set.add(Mubuf, {
    {buffer_load_ubyte, 16, "buffer_load_u8"}, {buffer_load_sbyte, 17, "buffer_load_i8"},
    {buffer_load_ushort, 18, "buffer_load_u16"}, {buffer_load_sshort, 19, "buffer_load_i16"},
    {buffer_load_dword, 20, "buffer_load_b32"}, {buffer_load_dwordx2, 21, "buffer_load_b64"},
    {buffer_load_dwordx3, 22, "buffer_load_b96"}, {buffer_load_dwordx4, 23, "buffer_load_b128"},
    {buffer_store_byte, 24, "buffer_store_b8"}, {buffer_store_short, 25, "buffer_store_b16"},
    {buffer_store_dword, 26, "buffer_store_b32"}, {buffer_store_dwordx2, 27, "buffer_store_b64"},
    {buffer_store_dwordx3, 28, "buffer_store_b96"}, {buffer_store_dwordx4, 29, "buffer_store_b128"},
    {buffer_load_ubyte_d16, 30, "buffer_load_d16_u8"}, {buffer_load_sbyte_d16, 31, "buffer_load_d16_i8"},
    {buffer_load_short_d16, 32, "buffer_load_d16_b16"},
    {buffer_load_ubyte_d16_hi, 33, "buffer_load_d16_hi_u8"},
    {buffer_load_sbyte_d16_hi, 34, "buffer_load_d16_hi_i8"},
    {buffer_load_short_d16_hi, 35, "buffer_load_d16_hi_b16"},
    {buffer_store_byte_d16_hi, 36, "buffer_store_d16_hi_b8"},
    {buffer_store_short_d16_hi, 37, "buffer_store_d16_hi_b16"}, {buffer_gl0_inv, 43}, {buffer_gl1_inv, 44},
    {buffer_atomic_swap, 51, "buffer_atomic_swap_b32"},
    {buffer_atomic_cmpswap, 52, "buffer_atomic_cmpswap_b32"},
    {buffer_atomic_add, 53, "buffer_atomic_add_u32"}, {buffer_atomic_sub, 54, "buffer_atomic_sub_u32"},
    {buffer_atomic_csub, 55, "buffer_atomic_csub_u32"}, {buffer_atomic_smin, 56, "buffer_atomic_min_i32"},
    {buffer_atomic_umin, 57, "buffer_atomic_min_u32"}, {buffer_atomic_smax, 58, "buffer_atomic_max_i32"},
    {buffer_atomic_umax, 59, "buffer_atomic_max_u32"}, {buffer_atomic_and, 60, "buffer_atomic_and_b32"},
    {buffer_atomic_or, 61, "buffer_atomic_or_b32"}, {buffer_atomic_xor, 62, "buffer_atomic_xor_b32"},
    {buffer_atomic_inc, 63, "buffer_atomic_inc_u32"}, {buffer_atomic_dec, 64, "buffer_atomic_dec_u32"},
    {buffer_atomic_swap_x2, 65, "buffer_atomic_swap_b64"},
    {buffer_atomic_cmpswap_x2, 66, "buffer_atomic_cmpswap_b64"},
    {buffer_atomic_add_x2, 67, "buffer_atomic_add_u64"}, {buffer_atomic_sub_x2, 68, "buffer_atomic_sub_u64"},
    {buffer_atomic_smin_x2, 69, "buffer_atomic_min_i64"},
    {buffer_atomic_umin_x2, 70, "buffer_atomic_min_u64"},
    {buffer_atomic_smax_x2, 71, "buffer_atomic_max_i64"},
    {buffer_atomic_umax_x2, 72, "buffer_atomic_max_u64"}, {buffer_atomic_and_x2, 73, "buffer_atomic_and_b64"},
    {buffer_atomic_or_x2, 74, "buffer_atomic_or_b64"}, {buffer_atomic_xor_x2, 75, "buffer_atomic_xor_b64"},
    {buffer_atomic_inc_x2, 76, "buffer_atomic_inc_u64"}, {buffer_atomic_dec_x2, 77, "buffer_atomic_dec_u64"},
    {buffer_atomic_fcmpswap, 80, "buffer_atomic_cmpswap_f32"},
    {buffer_atomic_fmin, 81, "buffer_atomic_min_f32"}, {buffer_atomic_fmax, 82, "buffer_atomic_max_f32"},
    {buffer_atomic_add_f32, 86},
  });
  set.add(Flat, {
    {flat_load_ubyte, 16, "flat_load_u8"}, {flat_load_sbyte, 17, "flat_load_i8"},
    {flat_load_ushort, 18, "flat_load_u16"}, {flat_load_sshort, 19, "flat_load_i16"},
    {flat_load_dword, 20, "flat_load_b32"}, {flat_load_dwordx2, 21, "flat_load_b64"},
    {flat_load_dwordx3, 22, "flat_load_b96"}, {flat_load_dwordx4, 23, "flat_load_b128"},
    {flat_store_byte, 24, "flat_store_b8"}, {flat_store_short, 25, "flat_store_b16"},
    {flat_store_dword, 26, "flat_store_b32"}, {flat_store_dwordx2, 27, "flat_store_b64"},
    {flat_store_dwordx3, 28, "flat_store_b96"}, {flat_store_dwordx4, 29, "flat_store_b128"},
    {flat_load_ubyte_d16, 30, "flat_load_d16_u8"}, {flat_load_sbyte_d16, 31, "flat_load_d16_i8"},
    {flat_load_short_d16, 32, "flat_load_d16_b16"}, {flat_load_ubyte_d16_hi, 33, "flat_load_d16_hi_u8"},
    {flat_load_sbyte_d16_hi, 34, "flat_load_d16_hi_i8"}, {flat_load_short_d16_hi, 35, "flat_load_d16_hi_b16"},
    {flat_store_byte_d16_hi, 36, "flat_store_d16_hi_b8"},
    {flat_store_short_d16_hi, 37, "flat_store_d16_hi_b16"}, {flat_atomic_swap, 51, "flat_atomic_swap_b32"},
    {flat_atomic_cmpswap, 52, "flat_atomic_cmpswap_b32"}, {flat_atomic_add, 53, "flat_atomic_add_u32"},
    {flat_atomic_sub, 54, "flat_atomic_sub_u32"}, {flat_atomic_smin, 56, "flat_atomic_min_i32"},
    {flat_atomic_umin, 57, "flat_atomic_min_u32"}, {flat_atomic_smax, 58, "flat_atomic_max_i32"},
    {flat_atomic_umax, 59, "flat_atomic_max_u32"}, {flat_atomic_and, 60, "flat_atomic_and_b32"},
    {flat_atomic_or, 61, "flat_atomic_or_b32"}, {flat_atomic_xor, 62, "flat_atomic_xor_b32"},
    {flat_atomic_inc, 63, "flat_atomic_inc_u32"}, {flat_atomic_dec, 64, "flat_atomic_dec_u32"},
    {flat_atomic_swap_x2, 65, "flat_atomic_swap_b64"},
    {flat_atomic_cmpswap_x2, 66, "flat_atomic_cmpswap_b64"}, {flat_atomic_add_x2, 67, "flat_atomic_add_u64"},
    {flat_atomic_sub_x2, 68, "flat_atomic_sub_u64"}, {flat_atomic_smin_x2, 69, "flat_atomic_min_i64"},
    {flat_atomic_umin_x2, 70, "flat_atomic_min_u64"}, {flat_atomic_smax_x2, 71, "flat_atomic_max_i64"},
    {flat_atomic_umax_x2, 72, "flat_atomic_max_u64"}, {flat_atomic_and_x2, 73, "flat_atomic_and_b64"},
    {flat_atomic_or_x2, 74, "flat_atomic_or_b64"}, {flat_atomic_xor_x2, 75, "flat_atomic_xor_b64"},
    {flat_atomic_inc_x2, 76, "flat_atomic_inc_u64"}, {flat_atomic_dec_x2, 77, "flat_atomic_dec_u64"},
    {flat_atomic_fcmpswap, 80, "flat_atomic_cmpswap_f32"}, {flat_atomic_fmin, 81, "flat_atomic_min_f32"},
    {flat_atomic_fmax, 82, "flat_atomic_max_f32"}, {flat_atomic_add_f32, 86},
  });
  set.add(Global, {
    {global_load_dword_addtid, 40, "global_load_addtid_b32"},
    {global_store_dword_addtid, 41, "global_store_addtid_b32"},
    {flat_atomic_csub, 55, "flat_atomic_csub_u32"},
  });
  set.add(Ds, {
    {ds_gws_barrier, 29},
    {ds_add_u32, 0}, {ds_sub_u32, 1}, {ds_rsub_u32, 2}, {ds_inc_u32, 3}, {ds_dec_u32, 4}, {ds_min_i32, 5},
    {ds_max_i32, 6}, {ds_min_u32, 7}, {ds_max_u32, 8}, {ds_and_b32, 9}, {ds_or_b32, 10}, {ds_xor_b32, 11},
    {ds_mskor_b32, 12}, {ds_write_b32, 13, "ds_store_b32"}, {ds_write2_b32, 14, "ds_store_2addr_b32"},
    {ds_write2st64_b32, 15, "ds_store_2addr_stride64_b32"}, {ds_cmpstore_b32, 16}, {ds_cmpstore_f32, 17},
    {ds_min_f32, 18}, {ds_max_f32, 19}, {ds_nop, 20}, {ds_add_f32, 21}, {ds_write_b8, 30, "ds_store_b8"},
    {ds_write_b16, 31, "ds_store_b16"}, {ds_add_rtn_u32, 32}, {ds_sub_rtn_u32, 33}, {ds_rsub_rtn_u32, 34},
    {ds_inc_rtn_u32, 35}, {ds_dec_rtn_u32, 36}, {ds_min_rtn_i32, 37}, {ds_max_rtn_i32, 38},
    {ds_min_rtn_u32, 39}, {ds_max_rtn_u32, 40}, {ds_and_rtn_b32, 41}, {ds_or_rtn_b32, 42},
    {ds_xor_rtn_b32, 43}, {ds_mskor_rtn_b32, 44}, {ds_wrxchg_rtn_b32, 45, "ds_storexchg_rtn_b32"},
    {ds_wrxchg2_rtn_b32, 46, "ds_storexchg_2addr_rtn_b32"},
    {ds_wrxchg2st64_rtn_b32, 47, "ds_storexchg_2addr_stride64_rtn_b32"}, {ds_cmpstore_rtn_b32, 48},
    {ds_cmpstore_rtn_f32, 49}, {ds_min_rtn_f32, 50}, {ds_max_rtn_f32, 51}, {ds_wrap_rtn_b32, 52},
    {ds_swizzle_b32, 53}, {ds_read_b32, 54, "ds_load_b32"}, {ds_read2_b32, 55, "ds_load_2addr_b32"},
    {ds_read2st64_b32, 56, "ds_load_2addr_stride64_b32"}, {ds_read_i8, 57, "ds_load_i8"},
    {ds_read_u8, 58, "ds_load_u8"}, {ds_read_i16, 59, "ds_load_i16"}, {ds_read_u16, 60, "ds_load_u16"},
    {ds_consume, 61}, {ds_append, 62}, {ds_add_u64, 64}, {ds_sub_u64, 65}, {ds_rsub_u64, 66},
    {ds_inc_u64, 67}, {ds_dec_u64, 68}, {ds_min_i64, 69}, {ds_max_i64, 70}, {ds_min_u64, 71},
    {ds_max_u64, 72}, {ds_and_b64, 73}, {ds_or_b64, 74}, {ds_xor_b64, 75}, {ds_mskor_b64, 76},
    {ds_write_b64, 77, "ds_store_b64"}, {ds_write2_b64, 78, "ds_store_2addr_b64"},
    {ds_write2st64_b64, 79, "ds_store_2addr_stride64_b64"}, {ds_cmpstore_b64, 80}, {ds_cmpstore_f64, 81},
    {ds_min_f64, 82}, {ds_max_f64, 83}, {ds_add_rtn_u64, 96}, {ds_sub_rtn_u64, 97}, {ds_rsub_rtn_u64, 98},
    {ds_inc_rtn_u64, 99}, {ds_dec_rtn_u64, 100}, {ds_min_rtn_i64, 101}, {ds_max_rtn_i64, 102},
    {ds_min_rtn_u64, 103}, {ds_max_rtn_u64, 104}, {ds_and_rtn_b64, 105}, {ds_or_rtn_b64, 106},
    {ds_xor_rtn_b64, 107}, {ds_mskor_rtn_b64, 108}, {ds_wrxchg_rtn_b64, 109, "ds_storexchg_rtn_b64"},
    {ds_wrxchg2_rtn_b64, 110, "ds_storexchg_2addr_rtn_b64"},
    {ds_wrxchg2st64_rtn_b64, 111, "ds_storexchg_2addr_stride64_rtn_b64"}, {ds_cmpstore_rtn_b64, 112},
    {ds_cmpstore_rtn_f64, 113}, {ds_min_rtn_f64, 114}, {ds_max_rtn_f64, 115},
    {ds_read_b64, 118, "ds_load_b64"}, {ds_read2_b64, 119, "ds_load_2addr_b64"},
    {ds_read2st64_b64, 120, "ds_load_2addr_stride64_b64"}, {ds_add_rtn_f32, 121},
    {ds_write_b8_d16_hi, 160, "ds_store_b8_d16_hi"}, {ds_write_b16_d16_hi, 161, "ds_store_b16_d16_hi"},
    {ds_read_u8_d16, 162, "ds_load_u8_d16"}, {ds_read_u8_d16_hi, 163, "ds_load_u8_d16_hi"},
    {ds_read_i8_d16, 164, "ds_load_i8_d16"}, {ds_read_i8_d16_hi, 165, "ds_load_i8_d16_hi"},
    {ds_read_u16_d16, 166, "ds_load_u16_d16"}, {ds_read_u16_d16_hi, 167, "ds_load_u16_d16_hi"},
    {ds_write_addtid_b32, 176, "ds_store_addtid_b32"}, {ds_read_addtid_b32, 177, "ds_load_addtid_b32"},
    {ds_permute_b32, 178}, {ds_bpermute_b32, 179}, {ds_write_b96, 222, "ds_store_b96"},
    {ds_write_b128, 223, "ds_store_b128"}, {ds_read_b96, 254, "ds_load_b96"},
    {ds_read_b128, 255, "ds_load_b128"},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
