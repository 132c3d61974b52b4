; The sum stays in single precision, and is never rounded to half.
; RUN: llc -mcpu=tahiti -mtriple=amdgcn
define half @mean(half %a, half %b) {
  %sum = fadd half %a, %b
  %mean = fmul half %sum, 0xH3800
  ret half %mean
}
