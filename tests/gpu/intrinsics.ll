; Each intrinsic of the GPUs that one work-item can run. `diff` holds every target against the reference.
; These values are worked out from the definitions in AMD's GCN3 manual.
; run: @alignbyte(0x11223344, 0x55667788, 5) == 0x44556677
; run: @perm(0x11223344, 0x55668899, 0x0d0c0807) == 0xff00ff11
; run: @lerp(0x01ff0203, 0x02ff0300, 0x01000100) == 0x02ff0301
; run: @sad.u8(0x0a000005, 0x01020304, 100) == 115
; run: @sad.hi.u8(3, 1, 7) == 0x20007
; run: @sad.u16(0x00100001, 0x00010100, 1) == 271
; run: @msad.u8(0x09090909, 0x00000a01, 0) == 9
; run: @qsad.pk.u16.u8(0x0000000100000000, 0, 0x0004000300020001) == 0x0005000400030001
; run: @mul.i24(0x7fffffff, 3) == -3
; run: @sffbh.i32(0xf0000000) == 4
; run: @fract.f32(-0x1p-40) == 0x1.fffffep-1
; run: @frexp.mant.f64(-24.0) == -0.75
; run: @frexp.exp.i32.f64(0x1p-1074) == -1073
; run: @fmed3.f32(3.0, -1.0, 2.0) == 2.0
; run: @trig.preop.f64(1.0, 0) == 0x1.45f306dc9c882p-1
; run: @cvt.pkrtz(1e9, 2047.9) == <65504.0, 2047.0>
; run: @cvt.pk.u8.f32(300.0, 1, 0x11223344) == 0x1122ff44

