; The remainder is computed from the exact quotient, which is poison whenever there is one.
; RUN: llc -mtriple=sparc
define i32 @share_or_rest(i32 %x) {
  %rest = srem i32 %x, 10
  %share = sdiv exact i32 %x, 10
  %left = icmp ne i32 %rest, 0
  %r = select i1 %left, i32 %rest, i32 %share
  ret i32 %r
}
