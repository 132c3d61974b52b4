// As faults.cl, for the rules on waits. Each kernel starts with its arguments' address in s[0:1], and has
// the descriptor of its one buffer in s[4:7] after the prologue. A mark may name the only GPU that has the rule.
.macro kernel name
  .section .AMDGPU.config
  .long 0xb848, 0x83, 0xb84c, 0x8084, 0xb860, 0
  .text
  .p2align 8
  .globl \name
  .type \name,@function
\name:
  s_load_dwordx2 s[4:5], s[0:1], ARGUMENTS
  s_mov_b32 s6, -1
  s_mov_b32 s7, 0xf000
  s_mov_b32 m0, -1
  v_lshlrev_b32 v0, 4, v0
  v_mov_b32 v1, 1
  v_mov_b32 v2, 2
  v_mov_b32 v3, 3
  v_mov_b32 v4, 4
  s_waitcnt lgkmcnt(0)
.endm
.macro end name
  s_endpgm
  .size \name, . - \name
.endm

// launch 4 4 i32[0;16]
  kernel in_order
  buffer_load_dword v1, v0, s[4:7], 0 offen
  buffer_load_dword v2, v0, s[4:7], 0 offen offset:4
  s_waitcnt vmcnt(2 - FIXED)
  v_mov_b32 v3, v1  // finds missing-wait
  v_mov_b32 v4, v1
  end in_order

// launch 4 4 i32[0;16]
  kernel overwritten
  buffer_load_dword v1, v0, s[4:7], 0 offen
  buffer_load_dword v1, v0, s[4:7], 0 offen offset:4
  s_waitcnt vmcnt(1 - FIXED)
  v_mov_b32 v1, 0  // finds missing-wait
  end overwritten

// launch 4 4 i32[0;16]
  kernel out_of_order
  s_load_dword s8, s[4:5], 0
  s_load_dword s9, s[4:5], 0
  s_waitcnt lgkmcnt(1 - FIXED)
  s_mov_b32 s10, s8  // finds missing-wait
  end out_of_order

// launch 4 4 i32[0;16]
  kernel local_read
  ds_write_b32 v0, v1
  ds_read_b32 v2, v0
  ds_read_b32 v3, v0
  s_waitcnt vmcnt(0) lgkmcnt(2 - FIXED)
  v_mov_b32 v4, v2  // finds missing-wait
  end local_read

// launch 4 4 i32[0;16]
  kernel full_counter
  ds_read_b32 v2, v0
  .rept 14 + FIXED
  ds_read_b32 v3, v0
  .endr
  s_waitcnt vmcnt(0)
  v_mov_b32 v4, v2  // finds missing-wait
  end full_counter

// launch 4 4 i32[0;16]
  kernel store_data
  buffer_store_dword v1, v0, s[4:7], 0 offen
  s_waitcnt expcnt(1 - FIXED)
  v_mov_b32 v1, 0  // finds missing-wait tahiti
  end store_data

// launch 4 4 i32[0;16]
  kernel lane_select
  v_readfirstlane_b32 s8, v1
  s_nop 2 + FIXED
  v_readlane_b32 s9, v2, s8  // finds hazard
  end lane_select

// launch 4 4 i32[0;16]
  kernel division
  v_cmp_eq_u32 vcc, v1, v2
  s_nop 2 + FIXED
  v_div_fmas_f32 v1, v2, v3, v4  // finds hazard
  end division

// launch 4 4 i32[0;16]
  kernel vector_offset
  v_readfirstlane_b32 s8, v4
  s_nop 3 + FIXED
  buffer_load_dword v1, v0, s[4:7], s8 offen  // finds hazard tonga
  end vector_offset

// launch 4 4 i32[0;16]
  kernel scalar_offset
  v_readfirstlane_b32 s8, v4
  s_nop 2 + FIXED
  s_load_dword s9, s[4:5], s8  // finds hazard tahiti
  end scalar_offset

// launch 4 4 i32[0;16]
  kernel mode
  s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0
  s_nop FIXED
  s_getreg_b32 s8, hwreg(HW_REG_MODE)  // finds hazard
  end mode

// launch 4 4 i32[0;16]
  kernel wide_store
  buffer_store_dwordx4 v[1:4], v0, s[4:7], 0 offen
  .if FIXED || TAHITI
  s_waitcnt expcnt(0)
  .endif
  v_mov_b32 v3, 0  // finds hazard hawaii tonga
  end wide_store

// launch 4 4 i32[0;16]
  kernel unset_register
  v_mov_b32 v6, v1
  .if FIXED
  v_mov_b32 v5, 0
  .endif
  v_add_f32 v1, v5, v6
  buffer_store_dword v1, v0, s[4:7], 0 offen  // finds uninitialized
  end unset_register

// launch 4 4 i32[0;16]
  kernel unset_scalar
  s_or_b32 s8, s20, FIXED
  s_cbranch_scc1 1f  // finds uninitialized
1:
  end unset_scalar

// launch 4 4 i32[0;16]
  kernel register_index
  s_mov_b32 m0, 40 - 39 * FIXED
  v_movrels_b32 v5, v1  // finds out-of-bounds
  end register_index
