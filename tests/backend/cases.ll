; Shapes that the random generators do not make. Every line holds on every target.

; A direct call need not repeat how its callee takes or gives a value.

define i32 @widen(i8 signext %x) noinline {
  %r = sext i8 %x to i32
  ret i32 %r
}

@widen_alias = alias i32 (i8), ptr @widen

define zeroext i8 @narrow(i32 %x) alwaysinline {
  %r = trunc i32 %x to i8
  ret i8 %r
}

; run: @inherits_extension(0x1280) == -256
define i32 @inherits_extension(i32 %x) {
  %byte = call i8 @narrow(i32 %x)
  %a = call i32 @widen(i8 %byte)
  %b = call i32 @widen_alias(i8 %byte)
  %r = add i32 %a, %b
  ret i32 %r
}

define i32 @take_copy(ptr byval(i32) %p) noinline {
  %old = load i32, ptr %p
  store volatile i32 0, ptr %p
  ret i32 %old
}

; run: @inherits_byval(21) == 42
define i32 @inherits_byval(i32 %x) {
  %p = alloca i32
  store i32 %x, ptr %p
  %a = call i32 @take_copy(ptr %p)
  %b = load i32, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
}

; What clang makes of a switch over strings.

@yes = private constant [4 x i8] c"yes\00"
@words = private constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @yes to i64), i64 ptrtoint (ptr @words to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @no to i64), i64 ptrtoint (ptr @words to i64)) to i32)]
@no = private constant [3 x i8] c"no\00"

; run: @initial(0) == 121
; run: @initial(4) == 110
define i8 @initial(i32 %offset) {
  %word = call ptr @llvm.load.relative.i32(ptr @words, i32 %offset)
  %r = load i8, ptr %word
  ret i8 %r
}

; What another module defines, with a copy here.

@elsewhere = available_externally constant [2 x i32] [i32 4, i32 9]

define available_externally i32 @inline_elsewhere(i32 %i) noinline {
  %p = getelementptr i32, ptr @elsewhere, i32 %i
  %r = load i32, ptr %p
  ret i32 %r
}

; run: @uses_copies(1) == 9
define i32 @uses_copies(i32 %i) {
  %r = call i32 @inline_elsewhere(i32 %i)
  ret i32 %r
}

; Constant memory, as R600 and IR from before LLVM 7 number it.

@squares = addrspace(2) constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]

; run: @old_constant_space(2) == 13
define i32 @old_constant_space(i32 %i) {
  %p = getelementptr i32, ptr addrspace(2) @squares, i32 %i
  %a = load i32, ptr addrspace(2) %p
  %b = load i32, ptr addrspace(2) getelementptr (i32, ptr addrspace(2) @squares, i32 3)
  %r = add i32 %a, %b
  ret i32 %r
}

; An address in more bits than a 32-bit target's pointers have.

@address = global i64 ptrtoint (ptr getelementptr (i8, ptr @yes, i32 2) to i64)

; run: @through_integer() == 115
define i8 @through_integer() {
  %number = load i64, ptr @address
  %p = inttoptr i64 %number to ptr
  %r = load i8, ptr %p
  ret i8 %r
}

; Constant expressions that LLVM once had.

@expressions = global { i32, i32, i32, i1, i128, <2 x i8> } {
  i32 select (i1 icmp eq (ptr @yes, ptr null), i32 1, i32 2),
  i32 udiv (i32 shl (i32 ptrtoint (ptr getelementptr (i16, ptr null, i32 3) to i32), i32 4), i32 5),
  i32 sext (i8 add (i8 127, i8 xor (i8 3, i8 2)) to i32),
  i1 icmp ne (ptr @yes, ptr @no),
  i128 zext (i32 sub (i32 0, i32 1) to i128),
  <2 x i8> bitcast (i16 1799 to <2 x i8>) }

; run: @old_expressions() == {2, 19, -128, true, 0xffffffff, <7, 7>}
define { i32, i32, i32, i1, i128, <2 x i8> } @old_expressions() {
  %r = load { i32, i32, i32, i1, i128, <2 x i8> }, ptr @expressions
  ret { i32, i32, i32, i1, i128, <2 x i8> } %r
}

; run: @wide_field(0x00000f8000000000, 36, 8) == {-8, 248}
define { i64, i64 } @wide_field(i64 %x, i32 %offset, i32 %width) {
  %s = call i64 @llvm.amdgcn.sbfe.i64(i64 %x, i32 %offset, i32 %width)
  %u = call i64 @llvm.amdgcn.ubfe.i64(i64 %x, i32 %offset, i32 %width)
  %first = insertvalue { i64, i64 } poison, i64 %s, 0
  %r = insertvalue { i64, i64 } %first, i64 %u, 1
  ret { i64, i64 } %r
}