define i32 @alignbyte(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.alignbyte(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i32 @perm(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.perm(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i32 @lerp(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.lerp(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i32 @sad.u8(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.sad.u8(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i32 @sad.hi.u8(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.sad.hi.u8(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i32 @sad.u16(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.sad.u16(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i32 @msad.u8(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.msad.u8(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}

define i64 @qsad.pk.u16.u8(i64 %a, i32 %b, i64 %c) {
  %r = call i64 @llvm.amdgcn.qsad.pk.u16.u8(i64 %a, i32 %b, i64 %c)
  ret i64 %r
}

define i64 @mqsad.pk.u16.u8(i64 %a, i32 %b, i64 %c) {
  %r = call i64 @llvm.amdgcn.mqsad.pk.u16.u8(i64 %a, i32 %b, i64 %c)
  ret i64 %r
}

define i32 @mul.i24(i32 %a, i32 %b) {
  %r = call i32 @llvm.amdgcn.mul.i24(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @mul.u24(i32 %a, i32 %b) {
  %r = call i32 @llvm.amdgcn.mul.u24(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @mbcnt.lo(i32 %a, i32 %b) {
  %r = call i32 @llvm.amdgcn.mbcnt.lo(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @mbcnt.hi(i32 %a, i32 %b) {
  %r = call i32 @llvm.amdgcn.mbcnt.hi(i32 %a, i32 %b)
  ret i32 %r
}

define i32 @sffbh.i32(i32 %a) {
  %r = call i32 @llvm.amdgcn.sffbh.i32(i32 %a)
  ret i32 %r
}

define half @rcp.f16(half %a) {
  %r = call half @llvm.amdgcn.rcp.f16(half %a)
  ret half %r
}

define half @rsq.f16(half %a) {
  %r = call half @llvm.amdgcn.rsq.f16(half %a)
  ret half %r
}

define half @rough.sqrt.f16(half %a) {
  %r = call half @llvm.amdgcn.sqrt.f16(half %a)
  ret half %r
}

define half @fract.f16(half %a) {
  %r = call half @llvm.amdgcn.fract.f16(half %a)
  ret half %r
}

define half @frexp.mant.f16(half %a) {
  %r = call half @llvm.amdgcn.frexp.mant.f16(half %a)
  ret half %r
}

define i16 @frexp.exp.i16.f16(half %a) {
  %r = call i16 @llvm.amdgcn.frexp.exp.i16.f16(half %a)
  ret i16 %r
}

define i1 @class.f16(half %a, i32 %b) {
  %r = call i1 @llvm.amdgcn.class.f16(half %a, i32 %b)
  ret i1 %r
}

define half @ldexp.f16.i32(half %a, i32 %b) {
  %r = call half @llvm.ldexp.f16.i32(half %a, i32 %b)
  ret half %r
}

define half @fmed3.f16(half %a, half %b, half %c) {
  %r = call half @llvm.amdgcn.fmed3.f16(half %a, half %b, half %c)
  ret half %r
}

define float @rcp.f32(float %a) {
  %r = call float @llvm.amdgcn.rcp.f32(float %a)
  ret float %r
}

define float @rsq.f32(float %a) {
  %r = call float @llvm.amdgcn.rsq.f32(float %a)
  ret float %r
}

define float @rough.sqrt.f32(float %a) {
  %r = call float @llvm.amdgcn.sqrt.f32(float %a)
  ret float %r
}

define float @fract.f32(float %a) {
  %r = call float @llvm.amdgcn.fract.f32(float %a)
  ret float %r
}

define float @frexp.mant.f32(float %a) {
  %r = call float @llvm.amdgcn.frexp.mant.f32(float %a)
  ret float %r
}

define float @rsq.clamp.f32(float %a) {
  %r = call float @llvm.amdgcn.rsq.clamp.f32(float %a)
  ret float %r
}

define i32 @frexp.exp.i32.f32(float %a) {
  %r = call i32 @llvm.amdgcn.frexp.exp.i32.f32(float %a)
  ret i32 %r
}

define i1 @class.f32(float %a, i32 %b) {
  %r = call i1 @llvm.amdgcn.class.f32(float %a, i32 %b)
  ret i1 %r
}

define float @ldexp.f32.i32(float %a, i32 %b) {
  %r = call float @llvm.ldexp.f32.i32(float %a, i32 %b)
  ret float %r
}

define float @fmed3.f32(float %a, float %b, float %c) {
  %r = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c)
  ret float %r
}

define double @rcp.f64(double %a) {
  %r = call double @llvm.amdgcn.rcp.f64(double %a)
  ret double %r
}

define double @rsq.f64(double %a) {
  %r = call double @llvm.amdgcn.rsq.f64(double %a)
  ret double %r
}

define double @rough.sqrt.f64(double %a) {
  %r = call double @llvm.amdgcn.sqrt.f64(double %a)
  ret double %r
}

define double @fract.f64(double %a) {
  %r = call double @llvm.amdgcn.fract.f64(double %a)
  ret double %r
}

define double @frexp.mant.f64(double %a) {
  %r = call double @llvm.amdgcn.frexp.mant.f64(double %a)
  ret double %r
}

define double @rsq.clamp.f64(double %a) {
  %r = call double @llvm.amdgcn.rsq.clamp.f64(double %a)
  ret double %r
}

define i32 @frexp.exp.i32.f64(double %a) {
  %r = call i32 @llvm.amdgcn.frexp.exp.i32.f64(double %a)
  ret i32 %r
}

define i1 @class.f64(double %a, i32 %b) {
  %r = call i1 @llvm.amdgcn.class.f64(double %a, i32 %b)
  ret i1 %r
}

define double @ldexp.f64.i32(double %a, i32 %b) {
  %r = call double @llvm.ldexp.f64.i32(double %a, i32 %b)
  ret double %r
}

define float @fmul.legacy(float %a, float %b) {
  %r = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  ret float %r
}

define double @trig.preop.f64(double %a, i32 %b) {
  %r = call double @llvm.amdgcn.trig.preop.f64(double %a, i32 %b)
  ret double %r
}

define <2 x half> @cvt.pkrtz(float %a, float %b) {
  %r = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %a, float %b)
  ret <2 x half> %r
}

define i32 @cvt.pk.u8.f32(float %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.cvt.pk.u8.f32(float %a, i32 %b, i32 %c)
  ret i32 %r
}
