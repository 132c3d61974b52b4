; Tail calls whose arguments lie where the caller's own did.

%pair = type { i32, i32 }
%long = type { [80 x i32] }

define i32 @digits(ptr byval(%pair) align 4 %a, ptr byval(%pair) align 4 %b, ptr byval(%pair) align 4 %c) noinline {
  %a.second = getelementptr %pair, ptr %a, i32 0, i32 1
  %c.second = getelementptr %pair, ptr %c, i32 0, i32 1
  %x = load i32, ptr %a.second
  %y = load i32, ptr %b
  %z = load i32, ptr %c.second
  %hundreds = mul i32 %x, 100
  %tens = mul i32 %y, 10
  %both = add i32 %hundreds, %tens
  %r = add i32 %both, %z
  ret i32 %r
}

; run: @rotated(i32[1, 2], i32[3, 4], i32[5, 6]) == 614
define i32 @rotated(ptr byval(%pair) align 4 %a, ptr byval(%pair) align 4 %b, ptr byval(%pair) align 4 %c) {
  %r = musttail call i32 @digits(ptr byval(%pair) align 4 %c, ptr byval(%pair) align 4 %a, ptr byval(%pair) align 4 %b)
  ret i32 %r
}

; run: @repeated(i32[1, 2], i32[3, 4], i32[5, 6]) == 432
define i32 @repeated(ptr byval(%pair) align 4 %a, ptr byval(%pair) align 4 %b, ptr byval(%pair) align 4 %c) {
  %r = musttail call i32 @digits(ptr byval(%pair) align 4 %b, ptr byval(%pair) align 4 %b, ptr byval(%pair) align 4 %a)
  ret i32 %r
}

; Which of the caller's own it is, is known only at run time. Another is in the frame that goes.
; run: @chosen(i32[1, 2], i32[3, 4], i32[5, 6]) == 292
; run: @chosen(i32[0, 2], i32[3, 4], i32[5, 6]) == 692
define i32 @chosen(ptr byval(%pair) align 4 %a, ptr byval(%pair) align 4 %b, ptr byval(%pair) align 4 %c) {
  %local = alloca %pair, align 4
  store %pair { i32 9, i32 8 }, ptr %local
  %first = load i32, ptr %a
  %none = icmp eq i32 %first, 0
  %either = select i1 %none, ptr %c, ptr %a
  %r = musttail call i32 @digits(ptr byval(%pair) align 4 %either, ptr byval(%pair) align 4 %local, ptr byval(%pair) align 4 %a)
  ret i32 %r
}

; Swaps two large structs and rotates seven words at each step, more often than any stack has room for frames.
define i32 @juggle(i32 %steps, ptr byval(%long) align 4 %a, i32 %p, i32 %q, i32 %r, i32 %s, i32 %t, i32 %u, i32 %v,
                   ptr byval(%long) align 4 %b) noinline {
entry:
  %done = icmp eq i32 %steps, 0
  br i1 %done, label %end, label %again

again:
  %left = sub i32 %steps, 1
  %later = musttail call i32 @juggle(i32 %left, ptr byval(%long) align 4 %b, i32 %q, i32 %r, i32 %s, i32 %t, i32 %u,
                                     i32 %v, i32 %p, ptr byval(%long) align 4 %a)
  ret i32 %later

end:
  %a.last = getelementptr i32, ptr %a, i32 79
  %b.last = getelementptr i32, ptr %b, i32 79
  %x = load i32, ptr %a.last
  %y = load i32, ptr %b.last
  %difference = sub i32 %x, %y
  %tens = mul i32 %v, 10
  %ends = add i32 %tens, %p
  %sum = add i32 %difference, %ends
  ret i32 %sum
}

; run: @juggled(0) == 2071
; run: @juggled(3) == -1966
; run: @juggled(15) == -1988
define i32 @juggled(i32 %steps) {
  %a = alloca %long, align 4
  %b = alloca %long, align 4
  call void @llvm.memset(ptr %a, i8 0, i32 320, i1 false)
  call void @llvm.memset(ptr %b, i8 0, i32 320, i1 false)
  %a.last = getelementptr i32, ptr %a, i32 79
  %b.last = getelementptr i32, ptr %b, i32 79
  store i32 3000, ptr %a.last
  store i32 1000, ptr %b.last
  %r = call i32 @juggle(i32 %steps, ptr byval(%long) align 4 %a, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7,
                        ptr byval(%long) align 4 %b)
  ret i32 %r
}

define x86_fp80 @difference(x86_fp80 %a, x86_fp80 %b) noinline {
  %r = fsub x86_fp80 %a, %b
  ret x86_fp80 %r
}

; run: @swapped(1.5, 4.0) == 2.5
define x86_fp80 @swapped(x86_fp80 %a, x86_fp80 %b) {
  %r = musttail call x86_fp80 @difference(x86_fp80 %b, x86_fp80 %a)
  ret x86_fp80 %r
}

define i32 @last_two(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h) noinline {
  %r = sub i32 %g, %h
  ret i32 %r
}

; A mere `tail`, with room for the arguments and without.
; run: @roomy(0, 0, 0, 0, 0, 0, 7, 20, 300) == 293
define i32 @roomy(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i32 %i) {
  %r = tail call i32 @last_two(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %h, i32 %i, i32 %g)
  ret i32 %r
}

; run: @cramped(1, 0, 0, 0, 0, 0, 7) == -6
define i32 @cramped(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g) {
  %r = tail call i32 @last_two(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %a, i32 %g)
  ret i32 %r
}

define i32 @main() {
  %r = call i32 @juggled(i32 28000)
  %status = sub i32 %r, 2029
  ret i32 %status
}
