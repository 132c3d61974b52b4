; The bits of a negative number are taken before it is negated.
; RUN: llc -mtriple=r600 -mcpu=redwood
define float @seconds(i64 %ticks) {
  %float = sitofp i64 %ticks to float
  ret float %float
}
