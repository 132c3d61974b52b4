; Cases that random inputs seldom find: double rounding, signalling NaNs and payloads.

; The sum is a little under the middle between two halves, where float would put it.
; run: @fma_half(0x1.004p0, 0x1.ff8p-12, 0x1.004p0) == 0x1.004p0
define half @fma_half(half %a, half %b, half %c) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %r
}

; run: @double_to_half(0x1.0020000001p0) == 0x1.004p0
; run: @double_to_half(65520) == inf
; run: @double_to_half(0x1p-25) == 0.0
; run: @double_to_half(0x1.0000000001p-25) == 0x1p-24
define half @double_to_half(double %x) {
  %r = fptrunc double %x to half
  ret half %r
}

; run: @unsigned_to_float(0x8000008000000001) == 0x1.000002p63
; run: @unsigned_to_float(0x8000008000000000) == 0x1p63
; run: @unsigned_to_float(0x4000004000000001) == 0x1.000002p62
define float @unsigned_to_float(i64 %x) {
  %r = uitofp i64 %x to float
  ret float %r
}

; run: @round(0.49999999999999994) == 0.0
; run: @round(-0.25) == -0.0
; run: @round(4503599627370497) == 4503599627370497
define double @round(double %x) {
  %r = call double @llvm.round.f64(double %x)
  ret double %r
}

; The sign operations keep a payload, and leave a NaN signalling.
; run: @negate_bits(0x7f800001) == 0xff800001
define i32 @negate_bits(i32 %bits) {
  %x = bitcast i32 %bits to float
  %size = call float @llvm.fabs.f32(float %x)
  %minus = fneg float %size
  %r = bitcast float %minus to i32
  ret i32 %r
}

; A payload in the low bits alone must not become infinity.
; run: @narrowed_is_nan(0x7ff0000000000001) == true
define i1 @narrowed_is_nan(i64 %bits) {
  %x = bitcast i64 %bits to double
  %narrow = fptrunc double %x to half
  %r = fcmp uno half %narrow, 0.0
  ret i1 %r
}

; run: @signals(0xff800001) == true
; run: @signals(0x7fc00001) == false
; run: @signals(0x7f800000) == false
define i1 @signals(i32 %bits) {
  %x = bitcast i32 %bits to float
  %r = call i1 @llvm.is.fpclass.f32(float %x, i32 1)
  ret i1 %r
}

; run: @least_number(0x7f800001, 2.0) == 2.0
; run: @least_number(0, -0.0) == -0.0
define float @least_number(i32 %bits, float %y) {
  %x = bitcast i32 %bits to float
  %r = call float @llvm.minimumnum.f32(float %x, float %y)
  ret float %r
}

; Every order of multiplication is exact here.
; run: @power(2.0, -3) == 0.125
; run: @power(-3.0, 5) == -243.0
; run: @power(5.0, 0) == 1.0
define double @power(double %x, i32 %n) {
  %r = call double @llvm.powi.f64.i32(double %x, i32 %n)
  ret double %r
}
