; What compiled code needs beside itself.

; From the host.
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @memmove(ptr, ptr, i64)
declare ptr @memset(ptr, i32, i64)
declare i128 @__udivti3(i128, i128)
declare i128 @__umodti3(i128, i128)
declare ptr @lockstep_dsp_control()
declare ptr @__emutls_get_address(ptr)
@lockstep_thread_table = external global i64
declare ptr @lockstep_call_resolver(ptr)
declare ptr @__tls_get_addr(ptr)
declare void @_Unwind_Resume(ptr)
declare void @__stack_chk_fail()
@__stack_chk_guard = external global ptr

; What a linker defines: the table through which SPARC and MIPS find another object's thread-local variable.
@_GLOBAL_OFFSET_TABLE_ = external global i8
@__gnu_local_gp = external global i8

; What a GCN kernel's loader defines.
@SCRATCH_RSRC_DWORD0 = external global i8
@SCRATCH_RSRC_DWORD1 = external global i8

; The records of jit/ir/kernel_abi.cpp, for a launch of one work-item.
@launch.packet = internal constant { [21 x i8], [43 x i8] } { [21 x i8] c"\00\00\01\00\01\00\01\00\01\00\00\00\01\00\00\00\01\00\00\00\01", [43 x i8] zeroinitializer }, align 8
@launch.mesa = internal constant { [1 x i8], [15 x i8] } { [1 x i8] c"\01", [15 x i8] zeroinitializer }, align 8
@launch.hsa.v4 = internal constant [56 x i8] zeroinitializer, align 8
@launch.hsa.v5 = internal constant { [65 x i8], [191 x i8] } { [65 x i8] c"\01\00\00\00\01\00\00\00\01\00\00\00\01\00\01\00\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\01", [191 x i8] zeroinitializer }, align 8

; The 1,201 bits after the point that v_trig_preop_f64 knows.
@two.over.pi = internal constant [21 x i64] [
  i64 u0xA2F9836E4E441529, i64 u0xFC2757D1F534DDC0, i64 u0xDB6295993C439041, i64 u0xFE5163ABDEBBC561,
  i64 u0xB7246E3A424DD2E0, i64 u0x06492EEA09D1921C, i64 u0xFE1DEB1CB129A73E, i64 u0xE88235F52EBB4484,
  i64 u0xE99C7026B45F7E41, i64 u0x3991D639835339F4, i64 u0x9C845F8BBDF9283B, i64 u0x1FF897FFDE05980F,
  i64 u0xEF2F118B5A0A6D1F, i64 u0x6D367ECF27CB09B7, i64 u0x4F463F669E5FEA2D, i64 u0x7527BAC7EBE5F17B,
  i64 u0x3D0739F78A5292EA, i64 u0x6BFB5FB11F8D5D08, i64 u0x56033046FC7B0000, i64 u0x0000000000000000,
  i64 u0x0000000000000000]

@dsp.control = internal global i32 0
; In objects, which share it as they would the register.
@dsp.thread.control = weak thread_local global i32 0

; Entry (m << n) >> (width - log2 width) holds n, for the de Bruijn multipliers m in isel/legalise/expand_bits.cpp.
@cttz.i32 = internal constant [32 x i8] c"\00\01\1C\02\1D\0E\18\03\1E\16\14\0F\19\11\04\08\1F\1B\0D\17\15\13\10\07\1A\0C\12\06\0B\05\0A\09"
@cttz.i64 = internal constant [64 x i8] c"\00\01\02\07\03\0D\08\13\04\19\0E\1C\09\22\14\28\05\11\1A\26\0F\2E\1D\30\0A\1F\23\36\15\32\29\39\3F\06\0C\12\18\1B\21\27\10\25\2D\2F\1E\35\31\38\3E\0B\17\20\24\2C\34\37\3D\16\2B\33\3C\2A\3B\3A"

; The pure C routines, for targets that have no C library.

define internal ptr @c.memcpy(ptr %to, ptr %from, i32 %size) {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 %size, i1 false)
  ret ptr %to
}

define internal ptr @c.memmove(ptr %to, ptr %from, i32 %size) {
  call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 %size, i1 false)
  ret ptr %to
}

define internal ptr @c.memset(ptr %to, i8 %byte, i32 %size) {
  call void @llvm.memset.p0.i32(ptr %to, i8 %byte, i32 %size, i1 false)
  ret ptr %to
}

define internal i32 @c.memcmp(ptr %left, ptr %right, i32 %size) {
entry:
  br label %test

test:
  %at = phi i32 [ 0, %entry ], [ %next, %compare ]
  %ended = icmp eq i32 %at, %size
  br i1 %ended, label %done, label %compare

compare:
  %left.at = getelementptr i8, ptr %left, i32 %at
  %right.at = getelementptr i8, ptr %right, i32 %at
  %left.byte = load i8, ptr %left.at
  %right.byte = load i8, ptr %right.at
  %left.value = zext i8 %left.byte to i32
  %right.value = zext i8 %right.byte to i32
  %difference = sub i32 %left.value, %right.value
  %next = add i32 %at, 1
  %same = icmp eq i32 %difference, 0
  br i1 %same, label %test, label %done

done:
  %order = phi i32 [ 0, %test ], [ %difference, %compare ]
  ret i32 %order
}

define internal i32 @c.bcmp(ptr %left, ptr %right, i32 %size) {
  %order = call i32 @c.memcmp(ptr %left, ptr %right, i32 %size)
  ret i32 %order
}

define internal i32 @c.strlen(ptr %text) {
entry:
  br label %scan

scan:
  %length = phi i32 [ 0, %entry ], [ %next, %scan ]
  %at = getelementptr i8, ptr %text, i32 %length
  %byte = load i8, ptr %at
  %next = add i32 %length, 1
  %ended = icmp eq i8 %byte, 0
  br i1 %ended, label %done, label %scan

done:
  ret i32 %length
}

define internal i32 @c.abs(i32 %number) {
  %magnitude = call i32 @llvm.abs.i32(i32 %number, i1 false)
  ret i32 %magnitude
}

; A long has 32 or 64 bits. Arguments are extended by sign, so this serves both.
define internal i64 @c.labs(i64 %number) {
  %magnitude = call i64 @c.llabs(i64 %number)
  ret i64 %magnitude
}

define internal i64 @c.llabs(i64 %number) {
  %magnitude = call i64 @llvm.abs.i64(i64 %number, i1 false)
  ret i64 %magnitude
}
