; A quotient is cut to the width of the dividend, which the least one over -1 exceeds.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define i32 @ratio(i8 %a, i8 %b) {
  %dividend = sext i8 %a to i32
  %divisor = sext i8 %b to i32
  %ratio = sdiv i32 %dividend, %divisor
  ret i32 %ratio
}
