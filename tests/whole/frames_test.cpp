// What a function's attributes ask of its frame, and x86's segments, held against clang's build.
#include <csignal>

#include "tests/whole/beside_clang.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using Frames = BesideClang;

/// The thread's stack lies just above a guard page, and that above memory that could be written.
constexpr const char* kAboveAGuard = R"(#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
static char* guard;
static volatile int amount = SIZE;
__attribute__((noinline)) static void touch(volatile char* p) { *p = 1; }
static void faulted(int signal, siginfo_t* info, void* context) { _exit((unsigned long)((char*)info->si_addr - guard) < 4096 ? 7 : 8); }
__attribute__((noinline)) static void deep(void) { char big[LENGTH]; touch(big); }
static void* work(void* unused) {
  static char spare[1 << 16];
  sigaltstack(&(stack_t){spare, 0, sizeof spare}, 0);
  deep();
  return unused;
}
int main(void) {
  guard = (char*)mmap(0, 2 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + (1 << 20);
  mprotect(guard, 4096, PROT_NONE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = faulted, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, guard + 4096, 128 << 10);
  pthread_t thread;
  pthread_create(&thread, &attributes, work, 0);
  return pthread_join(thread, 0);
})";

TEST_F(Frames, ProbesStopAtTheGuardPage) {
  for (const char* length : {"-DLENGTH=SIZE", "-DLENGTH=amount"}) {
    for (const char* pointer : {"-fomit-frame-pointer", "-fno-omit-frame-pointer"}) {
      expectEverywhere(
          irOf("a.c", kAboveAGuard, {"-fstack-clash-protection", length, pointer, "-DSIZE=300000"}), " -> 7");
    }
    expectEverywhere(irOf("a.c", kAboveAGuard, {"-fstack-clash-protection", length, "-DSIZE=50000"}),
                     " -> 0");
  }
}

TEST_F(Frames, InliningKeepsTheProbes) {
  const std::string listing =
      runProgram({kLockstep, "compile", "-", "-S", "-o", "-"}, R"(declare void @use(ptr)
define internal void @deep() alwaysinline "probe-stack"="inline-asm" {
  %big = alloca [90000 x i8]
  call void @use(ptr %big)
  ret void
}
define void @outer() {
  call void @deep()
  ret void
})")
          .out;
  EXPECT_THAT(listing, HasSubstr("$4096, %rsp"));
}

TEST_F(Frames, ExceptionsPassThroughEveryKindOfFrame) {
  constexpr const char* kThrows = R"(#include <alloca.h>
#include <cstdio>
__attribute__((noinline)) void fail(volatile char* p, long a, long b, long c, long d, long e, long f, long g) { throw *p + f + g; }
template <int N> __attribute__((noinline)) long fixed(long x) { char a[N]; a[0] = 1; fail(a, 0, 0, 0, 0, 0, x, x); return x; }
__attribute__((noinline)) long grown(long a, long b, long c, long d, long e, long f, long size) {
  char* p = (char*)alloca(size);
  *p = 2;
  try { fail(p, a, b, c, d, e, f, size); } catch (long n) { return n + a + b + c + d + e + size; }
  return 0;
}
int main(int c, char**) {
  try { fixed<9000>(c); } catch (long n) { std::printf("%ld ", n + c); }
  try { fixed<90000>(c); } catch (long n) { std::printf("%ld ", n + c); }
  std::printf("%ld", grown(c, c, c, c, c, c, 20000 * c));
})";
  for (const Words& flags : {Words{"-fstack-clash-protection"},
                             {"-mstackrealign", "-fstack-clash-protection"},
                             {"-fno-omit-frame-pointer", "-fstack-protector-all"}})
    expectEverywhere(irOf("a.cpp", kThrows, flags), "4 4 40008 -> 0");
}

