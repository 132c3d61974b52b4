; Operands with many sign bits are taken for small ones, and the quotient is masked.
; RUN: llc -mtriple=r600 -mcpu=redwood
define i32 @ratio(i16 %a, i16 %b) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %q = udiv i32 %x, %y
  ret i32 %q
}
