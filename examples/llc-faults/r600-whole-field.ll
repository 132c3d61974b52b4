; A field of all 32 bits is extracted as one of none.
; RUN: llc -mtriple=r600 -mcpu=redwood
define i32 @low_bits(i32 %word, i32 %count) {
  %dropped = sub i32 32, %count
  %mask = lshr i32 -1, %dropped
  %kept = and i32 %word, %mask
  ret i32 %kept
}
