; The extract is dropped, so the copies of the sign stay.
; RUN: llc -mcpu=tonga -mtriple=amdgcn
define i32 @top_bits(i32 %word) {
  %top = ashr i32 %word, 26
  %field = call i32 @llvm.amdgcn.ubfe.i32(i32 %top, i32 0, i32 12)
  ret i32 %field
}
