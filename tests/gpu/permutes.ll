; The moves between lanes that came with GCN 3.

declare i32 @_Z20get_global_linear_idv()

define amdgpu_kernel void @permute(ptr addrspace(1) %data) {
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr <2 x i32>, ptr addrspace(1) %data, i32 %id
  %v = load i32, ptr addrspace(1) %p
  %from = mul i32 %id, 28
  %a = call i32 @llvm.amdgcn.ds.bpermute(i32 %from, i32 %v)
  %b = call i32 @llvm.amdgcn.ds.permute(i32 %from, i32 %v)
  %r0 = insertelement <2 x i32> poison, i32 %a, i32 0
  %r1 = insertelement <2 x i32> %r0, i32 %b, i32 1
  store <2 x i32> %r1, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @shifts(ptr addrspace(1) %data) {
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %v = load i32, ptr addrspace(1) %p
  %a = call i32 @llvm.amdgcn.update.dpp.i32(i32 %id, i32 %v, i32 273, i32 15, i32 15, i1 false)
  %b = call i32 @llvm.amdgcn.update.dpp.i32(i32 %v, i32 %a, i32 259, i32 13, i32 14, i1 true)
  %c = call i32 @llvm.amdgcn.update.dpp.i32(i32 %a, i32 %b, i32 322, i32 10, i32 15, i1 false)
  %d = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %c, i32 316, i32 15, i32 15, i1 true)
  %e = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %d, i32 321, i32 15, i32 15, i1 true)
  %r = add i32 %e, %b
  store i32 %r, ptr addrspace(1) %p
  ret void
}
