; A kernel that ends in a store to local memory gets no end, and its clauses no addresses.
; RUN: llc -mtriple=r600 -mcpu=redwood
define amdgpu_kernel void @mark(ptr addrspace(3) %flag) {
  store i16 1, ptr addrspace(3) %flag
  ret void
}
