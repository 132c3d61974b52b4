; Variadic calls, with more arguments of each class than there are registers for.

define internal double @weigh(i32 %pairs, ptr %list) {
entry:
  br label %test
test:
  %left = phi i32 [ %pairs, %entry ], [ %fewer, %next ]
  %sum = phi double [ 0.0, %entry ], [ %more, %next ]
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %next
next:
  %count = va_arg ptr %list, i32
  %weight = va_arg ptr %list, double
  %real = sitofp i32 %count to double
  %product = fmul double %real, %weight
  %more = fadd double %sum, %product
  %fewer = sub i32 %left, 1
  br label %test
exit:
  ret double %sum
}

; The copy starts after the first pair.
define internal double @weigh_twice(double %base, i32 %pairs, ...) {
  %list = alloca [3 x i64], align 16
  %copy = alloca [3 x i64], align 16
  call void @llvm.va_start.p0(ptr %list)
  %head = call double @weigh(i32 1, ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %rest = sub i32 %pairs, 1
  %once = call double @weigh(i32 %rest, ptr %list)
  call void @llvm.va_end.p0(ptr %list)
  %again = call double @weigh(i32 %rest, ptr %copy)
  call void @llvm.va_end.p0(ptr %copy)
  %1 = fadd double %base, %head
  %2 = fadd double %1, %once
  %3 = fadd double %2, %again
  ret double %3
}

; run: @ten_pairs(3, 0.5) == 1585.5
define double @ten_pairs(i32 %n, double %x) {
  %r = call double (double, i32, ...) @weigh_twice(double 1000.0, i32 10, i32 %n, double %x,
      i32 2, double 2.0, i32 3, double 3.0, i32 4, double 4.0, i32 5, double 5.0, i32 6, double 6.0,
      i32 7, double 7.0, i32 8, double 8.0, i32 9, double 9.0, i32 16, double %x)
  ret double %r
}

define internal i64 @mixed(i32 %unused, ...) {
  %list = alloca [3 x i64], align 16
  call void @llvm.va_start.p0(ptr %list)
  %p = va_arg ptr %list, ptr
  %wide = va_arg ptr %list, i64
  %pair = va_arg ptr %list, <2 x i64>
  call void @llvm.va_end.p0(ptr %list)
  %high = extractelement <2 x i64> %pair, i32 1
  store i64 %high, ptr %p
  ret i64 %wide
}

; run: @pointer_and_vector(i64[0], 0x123456789a, <1, -7>) == 0x123456789a, %p == i64[-7]
define i64 @pointer_and_vector(ptr %p, i64 %wide, <2 x i64> %pair) {
  %r = call i64 (i32, ...) @mixed(i32 0, ptr %p, i64 %wide, <2 x i64> %pair)
  ret i64 %r
}

; The named arguments take all vector registers but two, and the half on the stack leaves a gap before the fp128.
define internal fp128 @add_formats(double %a, double %b, double %c, double %d, double %e, double %f, ...) {
  %list = alloca [3 x i64], align 16
  call void @llvm.va_start.p0(ptr %list)
  %h1 = va_arg ptr %list, half
  %q1 = va_arg ptr %list, fp128
  %h2 = va_arg ptr %list, half
  %q2 = va_arg ptr %list, fp128
  call void @llvm.va_end.p0(ptr %list)
  %halves = fadd half %h1, %h2
  %wide = fpext half %halves to fp128
  %quads = fadd fp128 %q1, %q2
  %r = fadd fp128 %wide, %quads
  ret fp128 %r
}

; run: @other_formats(1, 20, 300, 4000) == 4321
define fp128 @other_formats(half %h1, fp128 %q1, half %h2, fp128 %q2) {
  %r = call fp128 (double, double, double, double, double, double, ...) @add_formats(double 0.0, double 0.0,
      double 0.0, double 0.0, double 0.0, double 0.0, half %h1, fp128 %q1, half %h2, fp128 %q2)
  ret fp128 %r
}
