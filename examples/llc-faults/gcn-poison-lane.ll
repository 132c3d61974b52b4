; The count for a zero byte is poison, and spills into the byte beside it.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define <64 x i8> @leading_zeros(<64 x i8> %bytes) {
  %counts = call <64 x i8> @llvm.ctlz.v64i8(<64 x i8> %bytes, i1 true)
  ret <64 x i8> %counts
}
