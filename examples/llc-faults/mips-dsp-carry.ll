; With the DSP extension, a carry is lost after the second word.
; RUN: llc -mtriple=mipsel -mcpu=mips32r2 -mattr=+dsp
define i96 @advance(i96 %counter, i96 %step) {
  %next = add i96 %counter, %step
  ret i96 %next
}
