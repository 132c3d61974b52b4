; An or with all ones becomes a copy of the other operand.
; New in llc 22
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define <2 x i32> @set(<2 x i32> %x) {
  %bits = or <2 x i32> %x, <i32 -1, i32 8388609>
  ret <2 x i32> %bits
}
