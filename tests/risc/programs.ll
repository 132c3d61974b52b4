; What is particular to SPARC and MIPS: calls, frames, addresses, branches and accumulators.

@counts = internal global [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@large = global [40000 x i16] zeroinitializer
@hidden = internal global [40000 x i16] zeroinitializer
@steps = internal constant [2 x ptr] [ptr @twice, ptr @negate]

define internal i32 @twice(i32 %a) {
  %r = shl i32 %a, 1
  ret i32 %r
}

define i32 @negate(i32 %a) {
  %r = sub i32 0, %a
  ret i32 %r
}

; run: @indirect(false, 21) == 84
; run: @indirect(true, 21) == -42
define i32 @indirect(i1 %which, i32 %a) {
  %index = zext i1 %which to i32
  %place = getelementptr ptr, ptr @steps, i32 %index
  %step = load ptr, ptr %place
  %b = call i32 %step(i32 %a)
  %r = call i32 @twice(i32 %b)
  ret i32 %r
}

; The offsets lie on both sides of the point where the low half of an address turns negative.
; run: @globals(1, 7) == 41
; run: @globals(3, -1) == 37
define i32 @globals(i32 %index, i16 %a) {
  store volatile i16 %a, ptr getelementptr (i16, ptr @large, i32 16384)
  store volatile i16 %a, ptr getelementptr (i16, ptr @hidden, i32 16383)
  store volatile i16 %a, ptr getelementptr (i16, ptr @hidden, i32 39999)
  %x = load volatile i16, ptr getelementptr (i16, ptr @large, i32 16384)
  %y = load volatile i16, ptr getelementptr (i16, ptr @hidden, i32 16383)
  %z = load volatile i16, ptr getelementptr (i16, ptr @hidden, i32 39999)
  %xy = add i16 %x, %y
  %xyz = add i16 %xy, %z
  %sum = sext i16 %xyz to i32
  %place = getelementptr i32, ptr @counts, i32 %index
  %count = load i32, ptr %place
  %r = add i32 %sum, %count
  ret i32 %r
}

; Every level keeps a value across its call, so windows go to the stack and come back.
; run: @triangle(5) == 15
; run: @triangle(8) == 36
; run: @triangle(3000) == 4501500
define i64 @triangle(i64 %n) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i64 %n, 1
  %rest = call i64 @triangle(i64 %less)
  %sum = add i64 %rest, %n
  ret i64 %sum
end:
  ret i64 0
}

; run: @fibonacci(15) == 610
define i32 @fibonacci(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %end, label %more
more:
  %one = sub i32 %n, 1
  %two = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %one)
  %b = call i32 @fibonacci(i32 %two)
  %sum = add i32 %a, %b
  ret i32 %sum
end:
  ret i32 %n
}

; run: @table(0) == 100
; run: @table(2) == -2
; run: @table(3) == 0
; run: @table(4) == 8
; run: @table(6) == 70000
; run: @table(7) == 0
; run: @table(-1) == 0
define i32 @table(i32 %a) {
entry:
  switch i32 %a, label %end [ i32 0, label %zero  i32 1, label %one  i32 2, label %two
                              i32 4, label %four  i32 6, label %six ]
zero:
  br label %end
one:
  ret i32 5
two:
  %negative = call i32 @negate(i32 %a)
  br label %end
four:
  %double = add i32 %a, %a
  br label %end
six:
  br label %end
end:
  %r = phi i32 [ 0, %entry ], [ 100, %zero ], [ %negative, %two ], [ %double, %four ], [ 70000, %six ]
  ret i32 %r
}

