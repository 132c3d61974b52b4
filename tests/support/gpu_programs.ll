; What is particular to the GPUs' back ends. Each function is held against the reference on all of them.

@first = addrspace(4) constant i32 1
@table = internal addrspace(4) constant [8 x i16] [i16 3, i16 -1, i16 4, i16 -1, i16 5, i16 -9, i16 2, i16 6], align 4
@cursor = addrspace(1) global ptr addrspace(4) getelementptr (i16, ptr addrspace(4) @table, i32 2)
@shared = addrspace(3) global [4 x i32] undef

define i32 @constant_memory(i32 %i) {
  %n = and i32 %i, 3
  %base = load ptr addrspace(4), ptr addrspace(1) @cursor
  %p = getelementptr i16, ptr addrspace(4) %base, i32 %n
  %near = load i16, ptr addrspace(4) %p
  %q = getelementptr i32, ptr addrspace(4) @table, i32 %n
  %far = load i16, ptr addrspace(4) %q, align 4
  %a = sext i16 %near to i32
  %b = zext i16 %far to i32
  %last = load volatile i16, ptr addrspace(4) getelementptr (i16, ptr addrspace(4) @table, i32 7)
  %c = zext i16 %last to i32
  %d = sub i32 %a, %b
  %r = mul i32 %c, %d
  ret i32 %r
}

define i32 @private_array(i32 %i, i32 %x) {
  %small = alloca [4 x i8], addrspace(5)
  %large = alloca [3000 x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %large, i32 2999
  store i32 17, ptr addrspace(5) %last
  %odd = and i32 %i, 1
  %n = add i32 %odd, 2998
  %p = getelementptr i32, ptr addrspace(5) %large, i32 %n
  store i32 %x, ptr addrspace(5) %p
  %word = load i32, ptr addrspace(5) %last
  store i32 %x, ptr addrspace(5) %small, align 1
  %k = lshr i32 %i, 30
  %q = getelementptr i8, ptr addrspace(5) %small, i32 %k
  %byte = load i8, ptr addrspace(5) %q
  %wide = sext i8 %byte to i32
  %r = xor i32 %word, %wide
  ret i32 %r
}

define i64 @stack_or_heap(ptr %heap, i1 %c, i64 %x) {
  %stack = alloca [700 x i64]
  %last = getelementptr i64, ptr %stack, i32 699
  store i64 5, ptr %last
  %p = select i1 %c, ptr %last, ptr %heap
  store i64 %x, ptr %p
  %r = load i64, ptr %last
  ret i64 %r
}

define i32 @private_made_generic(ptr %heap, i1 %c, i32 %x) {
  %slot = alloca i32, addrspace(5)
  store i32 5, ptr addrspace(5) %slot
  %generic = addrspacecast ptr addrspace(5) %slot to ptr
  %p = select i1 %c, ptr %generic, ptr %heap
  store i32 %x, ptr %p
  %again = addrspacecast ptr %generic to ptr addrspace(5)
  %r = load i32, ptr addrspace(5) %again
  ret i32 %r
}

define i32 @local_made_generic(ptr addrspace(3) %local, ptr %heap, i1 %c, i16 %x) {
  %generic = addrspacecast ptr addrspace(3) %local to ptr
  %p = select i1 %c, ptr %generic, ptr %heap
  %upper = getelementptr i16, ptr %p, i32 1
  store i16 %x, ptr %upper
  %r = load i32, ptr %p
  ret i32 %r
}

define amdgpu_kernel void @local_variable(ptr addrspace(1) %out, i32 %i, i32 %x) {
  %n = and i32 %i, 3
  %p = getelementptr i32, ptr addrspace(3) @shared, i32 %n
  store i32 %x, ptr addrspace(3) %p
  call void @llvm.amdgcn.s.barrier()
  %v = load i32, ptr addrspace(3) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define i32 @divide(i32 %a, i32 %b) {
  %q = udiv i32 %a, %b
  %r = srem i32 %a, %b
  %sum = add i32 %q, %r
  ret i32 %sum
}

define i128 @carries_and_shifts(i128 %a, i128 %b, i7 %n) {
  %count = zext i7 %n to i128
  %up = shl i128 %a, %count
  %down = ashr i128 %b, %count
  %sum = add i128 %up, %down
  %less = icmp ult i128 %sum, %a
  %borrow = zext i1 %less to i128
  %product = mul i128 %sum, %b
  %r = sub i128 %product, %borrow
  ret i128 %r
}

define i64 @bit_counts(i64 %a) {
  %ones = call i64 @llvm.ctpop.i64(i64 %a)
  %leading = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  %trailing = call i64 @llvm.cttz.i64(i64 %a, i1 false)
  %reversed = call i64 @llvm.bitreverse.i64(i64 %a)
  %swapped = call i64 @llvm.bswap.i64(i64 %reversed)
  %x = call i64 @llvm.fshl.i64(i64 %swapped, i64 %ones, i64 %leading)
  %r = call i64 @llvm.fshr.i64(i64 %x, i64 %a, i64 %trailing)
  ret i64 %r
}

; More live values than either unit has registers, through a loop and an if that lanes leave apart.
define i4096 @spills_across_branches(i4096 %a, i4096 %b, i2 %rounds) {
entry:
  br label %loop
loop:
  %x = phi i4096 [%a, %entry], [%y, %join]
  %y = phi i4096 [%b, %entry], [%z, %join]
  %left = phi i2 [%rounds, %entry], [%next, %join]
  %odd = trunc i4096 %x to i1
  br i1 %odd, label %mix, label %join
mix:
  %sum = add i4096 %x, %y
  br label %join
join:
  %z = phi i4096 [%sum, %mix], [%x, %loop]
  %next = sub i2 %left, 1
  %again = icmp ne i2 %left, 0
  br i1 %again, label %loop, label %done
done:
  %r = xor i4096 %z, %b
  ret i4096 %r
}

; The product's code is beyond the reach of a branch, forwards and backwards.
define i4096 @long_branches(i4096 %a, i2 %rounds) {
entry:
  br label %test
test:
  %x = phi i4096 [%a, %entry], [%product, %body]
  %left = phi i2 [%rounds, %entry], [%next, %body]
  %again = icmp ne i2 %left, 0
  br i1 %again, label %body, label %done
body:
  %product = mul i4096 %x, %a
  %next = sub i2 %left, 1
  br label %test
done:
  ret i4096 %x
}
