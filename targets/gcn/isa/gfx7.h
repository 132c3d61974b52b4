#pragma once

#include "targets/gcn/isa/gfx6.h"

namespace lockstep::targets::gcn {

/// GCN 2, which has all operations of GCN 1 under the same opcodes.
inline constexpr InstructionSet kGfx7 = []() consteval {
  using enum Format;
  using enum Opcode;
  InstructionSet set = kGfx6;
  set.flatScratch = 104;
  set.scalarOperands = 106;
  set.maxScalarOffset = 0xfffff;
  set.localGranule = 512;
  set.hasLiteralScalarOffset = true;
  set.alignsBufferAddresses = false;
  set.checksLocalBaseAlone = false;
  set.readsStoreDataLate = false;
  set.hasDoubleDivScaleBug = false;
  set.hasDoubleFractBug = false;
  set.hasFrexpInfinityBug = false;
  set.waitStates.sgprToScalarLoad = 0;
  set.waitStates.wideStoreToWrite = 1;

  // clang-format off
  set.add(Smrd, {
    {s_dcache_inv_vol, 29},
  });
  set.add(Vop1, {
    {v_trunc_f64, 23}, {v_ceil_f64, 24}, {v_rndne_f64, 25}, {v_floor_f64, 26}, {v_log_legacy_f32, 69},
    {v_exp_legacy_f32, 70},
  });
  set.add(Vop3, {
    {v_qsad_pk_u16_u8, 370}, {v_mad_u64_u32, 374}, {v_mad_i64_i32, 375},
  });
  set.add(Mubuf, {
    {buffer_load_dwordx3, 15}, {buffer_store_dwordx3, 31}, {buffer_wbinvl1_vol, 112},
  });
  set.add(Flat, {
    {flat_load_ubyte, 8}, {flat_load_sbyte, 9}, {flat_load_ushort, 10}, {flat_load_sshort, 11},
    {flat_load_dword, 12}, {flat_load_dwordx2, 13}, {flat_load_dwordx4, 14}, {flat_load_dwordx3, 15},
    {flat_store_byte, 24}, {flat_store_short, 26}, {flat_store_dword, 28}, {flat_store_dwordx2, 29},
    {flat_store_dwordx4, 30}, {flat_store_dwordx3, 31}, {flat_atomic_swap, 48}, {flat_atomic_cmpswap, 49},
    {flat_atomic_add, 50}, {flat_atomic_sub, 51}, {flat_atomic_smin, 53}, {flat_atomic_umin, 54},
    {flat_atomic_smax, 55}, {flat_atomic_umax, 56}, {flat_atomic_and, 57}, {flat_atomic_or, 58},
    {flat_atomic_xor, 59}, {flat_atomic_inc, 60}, {flat_atomic_dec, 61}, {flat_atomic_fmin, 63},
    {flat_atomic_fmax, 64}, {flat_atomic_swap_x2, 80}, {flat_atomic_cmpswap_x2, 81}, {flat_atomic_add_x2, 82},
    {flat_atomic_sub_x2, 83}, {flat_atomic_smin_x2, 85}, {flat_atomic_umin_x2, 86}, {flat_atomic_smax_x2, 87},
    {flat_atomic_umax_x2, 88}, {flat_atomic_and_x2, 89}, {flat_atomic_or_x2, 90}, {flat_atomic_xor_x2, 91},
    {flat_atomic_inc_x2, 92}, {flat_atomic_dec_x2, 93}, {flat_atomic_fmin_x2, 95}, {flat_atomic_fmax_x2, 96},
  });
  set.add(Ds, {
    {ds_write_b96, 222}, {ds_write_b128, 223}, {ds_read_b96, 254}, {ds_read_b128, 255},
  });
  // clang-format on
  return set;
}();

}  // namespace lockstep::targets::gcn
