; Floats, calls, stacks, atomics and packed vectors, for the reference to judge.

define double @manyFloats(float %a, i32 %b, double %c, float %d, double %e, i64 %f, double %g, float %h, double %i) noinline {
  %ad = fadd float %a, %d
  %adh = fmul float %ad, %h
  %wide = fpext float %adh to double
  %ce = fsub double %c, %e
  %gi = fdiv double %g, %i
  %whole = sitofp i32 %b to double
  %long = sitofp i64 %f to double
  %x = fadd double %wide, %ce
  %y = fadd double %gi, %whole
  %z = fmul double %x, %y
  %r = fsub double %z, %long
  ret double %r
}

; The arguments change places, and a double lives across the calls.
define double @passesFloats(double %x, float %y, i32 %n) {
  %first = call double @manyFloats(float %y, i32 %n, double %x, float 1.5, double 0.25, i64 -3, double %x, float %y, double 8.0)
  %second = call double @manyFloats(float 2.0, i32 7, double %first, float %y, double %x, i64 4294967296, double 3.0, float 0.5, double %x)
  %r = fadd double %first, %second
  ret double %r
}

define { float, double, float, double } @fromIntegers(i64 %a, i32 %b) {
  %signed = sitofp i64 %a to float
  %unsigned = uitofp i64 %a to double
  %narrow = uitofp i64 %a to float
  %word = uitofp i32 %b to double
  %one = insertvalue { float, double, float, double } poison, float %signed, 0
  %two = insertvalue { float, double, float, double } %one, double %unsigned, 1
  %three = insertvalue { float, double, float, double } %two, float %narrow, 2
  %r = insertvalue { float, double, float, double } %three, double %word, 3
  ret { float, double, float, double } %r
}

define { i64, i64, i32 } @toIntegers(double %a, float %b) {
  %signed = call i64 @llvm.fptosi.sat.i64.f64(double %a)
  %unsigned = call i64 @llvm.fptoui.sat.i64.f32(float %b)
  %word = call i32 @llvm.fptoui.sat.i32.f64(double %a)
  %one = insertvalue { i64, i64, i32 } poison, i64 %signed, 0
  %two = insertvalue { i64, i64, i32 } %one, i64 %unsigned, 1
  %r = insertvalue { i64, i64, i32 } %two, i32 %word, 2
  ret { i64, i64, i32 } %r
}

define double @choosesFloats(double %a, double %b, float %c, i64 %n) {
  %less = fcmp ult double %a, %b
  %minus = fneg double %b
  %first = select i1 %less, double %a, double %minus
  %none = icmp eq i64 %n, 0
  %size = call double @llvm.fabs.f64(double %first)
  %second = select i1 %none, double %size, double %b
  %positive = fcmp ogt float %c, 0.0
  br i1 %positive, label %down, label %end
down:
  %floor = call double @llvm.floor.f64(double %second)
  br label %end
end:
  %r = phi double [ %floor, %down ], [ %second, %0 ]
  ret double %r
}

; MIPS has the quiet bit of a NaN the other way round, and memory shows it.
define void @storesNan(ptr %p) {
  %bits = load i32, ptr %p
  %number = bitcast i32 %bits to float
  %zero = fsub float %number, %number
  %nan = fdiv float %zero, %zero
  %stored = bitcast float %nan to i32
  store i32 %stored, ptr %p
  ret void
}

define double @misalignedFloats(double %a, float %b) {
  %room = alloca [32 x i8], align 8
  %half = getelementptr i8, ptr %room, i32 4
  %odd = getelementptr i8, ptr %room, i32 13
  %last = getelementptr i8, ptr %room, i32 22
  store volatile double %a, ptr %half, align 4
  %x = load volatile double, ptr %half, align 4
  store volatile double %x, ptr %odd, align 1
  store volatile float %b, ptr %last, align 2
  %y = load volatile double, ptr %odd, align 1
  %z = load volatile float, ptr %last, align 2
  %wide = fpext float %z to double
  %r = fadd double %y, %wide
  ret double %r
}

define inreg { i32, float, float, i32, double } @packs(i32 inreg %a, float inreg %b, float inreg %c, i32 inreg %d, fp128 %q) noinline {
  %narrow = fptrunc fp128 %q to double
  %one = insertvalue { i32, float, float, i32, double } poison, i32 %d, 0
  %two = insertvalue { i32, float, float, i32, double } %one, float %c, 1
  %three = insertvalue { i32, float, float, i32, double } %two, float %b, 2
  %four = insertvalue { i32, float, float, i32, double } %three, i32 %a, 3
  %r = insertvalue { i32, float, float, i32, double } %four, double %narrow, 4
  ret { i32, float, float, i32, double } %r
}

