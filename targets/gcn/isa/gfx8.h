#pragma once

#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::targets::gcn {

inline constexpr Envelope kGfx8Envelopes[] = {
    {Format::Vop1, 0b0111111, 7, 9, 8, 4},    {Format::Vopc, 0b0111110, 7, 17, 8, 4},
    {Format::Vop2, 0b0, 1, 25, 6, 4},         {Format::Sop1, 0b101111101, 9, 8, 8, 4},
    {Format::Sopc, 0b101111110, 9, 16, 7, 4}, {Format::Sopp, 0b101111111, 9, 16, 7, 4},
    {Format::Sopk, 0b1011, 4, 23, 5, 4},      {Format::Sop2, 0b10, 2, 23, 7, 4},
    {Format::Smem, 0b110000, 6, 18, 8, 8},    {Format::Vop3, 0b110100, 6, 16, 10, 8},
    {Format::Ds, 0b110110, 6, 17, 8, 8},      {Format::Flat, 0b110111, 6, 18, 7, 8},
    {Format::Mubuf, 0b111000, 6, 18, 7, 8}};

/// GCN 3, which renumbers most operations.
inline constexpr InstructionSet kGfx8 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set;
  set.envelopes = kGfx8Envelopes;
  set.vop1InVop3 = 320;
  set.vop3ClampBit = 15;
  set.bufferBits = {.glc = 14, .slc = 17, .hasAddress = 12};
  set.flatBits = {.glc = 16, .slc = 17};
  set.scalarBits = {.glc = 16};
  set.flatScratch = 102;
  set.scalarOperands = 104;
  set.hardwareRegisters[3] = HardwareRegister::Zero;
  set.maxScalarOffset = 0xfffff;
  set.localGranule = 512;
  set.hasSdwa = true;
  set.hasDpp = true;
  set.hasIntegerClamp = true;
  set.hasInlineInverseTwoPi = true;
  set.hasSlowSingleFma = true;
  set.hasSgprInitBug = true;
  set.waitStates = {.sgprToScalarLoad = 0,
                    .sgprToVectorMemory = 5,
                    .sgprToLaneSelect = 4,
                    .vccToDivFmas = 4,
                    .vgprToDpp = 2,
                    .execToDpp = 5,
                    .setregToGetreg = 2,
                    .setregToSetreg = 2,
                    .wideStoreToWrite = 1};

  // clang-format off
  set.add(Sop1, {
    {s_mov_b32, 0}, {s_mov_b64, 1}, {s_cmov_b32, 2}, {s_cmov_b64, 3}, {s_not_b32, 4}, {s_not_b64, 5},
    {s_wqm_b32, 6}, {s_wqm_b64, 7}, {s_brev_b32, 8}, {s_brev_b64, 9}, {s_bcnt0_i32_b32, 10},
    {s_bcnt0_i32_b64, 11}, {s_bcnt1_i32_b32, 12}, {s_bcnt1_i32_b64, 13}, {s_ff0_i32_b32, 14},
    {s_ff0_i32_b64, 15}, {s_ff1_i32_b32, 16}, {s_ff1_i32_b64, 17}, {s_flbit_i32_b32, 18},
    {s_flbit_i32_b64, 19}, {s_flbit_i32, 20}, {s_flbit_i32_i64, 21}, {s_sext_i32_i8, 22},
    {s_sext_i32_i16, 23}, {s_bitset0_b32, 24}, {s_bitset0_b64, 25}, {s_bitset1_b32, 26}, {s_bitset1_b64, 27},
    {s_getpc_b64, 28}, {s_setpc_b64, 29}, {s_swappc_b64, 30}, {s_and_saveexec_b64, 32},
    {s_or_saveexec_b64, 33}, {s_xor_saveexec_b64, 34}, {s_andn2_saveexec_b64, 35}, {s_orn2_saveexec_b64, 36},
    {s_nand_saveexec_b64, 37}, {s_nor_saveexec_b64, 38}, {s_xnor_saveexec_b64, 39}, {s_movrels_b32, 42},
    {s_movrels_b64, 43}, {s_movreld_b32, 44}, {s_movreld_b64, 45}, {s_abs_i32, 48},
  });
  set.add(Sop2, {
    {s_add_u32, 0}, {s_sub_u32, 1}, {s_add_i32, 2}, {s_sub_i32, 3}, {s_addc_u32, 4}, {s_subb_u32, 5},
    {s_min_i32, 6}, {s_min_u32, 7}, {s_max_i32, 8}, {s_max_u32, 9}, {s_cselect_b32, 10}, {s_cselect_b64, 11},
    {s_and_b32, 12}, {s_and_b64, 13}, {s_or_b32, 14}, {s_or_b64, 15}, {s_xor_b32, 16}, {s_xor_b64, 17},
    {s_andn2_b32, 18}, {s_andn2_b64, 19}, {s_orn2_b32, 20}, {s_orn2_b64, 21}, {s_nand_b32, 22},
    {s_nand_b64, 23}, {s_nor_b32, 24}, {s_nor_b64, 25}, {s_xnor_b32, 26}, {s_xnor_b64, 27}, {s_lshl_b32, 28},
    {s_lshl_b64, 29}, {s_lshr_b32, 30}, {s_lshr_b64, 31}, {s_ashr_i32, 32}, {s_ashr_i64, 33}, {s_bfm_b32, 34},
    {s_bfm_b64, 35}, {s_mul_i32, 36}, {s_bfe_u32, 37}, {s_bfe_i32, 38}, {s_bfe_u64, 39}, {s_bfe_i64, 40},
    {s_absdiff_i32, 42},
  });
  set.add(Sopk, {
    {s_movk_i32, 0}, {s_cmovk_i32, 1}, {s_cmpk_eq_i32, 2}, {s_cmpk_lg_i32, 3}, {s_cmpk_gt_i32, 4},
    {s_cmpk_ge_i32, 5}, {s_cmpk_lt_i32, 6}, {s_cmpk_le_i32, 7}, {s_cmpk_eq_u32, 8}, {s_cmpk_lg_u32, 9},
    {s_cmpk_gt_u32, 10}, {s_cmpk_ge_u32, 11}, {s_cmpk_lt_u32, 12}, {s_cmpk_le_u32, 13}, {s_addk_i32, 14},
    {s_mulk_i32, 15}, {s_getreg_b32, 17}, {s_setreg_b32, 18}, {s_setreg_imm32_b32, 20},
  });
  set.add(Sopc, {
    {s_cmp_eq_i32, 0}, {s_cmp_lg_i32, 1}, {s_cmp_gt_i32, 2}, {s_cmp_ge_i32, 3}, {s_cmp_lt_i32, 4},
    {s_cmp_le_i32, 5}, {s_cmp_eq_u32, 6}, {s_cmp_lg_u32, 7}, {s_cmp_gt_u32, 8}, {s_cmp_ge_u32, 9},
    {s_cmp_lt_u32, 10}, {s_cmp_le_u32, 11}, {s_bitcmp0_b32, 12}, {s_bitcmp1_b32, 13}, {s_bitcmp0_b64, 14},
    {s_bitcmp1_b64, 15}, {s_cmp_eq_u64, 18}, {s_cmp_lg_u64, 19},
  });
  set.add(Sopp, {
    {s_nop, 0}, {s_endpgm, 1}, {s_branch, 2}, {s_cbranch_scc0, 4}, {s_cbranch_scc1, 5}, {s_cbranch_vccz, 6},
    {s_cbranch_vccnz, 7}, {s_cbranch_execz, 8}, {s_cbranch_execnz, 9}, {s_barrier, 10}, {s_waitcnt, 12},
    {s_sleep, 14}, {s_setprio, 15}, {s_trap, 18}, {s_icache_inv, 19}, {s_incperflevel, 20},
    {s_decperflevel, 21},
  });
  set.add(Smem, {
    {s_load_dword, 0}, {s_load_dwordx2, 1}, {s_load_dwordx4, 2}, {s_load_dwordx8, 3}, {s_load_dwordx16, 4},
    {s_buffer_load_dword, 8}, {s_buffer_load_dwordx2, 9}, {s_buffer_load_dwordx4, 10},
    {s_buffer_load_dwordx8, 11}, {s_buffer_load_dwordx16, 12}, {s_dcache_inv, 32}, {s_dcache_wb, 33},
    {s_dcache_inv_vol, 34}, {s_dcache_wb_vol, 35}, {s_memtime, 36}, {s_memrealtime, 37},
  });
  set.add(Vop1, {
    {v_nop, 0}, {v_mov_b32, 1}, {v_readfirstlane_b32, 2}, {v_cvt_i32_f64, 3}, {v_cvt_f64_i32, 4},
    {v_cvt_f32_i32, 5}, {v_cvt_f32_u32, 6}, {v_cvt_u32_f32, 7}, {v_cvt_i32_f32, 8}, {v_cvt_f16_f32, 10},
    {v_cvt_f32_f16, 11}, {v_cvt_rpi_i32_f32, 12}, {v_cvt_flr_i32_f32, 13}, {v_cvt_off_f32_i4, 14},
    {v_cvt_f32_f64, 15}, {v_cvt_f64_f32, 16}, {v_cvt_f32_ubyte0, 17}, {v_cvt_f32_ubyte1, 18},
    {v_cvt_f32_ubyte2, 19}, {v_cvt_f32_ubyte3, 20}, {v_cvt_u32_f64, 21}, {v_cvt_f64_u32, 22},
    {v_trunc_f64, 23}, {v_ceil_f64, 24}, {v_rndne_f64, 25}, {v_floor_f64, 26}, {v_fract_f32, 27},
    {v_trunc_f32, 28}, {v_ceil_f32, 29}, {v_rndne_f32, 30}, {v_floor_f32, 31}, {v_exp_f32, 32},
    {v_log_f32, 33}, {v_rcp_f32, 34}, {v_rcp_iflag_f32, 35}, {v_rsq_f32, 36}, {v_rcp_f64, 37},
    {v_rsq_f64, 38}, {v_sqrt_f32, 39}, {v_sqrt_f64, 40}, {v_sin_f32, 41}, {v_cos_f32, 42}, {v_not_b32, 43},
    {v_bfrev_b32, 44}, {v_ffbh_u32, 45}, {v_ffbl_b32, 46}, {v_ffbh_i32, 47}, {v_frexp_exp_i32_f64, 48},
    {v_frexp_mant_f64, 49}, {v_fract_f64, 50}, {v_frexp_exp_i32_f32, 51}, {v_frexp_mant_f32, 52},
    {v_movreld_b32, 54}, {v_movrels_b32, 55}, {v_movrelsd_b32, 56}, {v_cvt_f16_u16, 57}, {v_cvt_f16_i16, 58},
    {v_cvt_u16_f16, 59}, {v_cvt_i16_f16, 60}, {v_rcp_f16, 61}, {v_sqrt_f16, 62}, {v_rsq_f16, 63},
    {v_log_f16, 64}, {v_exp_f16, 65}, {v_frexp_mant_f16, 66}, {v_frexp_exp_i16_f16, 67}, {v_floor_f16, 68},
    {v_ceil_f16, 69}, {v_trunc_f16, 70}, {v_rndne_f16, 71}, {v_fract_f16, 72}, {v_sin_f16, 73},
    {v_cos_f16, 74}, {v_exp_legacy_f32, 75}, {v_log_legacy_f32, 76},
  });
  set.add(Vop2, {
    {v_cndmask_b32, 0}, {v_add_f32, 1}, {v_sub_f32, 2}, {v_subrev_f32, 3}, {v_mul_legacy_f32, 4},
    {v_mul_f32, 5}, {v_mul_i32_i24, 6}, {v_mul_hi_i32_i24, 7}, {v_mul_u32_u24, 8}, {v_mul_hi_u32_u24, 9},
    {v_min_f32, 10}, {v_max_f32, 11}, {v_min_i32, 12}, {v_max_i32, 13}, {v_min_u32, 14}, {v_max_u32, 15},
    {v_lshrrev_b32, 16}, {v_ashrrev_i32, 17}, {v_lshlrev_b32, 18}, {v_and_b32, 19}, {v_or_b32, 20},
    {v_xor_b32, 21}, {v_mac_f32, 22}, {v_madmk_f32, 23}, {v_madak_f32, 24}, {v_add_i32, 25, "v_add_u32"},
    {v_sub_i32, 26, "v_sub_u32"}, {v_subrev_i32, 27, "v_subrev_u32"}, {v_addc_u32, 28}, {v_subb_u32, 29},
    {v_subbrev_u32, 30}, {v_add_f16, 31}, {v_sub_f16, 32}, {v_subrev_f16, 33}, {v_mul_f16, 34},
    {v_mac_f16, 35}, {v_madmk_f16, 36}, {v_madak_f16, 37}, {v_add_u16, 38}, {v_sub_u16, 39},
    {v_subrev_u16, 40}, {v_mul_lo_u16, 41}, {v_lshlrev_b16, 42}, {v_lshrrev_b16, 43}, {v_ashrrev_i16, 44},
    {v_max_f16, 45}, {v_min_f16, 46}, {v_max_u16, 47}, {v_max_i16, 48}, {v_min_u16, 49}, {v_min_i16, 50},
    {v_ldexp_f16, 51},
  });
  set.add(Vopc, {
    {v_cmp_class_f32, 16}, {v_cmpx_class_f32, 17}, {v_cmp_class_f64, 18}, {v_cmpx_class_f64, 19},
    {v_cmp_class_f16, 20}, {v_cmpx_class_f16, 21}, {v_cmp_f_f16, 32}, {v_cmp_lt_f16, 33}, {v_cmp_eq_f16, 34},
    {v_cmp_le_f16, 35}, {v_cmp_gt_f16, 36}, {v_cmp_lg_f16, 37}, {v_cmp_ge_f16, 38}, {v_cmp_o_f16, 39},
    {v_cmp_u_f16, 40}, {v_cmp_nge_f16, 41}, {v_cmp_nlg_f16, 42}, {v_cmp_ngt_f16, 43}, {v_cmp_nle_f16, 44},
    {v_cmp_neq_f16, 45}, {v_cmp_nlt_f16, 46}, {v_cmp_tru_f16, 47}, {v_cmpx_f_f16, 48}, {v_cmpx_lt_f16, 49},
    {v_cmpx_eq_f16, 50}, {v_cmpx_le_f16, 51}, {v_cmpx_gt_f16, 52}, {v_cmpx_lg_f16, 53}, {v_cmpx_ge_f16, 54},
    {v_cmpx_o_f16, 55}, {v_cmpx_u_f16, 56}, {v_cmpx_nge_f16, 57}, {v_cmpx_nlg_f16, 58}, {v_cmpx_ngt_f16, 59},
    {v_cmpx_nle_f16, 60}, {v_cmpx_neq_f16, 61}, {v_cmpx_nlt_f16, 62}, {v_cmpx_tru_f16, 63}, {v_cmp_f_f32, 64},
    {v_cmp_lt_f32, 65}, {v_cmp_eq_f32, 66}, {v_cmp_le_f32, 67}, {v_cmp_gt_f32, 68}, {v_cmp_lg_f32, 69},
    {v_cmp_ge_f32, 70}, {v_cmp_o_f32, 71}, {v_cmp_u_f32, 72}, {v_cmp_nge_f32, 73}, {v_cmp_nlg_f32, 74},
    {v_cmp_ngt_f32, 75}, {v_cmp_nle_f32, 76}, {v_cmp_neq_f32, 77}, {v_cmp_nlt_f32, 78}, {v_cmp_tru_f32, 79},
    {v_cmpx_f_f32, 80}, {v_cmpx_lt_f32, 81}, {v_cmpx_eq_f32, 82}, {v_cmpx_le_f32, 83}, {v_cmpx_gt_f32, 84},
    {v_cmpx_lg_f32, 85}, {v_cmpx_ge_f32, 86}, {v_cmpx_o_f32, 87}, {v_cmpx_u_f32, 88}, {v_cmpx_nge_f32, 89},
    {v_cmpx_nlg_f32, 90}, {v_cmpx_ngt_f32, 91}, {v_cmpx_nle_f32, 92}, {v_cmpx_neq_f32, 93},
    {v_cmpx_nlt_f32, 94}, {v_cmpx_tru_f32, 95}, {v_cmp_f_f64, 96}, {v_cmp_lt_f64, 97}, {v_cmp_eq_f64, 98},
    {v_cmp_le_f64, 99}, {v_cmp_gt_f64, 100}, {v_cmp_lg_f64, 101}, {v_cmp_ge_f64, 102}, {v_cmp_o_f64, 103},
    {v_cmp_u_f64, 104}, {v_cmp_nge_f64, 105}, {v_cmp_nlg_f64, 106}, {v_cmp_ngt_f64, 107},
    {v_cmp_nle_f64, 108}, {v_cmp_neq_f64, 109}, {v_cmp_nlt_f64, 110}, {v_cmp_tru_f64, 111},
    {v_cmpx_f_f64, 112}, {v_cmpx_lt_f64, 113}, {v_cmpx_eq_f64, 114}, {v_cmpx_le_f64, 115},
    {v_cmpx_gt_f64, 116}, {v_cmpx_lg_f64, 117}, {v_cmpx_ge_f64, 118}, {v_cmpx_o_f64, 119},
    {v_cmpx_u_f64, 120}, {v_cmpx_nge_f64, 121}, {v_cmpx_nlg_f64, 122}, {v_cmpx_ngt_f64, 123},
    {v_cmpx_nle_f64, 124}, {v_cmpx_neq_f64, 125}, {v_cmpx_nlt_f64, 126}, {v_cmpx_tru_f64, 127},
    {v_cmp_f_i16, 160}, {v_cmp_lt_i16, 161}, {v_cmp_eq_i16, 162}, {v_cmp_le_i16, 163}, {v_cmp_gt_i16, 164},
    {v_cmp_ne_i16, 165}, {v_cmp_ge_i16, 166}, {v_cmp_t_i16, 167}, {v_cmp_f_u16, 168}, {v_cmp_lt_u16, 169},
    {v_cmp_eq_u16, 170}, {v_cmp_le_u16, 171}, {v_cmp_gt_u16, 172}, {v_cmp_ne_u16, 173}, {v_cmp_ge_u16, 174},
    {v_cmp_t_u16, 175}, {v_cmpx_f_i16, 176}, {v_cmpx_lt_i16, 177}, {v_cmpx_eq_i16, 178}, {v_cmpx_le_i16, 179},
    {v_cmpx_gt_i16, 180}, {v_cmpx_ne_i16, 181}, {v_cmpx_ge_i16, 182}, {v_cmpx_t_i16, 183},
    {v_cmpx_f_u16, 184}, {v_cmpx_lt_u16, 185}, {v_cmpx_eq_u16, 186}, {v_cmpx_le_u16, 187},
    {v_cmpx_gt_u16, 188}, {v_cmpx_ne_u16, 189}, {v_cmpx_ge_u16, 190}, {v_cmpx_t_u16, 191}, {v_cmp_f_i32, 192},
    {v_cmp_lt_i32, 193}, {v_cmp_eq_i32, 194}, {v_cmp_le_i32, 195}, {v_cmp_gt_i32, 196}, {v_cmp_ne_i32, 197},
    {v_cmp_ge_i32, 198}, {v_cmp_t_i32, 199}, {v_cmp_f_u32, 200}, {v_cmp_lt_u32, 201}, {v_cmp_eq_u32, 202},
    {v_cmp_le_u32, 203}, {v_cmp_gt_u32, 204}, {v_cmp_ne_u32, 205}, {v_cmp_ge_u32, 206}, {v_cmp_t_u32, 207},
    {v_cmpx_f_i32, 208}, {v_cmpx_lt_i32, 209}, {v_cmpx_eq_i32, 210}, {v_cmpx_le_i32, 211},
    {v_cmpx_gt_i32, 212}, {v_cmpx_ne_i32, 213}, {v_cmpx_ge_i32, 214}, {v_cmpx_t_i32, 215},
    {v_cmpx_f_u32, 216}, {v_cmpx_lt_u32, 217}, {v_cmpx_eq_u32, 218}, {v_cmpx_le_u32, 219},
    {v_cmpx_gt_u32, 220}, {v_cmpx_ne_u32, 221}, {v_cmpx_ge_u32, 222}, {v_cmpx_t_u32, 223}, {v_cmp_f_i64, 224},
    {v_cmp_lt_i64, 225}, {v_cmp_eq_i64, 226}, {v_cmp_le_i64, 227}, {v_cmp_gt_i64, 228}, {v_cmp_ne_i64, 229},
    {v_cmp_ge_i64, 230}, {v_cmp_t_i64, 231}, {v_cmp_f_u64, 232}, {v_cmp_lt_u64, 233}, {v_cmp_eq_u64, 234},
    {v_cmp_le_u64, 235}, {v_cmp_gt_u64, 236}, {v_cmp_ne_u64, 237}, {v_cmp_ge_u64, 238}, {v_cmp_t_u64, 239},
    {v_cmpx_f_i64, 240}, {v_cmpx_lt_i64, 241}, {v_cmpx_eq_i64, 242}, {v_cmpx_le_i64, 243},
    {v_cmpx_gt_i64, 244}, {v_cmpx_ne_i64, 245}, {v_cmpx_ge_i64, 246}, {v_cmpx_t_i64, 247},
    {v_cmpx_f_u64, 248}, {v_cmpx_lt_u64, 249}, {v_cmpx_eq_u64, 250}, {v_cmpx_le_u64, 251},
    {v_cmpx_gt_u64, 252}, {v_cmpx_ne_u64, 253}, {v_cmpx_ge_u64, 254}, {v_cmpx_t_u64, 255},
  });
  set.add(Vop3, {
    {v_mad_legacy_f32, 448}, {v_mad_f32, 449}, {v_mad_i32_i24, 450}, {v_mad_u32_u24, 451},
    {v_cubeid_f32, 452}, {v_cubesc_f32, 453}, {v_cubetc_f32, 454}, {v_cubema_f32, 455}, {v_bfe_u32, 456},
    {v_bfe_i32, 457}, {v_bfi_b32, 458}, {v_fma_f32, 459}, {v_fma_f64, 460}, {v_lerp_u8, 461},
    {v_alignbit_b32, 462}, {v_alignbyte_b32, 463}, {v_min3_f32, 464}, {v_min3_i32, 465}, {v_min3_u32, 466},
    {v_max3_f32, 467}, {v_max3_i32, 468}, {v_max3_u32, 469}, {v_med3_f32, 470}, {v_med3_i32, 471},
    {v_med3_u32, 472}, {v_sad_u8, 473}, {v_sad_hi_u8, 474}, {v_sad_u16, 475}, {v_sad_u32, 476},
    {v_cvt_pk_u8_f32, 477}, {v_div_fixup_f32, 478}, {v_div_fixup_f64, 479}, {v_div_scale_f32, 480},
    {v_div_scale_f64, 481}, {v_div_fmas_f32, 482}, {v_div_fmas_f64, 483}, {v_msad_u8, 484},
    {v_qsad_pk_u16_u8, 485}, {v_mqsad_pk_u16_u8, 486}, {v_mad_u64_u32, 488}, {v_mad_i64_i32, 489},
    {v_mad_f16, 490}, {v_mad_u16, 491}, {v_mad_i16, 492}, {v_perm_b32, 493}, {v_fma_f16, 494},
    {v_div_fixup_f16, 495}, {v_add_f64, 640}, {v_mul_f64, 641}, {v_min_f64, 642}, {v_max_f64, 643},
    {v_ldexp_f64, 644}, {v_mul_lo_u32, 645}, {v_mul_hi_u32, 646}, {v_mul_hi_i32, 647}, {v_ldexp_f32, 648},
    {v_readlane_b32, 649}, {v_writelane_b32, 650}, {v_bcnt_u32_b32, 651}, {v_mbcnt_lo_u32_b32, 652},
    {v_mbcnt_hi_u32_b32, 653}, {v_lshlrev_b64, 655}, {v_lshrrev_b64, 656}, {v_ashrrev_i64, 657},
    {v_trig_preop_f64, 658}, {v_bfm_b32, 659}, {v_cvt_pknorm_i16_f32, 660}, {v_cvt_pknorm_u16_f32, 661},
    {v_cvt_pkrtz_f16_f32, 662}, {v_cvt_pk_u16_u32, 663}, {v_cvt_pk_i16_i32, 664},
  });
  set.add(Mubuf, {
    {buffer_load_ubyte, 16}, {buffer_load_sbyte, 17}, {buffer_load_ushort, 18}, {buffer_load_sshort, 19},
    {buffer_load_dword, 20}, {buffer_load_dwordx2, 21}, {buffer_load_dwordx3, 22}, {buffer_load_dwordx4, 23},
    {buffer_store_byte, 24}, {buffer_store_short, 26}, {buffer_store_dword, 28}, {buffer_store_dwordx2, 29},
    {buffer_store_dwordx3, 30}, {buffer_store_dwordx4, 31}, {buffer_wbinvl1, 62}, {buffer_wbinvl1_vol, 63},
    {buffer_atomic_swap, 64}, {buffer_atomic_cmpswap, 65}, {buffer_atomic_add, 66}, {buffer_atomic_sub, 67},
    {buffer_atomic_smin, 68}, {buffer_atomic_umin, 69}, {buffer_atomic_smax, 70}, {buffer_atomic_umax, 71},
    {buffer_atomic_and, 72}, {buffer_atomic_or, 73}, {buffer_atomic_xor, 74}, {buffer_atomic_inc, 75},
    {buffer_atomic_dec, 76}, {buffer_atomic_swap_x2, 96}, {buffer_atomic_cmpswap_x2, 97},
    {buffer_atomic_add_x2, 98}, {buffer_atomic_sub_x2, 99}, {buffer_atomic_smin_x2, 100},
    {buffer_atomic_umin_x2, 101}, {buffer_atomic_smax_x2, 102}, {buffer_atomic_umax_x2, 103},
    {buffer_atomic_and_x2, 104}, {buffer_atomic_or_x2, 105}, {buffer_atomic_xor_x2, 106},
    {buffer_atomic_inc_x2, 107}, {buffer_atomic_dec_x2, 108},
  });
  set.add(Flat, {
    {flat_load_ubyte, 16}, {flat_load_sbyte, 17}, {flat_load_ushort, 18}, {flat_load_sshort, 19},
    {flat_load_dword, 20}, {flat_load_dwordx2, 21}, {flat_load_dwordx3, 22}, {flat_load_dwordx4, 23},
    {flat_store_byte, 24}, {flat_store_short, 26}, {flat_store_dword, 28}, {flat_store_dwordx2, 29},
    {flat_store_dwordx3, 30}, {flat_store_dwordx4, 31}, {flat_atomic_swap, 64}, {flat_atomic_cmpswap, 65},
    {flat_atomic_add, 66}, {flat_atomic_sub, 67}, {flat_atomic_smin, 68}, {flat_atomic_umin, 69},
    {flat_atomic_smax, 70}, {flat_atomic_umax, 71}, {flat_atomic_and, 72}, {flat_atomic_or, 73},
    {flat_atomic_xor, 74}, {flat_atomic_inc, 75}, {flat_atomic_dec, 76}, {flat_atomic_swap_x2, 96},
    {flat_atomic_cmpswap_x2, 97}, {flat_atomic_add_x2, 98}, {flat_atomic_sub_x2, 99},
    {flat_atomic_smin_x2, 100}, {flat_atomic_umin_x2, 101}, {flat_atomic_smax_x2, 102},
    {flat_atomic_umax_x2, 103}, {flat_atomic_and_x2, 104}, {flat_atomic_or_x2, 105},
    {flat_atomic_xor_x2, 106}, {flat_atomic_inc_x2, 107}, {flat_atomic_dec_x2, 108},
  });
  set.add(Ds, {
    {ds_gws_barrier, 157},
    {ds_add_u32, 0}, {ds_sub_u32, 1}, {ds_rsub_u32, 2}, {ds_inc_u32, 3}, {ds_dec_u32, 4}, {ds_min_i32, 5},
    {ds_max_i32, 6}, {ds_min_u32, 7}, {ds_max_u32, 8}, {ds_and_b32, 9}, {ds_or_b32, 10}, {ds_xor_b32, 11},
    {ds_mskor_b32, 12}, {ds_write_b32, 13}, {ds_write2_b32, 14}, {ds_write2st64_b32, 15}, {ds_cmpst_b32, 16},
    {ds_min_f32, 18}, {ds_max_f32, 19}, {ds_add_f32, 21}, {ds_write_b8, 30}, {ds_write_b16, 31},
    {ds_add_rtn_u32, 32}, {ds_sub_rtn_u32, 33}, {ds_rsub_rtn_u32, 34}, {ds_inc_rtn_u32, 35},
    {ds_dec_rtn_u32, 36}, {ds_min_rtn_i32, 37}, {ds_max_rtn_i32, 38}, {ds_min_rtn_u32, 39},
    {ds_max_rtn_u32, 40}, {ds_and_rtn_b32, 41}, {ds_or_rtn_b32, 42}, {ds_xor_rtn_b32, 43},
    {ds_mskor_rtn_b32, 44}, {ds_wrxchg_rtn_b32, 45}, {ds_cmpst_rtn_b32, 48}, {ds_min_rtn_f32, 50},
    {ds_max_rtn_f32, 51}, {ds_add_rtn_f32, 53}, {ds_read_b32, 54}, {ds_read2_b32, 55}, {ds_read2st64_b32, 56},
    {ds_read_i8, 57}, {ds_read_u8, 58}, {ds_read_i16, 59}, {ds_read_u16, 60}, {ds_swizzle_b32, 61},
    {ds_permute_b32, 62}, {ds_bpermute_b32, 63}, {ds_add_u64, 64}, {ds_sub_u64, 65}, {ds_rsub_u64, 66},
    {ds_inc_u64, 67}, {ds_dec_u64, 68}, {ds_min_i64, 69}, {ds_max_i64, 70}, {ds_min_u64, 71},
    {ds_max_u64, 72}, {ds_and_b64, 73}, {ds_or_b64, 74}, {ds_xor_b64, 75}, {ds_mskor_b64, 76},
    {ds_write_b64, 77}, {ds_write2_b64, 78}, {ds_write2st64_b64, 79}, {ds_cmpst_b64, 80}, {ds_min_f64, 82},
    {ds_max_f64, 83}, {ds_add_rtn_u64, 96}, {ds_sub_rtn_u64, 97}, {ds_rsub_rtn_u64, 98}, {ds_inc_rtn_u64, 99},
    {ds_dec_rtn_u64, 100}, {ds_min_rtn_i64, 101}, {ds_max_rtn_i64, 102}, {ds_min_rtn_u64, 103},
    {ds_max_rtn_u64, 104}, {ds_and_rtn_b64, 105}, {ds_or_rtn_b64, 106}, {ds_xor_rtn_b64, 107},
    {ds_mskor_rtn_b64, 108}, {ds_wrxchg_rtn_b64, 109}, {ds_cmpst_rtn_b64, 112}, {ds_min_rtn_f64, 114},
    {ds_max_rtn_f64, 115}, {ds_read_b64, 118}, {ds_read2_b64, 119}, {ds_read2st64_b64, 120},
    {ds_write_b96, 222}, {ds_write_b128, 223}, {ds_read_b96, 254}, {ds_read_b128, 255},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
