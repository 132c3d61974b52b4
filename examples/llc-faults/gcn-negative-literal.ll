; A negative number becomes a literal of s_mov_b64, which the hardware extends with zeros.
; New in llc 22
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define i256 @difference(i1 %first) {
entry:
  br i1 %first, label %one, label %other
one:
  br label %join
other:
  %negative = xor i64 257, -1
  %wide = zext i64 %negative to i256
  br label %join
join:
  %long = phi i256 [ 0, %one ], [ %wide, %other ]
  %short = phi i64 [ 1, %one ], [ %negative, %other ]
  %extended = zext i64 %short to i256
  %bits = xor i256 %long, %extended
  ret i256 %bits
}
