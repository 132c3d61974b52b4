; Structuring the control flow gives a phi the value of another case.
; New in llc 22
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define i64 @choose(i32 %x, i32 %which) {
entry:
  switch i32 %which, label %passes [
    i32 0, label %passes
    i32 2, label %one
    i32 3, label %zero
    i32 4, label %one
    i32 5, label %passes
    i32 7, label %one
    i32 8, label %passes
    i32 10, label %one
    i32 11, label %one
    i32 13, label %zero
    i32 15, label %one
    i32 16, label %passes
    i32 18, label %zero
  ]
passes:
  %wide = zext i32 %x to i64
  br label %join
one:
  br label %join
zero:
  br label %join
join:
  %chosen = phi i64 [ %wide, %passes ], [ 1, %one ], [ 0, %zero ]
  ret i64 %chosen
}
