; The result is rounded twice: to single precision, and then to half.
; RUN: llc -mcpu=tahiti -mtriple=amdgcn
define half @tie(half %tiny) {
  %r = call half @llvm.fma.f16(half 0xH4200, half 0xH3792, half %tiny)
  ret half %r
}
