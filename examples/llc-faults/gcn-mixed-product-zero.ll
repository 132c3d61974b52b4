; A product that is narrowed to a half gets +0.0 added, and loses the sign of zero.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
define half @product(float %x, float %y) {
  %wide = fmul float %x, %y
  %narrow = fptrunc float %wide to half
  ret half %narrow
}
