; The conversion becomes a test for exactly 1.0, so 1.5 gives 0.
; RUN: llc -mcpu=tahiti -mtriple=amdgcn
define i1 @whole_part(double %x) {
  %bit = fptoui double %x to i1
  ret i1 %bit
}
