; Bits above the amount reach the shift.
; Not in llc 19
; RUN: llc -mtriple=x86_64
define i13 @turn(i13 %high, i13 %low, i32 %count) {
  %amount = trunc i32 %count to i13
  %r = call i13 @llvm.fshl.i13(i13 %high, i13 %low, i13 %amount)
  ret i13 %r
}
