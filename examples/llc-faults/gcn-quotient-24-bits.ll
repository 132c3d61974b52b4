; A quotient of 24 bits is estimated in a float, and is not corrected when it is too large.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define i24 @share(i24 %total, i2 %people) {
  %divisor = zext i2 %people to i24
  %share = udiv i24 %total, %divisor
  ret i24 %share
}
