; Every call sees a thread-local variable's first value, whatever earlier calls stored.

@counter = thread_local global i32 40
@history = internal thread_local global [4 x i64] zeroinitializer, align 32

; run: @count(2) == 42
; run: @count(2) == 42
define i32 @count(i32 %step) {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  %old = load i32, ptr %p
  %new = add i32 %old, %step
  store i32 %new, ptr %p
  %r = load volatile i32, ptr @counter
  ret i32 %r
}

; run: @remember(3, 7) == 7
; run: @remember(1, 9) == 0
define i64 @remember(i32 %at, i64 %v) {
  %p = getelementptr i64, ptr @history, i32 %at
  store i64 %v, ptr %p
  %r = load i64, ptr getelementptr (i64, ptr @history, i32 3)
  ret i64 %r
}
