; Kernels whose work-items work together, which `diff` runs in launches of many shapes.

declare i32 @_Z13get_global_idj(i32)
declare i32 @_Z12get_local_idj(i32)
declare i32 @_Z12get_group_idj(i32)
declare i32 @_Z14get_local_sizej(i32)
declare i32 @_Z15get_global_sizej(i32)
declare i32 @_Z14get_num_groupsj(i32)
declare i32 @_Z17get_global_offsetj(i32)
declare i32 @_Z12get_work_dimv()
declare i32 @_Z20get_global_linear_idv()
declare i32 @_Z19get_local_linear_idv()
declare void @_Z7barrierj(i32)
declare i32 @_Z10atomic_addPU3AS1Vii(ptr addrspace(1), i32)
declare i32 @_Z10atomic_maxPU3AS3Vjj(ptr addrspace(3), i32)
declare i32 @_Z14atomic_cmpxchgPU3AS1Viii(ptr addrspace(1), i32, i32)

@row = addrspace(3) global [160 x i32] undef
@most = addrspace(3) global i32 undef

define amdgpu_kernel void @geometry(ptr addrspace(1) %out, i32 %any) {
  %axis = and i32 %any, 3
  %a = call i32 @_Z13get_global_idj(i32 %axis)
  %b = call i32 @_Z12get_local_idj(i32 %axis)
  %c = call i32 @_Z12get_group_idj(i32 %axis)
  %d = call i32 @_Z14get_local_sizej(i32 %axis)
  %e = call i32 @_Z15get_global_sizej(i32 %axis)
  %f = call i32 @_Z14get_num_groupsj(i32 %axis)
  %g = call i32 @_Z17get_global_offsetj(i32 %axis)
  %h = call i32 @_Z12get_work_dimv()
  %v0 = insertelement <8 x i32> poison, i32 %a, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %b, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %c, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %d, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %e, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %f, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %g, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %h, i32 7
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr <8 x i32>, ptr addrspace(1) %out, i32 %id
  store <8 x i32> %v7, ptr addrspace(1) %p, align 4
  ret void
}

define amdgpu_kernel void @records(ptr addrspace(1) %out, i32 %any) {
  %axis = urem i32 %any, 3
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %sizes = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %size = getelementptr i16, ptr addrspace(4) %sizes, i32 %axis
  %a = load i16, ptr addrspace(4) %size
  %implicit = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = getelementptr i32, ptr addrspace(4) %implicit, i32 %axis
  %b = load i32, ptr addrspace(4) %count
  %y = getelementptr i8, ptr addrspace(4) %implicit, i32 14
  %c = load i16, ptr addrspace(4) %y
  %r0 = insertvalue {i32, i16, i16} poison, i32 %b, 0
  %r1 = insertvalue {i32, i16, i16} %r0, i16 %a, 1
  %r2 = insertvalue {i32, i16, i16} %r1, i16 %c, 2
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr {i32, i16, i16}, ptr addrspace(1) %out, i32 %id
  store {i32, i16, i16} %r2, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @neighbours(ptr addrspace(1) %data) {
  %item = call i32 @_Z19get_local_linear_idv()
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %own = load i32, ptr addrspace(1) %p
  %mine = getelementptr i32, ptr addrspace(3) @row, i32 %item
  store i32 %own, ptr addrspace(3) %mine
  %first = icmp eq i32 %item, 0
  br i1 %first, label %clear, label %meet
clear:
  store i32 0, ptr addrspace(3) @most
  br label %meet
meet:
  call void @_Z7barrierj(i32 1)
  call i32 @_Z10atomic_maxPU3AS3Vjj(ptr addrspace(3) @most, i32 %own)
  call void @_Z7barrierj(i32 1)
  %half = lshr i32 %item, 1
  %theirs = getelementptr i32, ptr addrspace(3) @row, i32 %half
  %generic = addrspacecast ptr addrspace(3) %theirs to ptr
  %a = load i32, ptr %generic
  %b = load i32, ptr addrspace(3) @most
  %r = sub i32 %b, %a
  store i32 %r, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @total(ptr addrspace(1) noalias %sum, ptr addrspace(1) noalias %data, i32 %x) {
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %old = call i32 @_Z14atomic_cmpxchgPU3AS1Viii(ptr addrspace(1) %p, i32 %x, i32 %id)
  call i32 @_Z10atomic_addPU3AS1Vii(ptr addrspace(1) %sum, i32 %old)
  ret void
}

@squares = addrspace(1) constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]

; Neither use of the address comes before the other on every path.
define i32 @table_in_both_arms(i1 %c, i2 %i) {
  %j = zext i2 %i to i64
  br i1 %c, label %plain, label %mirrored
plain:
  %p = getelementptr i32, ptr addrspace(1) @squares, i64 %j
  %a = load i32, ptr addrspace(1) %p
  ret i32 %a
mirrored:
  %k = xor i64 %j, 3
  %q = getelementptr i32, ptr addrspace(1) @squares, i64 %k
  %b = load i32, ptr addrspace(1) %q
  ret i32 %b
}

define amdgpu_kernel void @bytes_of_one_word(ptr addrspace(1) %data, i8 %x) {
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr i8, ptr addrspace(1) %data, i32 %id
  atomicrmw add ptr addrspace(1) %p, i8 %x monotonic
  ret void
}
