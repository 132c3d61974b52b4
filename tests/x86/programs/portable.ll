; What every target has of bfloats, compressed vectors and constrained floats.

; A bfloat has 8 digits, so 257 and 259 lie halfway between two, and go to the even one.
; run: @sum(256, 1) == 256
; run: @sum(258, 1) == 260
; run: @sum(0x1.fep127, 0x1p119) == inf
define bfloat @sum(bfloat %a, bfloat %b) {
  %r = fadd bfloat %a, %b
  ret bfloat %r
}

; By way of a float, these would be ties.
; run: @from_double(0x1.0100000001p0) == 0x1.02p0
; run: @from_double(0x1.02ffffffffp0) == 0x1.02p0
define bfloat @from_double(double %a) {
  %r = fptrunc double %a to bfloat
  ret bfloat %r
}

; run: @from_integer(0x101000000001) == 0x1.02p44
; run: @from_integer(-3) == -3
define bfloat @from_integer(i64 %a) {
  %r = sitofp i64 %a to bfloat
  ret bfloat %r
}

; 17 times 17 is 289, halfway between 288 and 290.
; run: @fused(17, 17, 0x1p-100) == 290
; run: @fused(17, 17, -0x1p-100) == 288
define bfloat @fused(bfloat %a, bfloat %b, bfloat %c) {
  %r = call bfloat @llvm.fma.bf16(bfloat %a, bfloat %b, bfloat %c)
  ret bfloat %r
}

define <4 x bfloat> @lanes(<4 x bfloat> %a, <4 x i32> %n, <4 x float> %x) {
  %b = uitofp <4 x i32> %n to <4 x bfloat>
  %c = fptrunc <4 x float> %x to <4 x bfloat>
  %product = fmul <4 x bfloat> %a, %b
  %quotient = fdiv <4 x bfloat> %product, %c
  %less = fcmp olt <4 x bfloat> %a, %c
  %negative = fneg <4 x bfloat> %a
  %r = select <4 x i1> %less, <4 x bfloat> %quotient, <4 x bfloat> %negative
  ret <4 x bfloat> %r
}

; run: @functions(6.25, 0.5) == 2.5
define double @functions(bfloat %a, bfloat %b) {
  %root = call bfloat @llvm.sqrt.bf16(bfloat %a)
  %whole = call bfloat @llvm.floor.bf16(bfloat %b)
  %most = call bfloat @llvm.maximum.bf16(bfloat %root, bfloat %whole)
  %isHuge = call i1 @llvm.is.fpclass.bf16(bfloat %b, i32 516)
  %chosen = select i1 %isHuge, bfloat 0xR4040, bfloat %most
  %r = fpext bfloat %chosen to double
  ret double %r
}

; run: @saturated(300) == 127
define i8 @saturated(bfloat %a) {
  %r = call i8 @llvm.fptosi.sat.i8.bf16(bfloat %a)
  ret i8 %r
}

; run: @accumulate(bf16[1.5], 0.25) == 1.5
define bfloat @accumulate(ptr %p, bfloat %a) {
  %old = atomicrmw fadd ptr %p, bfloat %a seq_cst
  ret bfloat %old
}

; run: @expand(i32[7, 8], <0, 1, 0, 1>) == <0, 7, 0, 8>
define <4 x i32> @expand(ptr %p, <4 x i32> %a) {
  %on = trunc <4 x i32> %a to <4 x i1>
  %r = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, <4 x i1> %on, <4 x i32> %a)
  ret <4 x i32> %r
}

; run: @store_positive(f64[0, 0], <-1, 2, -3, 4>) == 4
define double @store_positive(ptr %p, <4 x double> %a) {
  %on = fcmp ogt <4 x double> %a, zeroinitializer
  call void @llvm.masked.compressstore.v4f64(<4 x double> %a, ptr %p, <4 x i1> %on)
  %second = getelementptr double, ptr %p, i32 1
  %r = load double, ptr %second
  ret double %r
}

; run: @compress(<1, 2, 3, 5>, <9, 9, 9, 8>) == <1, 3, 5, 8>
define <4 x i16> @compress(<4 x i16> %a, <4 x i16> %rest) {
  %on = trunc <4 x i16> %a to <4 x i1>
  %r = call <4 x i16> @llvm.experimental.vector.compress.v4i16(<4 x i16> %a, <4 x i1> %on, <4 x i16> %rest)
  ret <4 x i16> %r
}

; run: @strict(1, 4) == 1
; run: @strict(0x1p63, 1) == 0x8000000000000000
define i64 @strict(double %a, i32 %n) strictfp {
  %b = call double @llvm.experimental.constrained.sitofp.f64.i32(i32 %n, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %q = call double @llvm.experimental.constrained.fdiv.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %up = call double @llvm.experimental.constrained.ceil.f64(double %q, metadata !"fpexcept.strict")
  %isLess = call i1 @llvm.experimental.constrained.fcmps.f64(double %q, double 0.0, metadata !"olt", metadata !"fpexcept.strict")
  %word = call i64 @llvm.experimental.constrained.fptoui.i64.f64(double %up, metadata !"fpexcept.strict")
  %mode = call i32 @llvm.get.rounding()
  %other = zext i32 %mode to i64
  %r = select i1 %isLess, i64 %other, i64 %word
  ret i64 %r
}
