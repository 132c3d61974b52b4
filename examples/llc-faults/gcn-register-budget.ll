; The descriptor of private memory is moved onto the pointer to the arguments, before that is read.
; New in llc 22
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=tahiti
define amdgpu_kernel void @put(ptr addrspace(1) %out, i32 %x) "amdgpu-num-sgpr"="14" {
  store i32 %x, ptr addrspace(1) %out
  ret void
}
