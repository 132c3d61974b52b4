; Masked access touches only the lanes that are on, so the others may lie outside the buffer.

; run: @load(i32[1, 2, 3, 4], <true, false, false, true>) == <1, -2, -3, 4>
; run: @load(i32[1], <true, false, false, false>) == <1, -2, -3, -4>
; run: @load(null, <false, false, false, false>) == <-1, -2, -3, -4>
define <4 x i32> @load(ptr %p, <4 x i1> %mask) {
  %r = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 4, <4 x i1> %mask, <4 x i32> <i32 -1, i32 -2, i32 -3, i32 -4>)
  ret <4 x i32> %r
}

; run: @store(f64[0, 0, 0], <false, true, true, false>, <1.5, 2.5, 3.5, 4.5>), %p == f64[0, 2.5, 3.5]
define void @store(ptr %p, <4 x i1> %mask, <4 x double> %v) {
  call void @llvm.masked.store.v4f64.p0(<4 x double> %v, ptr %p, i32 8, <4 x i1> %mask)
  ret void
}

; run: @gather(i16[10, 11, 12], <2, 100000, 0>, <true, false, true>) == <12, 0, 10>
define <3 x i16> @gather(ptr %p, <3 x i32> %at, <3 x i1> %mask) {
  %each = getelementptr i16, ptr %p, <3 x i32> %at
  %r = call <3 x i16> @llvm.masked.gather.v3i16.v3p0(<3 x ptr> %each, i32 2, <3 x i1> %mask, <3 x i16> zeroinitializer)
  ret <3 x i16> %r
}

; Of two lanes with one address, the later wins.
; run: @scatter(i8[0, 0, 0], <2, 0, 2, 1>, <true, true, true, false>), %p == i8[2, 0, 3]
define void @scatter(ptr %p, <4 x i32> %at, <4 x i1> %mask) {
  %each = getelementptr i8, ptr %p, <4 x i32> %at
  call void @llvm.masked.scatter.v4i8.v4p0(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, <4 x ptr> %each, i32 1, <4 x i1> %mask)
  ret void
}
