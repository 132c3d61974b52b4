; Each intrinsic of the GPUs that one work-item can run. `diff` holds every target against the reference.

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

define half @sqrt.f16(half %a) {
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

define float @sqrt.f32(float %a) {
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

define double @sqrt.f64(double %a) {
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
