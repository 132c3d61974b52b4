#pragma once

#include "targets/gcn/isa/gfx115.h"

namespace lockstep::targets::gcn {

inline constexpr Envelope kGfx12Envelopes[] = {
    {Format::Vop1, 0b0111111, 7, 9, 8, 4},    {Format::Vopc, 0b0111110, 7, 17, 8, 4},
    {Format::Vop2, 0b0, 1, 25, 6, 4},         {Format::Sop1, 0b101111101, 9, 8, 8, 4},
    {Format::Sopc, 0b101111110, 9, 16, 7, 4}, {Format::Sopp, 0b101111111, 9, 16, 7, 4},
    {Format::Sopk, 0b1011, 4, 23, 5, 4},      {Format::Sop2, 0b10, 2, 23, 7, 4},
    {Format::Vop3p, 0b11001100, 8, 16, 7, 8}, {Format::Vop3, 0b110101, 6, 16, 10, 8},
    {Format::Ds, 0b110110, 6, 18, 8, 8},      {Format::Smem, 0b111101, 6, 13, 6, 8},
    {Format::Flat, 0b111011, 6, 14, 8, 12},   {Format::Mubuf, 0b110001, 6, 14, 8, 12},
    {Format::Vopd, 0b110010, 6, 22, 4, 8}};

inline constexpr InstructionSet::Mapping kGfx12Duals[] = {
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
    {Opcode::v_max_f32, 10, "v_dual_max_num_f32"},
    {Opcode::v_min_f32, 11, "v_dual_min_num_f32"},
    {Opcode::v_dot2_f32_f16, 12, "v_dual_dot2acc_f32_f16"},
    {Opcode::v_dot2_f32_bf16, 13, "v_dual_dot2acc_f32_bf16"},
    {Opcode::v_add_nc_u32, 16, "v_dual_add_nc_u32"},
    {Opcode::v_lshlrev_b32, 17, "v_dual_lshlrev_b32"},
    {Opcode::v_and_b32, 18, "v_dual_and_b32"},
};

/// RDNA 4, with a counter for each kind of access, split barriers and longer memory instructions.
inline constexpr InstructionSet kGfx12 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx115;
  set.envelopes = kGfx12Envelopes;
  set.duals = kGfx12Duals;
  set.bufferBits = set.flatBits = {.glc = 52, .slc = 53, .dlc = 54, .scope = 50, .hasAddress = 49};
  set.scalarBits = {.glc = 23, .slc = 24, .scope = 21};
  set.flatOffsetBits = set.scalarOffsetBits = 24;
  set.segmentShift = 24;
  set.hasScopes = true;
  set.hasIeeeMode = false;
  set.hasOcpBytes = true;
  set.matrixStyle = MatrixStyle::Divided;
  set.summation = Summation::AlignedFours;
  set.permutesInHalves = false;
  set.hasArchitectedIds = true;
  set.countsScalarsApart = true;
  for (const unsigned id : {3, 4, 15}) set.hardwareRegisters[id] = HardwareRegister::Unknown;
  set.hardwareRegisters[30] = HardwareRegister::CyclesHigh;

