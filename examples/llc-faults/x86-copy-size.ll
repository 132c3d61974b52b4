; The size goes to memcpy with whatever the upper half of its register holds.
; RUN: llc -mtriple=x86_64
define void @copy(ptr %to, ptr %from, i32 %size) {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 %size, i1 false)
  ret void
}
