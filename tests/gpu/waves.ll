; What only GCN can do: operations on whole waves, and calls.

declare i32 @_Z20get_global_linear_idv()
declare i32 @_Z19get_local_linear_idv()

@row = addrspace(3) global [160 x i32] undef
@callees = addrspace(4) constant [3 x ptr] [ptr @twice, ptr @fibonacci, ptr @with_frame]

define internal ptr addrspace(1) @own(ptr addrspace(1) %data) {
  %id = call i32 @_Z20get_global_linear_idv()
  %p = getelementptr i64, ptr addrspace(1) %data, i32 %id
  ret ptr addrspace(1) %p
}

; Lanes leave the loop at different times, and only some of those that stay vote twice.
define amdgpu_kernel void @votes(ptr addrspace(1) %data) {
entry:
  %p = call ptr addrspace(1) @own(ptr addrspace(1) %data)
  %x = load i64, ptr addrspace(1) %p
  %item = call i32 @_Z19get_local_linear_idv()
  %rounds = urem i32 %item, 3
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %sum = phi i64 [0, %entry], [%merged, %latch]
  %odd = trunc i64 %x to i1
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
  %more = add i64 %sum, %all
  %turn = add i32 %i, %item
  %again = trunc i32 %turn to i1
  br i1 %again, label %some, label %latch
some:
  %active = call i64 @llvm.read_register.i64(metadata !0)
  %first = call i64 @llvm.amdgcn.readfirstlane.i64(i64 %x)
  %both = xor i64 %active, %first
  %most = add i64 %more, %both
  br label %latch
latch:
  %merged = phi i64 [%more, %loop], [%most, %some]
  %next = add i32 %i, 1
  %goes = icmp ult i32 %i, %rounds
  br i1 %goes, label %loop, label %done
done:
  %equal = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %rounds, i32 1, i32 32)
  %r = sub i64 %merged, %equal
  store i64 %r, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @lanes(ptr addrspace(1) %data, i32 %x) {
  %p = call ptr addrspace(1) @own(ptr addrspace(1) %data)
  %v = load i32, ptr addrspace(1) %p
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 %x, i32 0)
  %count = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %a = call i32 @llvm.amdgcn.readlane.i32(i32 %v, i32 1)
  %b = call i32 @llvm.amdgcn.writelane.i32(i32 %a, i32 3, i32 %count)
  %c = call i32 @llvm.amdgcn.ds.swizzle(i32 %b, i32 1055)
  %d = call i32 @llvm.amdgcn.ds.swizzle(i32 %v, i32 32795)
  %r = add i32 %c, %d
  store i32 %r, ptr addrspace(1) %p
  ret void
}

define i32 @twice(i32 %x) noinline {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @fibonacci(i32 %any) {
  %n = and i32 %any, 7
  %small = icmp ult i32 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i32 %n
step:
  %m = sub i32 %n, 1
  %k = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %m)
  %b = call i32 @fibonacci(i32 %k)
  %r = add i32 %a, %b
  ret i32 %r
}

define internal void @add_to(ptr %generic, ptr addrspace(5) %private, i32 %x) noinline {
  %a = load i32, ptr %generic
  %b = add i32 %a, %x
  store i32 %b, ptr addrspace(5) %private
  ret void
}

define i32 @with_frame(i32 %x) noinline {
  %a = alloca i32, addrspace(5)
  %b = alloca i32, addrspace(5)
  store i32 7, ptr addrspace(5) %a
  %generic = addrspacecast ptr addrspace(5) %a to ptr
  call void @add_to(ptr %generic, ptr addrspace(5) %b, i32 %x)
  %r = load i32, ptr addrspace(5) %b
  ret i32 %r
}

define i32 @through_table(i32 %which, i32 %x) {
  %i = urem i32 %which, 3
  %p = getelementptr ptr, ptr addrspace(4) @callees, i32 %i
  %f = load ptr, ptr addrspace(4) %p
  %r = call i32 %f(i32 %x)
  %s = xor i32 %r, %which
  ret i32 %s
}

define {<40 x i32>, i1} @many(<40 x i32> %v, double %d, i1 %flip) noinline {
  %last = extractelement <40 x i32> %v, i32 39
  %n = call i32 @twice(i32 %last)
  %w = insertelement <40 x i32> %v, i32 %n, i32 0
  %less = fcmp olt double %d, 2.5
  %c = xor i1 %less, %flip
  %r0 = insertvalue {<40 x i32>, i1} poison, <40 x i32> %w, 0
  %r1 = insertvalue {<40 x i32>, i1} %r0, i1 %c, 1
  ret {<40 x i32>, i1} %r1
}

define i64 @after_a_word(i32 %x, i32 %y, <8 x i64> %v, <8 x i64> %w) noinline {
  %sum = add <8 x i64> %v, %w
  %r = call i64 @llvm.vector.reduce.xor(<8 x i64> %sum)
  ret i64 %r
}

define internal i32 @exchange(i32 %v) noinline {
  %item = call i32 @_Z19get_local_linear_idv()
  %id = call i32 @_Z20get_global_linear_idv()
  %mine = getelementptr i32, ptr addrspace(3) @row, i32 %item
  store i32 %v, ptr addrspace(3) %mine
  call void @llvm.amdgcn.s.barrier()
  %first = load i32, ptr addrspace(3) @row
  %r = add i32 %first, %id
  ret i32 %r
}

define amdgpu_kernel void @callee_knows_the_launch(ptr addrspace(1) %data) {
  %p = call ptr addrspace(1) @own(ptr addrspace(1) %data)
  %v = load i32, ptr addrspace(1) %p
  %r = call i32 @exchange(i32 %v)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

!0 = !{!"exec"}