  // clang-format off
  set.remove({
    ds_gws_barrier,
    s_cmpk_eq_i32, s_cmpk_lg_i32, s_cmpk_gt_i32, s_cmpk_ge_i32, s_cmpk_lt_i32, s_cmpk_le_i32, s_cmpk_eq_u32,
    s_cmpk_lg_u32, s_cmpk_gt_u32, s_cmpk_ge_u32, s_cmpk_lt_u32, s_cmpk_le_u32, s_waitcnt_vscnt,
    s_waitcnt_vmcnt, s_waitcnt_expcnt, s_waitcnt_lgkmcnt, s_inst_prefetch, s_barrier, s_buffer_load_dword,
    s_buffer_load_dwordx2, s_buffer_load_dwordx4, s_buffer_load_dwordx8, s_buffer_load_dwordx16, s_gl1_inv,
    v_mov_b16, v_swap_b16, v_cmp_f_f16, v_cmp_tru_f16, v_cmp_f_f32, v_cmp_tru_f32, v_cmp_f_f64, v_cmp_tru_f64,
    v_cmp_f_i32, v_cmp_t_i32, v_cmp_f_u32, v_cmp_t_u32, v_cmp_f_i64, v_cmp_t_i64, v_cmp_f_u64, v_cmp_t_u64,
    v_cmpx_f_f16, v_cmpx_tru_f16, v_cmpx_f_f32, v_cmpx_tru_f32, v_cmpx_f_f64, v_cmpx_tru_f64, v_cmpx_f_i32,
    v_cmpx_t_i32, v_cmpx_f_u32, v_cmpx_t_u32, v_cmpx_f_i64, v_cmpx_t_i64, v_cmpx_f_u64, v_cmpx_t_u64,
    v_dot2c_f32_f16, v_fmac_legacy_f32, v_min_f32, v_max_f32, v_max_f16, v_min_f16, v_min3_f32, v_max3_f32,
    v_med3_f32, v_min3_f16, v_max3_f16, v_med3_f16, v_maxmin_f32, v_minmax_f32, v_maxmin_f16, v_minmax_f16,
    v_add_f64, v_mul_f64, v_min_f64, v_max_f64, v_lshlrev_b64, v_pk_min_f16, v_pk_max_f16, ds_cmpstore_f32,
    ds_cmpstore_rtn_f32, ds_wrap_rtn_b32, ds_cmpstore_f64, ds_cmpstore_rtn_f64, flat_atomic_fcmpswap,
    flat_atomic_csub, buffer_gl0_inv, buffer_gl1_inv, buffer_atomic_fcmpswap,
  });
  set.rename({
    {s_add_u32, "s_add_co_u32"}, {s_sub_u32, "s_sub_co_u32"}, {s_add_i32, "s_add_co_i32"},
    {s_sub_i32, "s_sub_co_i32"}, {s_addc_u32, "s_add_co_ci_u32"}, {s_subb_u32, "s_sub_co_ci_u32"},
    {s_min_f32, "s_min_num_f32"}, {s_max_f32, "s_max_num_f32"}, {s_min_f16, "s_min_num_f16"},
    {s_max_f16, "s_max_num_f16"}, {s_addk_i32, "s_addk_co_i32"}, {s_waitcnt_depctr, "s_wait_alu"},
    {v_mad_u64_u32, "v_mad_co_u64_u32"}, {v_mad_i64_i32, "v_mad_co_i64_i32"}, {ds_min_f32, "ds_min_num_f32"},
    {ds_max_f32, "ds_max_num_f32"}, {ds_min_rtn_f32, "ds_min_num_rtn_f32"},
    {ds_max_rtn_f32, "ds_max_num_rtn_f32"}, {ds_min_f64, "ds_min_num_f64"}, {ds_max_f64, "ds_max_num_f64"},
    {ds_min_rtn_f64, "ds_min_num_rtn_f64"}, {ds_max_rtn_f64, "ds_max_num_rtn_f64"},
    {flat_atomic_fmin, "flat_atomic_min_num_f32"}, {flat_atomic_fmax, "flat_atomic_max_num_f32"},
    {buffer_atomic_csub, "buffer_atomic_sub_clamp_u32"}, {buffer_atomic_fmin, "buffer_atomic_min_num_f32"},
    {buffer_atomic_fmax, "buffer_atomic_max_num_f32"},
  });
  set.add(Sop1, {
    {s_barrier_signal, 78}, {s_barrier_signal_isfirst, 79}, {s_sleep_var, 88},
  });
  set.add(Sop2, {
    {s_minimum_f32, 79}, {s_maximum_f32, 80}, {s_minimum_f16, 81}, {s_maximum_f16, 82}, {s_add_nc_u64, 83},
    {s_sub_nc_u64, 84}, {s_mul_u64, 85},
  });
  set.add(Sopp, {
    {s_barrier_wait, 20}, {s_wait_loadcnt, 64}, {s_wait_storecnt, 65}, {s_wait_samplecnt, 66},
    {s_wait_bvhcnt, 67}, {s_wait_expcnt, 68}, {s_wait_dscnt, 70}, {s_wait_kmcnt, 71},
    {s_wait_loadcnt_dscnt, 72}, {s_wait_storecnt_dscnt, 73},
  });
  set.add(Smem, {
    {s_load_b96, 5}, {s_load_i8, 8}, {s_load_u8, 9}, {s_load_i16, 10}, {s_load_u16, 11},
    {s_buffer_load_dword, 16, "s_buffer_load_b32"}, {s_buffer_load_dwordx2, 17, "s_buffer_load_b64"},
    {s_buffer_load_dwordx4, 18, "s_buffer_load_b128"}, {s_buffer_load_dwordx8, 19, "s_buffer_load_b256"},
    {s_buffer_load_dwordx16, 20, "s_buffer_load_b512"}, {s_buffer_load_b96, 21}, {s_buffer_load_i8, 24},
    {s_buffer_load_u8, 25}, {s_buffer_load_i16, 26}, {s_buffer_load_u16, 27}, {s_prefetch_inst, 36},
    {s_prefetch_inst_pc_rel, 37}, {s_prefetch_data, 38}, {s_buffer_prefetch_data, 39},
    {s_prefetch_data_pc_rel, 40},
  });
  set.add(Vop1, {
    {v_cvt_f32_fp8, 108}, {v_cvt_f32_bf8, 109}, {v_cvt_pk_f32_fp8, 110}, {v_cvt_pk_f32_bf8, 111},
  });
  set.add(Vop2, {
    {v_add_f64, 2}, {v_mul_f64, 6}, {v_min_f64, 13, "v_min_num_f64"}, {v_max_f64, 14, "v_max_num_f64"},
    {v_min_f32, 21, "v_min_num_f32"}, {v_max_f32, 22, "v_max_num_f32"}, {v_lshlrev_b64, 31},
    {v_min_f16, 48, "v_min_num_f16"}, {v_max_f16, 49, "v_max_num_f16"},
  });
  set.add(Vop3, {
    {v_min3_f32, 553, "v_min3_num_f32"}, {v_max3_f32, 554, "v_max3_num_f32"},
    {v_min3_f16, 555, "v_min3_num_f16"}, {v_max3_f16, 556, "v_max3_num_f16"}, {v_minimum3_f32, 557},
    {v_maximum3_f32, 558}, {v_minimum3_f16, 559}, {v_maximum3_f16, 560}, {v_med3_f32, 561, "v_med3_num_f32"},
    {v_med3_f16, 562, "v_med3_num_f16"}, {v_minmax_f32, 616, "v_minmax_num_f32"},
    {v_maxmin_f32, 617, "v_maxmin_num_f32"}, {v_minmax_f16, 618, "v_minmax_num_f16"},
    {v_maxmin_f16, 619, "v_maxmin_num_f16"}, {v_minimummaximum_f32, 620}, {v_maximumminimum_f32, 621},
    {v_minimummaximum_f16, 622}, {v_maximumminimum_f16, 623}, {v_s_exp_f32, 640}, {v_s_exp_f16, 641},
    {v_s_log_f32, 642}, {v_s_log_f16, 643}, {v_s_rcp_f32, 644}, {v_s_rcp_f16, 645}, {v_s_rsq_f32, 646},
    {v_s_rsq_f16, 647}, {v_s_sqrt_f32, 648}, {v_s_sqrt_f16, 649}, {v_permlane16_var_b32, 783},
    {v_permlanex16_var_b32, 784}, {v_minimum_f64, 833}, {v_maximum_f64, 834}, {v_minimum_f32, 869},
    {v_maximum_f32, 870}, {v_minimum_f16, 871}, {v_maximum_f16, 872}, {v_cvt_pk_fp8_f32, 873},
    {v_cvt_pk_bf8_f32, 874}, {v_cvt_sr_fp8_f32, 875}, {v_cvt_sr_bf8_f32, 876},
  });
  set.add(Vop3p, {
    {v_pk_min_f16, 27, "v_pk_min_num_f16"}, {v_pk_max_f16, 28, "v_pk_max_num_f16"}, {v_pk_minimum_f16, 29},
    {v_pk_maximum_f16, 30}, {v_dot4_f32_fp8_bf8, 36}, {v_dot4_f32_bf8_fp8, 37}, {v_dot4_f32_fp8_fp8, 38},
    {v_dot4_f32_bf8_bf8, 39}, {v_wmma_f32_16x16x16_fp8_fp8, 70}, {v_wmma_f32_16x16x16_fp8_bf8, 71},
    {v_wmma_f32_16x16x16_bf8_fp8, 72}, {v_wmma_f32_16x16x16_bf8_bf8, 73}, {v_wmma_i32_16x16x32_iu4, 74},
    {v_swmmac_f32_16x16x32_f16, 80}, {v_swmmac_f32_16x16x32_bf16, 81}, {v_swmmac_f16_16x16x32_f16, 82},
    {v_swmmac_bf16_16x16x32_bf16, 83}, {v_swmmac_i32_16x16x32_iu8, 84}, {v_swmmac_i32_16x16x32_iu4, 85},
    {v_swmmac_i32_16x16x64_iu4, 86}, {v_swmmac_f32_16x16x32_fp8_fp8, 87}, {v_swmmac_f32_16x16x32_fp8_bf8, 88},
    {v_swmmac_f32_16x16x32_bf8_fp8, 89}, {v_swmmac_f32_16x16x32_bf8_bf8, 90},
  });
  set.add(Mubuf, {
    {buffer_atomic_cond_sub_u32, 80}, {buffer_atomic_pk_add_f16, 89}, {buffer_atomic_pk_add_bf16, 90},
  });
  set.add(Flat, {
    {flat_atomic_csub, 55, "flat_atomic_sub_clamp_u32"}, {flat_atomic_cond_sub_u32, 80},
    {flat_atomic_pk_add_f16, 89}, {flat_atomic_pk_add_bf16, 90},
  });
  set.add(Global, {
    {global_inv, 43}, {global_wb, 44}, {global_wbinv, 79}, {global_load_tr_b128, 87},
    {global_load_tr_b64, 88},
  });
  set.add(Ds, {
    {ds_cond_sub_u32, 152}, {ds_sub_clamp_u32, 153}, {ds_pk_add_f16, 154}, {ds_pk_add_bf16, 155},
    {ds_cond_sub_rtn_u32, 168}, {ds_sub_clamp_rtn_u32, 169}, {ds_pk_add_rtn_f16, 170},
    {ds_pk_add_rtn_bf16, 171}, {ds_bpermute_fi_b32, 205},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