define internal fp128 @sum(i32 %count, ...) noinline {
  %list = alloca [3 x ptr]
  %copy = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, i64
  %b = va_arg ptr %list, i32
  call void @llvm.va_copy(ptr %copy, ptr %list)
  %c = va_arg ptr %copy, double
  %d = va_arg ptr %copy, <2 x i32>
  %e = va_arg ptr %copy, fp128
  %again = va_arg ptr %list, double
  %lane = extractelement <2 x i32> %d, i32 1
  %words = xor i32 %b, %lane
  %long = zext i32 %words to i64
  %all = add i64 %a, %long
  %product = fmul double %c, %again
  %x = sitofp i64 %all to fp128
  %y = fpext double %product to fp128
  %xy = fadd fp128 %x, %y
  %r = fadd fp128 %xy, %e
  ret fp128 %r
}

define fp128 @variadic(i64 %a, i32 %b, double %c, <2 x i32> %d, fp128 %e) {
  %r = call fp128 (i32, ...) @sum(i32 5, i64 %a, i32 %b, double %c, <2 x i32> %d, fp128 %e)
  ret fp128 %r
}

define internal i32 @spoils(i32 %n, ptr byval([75 x i8]) align 1 %odd, ptr byval([3 x i64]) align 8 %even) noinline {
  %last = getelementptr i8, ptr %odd, i32 74
  %a = load i8, ptr %last
  %b = load i64, ptr %even
  store i8 0, ptr %last
  store i64 0, ptr %even
  %x = zext i8 %a to i32
  %y = trunc i64 %b to i32
  %xy = add i32 %x, %y
  %r = add i32 %xy, %n
  ret i32 %r
}

define internal i32 @forwards(i32 %n, ptr byval([75 x i8]) align 1 %odd, ptr byval([3 x i64]) align 8 %even) noinline {
  %more = add i32 %n, 1
  %r = musttail call i32 @spoils(i32 %more, ptr byval([75 x i8]) align 1 %odd, ptr byval([3 x i64]) align 8 %even)
  ret i32 %r
}

define i32 @copies(i8 %a, i64 %b) {
  %room = alloca [76 x i8], align 4
  %odd = getelementptr i8, ptr %room, i32 1
  %even = alloca [3 x i64]
  call void @llvm.memset.p0.i32(ptr %room, i8 %a, i32 76, i1 false)
  store i64 %b, ptr %even
  %first = call i32 @spoils(i32 1, ptr byval([75 x i8]) align 1 %odd, ptr byval([3 x i64]) align 8 %even)
  %r = call i32 @forwards(i32 %first, ptr byval([75 x i8]) align 1 %odd, ptr byval([3 x i64]) align 8 %even)
  ret i32 %r
}

; The arguments on the stack rotate with those in registers.
define i64 @rotates(i8 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) noinline {
  %done = icmp eq i8 %n, 0
  br i1 %done, label %end, label %more
more:
  %fewer = sub i8 %n, 1
  %r = musttail call i64 @rotates(i8 %fewer, i64 %g, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f)
  ret i64 %r
end:
  ret i64 %a
}

define i64 @growsStack(i8 %n, i64 %a) {
  %fixed = alloca i64
  store volatile i64 %a, ptr %fixed
  %count = zext i8 %n to i32
  %more = add i32 %count, 1
  %mark = call ptr @llvm.stacksave()
  %room = alloca i64, i32 %more, align 64
  store volatile i64 5, ptr %room
  %called = call i64 @rotates(i8 3, i64 1, i64 2, i64 3, i64 4, i64 %a, i64 6, i64 7)
  %kept = load volatile i64, ptr %room
  call void @llvm.stackrestore(ptr %mark)
  %still = load volatile i64, ptr %fixed
  %sum = add i64 %called, %kept
  %r = add i64 %sum, %still
  ret i64 %r
}

define i64 @atomics(i32 %a, i32 %b, i8 %c, i64 %d) {
  %room = alloca [2 x i64]
  %byte = getelementptr i8, ptr %room, i32 1
  %long = getelementptr i8, ptr %room, i32 8
  store atomic i32 %a, ptr %room seq_cst, align 4
  store atomic i64 %d, ptr %long release, align 8
  %swapped = cmpxchg ptr %room, i32 %b, i32 77 seq_cst seq_cst
  %old = atomicrmw nand ptr %room, i32 %b acquire
  %small = atomicrmw max ptr %byte, i8 %c monotonic
  %wide = atomicrmw add ptr %long, i64 %d seq_cst
  fence seq_cst
  %word = load atomic i32, ptr %room acquire, align 4
  %last = load i64, ptr %long
  %mixed = xor i32 %word, %old
  %x = zext i32 %mixed to i64
  %r = add i64 %x, %last
  ret i64 %r
}

