; The branch is assembled for a later revision of the processor, and is illegal on this one.
; RUN: llc -mtriple=mipsel -mattr=+dsp
define i32 @position_is_high(i32 %position) {
  call void @llvm.mips.wrdsp(i32 %position, i32 1)
  %taken = call i32 @llvm.mips.bposge32()
  ret i32 %taken
}
