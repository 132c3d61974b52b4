; The helper answers 3 for a NaN, and only 0 is taken for true.
; RUN: llc -mtriple=sparcv9
define i1 @same_or_unordered(fp128 %a, fp128 %b) {
  %holds = fcmp ueq fp128 %a, %b
  ret i1 %holds
}