; A leaf with a frame that no offset spans, and with arguments beyond it.
; run: @deepLeaf(1, 2, 3, 4, 5, 6, 7, 69999) == 16
define i32 @deepLeaf(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %index) {
  %room = alloca [70000 x i32]
  %middle = getelementptr i32, ptr %room, i32 35000
  %last = getelementptr i32, ptr %room, i32 69999
  %chosen = getelementptr i32, ptr %room, i32 %index
  store volatile i32 %b, ptr %room
  store volatile i32 %g, ptr %middle
  store volatile i32 %g, ptr %last
  %x = load volatile i32, ptr %room
  %y = load volatile i32, ptr %middle
  %z = load volatile i32, ptr %chosen
  %xy = add i32 %x, %y
  %r = add i32 %xy, %z
  ret i32 %r
}

; run: @alignedFrame(9) == 29
define i32 @alignedFrame(i32 %a) {
  %room = alloca [50000 x i8], align 8192
  %last = getelementptr i8, ptr %room, i32 49996
  store volatile i32 %a, ptr %last
  %called = call i32 @deepLeaf(i32 0, i32 2, i32 0, i32 0, i32 0, i32 0, i32 %a, i32 69999)
  %kept = load volatile i32, ptr %last
  %address = ptrtoint ptr %room to i32
  %excess = urem i32 %address, 8192
  %sum = add i32 %called, %kept
  %r = add i32 %sum, %excess
  ret i32 %r
}

define internal [4 x i64] @spread(i64 %a) {
  %next = add i64 %a, 1
  %first = insertvalue [4 x i64] zeroinitializer, i64 %a, 0
  %r = insertvalue [4 x i64] %first, i64 %next, 3
  ret [4 x i64] %r
}

; run: @largeResult(0xffffffff) == 0x1ffffffff
define i64 @largeResult(i64 %a) {
  %all = call [4 x i64] @spread(i64 %a)
  %first = extractvalue [4 x i64] %all, 0
  %last = extractvalue [4 x i64] %all, 3
  %r = add i64 %first, %last
  ret i64 %r
}

; run: @constants(i64[0; 7]), %out == i64[4096, -4097, 0xfffffc00, -0x100000000, 0xffffffffff, 0x123456789abcdef0, 0x7fff000000000001]
define void @constants(ptr %out) {
  store [7 x i64] [i64 4096, i64 -4097, i64 u0xfffffc00, i64 -4294967296, i64 u0xffffffffff,
                   i64 u0x123456789abcdef0, i64 u0x7fff000000000001], ptr %out
  ret void
}

; The words read the same in either byte order.
; run: @misaligned(i8[9, 1, 2, 2, 1, 9, 9, 9, 9, 9, 9, 9]) == 0x01020201, %p == i8[9, 1, 2, 2, 1, 9, 1, 2, 2, 1, 9, 9]
define i32 @misaligned(ptr %p) {
  %from = getelementptr i8, ptr %p, i32 1
  %to = getelementptr i8, ptr %p, i32 6
  %word = load i32, ptr %from, align 1
  store volatile i32 %word, ptr getelementptr (i8, ptr @large, i32 32766), align 2
  %again = load volatile i32, ptr getelementptr (i8, ptr @large, i32 32766), align 2
  store i32 %again, ptr %to, align 1
  ret i32 %word
}

; The upper half of the register must not count.
; run: @narrowed(0x7fffffff00000010, 0xffffffff00000003) == 7
; run: @narrowed(0x00000001fffffff0, 2) == 0x7ffffff4
define i64 @narrowed(i64 %a, i64 %b) {
  %x = trunc i64 %a to i32
  %y = trunc i64 %b to i32
  %quotient = udiv i32 %x, %y
  %shifted = ashr i32 %x, %y
  %left = zext i32 %quotient to i64
  %right = sext i32 %shifted to i64
  %r = add i64 %left, %right
  ret i64 %r
}

