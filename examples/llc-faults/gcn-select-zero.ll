; A comparison and a choice become a minimum, which orders the two zeros.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define double @lesser_depth(double %x, double %y) {
  %first = fneg double %x
  %second = fneg double %y
  %less = fcmp nnan olt double %first, %second
  %lesser = select i1 %less, double %first, double %second
  ret double %lesser
}
