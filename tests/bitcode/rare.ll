; What compilers seldom write, in the syntax of LLVM 19. Some of it is unsupported.
target datalayout = "e-A5"
module asm ".ident \22x\22"

$large = comdat largest
$only = comdat nodeduplicate

@large = global i8 0, comdat
@only = global i8 0, comdat
@outside = externally_initialized constant i32 3
@local = dso_local thread_local(localexec) global i16 -1
@weakly = extern_weak dso_local hidden global i8
@shown = protected global <3 x i24> <i24 1, i24 poison, i24 -1>
@wide = global <2 x i128> <i128 -1, i128 18446744073709551616>
@least = global { i64, i1, i65 } { i64 -9223372036854775808, i1 true, i65 -2 }
@shorts = global [3 x i16] [i16 -1, i16 0, i16 7]
@reals = global <2 x float> <float -0.0, float -0.0>
@negative = global { half, x86_fp80, fp128 } { half -1.0, x86_fp80 0xKC0008000000000000001, fp128 0xL00000000000000018000000000000000 }
@empty = global { {}, [0 x i8] } zeroinitializer
@placed = global i32 1 #0
@pair = global ppc_fp128 0xM3FF00000000000000000000000000000
@huge = global i5000 1
@near = global ptr dso_local_equivalent @resolver
@into = global ptr blockaddress(@refused, %late)
@chosen = ifunc void (), ptr @resolver

define ptr @resolver() "no-builtin-memcpy" "probe-stack"="a\22b" alignstack(32) memory(read, argmem: none) {
  ret ptr @local
}

define i32 @refused() {
  br label %late
late:
  %size = call i32 @llvm.vscale.i32()
  ret i32 %size
}

define x86_regcallcc void @convention() { ret void }
define cc 200 void @numbered() { ret void }
define void @collected() gc "erlang" { ret void }
define void @prefixed() prefix i32 1 { ret void }
define void @bare() naked { unreachable }
define void @nested(ptr nest %p) { ret void }
define void @scalable(<vscale x 2 x i32> %v) { ret void }
define void @bundled() {
  call void @bare() [ "deopt"(i32 1) ]
  ret void
}
define void @forwards(...) {
  musttail call void (...) @forwards(...)
  ret void
}
define void @newer(ptr %p) {
  %old = atomicrmw uinc_wrap ptr %p, i32 1 syncscope("singlethread") monotonic
  fence syncscope("workgroup") acquire
  ret void
}

define swiftcc <2 x bfloat> @swift(ptr swiftself %self, bfloat %x) {
  %error = alloca swifterror ptr, addrspace(5)
  %sum = fadd bfloat %x, 0xRBF80
  %both = insertelement <2 x bfloat> <bfloat 1.0, bfloat 2.0>, bfloat %sum, i32 0
  ret <2 x bfloat> %both
}

define preserve_mostcc i32 @assembly(i32 %x, ptr %p) {
  call void asm sideeffect alignstack inteldialect "inc dword ptr $0", "=*m"(ptr elementtype(i32) %p)
  %y = callbr i32 asm "test $0, $0; jz ${2:l}", "=r,0,!i"(i32 %x) to label %fell [label %taken]
fell:
  ret i32 %y
taken:
  ret i32 -1
}

define nofpclass(nan) float @early(i32 %n, float %x, ptr %p, i128 range(i128 -5, 18446744073709551616) %w) {
  %slot = alloca i8, i64 1, align 4294967296, addrspace(5)
  br label %defines
uses:
  %sum = add i32 %later, %n
  %room = alloca i8, i32 %later, addrspace(5)
  store i32 %later, ptr %p
  %swapped = atomicrmw xchg ptr %p, i32 %later seq_cst
  %picked = select nsz i1 %test, float %quotient, float 1.0
  switch i32 %later, label %done [ i32 0, label %done ]
defines:
  %later = mul i32 %n, 3
  %test = fcmp ninf oeq float %x, 0.0
  %quotient = fdiv arcp float %x, 3.0, !fpmath !{float 2.5}
  br i1 %test, label %uses, label %done, !prof !{!"branch_weights", !"expected", i32 2000, i32 1}
done:
  %result = phi reassoc float [ %picked, %uses ], [ %picked, %uses ], [ 0.0, %defines ]
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16, i64 4), "cold"(), "dereferenceable"(ptr %p, i64 8) ]
  %strict = call float @llvm.experimental.constrained.fadd.f32(float %result, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict")
  ret float %strict
}

define amdgpu_kernel void @kernel(i32 %0, ptr %named, i8 %1) !reqd_work_group_size !{i32 8, i32 4, i32 1}
    !kernel_arg_type !{!"int", !"char*", !"a\22b"} {
  %mask = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  ret void
}

define amdgpu_kernel void @refusedKernel(ptr %out) !reqd_work_group_size !{i32 2, i32 1, i32 1} !kernel_arg_name !{!"out"} {
  %size = call i32 @llvm.vscale.i32(), !range !{i32 1, i32 9}
  ret void
}

attributes #0 = { "data-section"=".mine" }
!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"stack-protector-guard", !"global"}
!1 = !{i32 1, !"stack-protector-guard-offset", i32 -8}