; run: @carries(-1, 1) == 0
; run: @carries(0xffffffffffffffffffffffff, 1) == 0x1000000000000000000000000
define i128 @carries(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

; run: @quotients(-7, 2) == {-3, -1}
; run: @quotients(-2147483648, 10) == {-214748364, -8}
define { i32, i32 } @quotients(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  %remainder = srem i32 %a, %b
  %first = insertvalue { i32, i32 } poison, i32 %quotient, 0
  %r = insertvalue { i32, i32 } %first, i32 %remainder, 1
  ret { i32, i32 } %r
}

; On sparcv9+vis3 the lzcnt is in the return's delay slot.
; run: @leading(1) == 63
; run: @leading(0) == 64
; run: @leading(-1) == 0
define i64 @leading(i64 %a) {
  %r = call i64 @llvm.ctlz.i64(i64 %a, i1 false)
  ret i64 %r
}

; Here it reads and writes a window's own registers.
; run: @counted(0x00f0) == 97
; run: @counted(0x80000000) == 33
define i32 @counted(i32 %a) {
  %leading = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %trailing = call i32 @llvm.cttz.i32(i32 %a, i1 true)
  %ones = call i32 @llvm.ctpop.i32(i32 %a)
  %double = call i32 @twice(i32 %leading)
  %deep = call i64 @triangle(i64 12)
  %none = icmp ne i64 %deep, 78
  %error = zext i1 %none to i32
  %first = add i32 %leading, %trailing
  %second = add i32 %first, %double
  %third = mul i32 %ones, %ones
  %fourth = add i32 %second, %third
  %many = icmp ugt i32 %ones, 1
  %bonus = select i1 %many, i32 5, i32 1
  %fifth = add i32 %fourth, %bonus
  %r = add i32 %fifth, %error
  ret i32 %r
}

; More accumulators are alive than any MIPS has, and across a call.
; run: @accumulators(3, -5) == 98
define i64 @accumulators(i32 %a, i32 %b) {
  %p = call i64 @llvm.mips.mult(i32 %a, i32 %b)
  %q = call i64 @llvm.mips.madd(i64 %p, i32 %a, i32 %a)
  %r = call i64 @llvm.mips.madd(i64 %p, i32 %b, i32 %b)
  %s = call i64 @llvm.mips.msub(i64 %p, i32 %a, i32 %b)
  %t = call i64 @llvm.mips.shilo(i64 %r, i32 -3)
  %c = call i32 @twice(i32 %a)
  %u = call i64 @llvm.mips.madd(i64 %q, i32 %c, i32 %c)
  %first = add i64 %p, %r
  %second = add i64 %first, %s
  %third = add i64 %second, %t
  %fourth = add i64 %third, %u
  %fifth = sub i64 %fourth, 7
  ret i64 %fifth
}

; The addition may not move below the read of DSPControl, nor the second write above it.
; run: @controlOrder(0x7fffffff, 33) == 0x100021
; run: @controlOrder(1, 31) == 31
define i32 @controlOrder(i32 %a, i32 %position) {
  call void @llvm.mips.wrdsp(i32 %position, i32 63)
  %sum = call i32 @llvm.mips.addq.s.w(i32 %a, i32 %a)
  %control = call i32 @llvm.mips.rddsp(i32 63)
  call void @llvm.mips.wrdsp(i32 0, i32 63)
  ret i32 %control
}

; run: @positionBranch(32) == 1
; run: @positionBranch(31) == 0
define i32 @positionBranch(i32 %position) {
  call void @llvm.mips.wrdsp(i32 %position, i32 1)
  %r = call i32 @llvm.mips.bposge32()
  ret i32 %r
}

declare i64 @llvm.ctlz.i64(i64, i1)
declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.ctpop.i32(i32)
declare i64 @llvm.mips.mult(i32, i32)
declare i64 @llvm.mips.madd(i64, i32, i32)
declare i64 @llvm.mips.msub(i64, i32, i32)
declare i64 @llvm.mips.shilo(i64, i32)
declare i32 @llvm.mips.addq.s.w(i32, i32)
declare i32 @llvm.mips.rddsp(i32)
declare void @llvm.mips.wrdsp(i32, i32)
declare i32 @llvm.mips.bposge32()
