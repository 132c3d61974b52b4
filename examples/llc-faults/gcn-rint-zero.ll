; A result of zero loses its sign.
; RUN: llc -mcpu=tahiti -mtriple=amdgcn
define double @nearest(double %x) {
  %r = call double @llvm.rint.f64(double %x)
  ret double %r
}
