; A remainder of 33 bits is computed in 32.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define <3 x i33> @digits(<3 x i33> %numbers) {
  %digits = srem <3 x i33> %numbers, <i33 7, i33 7, i33 -7>
  ret <3 x i33> %digits
}
