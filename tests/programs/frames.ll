; Frames that grow, shrink and are replaced.

define internal i32 @fill(ptr %p, i32 %size, i8 %v) noinline {
  call void @llvm.memset.p0.i32(ptr %p, i8 %v, i32 %size, i1 false)
  %address = ptrtoint ptr %p to i32
  ret i32 %address
}

; run: @two_arrays(1) == 0x0102
; run: @two_arrays(1001) == 0x0102
define i32 @two_arrays(i32 %n) {
  %a = alloca i8, i32 %n
  %b = alloca i8, i32 %n, align 64
  %1 = call i32 @fill(ptr %a, i32 %n, i8 1)
  %address = call i32 @fill(ptr %b, i32 %n, i8 2)
  %misaligned = and i32 %address, 63
  %top = sub i32 %n, 1
  %last = getelementptr i8, ptr %b, i32 %top
  %x = load i8, ptr %a
  %y = load i8, ptr %last
  %high = zext i8 %x to i32
  %low = zext i8 %y to i32
  %shifted = shl i32 %high, 8
  %both = or i32 %shifted, %low
  %r = add i32 %both, %misaligned
  ret i32 %r
}

; Without the restore, this needs 20 MB of stack.
; run: @array_in_loop(5000, 4096) == 12502500
define i32 @array_in_loop(i32 %rounds, i32 %size) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %rounds, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i8, i32 %size, align 4
  store volatile i32 %i, ptr %array
  %v = load volatile i32, ptr %array
  call void @llvm.stackrestore.p0(ptr %saved)
  %total = add i32 %sum, %v
  %next = sub i32 %i, 1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %total
}

; Each call rotates the last three arguments, which are passed on the stack.
; run: @ping(600001, 0, 0, 0, 0, 0, 1, 2, 3) == 2
; run: @ping(2, 0, 0, 0, 0, 0, 1, 2, 3) == 3
define i64 @ping(i32 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %x, i64 %y, i64 %z) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %exit, label %more
more:
  %fewer = sub i32 %n, 1
  %r = musttail call i64 @pong(i32 %fewer, i64 %b, i64 %a, i64 %c, i64 %d, i64 %e, i64 %y, i64 %z, i64 %x)
  ret i64 %r
exit:
  ret i64 %x
}

define i64 @pong(i32 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %x, i64 %y, i64 %z) noinline {
  %r = musttail call i64 @ping(i32 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %x, i64 %y, i64 %z)
  ret i64 %r
}
