; A subtraction from +0.0 becomes a negation.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define float @opposite_times(float %x, float %y) {
  %opposite = fsub float 0.0, %x
  %product = fmul float %opposite, %y
  ret float %product
}
