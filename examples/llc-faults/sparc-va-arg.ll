; An i32 is read from the start of its eight-byte slot, where the caller put the upper half.
; RUN: llc -mtriple=sparcv9
define i32 @echo(i32 %x, i1 %inner, ...) noinline {
  br i1 %inner, label %read, label %pass
pass:
  %same = call i32 (i32, i1, ...) @echo(i32 0, i1 true, i32 %x)
  ret i32 %same
read:
  %list = alloca [3 x i64], align 16
  call void @llvm.va_start.p0(ptr %list)
  %value = va_arg ptr %list, i32
  call void @llvm.va_end.p0(ptr %list)
  ret i32 %value
}
