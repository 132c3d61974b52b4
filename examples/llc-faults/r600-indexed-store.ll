; A load shares a bundle with the indexed store that it must follow.
; RUN: llc -mtriple=r600 -mcpu=redwood
define i32 @last_mark(i32 %i, i32 %j) {
  %marks = alloca [5 x i32], addrspace(5)
  %first = getelementptr inbounds [5 x i32], ptr addrspace(5) %marks, i32 0, i32 %i
  store i32 7, ptr addrspace(5) %first
  %second = getelementptr inbounds [5 x i32], ptr addrspace(5) %marks, i32 0, i32 %j
  store i32 9, ptr addrspace(5) %second
  %mark = load i32, ptr addrspace(5) %marks
  ret i32 %mark
}
