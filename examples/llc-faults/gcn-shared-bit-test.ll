; Tests of a bit for zero and for one share one condition code.
; New in llc 22
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define <2 x i64> @clear(i32 %index, <2 x i64> %pair) {
  %which = and i32 %index, 1
  %cleared = insertelement <2 x i64> %pair, i64 0, i32 %which
  ret <2 x i64> %cleared
}