TEST_F(Frames, FramePointersFormAChain) {
  const std::string walker = objectOf("walk.c", R"(int depth(void* top) {
  int count = 0;
  for (void** frame = __builtin_frame_address(0); (void*)frame < top; frame = *frame) ++count;
  return count;
}
int outer(void*);
int main(void) { volatile int n = outer(__builtin_frame_address(0)); return n; })",
                                      {"-fno-omit-frame-pointer"});
  expectLinked(irOf("a.c", R"(int depth(void*);
volatile int size = 40;
__attribute__((noinline)) static int inner(void* top) { volatile char a[size]; a[0] = 0; return depth(top) + a[0]; }
__attribute__((noinline)) static int middle(void* top) { int before = size; return inner(top) + size - before; }
int outer(void* top) { volatile int n = middle(top); return n; })",
                    {"-fno-omit-frame-pointer"}),
               {walker}, " -> 4");
}

TEST_F(Frames, RealignsForACallerThatDoesNot) {
  const std::string caller = objectOf("caller.c", R"(int check(long, long, long, long, long, long, long);
int main(void) {
  int result;
  __asm__ volatile("mov %%rsp, %%rbx; sub $256, %%rsp; and $-16, %%rsp; push $5; call check; mov %%rbx, %%rsp"
                   : "=a"(result) : : "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
  return result;
}
int offset(void* p) { return (long)p % 16 + ((long)__builtin_frame_address(0) % 16); })",
                                      {"-fno-omit-frame-pointer"});
  for (const char* length : {"-DLENGTH=16", "-DLENGTH=g"}) {
    expectLinked(irOf("a.c", R"(int offset(void*);
int check(long a, long b, long c, long d, long e, long f, long g) {
  _Alignas(16) char fixed[16];
  char more[LENGTH] __attribute__((aligned(16)));
  return g + offset(fixed) + offset(more);
})",
                      {"-mstackrealign", length}),
                 {caller}, " -> 5");
  }
}

constexpr const char* kOverrun = R"(
volatile int length = LENGTH;
__attribute__((noinline)) static void fill(volatile char* p) { for (int i = 0; i < length; ++i) p[i] = 'x'; }
__attribute__((noinline)) static int victim(void) { TYPE a[COUNT]; fill((char*)a); return 1; }
int main(void) { volatile char room[256]; room[0] = 2; return victim() + room[0]; })";

TEST_F(Frames, ProtectorsCatchAnOverrun) {
  const std::string aborted = " -> " + std::to_string(128 + SIGABRT);
  for (const Words& flags : {Words{"-fstack-protector", "-DTYPE=char", "-DCOUNT=16"},
                             {"-fstack-protector-strong", "-DTYPE=int", "-DCOUNT=4"},
                             {"-fstack-protector-all", "-DTYPE=long", "-DCOUNT=2"}}) {
    expectEverywhere(irOf("a.c", kOverrun, flags + Words{"-DLENGTH=16"}), " -> 3");
    const std::string ir = irOf("a.c", kOverrun, flags + Words{"-DLENGTH=40"});
    expectLinked(ir, {}, aborted);
    EXPECT_THAT(runProgram({kLockstep, "run", ir}).err, HasSubstr("stack smashing detected"));
  }
  const Words guest{"--target=mipsel-linux-gnu", "-fno-pic", "-fstack-protector", "-DTYPE=char",
                    "-DCOUNT=16"};
  EXPECT_EQ(endOf({kLockstep, "run", irOf("b.c", kOverrun, guest + Words{"-DLENGTH=16"}), "-t", "mipsel"}),
            " -> 3");
  EXPECT_THAT(
      runProgram({kLockstep, "run", irOf("b.c", kOverrun, guest + Words{"-DLENGTH=20"}), "-t", "mipsel"}).err,
      HasSubstr("trap"));
}

TEST_F(Frames, AnObjectForMipsKeepsItsFramePointerAndRefusesTheRest) {
  const auto compiled = [](const std::string& attribute, const std::string& body) {
    const ProgramResult result =
        runProgram({kLockstep, "compile", "-", "-t", "mipsel"},
                   "declare void @g(ptr)\ndefine void @f() " + attribute + " {" + body + " ret void }");
    return result.out + result.err;
  };
  const std::string small = "%a = alloca i32  call void @g(ptr %a)\n";
  EXPECT_THAT(compiled(R"("frame-pointer"="all")", small), HasSubstr("$fp"));
  EXPECT_THAT(compiled(R"("probe-stack"="inline-asm")", small),
              testing::Not(testing::AnyOf(HasSubstr("$fp"), HasSubstr("error"))));
  EXPECT_THAT(compiled(R"("probe-stack"="inline-asm")", "%a = alloca [5000 x i8]  call void @g(ptr %a)\n"),
              HasSubstr("stack probes"));
  EXPECT_THAT(compiled(R"("stackrealign")", small), HasSubstr("stackrealign"));
  EXPECT_THAT(compiled("personality ptr @g",
                       "invoke void @g(ptr null) to label %a unwind label %b\n"
                       "b: landingpad {ptr, i32} cleanup  br label %a\na:"),
              HasSubstr("exceptions"));
}

