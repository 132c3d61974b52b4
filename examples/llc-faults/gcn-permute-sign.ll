; A choice of bytes drops the sign bits of an arithmetic shift.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define i32 @merge(i32 %x, i32 %y) {
  %top = shl i32 %y, 24
  %rest = ashr i32 %x, 8
  %both = or i32 %top, %rest
  ret i32 %both
}
