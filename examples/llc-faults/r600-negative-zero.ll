; A choice between -0.0 and a value negates the value.
; RUN: llc -mtriple=r600 -mcpu=redwood
define float @not_below_zero(float %x) {
  %positive = fcmp ogt float %x, 0.0
  %floor = select i1 %positive, float %x, float -0.0
  %negative = fcmp olt float %floor, 0.0
  %result = select i1 %negative, float -0.0, float %floor
  ret float %result
}
