; Atomic operations on one thread. The narrow ones must leave their neighbours alone.

; run: @exchange(i32[1, 2], 9) == 1, %p == i32[9, 2]
define i32 @exchange(ptr %p, i32 %v) {
  %old = atomicrmw xchg ptr %p, i32 %v seq_cst
  ret i32 %old
}

; run: @add_byte(i8[1, -1, 3, 4]+1, 2) == -1, %p == i8[1, 1, 3, 4]
define i8 @add_byte(ptr %p, i8 %v) {
  %old = atomicrmw add ptr %p, i8 %v monotonic
  ret i8 %old
}

; run: @sub_half(i16[7, 0]+2, 1) == 0, %p == i16[7, -1]
define i16 @sub_half(ptr %p, i16 %v) {
  %old = atomicrmw sub ptr %p, i16 %v release
  ret i16 %old
}

; run: @logic(i32[12], 10) == 12, %p == i32[-11]
define i32 @logic(ptr %p, i32 %v) {
  %old = atomicrmw and ptr %p, i32 %v acquire
  %1 = atomicrmw or ptr %p, i32 1 acq_rel
  %2 = atomicrmw xor ptr %p, i32 3 monotonic
  %3 = atomicrmw nand ptr %p, i32 %v seq_cst
  ret i32 %old
}

; run: @extrema(i8[5, 5, 5, 5], -3), %p == i8[-3, 5, 5, -3]
; run: @extrema(i8[-3, -3, -3, -3], 5), %p == i8[-3, 5, 5, -3]
define void @extrema(ptr %p, i8 %v) {
  %p1 = getelementptr i8, ptr %p, i32 1
  %p2 = getelementptr i8, ptr %p, i32 2
  %p3 = getelementptr i8, ptr %p, i32 3
  %1 = atomicrmw min ptr %p, i8 %v seq_cst
  %2 = atomicrmw max ptr %p1, i8 %v seq_cst
  %3 = atomicrmw umin ptr %p2, i8 %v seq_cst
  %4 = atomicrmw umax ptr %p3, i8 %v seq_cst
  ret void
}

; run: @wrap(i32[2, 2], 5), %p == i32[3, 1]
; run: @wrap(i32[5, 0], 5), %p == i32[0, 5]
; run: @wrap(i32[9, 9], 5), %p == i32[0, 5]
; run: @wrap(i32[0, 5], 5), %p == i32[1, 4]
define void @wrap(ptr %p, i32 %bound) {
  %q = getelementptr i32, ptr %p, i32 1
  %1 = atomicrmw uinc_wrap ptr %p, i32 %bound seq_cst
  %2 = atomicrmw udec_wrap ptr %q, i32 %bound seq_cst
  ret void
}

; run: @floats(f32[1.5], 2.0) == 1.5, %p == f32[3.25]
; run: @floats(f32[nan], 2.0) == nan, %p == f32[2.0]
define float @floats(ptr %p, float %v) {
  %old = atomicrmw fadd ptr %p, float %v seq_cst
  %1 = atomicrmw fsub ptr %p, float 0.25 seq_cst
  %2 = atomicrmw fmax ptr %p, float %v seq_cst
  %3 = atomicrmw fmin ptr %p, float 100.0 seq_cst
  ret float %old
}

; run: @compare_exchange(i16[1, -2]+2, -2, 7) == {-2, true}, %p == i16[1, 7]
; run: @compare_exchange(i16[1, -2]+2, 3, 7) == {-2, false}, %p == i16[1, -2]
define { i16, i1 } @compare_exchange(ptr %p, i16 %expected, i16 %v) {
  %r = cmpxchg ptr %p, i16 %expected, i16 %v seq_cst monotonic
  ret { i16, i1 } %r
}

@slot = global ptr null, align 8

; run: @claim(i8[0]) == true
define i1 @claim(ptr %owner) {
  %1 = cmpxchg ptr @slot, ptr null, ptr %owner acq_rel acquire
  %2 = cmpxchg ptr @slot, ptr null, ptr @slot acq_rel acquire
  %now = load atomic ptr, ptr @slot acquire, align 8
  %kept = icmp eq ptr %now, %owner
  ret i1 %kept
}

; run: @publish(i32[4, 0]) == 4, %p == i32[4, 5]
define i32 @publish(ptr %p) {
  %v = load atomic i32, ptr %p acquire, align 4
  %next = add i32 %v, 1
  fence seq_cst
  %q = getelementptr i32, ptr %p, i32 1
  store atomic i32 %next, ptr %q seq_cst, align 4
  ret i32 %v
}
