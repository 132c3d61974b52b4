; Every construct that the IR can hold, in syntax that LLVM 19 accepts.
source_filename = "language.c"
target datalayout = "e-p:64:64-i64:64"
target triple = "x86_64-unknown-linux-gnu"

%outer = type { i8, %inner, [2 x <2 x i16>] }
%inner = type <{ i32, ptr }>
%hidden = type opaque
$group = comdat any

@table = internal constant [2 x ptr] [ptr blockaddress(@jump, %left), ptr blockaddress(@jump, %right)]
@record = global %outer { i8 -1, %inner <{ i32 7, ptr @later }>, [2 x <2 x i16>] zeroinitializer }, align 16
@later = weak_odr thread_local(initialexec) global i128 -170141183460469231731687303715884105728, comdat($group)
@"odd \22name\22" = private unnamed_addr constant [4 x i8] c"a\\\0A\00", section ".rodata"
@elsewhere = external addrspace(3) global %hidden
@maybe = extern_weak global i32
@floats = global { half, float, double, x86_fp80, fp128 } { half 0xH3C00, float 1.5, double -2.5e-3,
    x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000 }
@distance = global i64 sub (i64 ptrtoint (ptr @record to i64), i64 ptrtoint (ptr @floats to i64))
@second = alias i8, getelementptr inbounds (i8, ptr @record, i64 1)
@other = alias i32 (i1), ptr @jump

declare i32 @printf(ptr nocapture readonly, ...) nounwind
declare void @take(ptr byval(%outer) align 8, ptr sret(i64), i8 signext, i16 inreg zeroext) #0

define i32 @jump(i1 %b1) {
  %target = select i1 %b1, ptr blockaddress(@jump, %left), ptr blockaddress(@jump, %right)
  indirectbr ptr %target, [label %left, label %right]
left:
  ret i32 1
right:
  unreachable
}

define internal fastcc noundef range(i32 0, 9) i32 @integers(i32 %a, i32, ptr dereferenceable(8) %p) #0 {
entry:
  %sum = add nuw nsw i32 %a, 4294967295
  %part = sdiv exact i32 %sum, %0
  %bits = or disjoint i32 %part, u0x10
  %narrow = trunc nuw i32 %bits to i7
  %wide = zext nneg i7 %narrow to i200
  %seen = load volatile i32, ptr %p, align 2, !range !0, !noundef !{}
  %less = icmp slt i32 %seen, %a
  br i1 %less, label %loop, label %done, !prof !1
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ %next, %loop ]
  %next = freeze i32 %i
  switch i32 %next, label %loop [ i32 1, label %loop
                                  i32 2, label %done ]
done:
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 1)
  %low = extractvalue { i32, i1 } %pair, 0
  %tied = call i32 asm sideeffect "", "=r,0"(i32 %low)
  %count = tail call i32 (ptr, ...) @printf(ptr noundef @"odd \22name\22", i32 %tied, double 1.0)
  ret i32 %count
}

define <4 x i32> @vectors(<2 x i32> %v, <2 x ptr> %ps) {
  %1 = mul <2 x i32> %v, splat (i32 3)
  %2 = insertelement <2 x i32> %1, i32 5, i8 1
  %3 = extractelement <2 x i32> %2, i64 0
  %4 = getelementptr nusw nuw %outer, <2 x ptr> %ps, <2 x i32> %2, i32 2
  %5 = call i32 @llvm.vector.reduce.umax.v2i32(<2 x i32> %2)
  %6 = shufflevector <2 x i32> %2, <2 x i32> <i32 1, i32 undef>, <4 x i32> <i32 3, i32 poison, i32 0, i32 0>
  ret <4 x i32> %6
}

define double @reals(float %x, ptr %list, ...) {
  %minus = fneg nnan float %x
  %product = fmul fast float %minus, 0x7FF4000000000000
  %unordered = fcmp ult float %product, 0.0
  %whole = fptosi float %product to i32
  %argument = va_arg ptr %list, double
  ret double %argument
}

define amdgpu_kernel void @memory(ptr addrspace(1) noalias %p, i32 %n) {
  %slot = alloca %outer, i32 %n, align 4, addrspace(5)
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  %nested = insertvalue %outer poison, i32 %n, 1, 0
  store %outer %nested, ptr addrspace(5) %slot
  store atomic i32 1, ptr %flat syncscope("agent") release, align 4
  %old = atomicrmw volatile umax ptr %flat, i32 2 seq_cst
  %swap = cmpxchg weak ptr %flat, i32 %old, i32 3 acq_rel acquire, align 4
  fence acquire
  call void @llvm.lifetime.start.p5(i64 4, ptr addrspace(5) %slot)
  call void @llvm.memcpy.p0.p5.i64(ptr align 4 %flat, ptr addrspace(5) %slot, i64 4, i1 false)
  call void @llvm.assume(i1 true) [ "align"(ptr %flat, i64 4) ]
  ret void
}

attributes #0 = { noinline nounwind memory(argmem: read) "frame-pointer"="all" }

!0 = !{i32 0, i32 2,
       i32 5, i32 9}
!1 = !{!"branch_weights", i32 1, i32 1000}
