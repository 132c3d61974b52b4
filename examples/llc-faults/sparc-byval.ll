; The callee gets the caller's memory in place of a copy.
; RUN: llc -mtriple=sparcv9
define internal void @clear_copy(ptr byval(i32) %copy) noinline {
  store volatile i32 0, ptr %copy
  ret void
}

define i32 @survives(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  call void @clear_copy(ptr byval(i32) %slot)
  %after = load i32, ptr %slot
  ret i32 %after
}
