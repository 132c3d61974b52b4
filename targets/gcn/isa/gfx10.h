#pragma once

#include "targets/gcn/isa/instruction_set.h"

namespace lockstep::targets::gcn {

inline constexpr Envelope kGfx10Envelopes[] = {
    {Format::Vop1, 0b0111111, 7, 9, 8, 4},    {Format::Vopc, 0b0111110, 7, 17, 8, 4},
    {Format::Vop2, 0b0, 1, 25, 6, 4},         {Format::Sop1, 0b101111101, 9, 8, 8, 4},
    {Format::Sopc, 0b101111110, 9, 16, 7, 4}, {Format::Sopp, 0b101111111, 9, 16, 7, 4},
    {Format::Sopk, 0b1011, 4, 23, 5, 4},      {Format::Sop2, 0b10, 2, 23, 7, 4},
    {Format::Vop3p, 0b11001100, 8, 16, 7, 8}, {Format::Vop3, 0b110101, 6, 16, 10, 8},
    {Format::Ds, 0b110110, 6, 18, 8, 8},      {Format::Smem, 0b111101, 6, 18, 8, 8},
    {Format::Flat, 0b110111, 6, 18, 7, 8},    {Format::Mubuf, 0b111000, 6, 18, 8, 8}};

/// RDNA 2. The hardware interlocks what needed wait states before.
inline constexpr InstructionSet kGfx10 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set;
  set.envelopes = kGfx10Envelopes;
  set.vop1InVop3 = 384;
  set.vop3ClampBit = 15;
  set.bufferBits = {.glc = 14, .slc = 54, .dlc = 15, .toLocal = 16, .hasAddress = 12};
  set.flatBits = {.glc = 16, .slc = 17, .dlc = 12, .toLocal = 13};
  set.scalarBits = {.glc = 16, .dlc = 14};
  set.flatOffsetBits = 12;
  set.segmentShift = 14;
  set.scalarOffsetBits = 21;
  set.scalarOffsets = ScalarOffsets::Both;
  set.waitFields = {.vmHighShift = 14, .lgkmBits = 6};
  set.scalarOperands = 106;
  set.localGranule = 512;
  set.hasSdwa = set.hasScalarSdwa = true;
  set.hasDpp = set.hasDpp8 = set.hasRowShare = true;
  set.hasWaveDpp = false;
  set.hasIntegerClamp = true;
  set.hasInlineInverseTwoPi = true;
  set.hasLongLiteral = true;
  set.hasOpSel = true;
  set.hasSpecialSources = true;
  set.hasNull = true;
  set.comparesOnlyToExec = true;
  set.keepsOtherHalf = true;
  set.flushesExtremes = true;
  set.hasWideAngles = true;
  set.hasNarrowWaves = true;
  set.permutesInHalves = true;
  set.scratchBase = ScratchBase::SetByKernel;
  set.rangeCheck = RangeCheck::BySelector;
  set.limitsLocalByM0 = false;
  set.allowsMisalignment = true;
  set.countsStoresApart = true;
  for (const unsigned id : {3, 4, 23, 24}) set.hardwareRegisters[id] = HardwareRegister::Zero;
  set.hardwareRegisters[15] = HardwareRegister::Apertures;
  set.hardwareRegisters[20] = HardwareRegister::ScratchLow;
  set.hardwareRegisters[21] = HardwareRegister::ScratchHigh;
  set.hardwareRegisters[29] = HardwareRegister::Cycles;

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
    {s_nand_saveexec_b64, 41}, {s_nor_saveexec_b64, 42}, {s_xnor_saveexec_b64, 43}, {s_quadmask_b32, 44},
    {s_quadmask_b64, 45}, {s_movrels_b32, 46}, {s_movrels_b64, 47}, {s_movreld_b32, 48}, {s_movreld_b64, 49},
    {s_abs_i32, 52}, {s_andn1_saveexec_b64, 55}, {s_orn1_saveexec_b64, 56}, {s_andn1_wrexec_b64, 57},
    {s_andn2_wrexec_b64, 58}, {s_bitreplicate_b64_b32, 59}, {s_and_saveexec_b32, 60}, {s_or_saveexec_b32, 61},
    {s_xor_saveexec_b32, 62}, {s_andn2_saveexec_b32, 63}, {s_orn2_saveexec_b32, 64},
    {s_nand_saveexec_b32, 65}, {s_nor_saveexec_b32, 66}, {s_xnor_saveexec_b32, 67},
    {s_andn1_saveexec_b32, 68}, {s_orn1_saveexec_b32, 69}, {s_andn1_wrexec_b32, 70}, {s_andn2_wrexec_b32, 71},
  });
  set.add(Sop2, {
    {s_add_u32, 0}, {s_sub_u32, 1}, {s_add_i32, 2}, {s_sub_i32, 3}, {s_addc_u32, 4}, {s_subb_u32, 5},
    {s_min_i32, 6}, {s_min_u32, 7}, {s_max_i32, 8}, {s_max_u32, 9}, {s_cselect_b32, 10}, {s_cselect_b64, 11},
    {s_and_b32, 14}, {s_and_b64, 15}, {s_or_b32, 16}, {s_or_b64, 17}, {s_xor_b32, 18}, {s_xor_b64, 19},
    {s_andn2_b32, 20}, {s_andn2_b64, 21}, {s_orn2_b32, 22}, {s_orn2_b64, 23}, {s_nand_b32, 24},
    {s_nand_b64, 25}, {s_nor_b32, 26}, {s_nor_b64, 27}, {s_xnor_b32, 28}, {s_xnor_b64, 29}, {s_lshl_b32, 30},
    {s_lshl_b64, 31}, {s_lshr_b32, 32}, {s_lshr_b64, 33}, {s_ashr_i32, 34}, {s_ashr_i64, 35}, {s_bfm_b32, 36},
    {s_bfm_b64, 37}, {s_mul_i32, 38}, {s_bfe_u32, 39}, {s_bfe_i32, 40}, {s_bfe_u64, 41}, {s_bfe_i64, 42},
    {s_absdiff_i32, 44}, {s_lshl1_add_u32, 46}, {s_lshl2_add_u32, 47}, {s_lshl3_add_u32, 48},
    {s_lshl4_add_u32, 49}, {s_pack_ll_b32_b16, 50}, {s_pack_lh_b32_b16, 51}, {s_pack_hh_b32_b16, 52},
    {s_mul_hi_u32, 53}, {s_mul_hi_i32, 54},
  });
  set.add(Sopk, {
    {s_movk_i32, 0}, {s_version, 1}, {s_cmovk_i32, 2}, {s_cmpk_eq_i32, 3}, {s_cmpk_lg_i32, 4},
    {s_cmpk_gt_i32, 5}, {s_cmpk_ge_i32, 6}, {s_cmpk_lt_i32, 7}, {s_cmpk_le_i32, 8}, {s_cmpk_eq_u32, 9},
    {s_cmpk_lg_u32, 10}, {s_cmpk_gt_u32, 11}, {s_cmpk_ge_u32, 12}, {s_cmpk_lt_u32, 13}, {s_cmpk_le_u32, 14},
    {s_addk_i32, 15}, {s_mulk_i32, 16}, {s_getreg_b32, 18}, {s_setreg_b32, 19}, {s_setreg_imm32_b32, 21},
    {s_call_b64, 22}, {s_waitcnt_vscnt, 23}, {s_waitcnt_vmcnt, 24}, {s_waitcnt_expcnt, 25},
    {s_waitcnt_lgkmcnt, 26},
  });
  set.add(Sopc, {
    {s_cmp_eq_i32, 0}, {s_cmp_lg_i32, 1}, {s_cmp_gt_i32, 2}, {s_cmp_ge_i32, 3}, {s_cmp_lt_i32, 4},
    {s_cmp_le_i32, 5}, {s_cmp_eq_u32, 6}, {s_cmp_lg_u32, 7}, {s_cmp_gt_u32, 8}, {s_cmp_ge_u32, 9},
    {s_cmp_lt_u32, 10}, {s_cmp_le_u32, 11}, {s_bitcmp0_b32, 12}, {s_bitcmp1_b32, 13}, {s_bitcmp0_b64, 14},
    {s_bitcmp1_b64, 15}, {s_cmp_eq_u64, 18}, {s_cmp_lg_u64, 19},
  });
  set.add(Sopp, {
    {s_nop, 0}, {s_endpgm, 1}, {s_branch, 2}, {s_wakeup, 3}, {s_cbranch_scc0, 4}, {s_cbranch_scc1, 5},
    {s_cbranch_vccz, 6}, {s_cbranch_vccnz, 7}, {s_cbranch_execz, 8}, {s_cbranch_execnz, 9}, {s_barrier, 10},
    {s_waitcnt, 12}, {s_sethalt, 13}, {s_sleep, 14}, {s_setprio, 15}, {s_sendmsg, 16}, {s_trap, 18},
    {s_icache_inv, 19}, {s_incperflevel, 20}, {s_decperflevel, 21}, {s_ttracedata, 22}, {s_code_end, 31},
    {s_inst_prefetch, 32}, {s_clause, 33}, {s_wait_idle, 34}, {s_waitcnt_depctr, 35}, {s_round_mode, 36},
    {s_denorm_mode, 37}, {s_ttracedata_imm, 40},
  });
  set.add(Smem, {
    {s_load_dword, 0}, {s_load_dwordx2, 1}, {s_load_dwordx4, 2}, {s_load_dwordx8, 3}, {s_load_dwordx16, 4},
    {s_buffer_load_dword, 8}, {s_buffer_load_dwordx2, 9}, {s_buffer_load_dwordx4, 10},
    {s_buffer_load_dwordx8, 11}, {s_buffer_load_dwordx16, 12}, {s_gl1_inv, 31}, {s_dcache_inv, 32},
    {s_memtime, 36}, {s_memrealtime, 37},
  });
  set.add(Vop1, {
    {v_nop, 0}, {v_mov_b32, 1}, {v_readfirstlane_b32, 2}, {v_cvt_i32_f64, 3}, {v_cvt_f64_i32, 4},
    {v_cvt_f32_i32, 5}, {v_cvt_f32_u32, 6}, {v_cvt_u32_f32, 7}, {v_cvt_i32_f32, 8}, {v_cvt_f16_f32, 10},
    {v_cvt_f32_f16, 11}, {v_cvt_rpi_i32_f32, 12}, {v_cvt_flr_i32_f32, 13}, {v_cvt_off_f32_i4, 14},
    {v_cvt_f32_f64, 15}, {v_cvt_f64_f32, 16}, {v_cvt_f32_ubyte0, 17}, {v_cvt_f32_ubyte1, 18},
    {v_cvt_f32_ubyte2, 19}, {v_cvt_f32_ubyte3, 20}, {v_cvt_u32_f64, 21}, {v_cvt_f64_u32, 22},
    {v_trunc_f64, 23}, {v_ceil_f64, 24}, {v_rndne_f64, 25}, {v_floor_f64, 26}, {v_fract_f32, 32},
    {v_trunc_f32, 33}, {v_ceil_f32, 34}, {v_rndne_f32, 35}, {v_floor_f32, 36}, {v_exp_f32, 37},
    {v_log_f32, 39}, {v_rcp_f32, 42}, {v_rcp_iflag_f32, 43}, {v_rsq_f32, 46}, {v_rcp_f64, 47},
    {v_rsq_f64, 49}, {v_sqrt_f32, 51}, {v_sqrt_f64, 52}, {v_sin_f32, 53}, {v_cos_f32, 54}, {v_not_b32, 55},
    {v_bfrev_b32, 56}, {v_ffbh_u32, 57}, {v_ffbl_b32, 58}, {v_ffbh_i32, 59}, {v_frexp_exp_i32_f64, 60},
    {v_frexp_mant_f64, 61}, {v_fract_f64, 62}, {v_frexp_exp_i32_f32, 63}, {v_frexp_mant_f32, 64},
    {v_movreld_b32, 66}, {v_movrels_b32, 67}, {v_movrelsd_b32, 68}, {v_cvt_f16_u16, 80}, {v_cvt_f16_i16, 81},
    {v_cvt_u16_f16, 82}, {v_cvt_i16_f16, 83}, {v_rcp_f16, 84}, {v_sqrt_f16, 85}, {v_rsq_f16, 86},
    {v_log_f16, 87}, {v_exp_f16, 88}, {v_frexp_mant_f16, 89}, {v_frexp_exp_i16_f16, 90}, {v_floor_f16, 91},
    {v_ceil_f16, 92}, {v_trunc_f16, 93}, {v_rndne_f16, 94}, {v_fract_f16, 95}, {v_sin_f16, 96},
    {v_cos_f16, 97}, {v_sat_pk_u8_i16, 98}, {v_cvt_norm_i16_f16, 99}, {v_cvt_norm_u16_f16, 100},
    {v_swap_b32, 101},
  });
  set.add(Vop2, {
    {v_cndmask_b32, 1}, {v_dot2c_f32_f16, 2}, {v_add_f32, 3}, {v_sub_f32, 4}, {v_subrev_f32, 5},
    {v_fmac_legacy_f32, 6}, {v_mul_legacy_f32, 7}, {v_mul_f32, 8}, {v_mul_i32_i24, 9}, {v_mul_hi_i32_i24, 10},
    {v_mul_u32_u24, 11}, {v_mul_hi_u32_u24, 12}, {v_dot4c_i32_i8, 13}, {v_min_f32, 15}, {v_max_f32, 16},
    {v_min_i32, 17}, {v_max_i32, 18}, {v_min_u32, 19}, {v_max_u32, 20}, {v_lshrrev_b32, 22},
    {v_ashrrev_i32, 24}, {v_lshlrev_b32, 26}, {v_and_b32, 27}, {v_or_b32, 28}, {v_xor_b32, 29},
    {v_xnor_b32, 30}, {v_add_nc_u32, 37}, {v_sub_nc_u32, 38}, {v_subrev_nc_u32, 39},
    {v_addc_u32, 40, "v_add_co_ci_u32"}, {v_subb_u32, 41, "v_sub_co_ci_u32"},
    {v_subbrev_u32, 42, "v_subrev_co_ci_u32"}, {v_fmac_f32, 43}, {v_fmamk_f32, 44}, {v_fmaak_f32, 45},
    {v_cvt_pkrtz_f16_f32, 47}, {v_add_f16, 50}, {v_sub_f16, 51}, {v_subrev_f16, 52}, {v_mul_f16, 53},
    {v_fmac_f16, 54}, {v_fmamk_f16, 55}, {v_fmaak_f16, 56}, {v_max_f16, 57}, {v_min_f16, 58},
    {v_ldexp_f16, 59}, {v_pk_fmac_f16, 60},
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
    {v_cmp_lt_i16, 137}, {v_cmp_eq_i16, 138}, {v_cmp_le_i16, 139}, {v_cmp_gt_i16, 140}, {v_cmp_ne_i16, 141},
    {v_cmp_ge_i16, 142}, {v_cmp_class_f16, 143}, {v_cmpx_f_i32, 144}, {v_cmpx_lt_i32, 145},
    {v_cmpx_eq_i32, 146}, {v_cmpx_le_i32, 147}, {v_cmpx_gt_i32, 148}, {v_cmpx_ne_i32, 149},
    {v_cmpx_ge_i32, 150}, {v_cmpx_t_i32, 151}, {v_cmpx_class_f32, 152}, {v_cmpx_lt_i16, 153},
    {v_cmpx_eq_i16, 154}, {v_cmpx_le_i16, 155}, {v_cmpx_gt_i16, 156}, {v_cmpx_ne_i16, 157},
    {v_cmpx_ge_i16, 158}, {v_cmpx_class_f16, 159}, {v_cmp_f_i64, 160}, {v_cmp_lt_i64, 161},
    {v_cmp_eq_i64, 162}, {v_cmp_le_i64, 163}, {v_cmp_gt_i64, 164}, {v_cmp_ne_i64, 165}, {v_cmp_ge_i64, 166},
    {v_cmp_t_i64, 167}, {v_cmp_class_f64, 168}, {v_cmp_lt_u16, 169}, {v_cmp_eq_u16, 170}, {v_cmp_le_u16, 171},
    {v_cmp_gt_u16, 172}, {v_cmp_ne_u16, 173}, {v_cmp_ge_u16, 174}, {v_cmpx_f_i64, 176}, {v_cmpx_lt_i64, 177},
    {v_cmpx_eq_i64, 178}, {v_cmpx_le_i64, 179}, {v_cmpx_gt_i64, 180}, {v_cmpx_ne_i64, 181},
    {v_cmpx_ge_i64, 182}, {v_cmpx_t_i64, 183}, {v_cmpx_class_f64, 184}, {v_cmpx_lt_u16, 185},
    {v_cmpx_eq_u16, 186}, {v_cmpx_le_u16, 187}, {v_cmpx_gt_u16, 188}, {v_cmpx_ne_u16, 189},
    {v_cmpx_ge_u16, 190}, {v_cmp_f_u32, 192}, {v_cmp_lt_u32, 193}, {v_cmp_eq_u32, 194}, {v_cmp_le_u32, 195},
    {v_cmp_gt_u32, 196}, {v_cmp_ne_u32, 197}, {v_cmp_ge_u32, 198}, {v_cmp_t_u32, 199}, {v_cmp_f_f16, 200},
    {v_cmp_lt_f16, 201}, {v_cmp_eq_f16, 202}, {v_cmp_le_f16, 203}, {v_cmp_gt_f16, 204}, {v_cmp_lg_f16, 205},
    {v_cmp_ge_f16, 206}, {v_cmp_o_f16, 207}, {v_cmpx_f_u32, 208}, {v_cmpx_lt_u32, 209}, {v_cmpx_eq_u32, 210},
    {v_cmpx_le_u32, 211}, {v_cmpx_gt_u32, 212}, {v_cmpx_ne_u32, 213}, {v_cmpx_ge_u32, 214},
    {v_cmpx_t_u32, 215}, {v_cmpx_f_f16, 216}, {v_cmpx_lt_f16, 217}, {v_cmpx_eq_f16, 218},
    {v_cmpx_le_f16, 219}, {v_cmpx_gt_f16, 220}, {v_cmpx_lg_f16, 221}, {v_cmpx_ge_f16, 222},
    {v_cmpx_o_f16, 223}, {v_cmp_f_u64, 224}, {v_cmp_lt_u64, 225}, {v_cmp_eq_u64, 226}, {v_cmp_le_u64, 227},
    {v_cmp_gt_u64, 228}, {v_cmp_ne_u64, 229}, {v_cmp_ge_u64, 230}, {v_cmp_t_u64, 231}, {v_cmp_u_f16, 232},
    {v_cmp_nge_f16, 233}, {v_cmp_nlg_f16, 234}, {v_cmp_ngt_f16, 235}, {v_cmp_nle_f16, 236},
    {v_cmp_neq_f16, 237}, {v_cmp_nlt_f16, 238}, {v_cmp_tru_f16, 239}, {v_cmpx_f_u64, 240},
    {v_cmpx_lt_u64, 241}, {v_cmpx_eq_u64, 242}, {v_cmpx_le_u64, 243}, {v_cmpx_gt_u64, 244},
    {v_cmpx_ne_u64, 245}, {v_cmpx_ge_u64, 246}, {v_cmpx_t_u64, 247}, {v_cmpx_u_f16, 248},
    {v_cmpx_nge_f16, 249}, {v_cmpx_nlg_f16, 250}, {v_cmpx_ngt_f16, 251}, {v_cmpx_nle_f16, 252},
    {v_cmpx_neq_f16, 253}, {v_cmpx_nlt_f16, 254}, {v_cmpx_tru_f16, 255},
  });
  set.add(Vop3, {
    {v_fma_legacy_f32, 320}, {v_mad_i32_i24, 322}, {v_mad_u32_u24, 323}, {v_cubeid_f32, 324},
    {v_cubesc_f32, 325}, {v_cubetc_f32, 326}, {v_cubema_f32, 327}, {v_bfe_u32, 328}, {v_bfe_i32, 329},
    {v_bfi_b32, 330}, {v_fma_f32, 331}, {v_fma_f64, 332}, {v_lerp_u8, 333}, {v_alignbit_b32, 334},
    {v_alignbyte_b32, 335}, {v_mullit_f32, 336}, {v_min3_f32, 337}, {v_min3_i32, 338}, {v_min3_u32, 339},
    {v_max3_f32, 340}, {v_max3_i32, 341}, {v_max3_u32, 342}, {v_med3_f32, 343}, {v_med3_i32, 344},
    {v_med3_u32, 345}, {v_sad_u8, 346}, {v_sad_hi_u8, 347}, {v_sad_u16, 348}, {v_sad_u32, 349},
    {v_cvt_pk_u8_f32, 350}, {v_div_fixup_f32, 351}, {v_div_fixup_f64, 352}, {v_add_f64, 356},
    {v_mul_f64, 357}, {v_min_f64, 358}, {v_max_f64, 359}, {v_ldexp_f64, 360}, {v_mul_lo_u32, 361},
    {v_mul_hi_u32, 362}, {v_mul_hi_i32, 364}, {v_div_scale_f32, 365}, {v_div_scale_f64, 366},
    {v_div_fmas_f32, 367}, {v_div_fmas_f64, 368}, {v_msad_u8, 369}, {v_qsad_pk_u16_u8, 370},
    {v_mqsad_pk_u16_u8, 371}, {v_trig_preop_f64, 372}, {v_mqsad_u32_u8, 373}, {v_mad_u64_u32, 374},
    {v_mad_i64_i32, 375}, {v_xor3_b32, 376}, {v_lshlrev_b64, 767}, {v_lshrrev_b64, 768}, {v_ashrrev_i64, 769},
    {v_add_u16, 771, "v_add_nc_u16"}, {v_sub_u16, 772, "v_sub_nc_u16"}, {v_mul_lo_u16, 773},
    {v_lshrrev_b16, 775}, {v_ashrrev_i16, 776}, {v_max_u16, 777}, {v_max_i16, 778}, {v_min_u16, 779},
    {v_min_i16, 780}, {v_add_i16, 781, "v_add_nc_i16"}, {v_sub_i16, 782, "v_sub_nc_i16"},
    {v_add_i32, 783, "v_add_co_u32"}, {v_sub_i32, 784, "v_sub_co_u32"}, {v_pack_b32_f16, 785},
    {v_cvt_pknorm_i16_f16, 786}, {v_cvt_pknorm_u16_f16, 787}, {v_lshlrev_b16, 788},
    {v_subrev_i32, 793, "v_subrev_co_u32"}, {v_mad_u16, 832}, {v_perm_b32, 836}, {v_xad_u32, 837},
    {v_lshl_add_u32, 838}, {v_add_lshl_u32, 839}, {v_fma_f16, 843}, {v_min3_f16, 849}, {v_min3_i16, 850},
    {v_min3_u16, 851}, {v_max3_f16, 852}, {v_max3_i16, 853}, {v_max3_u16, 854}, {v_med3_f16, 855},
    {v_med3_i16, 856}, {v_med3_u16, 857}, {v_mad_i16, 862}, {v_div_fixup_f16, 863}, {v_readlane_b32, 864},
    {v_writelane_b32, 865}, {v_ldexp_f32, 866}, {v_bfm_b32, 867}, {v_bcnt_u32_b32, 868},
    {v_mbcnt_lo_u32_b32, 869}, {v_mbcnt_hi_u32_b32, 870}, {v_cvt_pknorm_i16_f32, 872},
    {v_cvt_pknorm_u16_f32, 873}, {v_cvt_pk_u16_u32, 874}, {v_cvt_pk_i16_i32, 875}, {v_add3_u32, 877},
    {v_lshl_or_b32, 879}, {v_and_or_b32, 881}, {v_or3_b32, 882}, {v_mad_u32_u16, 883}, {v_mad_i32_i16, 885},
    {v_sub_nc_i32, 886}, {v_permlane16_b32, 887}, {v_permlanex16_b32, 888}, {v_add_nc_i32, 895},
  });
  set.add(Vop3p, {
    {v_pk_mad_i16, 0}, {v_pk_mul_lo_u16, 1}, {v_pk_add_i16, 2}, {v_pk_sub_i16, 3}, {v_pk_lshlrev_b16, 4},
    {v_pk_lshrrev_b16, 5}, {v_pk_ashrrev_i16, 6}, {v_pk_max_i16, 7}, {v_pk_min_i16, 8}, {v_pk_mad_u16, 9},
    {v_pk_add_u16, 10}, {v_pk_sub_u16, 11}, {v_pk_max_u16, 12}, {v_pk_min_u16, 13}, {v_pk_fma_f16, 14},
    {v_pk_add_f16, 15}, {v_pk_mul_f16, 16}, {v_pk_min_f16, 17}, {v_pk_max_f16, 18}, {v_dot2_f32_f16, 19},
    {v_dot2_i32_i16, 20}, {v_dot2_u32_u16, 21}, {v_dot4_i32_i8, 22}, {v_dot4_u32_u8, 23}, {v_dot8_i32_i4, 24},
    {v_dot8_u32_u4, 25}, {v_fma_mix_f32, 32}, {v_fma_mixlo_f16, 33}, {v_fma_mixhi_f16, 34},
  });
  set.add(Mubuf, {
    {buffer_load_ubyte, 8}, {buffer_load_sbyte, 9}, {buffer_load_ushort, 10}, {buffer_load_sshort, 11},
    {buffer_load_dword, 12}, {buffer_load_dwordx2, 13}, {buffer_load_dwordx4, 14}, {buffer_load_dwordx3, 15},
    {buffer_store_byte, 24}, {buffer_store_byte_d16_hi, 25}, {buffer_store_short, 26},
    {buffer_store_short_d16_hi, 27}, {buffer_store_dword, 28}, {buffer_store_dwordx2, 29},
    {buffer_store_dwordx4, 30}, {buffer_store_dwordx3, 31}, {buffer_load_ubyte_d16, 32},
    {buffer_load_ubyte_d16_hi, 33}, {buffer_load_sbyte_d16, 34}, {buffer_load_sbyte_d16_hi, 35},
    {buffer_load_short_d16, 36}, {buffer_load_short_d16_hi, 37}, {buffer_atomic_swap, 48},
    {buffer_atomic_cmpswap, 49}, {buffer_atomic_add, 50}, {buffer_atomic_sub, 51}, {buffer_atomic_csub, 52},
    {buffer_atomic_smin, 53}, {buffer_atomic_umin, 54}, {buffer_atomic_smax, 55}, {buffer_atomic_umax, 56},
    {buffer_atomic_and, 57}, {buffer_atomic_or, 58}, {buffer_atomic_xor, 59}, {buffer_atomic_inc, 60},
    {buffer_atomic_dec, 61}, {buffer_atomic_fcmpswap, 62}, {buffer_atomic_fmin, 63}, {buffer_atomic_fmax, 64},
    {buffer_atomic_swap_x2, 80}, {buffer_atomic_cmpswap_x2, 81}, {buffer_atomic_add_x2, 82},
    {buffer_atomic_sub_x2, 83}, {buffer_atomic_smin_x2, 85}, {buffer_atomic_umin_x2, 86},
    {buffer_atomic_smax_x2, 87}, {buffer_atomic_umax_x2, 88}, {buffer_atomic_and_x2, 89},
    {buffer_atomic_or_x2, 90}, {buffer_atomic_xor_x2, 91}, {buffer_atomic_inc_x2, 92},
    {buffer_atomic_dec_x2, 93}, {buffer_atomic_fcmpswap_x2, 94}, {buffer_atomic_fmin_x2, 95},
    {buffer_atomic_fmax_x2, 96}, {buffer_gl0_inv, 113}, {buffer_gl1_inv, 114},
  });
  set.add(Flat, {
    {flat_load_ubyte, 8}, {flat_load_sbyte, 9}, {flat_load_ushort, 10}, {flat_load_sshort, 11},
    {flat_load_dword, 12}, {flat_load_dwordx2, 13}, {flat_load_dwordx4, 14}, {flat_load_dwordx3, 15},
    {flat_store_byte, 24}, {flat_store_byte_d16_hi, 25}, {flat_store_short, 26},
    {flat_store_short_d16_hi, 27}, {flat_store_dword, 28}, {flat_store_dwordx2, 29}, {flat_store_dwordx4, 30},
    {flat_store_dwordx3, 31}, {flat_load_ubyte_d16, 32}, {flat_load_ubyte_d16_hi, 33},
    {flat_load_sbyte_d16, 34}, {flat_load_sbyte_d16_hi, 35}, {flat_load_short_d16, 36},
    {flat_load_short_d16_hi, 37}, {flat_atomic_swap, 48}, {flat_atomic_cmpswap, 49}, {flat_atomic_add, 50},
    {flat_atomic_sub, 51}, {flat_atomic_smin, 53}, {flat_atomic_umin, 54}, {flat_atomic_smax, 55},
    {flat_atomic_umax, 56}, {flat_atomic_and, 57}, {flat_atomic_or, 58}, {flat_atomic_xor, 59},
    {flat_atomic_inc, 60}, {flat_atomic_dec, 61}, {flat_atomic_fcmpswap, 62}, {flat_atomic_fmin, 63},
    {flat_atomic_fmax, 64}, {flat_atomic_swap_x2, 80}, {flat_atomic_cmpswap_x2, 81}, {flat_atomic_add_x2, 82},
    {flat_atomic_sub_x2, 83}, {flat_atomic_smin_x2, 85}, {flat_atomic_umin_x2, 86}, {flat_atomic_smax_x2, 87},
    {flat_atomic_umax_x2, 88}, {flat_atomic_and_x2, 89}, {flat_atomic_or_x2, 90}, {flat_atomic_xor_x2, 91},
    {flat_atomic_inc_x2, 92}, {flat_atomic_dec_x2, 93}, {flat_atomic_fcmpswap_x2, 94},
    {flat_atomic_fmin_x2, 95}, {flat_atomic_fmax_x2, 96},
  });
  set.add(Global, {
    {global_load_dword_addtid, 22}, {global_store_dword_addtid, 23}, {flat_atomic_csub, 52},
  });
  set.add(Ds, {
    {ds_gws_barrier, 29},
    {ds_add_u32, 0}, {ds_sub_u32, 1}, {ds_rsub_u32, 2}, {ds_inc_u32, 3}, {ds_dec_u32, 4}, {ds_min_i32, 5},
    {ds_max_i32, 6}, {ds_min_u32, 7}, {ds_max_u32, 8}, {ds_and_b32, 9}, {ds_or_b32, 10}, {ds_xor_b32, 11},
    {ds_mskor_b32, 12}, {ds_write_b32, 13}, {ds_write2_b32, 14}, {ds_write2st64_b32, 15}, {ds_cmpst_b32, 16},
    {ds_cmpst_f32, 17}, {ds_min_f32, 18}, {ds_max_f32, 19}, {ds_nop, 20}, {ds_add_f32, 21}, {ds_write_b8, 30},
    {ds_write_b16, 31}, {ds_add_rtn_u32, 32}, {ds_sub_rtn_u32, 33}, {ds_rsub_rtn_u32, 34},
    {ds_inc_rtn_u32, 35}, {ds_dec_rtn_u32, 36}, {ds_min_rtn_i32, 37}, {ds_max_rtn_i32, 38},
    {ds_min_rtn_u32, 39}, {ds_max_rtn_u32, 40}, {ds_and_rtn_b32, 41}, {ds_or_rtn_b32, 42},
    {ds_xor_rtn_b32, 43}, {ds_mskor_rtn_b32, 44}, {ds_wrxchg_rtn_b32, 45}, {ds_wrxchg2_rtn_b32, 46},
    {ds_wrxchg2st64_rtn_b32, 47}, {ds_cmpst_rtn_b32, 48}, {ds_cmpst_rtn_f32, 49}, {ds_min_rtn_f32, 50},
    {ds_max_rtn_f32, 51}, {ds_wrap_rtn_b32, 52}, {ds_swizzle_b32, 53}, {ds_read_b32, 54}, {ds_read2_b32, 55},
    {ds_read2st64_b32, 56}, {ds_read_i8, 57}, {ds_read_u8, 58}, {ds_read_i16, 59}, {ds_read_u16, 60},
    {ds_consume, 61}, {ds_append, 62}, {ds_add_u64, 64}, {ds_sub_u64, 65}, {ds_rsub_u64, 66},
    {ds_inc_u64, 67}, {ds_dec_u64, 68}, {ds_min_i64, 69}, {ds_max_i64, 70}, {ds_min_u64, 71},
    {ds_max_u64, 72}, {ds_and_b64, 73}, {ds_or_b64, 74}, {ds_xor_b64, 75}, {ds_mskor_b64, 76},
    {ds_write_b64, 77}, {ds_write2_b64, 78}, {ds_write2st64_b64, 79}, {ds_cmpst_b64, 80}, {ds_cmpst_f64, 81},
    {ds_min_f64, 82}, {ds_max_f64, 83}, {ds_add_rtn_f32, 85}, {ds_add_rtn_u64, 96}, {ds_sub_rtn_u64, 97},
    {ds_rsub_rtn_u64, 98}, {ds_inc_rtn_u64, 99}, {ds_dec_rtn_u64, 100}, {ds_min_rtn_i64, 101},
    {ds_max_rtn_i64, 102}, {ds_min_rtn_u64, 103}, {ds_max_rtn_u64, 104}, {ds_and_rtn_b64, 105},
    {ds_or_rtn_b64, 106}, {ds_xor_rtn_b64, 107}, {ds_mskor_rtn_b64, 108}, {ds_wrxchg_rtn_b64, 109},
    {ds_wrxchg2_rtn_b64, 110}, {ds_wrxchg2st64_rtn_b64, 111}, {ds_cmpst_rtn_b64, 112},
    {ds_cmpst_rtn_f64, 113}, {ds_min_rtn_f64, 114}, {ds_max_rtn_f64, 115}, {ds_read_b64, 118},
    {ds_read2_b64, 119}, {ds_read2st64_b64, 120}, {ds_write_b8_d16_hi, 160}, {ds_write_b16_d16_hi, 161},
    {ds_read_u8_d16, 162}, {ds_read_u8_d16_hi, 163}, {ds_read_i8_d16, 164}, {ds_read_i8_d16_hi, 165},
    {ds_read_u16_d16, 166}, {ds_read_u16_d16_hi, 167}, {ds_write_addtid_b32, 176}, {ds_read_addtid_b32, 177},
    {ds_permute_b32, 178}, {ds_bpermute_b32, 179}, {ds_write_b96, 222}, {ds_write_b128, 223},
    {ds_read_b96, 254}, {ds_read_b128, 255},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
