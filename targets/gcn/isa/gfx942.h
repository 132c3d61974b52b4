#pragma once

#include "targets/gcn/isa/gfx90a.h"

namespace lockstep::targets::gcn {

/// CDNA 3, with 8-bit floats and sparse matrices.
inline constexpr InstructionSet kGfx942 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx90a;
  set.flagNames = {"sc0", "nt", "", "sc1"};
  set.flatBits.toLocal = 0;
  set.flatBits.hasAddress = 13;
  set.hasFastMatrices = true;
  set.negatesDoubleMatrices = true;
  set.summation = Summation::AlignedEights;
  set.scratchBase = ScratchBase::SetByHardware;
  set.waitStates.wideStoreToWrite = 2;
  set.waitStates.sgprToVector = 2;
  set.waitStates.vgprToReadLane = 1;
  set.waitStates.partToVector = 1;
  set.waitStates.transcendentalToVector = 1;
  set.hardwareRegisters[20] = HardwareRegister::Zero;

  // clang-format off
  set.remove({
    v_mac_f32, v_madmk_f32, v_madak_f32, v_mad_legacy_f32, v_mad_f32, v_mfma_i32_32x32x8_i8,
    v_mfma_i32_16x16x16_i8, v_mfma_f32_32x32x4_2b_bf16, v_mfma_f32_16x16x4_4b_bf16, v_mfma_f32_4x4x4_16b_bf16,
    v_mfma_f32_32x32x8_bf16, v_mfma_f32_16x16x16_bf16, v_mfma_f32_32x32x2_2b_bf16, v_mfma_f32_16x16x2_4b_bf16,
    v_mfma_f32_4x4x2_16b_bf16, v_mfma_f32_32x32x4_bf16, v_mfma_f32_16x16x8_bf16, flat_atomic_add_f32,
    flat_atomic_pk_add_f16, buffer_invl2, buffer_wbinvl1, buffer_wbinvl1_vol,
  });
  set.rename({
    {v_mfma_f32_32x32x1_2b_f32, "v_mfma_f32_32x32x1_2b_f32"},
    {v_mfma_f32_16x16x1_4b_f32, "v_mfma_f32_16x16x1_4b_f32"},
    {v_mfma_f32_4x4x1_16b_f32, "v_mfma_f32_4x4x1_16b_f32"},
    {v_mfma_f32_32x32x2_f32, "v_mfma_f32_32x32x2_f32"}, {v_mfma_f32_16x16x4_f32, "v_mfma_f32_16x16x4_f32"},
    {v_mfma_f32_32x32x4_2b_f16, "v_mfma_f32_32x32x4_2b_f16"},
    {v_mfma_f32_16x16x4_4b_f16, "v_mfma_f32_16x16x4_4b_f16"},
    {v_mfma_f32_4x4x4_16b_f16, "v_mfma_f32_4x4x4_16b_f16"},
    {v_mfma_f32_32x32x8_f16, "v_mfma_f32_32x32x8_f16"}, {v_mfma_f32_16x16x16_f16, "v_mfma_f32_16x16x16_f16"},
    {v_mfma_i32_32x32x4_2b_i8, "v_mfma_i32_32x32x4_2b_i8"},
    {v_mfma_i32_16x16x4_4b_i8, "v_mfma_i32_16x16x4_4b_i8"},
    {v_mfma_i32_4x4x4_16b_i8, "v_mfma_i32_4x4x4_16b_i8"}, {v_mfma_f64_16x16x4_f64, "v_mfma_f64_16x16x4_f64"},
    {v_mfma_f64_4x4x4_4b_f64, "v_mfma_f64_4x4x4_4b_f64"},
  });
  set.add(Vop1, {
    {v_mov_b64, 56}, {v_cvt_f32_fp8, 84}, {v_cvt_f32_bf8, 85}, {v_cvt_pk_f32_fp8, 86}, {v_cvt_pk_f32_bf8, 87},
  });
  set.add(Vop2, {
    {v_fmamk_f32, 23}, {v_fmaak_f32, 24},
  });
  set.add(Vop3, {
    {v_lshl_add_u64, 520}, {v_cvt_pk_fp8_f32, 674}, {v_cvt_pk_bf8_f32, 675}, {v_cvt_sr_fp8_f32, 676},
    {v_cvt_sr_bf8_f32, 677},
  });
  set.add(Vop3p, {
    {v_mfma_f32_16x16x8_xf32, 62}, {v_mfma_f32_32x32x4_xf32, 63}, {v_mfma_i32_32x32x16_i8, 86},
    {v_mfma_i32_16x16x32_i8, 87}, {v_mfma_f32_32x32x4_2b_bf16, 93}, {v_mfma_f32_16x16x4_4b_bf16, 94},
    {v_mfma_f32_4x4x4_16b_bf16, 95}, {v_mfma_f32_32x32x8_bf16, 96}, {v_mfma_f32_16x16x16_bf16, 97},
    {v_smfmac_f32_16x16x32_f16, 98}, {v_smfmac_f32_32x32x16_f16, 100}, {v_smfmac_f32_16x16x32_bf16, 102},
    {v_smfmac_f32_32x32x16_bf16, 104}, {v_smfmac_i32_16x16x64_i8, 106}, {v_smfmac_i32_32x32x32_i8, 108},
    {v_mfma_f32_16x16x32_bf8_bf8, 112}, {v_mfma_f32_16x16x32_bf8_fp8, 113},
    {v_mfma_f32_16x16x32_fp8_bf8, 114}, {v_mfma_f32_16x16x32_fp8_fp8, 115},
    {v_mfma_f32_32x32x16_bf8_bf8, 116}, {v_mfma_f32_32x32x16_bf8_fp8, 117},
    {v_mfma_f32_32x32x16_fp8_bf8, 118}, {v_mfma_f32_32x32x16_fp8_fp8, 119},
    {v_smfmac_f32_16x16x64_bf8_bf8, 120}, {v_smfmac_f32_16x16x64_bf8_fp8, 121},
    {v_smfmac_f32_16x16x64_fp8_bf8, 122}, {v_smfmac_f32_16x16x64_fp8_fp8, 123},
    {v_smfmac_f32_32x32x32_bf8_bf8, 124}, {v_smfmac_f32_32x32x32_bf8_fp8, 125},
    {v_smfmac_f32_32x32x32_fp8_bf8, 126}, {v_smfmac_f32_32x32x32_fp8_fp8, 127},
  });
  set.add(Mubuf, {
    {buffer_inv, 41},
  });
  set.add(Flat, {
    {flat_load_lds_ubyte, 38}, {flat_load_lds_sbyte, 39}, {flat_load_lds_ushort, 40},
    {flat_load_lds_sshort, 41}, {flat_load_lds_dword, 42}, {flat_atomic_add_f32, 77},
    {flat_atomic_pk_add_f16, 78}, {flat_atomic_pk_add_bf16, 82},
  });
  set.add(Ds, {
    {ds_pk_add_f16, 23}, {ds_pk_add_bf16, 24}, {ds_pk_add_rtn_f16, 183}, {ds_pk_add_rtn_bf16, 184},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
