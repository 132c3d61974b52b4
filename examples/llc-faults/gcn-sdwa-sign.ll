; A shift of 16 bits becomes an operand whose sign is extended to 32.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define i16 @remainder(i16 %x) {
  %high = ashr i16 %x, 8
  %rest = urem i16 %high, 511
  ret i16 %rest
}