; run: @alloca_in_loop(5) == 10
define i32 @alloca_in_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %pair = alloca [2 x i32]
  %side = and i32 %i, 1
  %p = getelementptr i32, ptr %pair, i32 %side
  store i32 %i, ptr %p
  %back = load i32, ptr %p
  %more = add i32 %sum, %back
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; One end of an overlapping move is a generic pointer, and the other is not.

@shared = addrspace(3) global [4 x i8] undef

; run: @move_up(<1, 2, 3, 4>, 3) == <1, 1, 2, 3>
define <4 x i8> @move_up(<4 x i8> %bytes, i32 %size) {
  store <4 x i8> %bytes, ptr addrspace(3) @shared, align 1
  %generic = addrspacecast ptr addrspace(3) @shared to ptr
  %second = getelementptr i8, ptr %generic, i32 1
  call void @llvm.memmove.p0.p3.i32(ptr %second, ptr addrspace(3) @shared, i32 %size, i1 false)
  %r = load <4 x i8>, ptr addrspace(3) @shared, align 1
  ret <4 x i8> %r
}

; run: @move_down(<1, 2, 3, 4>, 3) == <2, 3, 4, 4>
define <4 x i8> @move_down(<4 x i8> %bytes, i32 %size) {
  store <4 x i8> %bytes, ptr addrspace(3) @shared, align 1
  %generic = addrspacecast ptr addrspace(3) @shared to ptr
  %second = getelementptr i8, ptr addrspace(3) @shared, i32 1
  call void @llvm.memmove.p0.p3.i32(ptr %generic, ptr addrspace(3) %second, i32 %size, i1 false)
  %r = load <4 x i8>, ptr addrspace(3) @shared, align 1
  ret <4 x i8> %r
}

; A sum that cannot carry still has a vector of flags.
; run: @carries_of_bits(<1, 0>, 3) == <0, 0>
; run: @carries_of_bits(<1, 0>, 0) == <0, 0>
define <2 x i1> @carries_of_bits(<2 x i1> %x, i32 %rounds) {
entry:
  %pair = call { <2 x i1>, <2 x i1> } @llvm.uadd.with.overflow.v2i1(<2 x i1> %x, <2 x i1> zeroinitializer)
  %carries = extractvalue { <2 x i1>, <2 x i1> } %pair, 1
  br label %loop
loop:
  %flags = phi <2 x i1> [ %carries, %entry ], [ %kept, %loop ]
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %kept = and <2 x i1> %flags, %x
  %next = add i32 %round, 1
  %again = icmp ult i32 %round, %rounds
  br i1 %again, label %loop, label %done
done:
  ret <2 x i1> %kept
}

; GCN scales this quotient, which lies just above a tie.
; run: @quotient_near_tie(1.0, 0x1.fffffffffffffp-1020) == 0x1.0000000000001p1019
define double @quotient_near_tie(double %a, double %b) {
  %q = fdiv double %a, %b
  ret double %q
}

; run: @literal_is_constant(3) == 1
define i32 @literal_is_constant(i32 %x) {
  %known = call i1 @llvm.is.constant.i32(i32 5)
  %r = zext i1 %known to i32
  ret i32 %r
}

; run: @scale_by_a_wide_count(1.0, 4294967296) == inf
; run: @scale_by_a_wide_count(1.0, -4294967295) == 0.0
; run: @scale_by_a_wide_count(1.0, 3) == 8.0
define float @scale_by_a_wide_count(float %x, i64 %count) {
  %r = call float @llvm.ldexp.f32.i64(float %x, i64 %count)
  ret float %r
}

; The optimiser counts on these alignments, although it does not write them on the variables.
@before_large = global i8 1
@large = global [17 x i8] c"seventeen letters"
@pair = global { i8, i8 } { i8 1, i8 2 }

; run: @misalignment_of_variables() == 1
define i32 @misalignment_of_variables() {
  %first = load volatile i8, ptr @before_large
  %large = ptrtoint ptr @large to i8
  %pair = ptrtoint ptr @pair to i8
  %a = and i8 %large, 15
  %b = and i8 %pair, 7
  %both = or i8 %a, %b
  %sum = add i8 %both, %first
  %r = zext i8 %sum to i32
  ret i32 %r
}

; Loads that overlap: a GPU may merge each word into one wider load only.
; run: @overlapping_loads(i32[3, 50, 700, 9000, 110000, 1300000, 15000000], i32[0; 4]), %out == i32[8599, 102090, 1209708, 16175816]
define void @overlapping_loads(ptr addrspace(1) %words, ptr addrspace(1) %out) {
  %a = load i128, ptr addrspace(1) %words, align 8
  %p = getelementptr i32, ptr addrspace(1) %words, i32 3
  %b = load i128, ptr addrspace(1) %p, align 4
  %q = getelementptr i32, ptr addrspace(1) %words, i32 2
  %c = load i128, ptr addrspace(1) %q, align 8
  %sum = add i128 %a, %b
  %r = xor i128 %sum, %c
  store i128 %r, ptr addrspace(1) %out, align 4
  ret void
}