define i32 @moves(i8 %from, i8 %to, i8 %size, i8 %byte) {
  %room = alloca [512 x i8], align 4
  call void @llvm.memset.p0.i32(ptr %room, i8 1, i32 512, i1 false)
  %from.offset = zext i8 %from to i32
  %to.offset = zext i8 %to to i32
  %count = zext i8 %size to i32
  %source = getelementptr i8, ptr %room, i32 %from.offset
  %destination = getelementptr i8, ptr %room, i32 %to.offset
  call void @llvm.memset.p0.i32(ptr %source, i8 %byte, i32 %count, i1 false)
  store i8 %size, ptr %source
  call void @llvm.memmove.p0.p0.i32(ptr %destination, ptr %source, i32 %count, i1 false)
  br label %next
next:
  %at = phi i32 [ 0, %0 ], [ %further, %next ]
  %hash = phi i32 [ 0, %0 ], [ %r, %next ]
  %place = getelementptr i32, ptr %room, i32 %at
  %word = load i32, ptr %place
  %scaled = mul i32 %hash, 31
  %r = add i32 %scaled, %word
  %further = add i32 %at, 1
  %more = icmp ult i32 %further, 128
  br i1 %more, label %next, label %end
end:
  ret i32 %r
}

define <4 x i8> @packedBytes(<4 x i8> %a, <4 x i8> %b) {
  %sum = add <4 x i8> %a, <i8 1, i8 2, i8 3, i8 200>
  %capped = call <4 x i8> @llvm.uadd.sat.v4i8(<4 x i8> %sum, <4 x i8> %b)
  %shifted = ashr <4 x i8> %capped, <i8 3, i8 3, i8 3, i8 3>
  %above = icmp sge <4 x i8> %a, %b
  %chosen = select <4 x i1> %above, <4 x i8> %shifted, <4 x i8> %sum
  %turned = shufflevector <4 x i8> %chosen, <4 x i8> %b, <4 x i32> <i32 1, i32 2, i32 3, i32 4>
  %r = sub <4 x i8> %turned, %a
  ret <4 x i8> %r
}

define <4 x i16> @packedHalves(<4 x i16> %a, <4 x i16> %b, i16 %c, i2 %rounds) {
  %lone = insertelement <4 x i16> poison, i16 %c, i32 0
  %splat = shufflevector <4 x i16> %lone, <4 x i16> poison, <4 x i32> zeroinitializer
  br label %next
next:
  %left = phi i2 [ %rounds, %0 ], [ %fewer, %next ]
  %sum = phi <4 x i16> [ %a, %0 ], [ %r, %next ]
  %product = mul <4 x i16> %sum, %splat
  %capped = call <4 x i16> @llvm.ssub.sat.v4i16(<4 x i16> %product, <4 x i16> %b)
  %least = call <4 x i16> @llvm.umin.v4i16(<4 x i16> %capped, <4 x i16> %a)
  %differs = icmp ne <4 x i16> %least, %a
  %mask = sext <4 x i1> %differs to <4 x i16>
  %r = xor <4 x i16> %least, %mask
  %fewer = sub i2 %left, 1
  %more = icmp ne i2 %left, 0
  br i1 %more, label %next, label %end
end:
  ret <4 x i16> %r
}

define i64 @saturatesAndSubtracts(i32 %a, i32 %b, i64 %sum) {
  %capped = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %x = sext i32 %capped to i64
  %y = sext i32 %b to i64
  %product = mul i64 %x, %y
  %r = sub i64 %sum, %product
  ret i64 %r
}

declare i64 @llvm.fptosi.sat.i64.f64(double)
declare i64 @llvm.fptoui.sat.i64.f32(float)
declare i32 @llvm.fptoui.sat.i32.f64(double)
declare double @llvm.fabs.f64(double)
declare double @llvm.floor.f64(double)
declare void @llvm.va_start(ptr)
declare void @llvm.va_copy(ptr, ptr)
declare ptr @llvm.stacksave()
declare void @llvm.stackrestore(ptr)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)
declare <4 x i8> @llvm.uadd.sat.v4i8(<4 x i8>, <4 x i8>)
declare <4 x i16> @llvm.ssub.sat.v4i16(<4 x i16>, <4 x i16>)
declare <4 x i16> @llvm.umin.v4i16(<4 x i16>, <4 x i16>)
declare i32 @llvm.sadd.sat.i32(i32, i32)
