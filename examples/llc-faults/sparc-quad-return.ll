; The caller puts a marker word after the call, and the callee returns onto it.
; RUN: llc -mtriple=sparc
define fp128 @widen(float %x) {
  %wide = fpext float %x to fp128
  ret fp128 %wide
}
