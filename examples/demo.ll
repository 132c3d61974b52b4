; A few integer functions that each target compiles in its own way.
;   lockstep diff examples/demo.ll            compares every target with the reference
;   lockstep test examples/demo.ll            checks the answers written below
;   lockstep run examples/demo.ll -f gcd 1071 462

; Stein's algorithm. On a GPU, each lane leaves the loop at its own time.
; run: @gcd(1071, 462) == 21
; run: @gcd(0, 5) == 5
define i32 @gcd(i32 %a, i32 %b) {
entry:
  %either = or i32 %a, %b
  %least = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %trivial = icmp eq i32 %least, 0
  br i1 %trivial, label %done, label %start
start:
  %twos = call i32 @llvm.cttz.i32(i32 %either, i1 true)
  %a.twos = call i32 @llvm.cttz.i32(i32 %a, i1 true)
  %a.odd = lshr exact i32 %a, %a.twos
  br label %loop
loop:
  %x = phi i32 [ %a.odd, %start ], [ %low, %loop ]
  %y = phi i32 [ %b, %start ], [ %gap, %loop ]
  %y.twos = call i32 @llvm.cttz.i32(i32 %y, i1 true)
  %y.odd = lshr exact i32 %y, %y.twos
  %low = call i32 @llvm.umin.i32(i32 %x, i32 %y.odd)
  %high = call i32 @llvm.umax.i32(i32 %x, i32 %y.odd)
  %gap = sub nuw i32 %high, %low
  %met = icmp eq i32 %gap, 0
  br i1 %met, label %scale, label %loop
scale:
  %scaled = shl i32 %low, %twos
  br label %done
done:
  %result = phi i32 [ %either, %entry ], [ %scaled, %scale ]
  ret i32 %result
}

; The two halves of a 128-bit product, folded together as hash functions do.
; run: @mix(0x100000000, 0x100000003) == 0x300000001
define i64 @mix(i64 %a, i64 %b) {
  %wide.a = zext i64 %a to i128
  %wide.b = zext i64 %b to i128
  %product = mul i128 %wide.a, %wide.b
  %upper = lshr i128 %product, 64
  %high = trunc i128 %upper to i64
  %low = trunc i128 %product to i64
  %result = xor i64 %high, %low
  ret i64 %result
}

; Division by a constant becomes a multiplication.
; run: @minutes_and_seconds(3725) == {62, 5}
; run: @minutes_and_seconds(-61) == {-1, -1}
define { i32, i32 } @minutes_and_seconds(i32 %time) {
  %minutes = sdiv i32 %time, 60
  %seconds = srem i32 %time, 60
  %half = insertvalue { i32, i32 } poison, i32 %minutes, 0
  %both = insertvalue { i32, i32 } %half, i32 %seconds, 1
  ret { i32, i32 } %both
}

; run: @distance(<1, 2, 3, 4>, <4, 3, 2, 1>) == 8
define i32 @distance(<4 x i32> %a, <4 x i32> %b) {
  %steps = sub <4 x i32> %a, %b
  %lengths = call <4 x i32> @llvm.abs.v4i32(<4 x i32> %steps, i1 false)
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %lengths)
  ret i32 %sum
}

; A MIPS DSP instruction, which every other target has in software.
; run: @mix_audio(<30000, -5>, <30000, 7>) == <32767, 2>
define <2 x i16> @mix_audio(<2 x i16> %a, <2 x i16> %b) {
  %sum = call <2 x i16> @llvm.mips.addq.s.ph(<2 x i16> %a, <2 x i16> %b)
  ret <2 x i16> %sum
}

; An AMD bit-field extract, likewise.
; run: @store_field(i32[0], 0xa0, 4, 4), %out == i32[-6]
define void @store_field(ptr addrspace(1) %out, i32 %word, i32 %offset, i32 %width) {
  %field = call i32 @llvm.amdgcn.sbfe.i32(i32 %word, i32 %offset, i32 %width)
  store i32 %field, ptr addrspace(1) %out
  ret void
}

declare i32 @llvm.cttz.i32(i32, i1)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)
declare <4 x i32> @llvm.abs.v4i32(<4 x i32>, i1)
declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)
declare <2 x i16> @llvm.mips.addq.s.ph(<2 x i16>, <2 x i16>)
declare i32 @llvm.amdgcn.sbfe.i32(i32, i32, i32)