TEST_F(Frames, AProgramGoesOnAfterABreakpoint) {
  expectEverywhere(irOf("a.c", R"(#include <signal.h>
static volatile int seen;
static void note(int signal) { seen = signal; }
int main(void) { signal(SIGTRAP, note); __builtin_debugtrap(); return seen; })"),
                   " -> 5");
}

TEST_F(Frames, ACallMayReturnTwiceByItsOwnAttribute) {
  expectEverywhere(irOf("a.ll", R"(@state = global [32 x i64] zeroinitializer
@saver = global ptr @_setjmp
declare i32 @_setjmp(ptr)
declare void @longjmp(ptr, i32)
define i32 @main() {
  %count = alloca i32
  store i32 0, ptr %count
  %save = load ptr, ptr @saver
  %round = call i32 %save(ptr @state) #0
  %old = load i32, ptr %count
  %new = add i32 %old, 10
  store i32 %new, ptr %count
  %done = icmp eq i32 %round, 3
  br i1 %done, label %end, label %again
again:
  %next = add i32 %round, 1
  call void @longjmp(ptr @state, i32 %next)
  unreachable
end:
  ret i32 %new
}
attributes #0 = { returns_twice })"),
                   " -> 40");
}

TEST_F(Frames, SegmentsReachEveryKindOfAccess) {
  expectEverywhere(irOf("a.c", R"(#include <asm/prctl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#define GS(type, offset) (*(volatile __attribute__((address_space(256))) type*)(offset))
typedef float four __attribute__((vector_size(16)));
struct pair { long words[2]; };
_Alignas(16) static long area[128];
int main(void) {
  syscall(SYS_arch_prctl, ARCH_SET_GS, area);
  area[1] = 5;
  GS(long, 0) = GS(long, 8) + 1;
  GS(double, 16) = 1.5;
  GS(four, 32) = GS(four, 32) + 2;
  __sync_fetch_and_add(&GS(long, 8), 2);
  __sync_val_compare_and_swap(&GS(int, 24), 0, 9);
  *(__attribute__((address_space(256))) struct pair*)512 = *(__attribute__((address_space(256))) struct pair*)0;
  const int isSelf = *(__attribute__((address_space(257))) pthread_t*)16 == pthread_self();
  printf("%ld %ld %g %ld %g %ld %d", area[0], area[1], *(double*)&area[2], area[3], ((float*)area)[11], area[65], isSelf);
})",
                        {"-fno-strict-aliasing", "-O0"}),
                   "6 7 1.5 9 2 7 1 -> 0");
  const std::string reader =
      irOf("c.ll", "define i8 @f(ptr addrspace(257) %p) { %r = load i8, ptr addrspace(257) %p  ret i8 %r }");
  EXPECT_THAT(runProgram({kLockstep, "diff", reader, "-t", "host"}).out, HasSubstr("unsupported: @f"));
  // llc cannot copy so much, so the thread's own block is the witness.
  EXPECT_EQ(endOf({kLockstep, "run", irOf("b.ll", R"(declare ptr @pthread_self()
declare i32 @memcmp(ptr, ptr, i64)
define i32 @main() {
  %copy = alloca [600 x i8]
  call void @llvm.memcpy.p0.p257.i64(ptr %copy, ptr addrspace(257) null, i64 600, i1 false)
  %self = call ptr @pthread_self()
  %r = call i32 @memcmp(ptr %copy, ptr %self, i64 600)
  ret i32 %r
})")}),
            " -> 0");
}

}  // namespace
}  // namespace lockstep::test
