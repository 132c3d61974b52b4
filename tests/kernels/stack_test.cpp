// A GCN kernel's stack, and the generic pointers that lead into it.
#include "tests/kernels/common.h"

namespace lockstep::test {
namespace {

/// `@sum` gives `count` times its argument, and has that many values alive at once, so most of them spill.
std::string spillingFunction(int count) {
  std::string text = "define i32 @sum(ptr addrspace(1) %p) noinline {\n";
  for (int i = 0; i < count; ++i) append(text, "%x", i, " = load volatile i32, ptr addrspace(1) %p\n");
  text += "%s0 = load volatile i32, ptr addrspace(1) @zero\n";
  for (int i = 0; i < count; ++i) {
    append(text, "store volatile i32 0, ptr addrspace(1) @zero\n%s", i + 1, " = add i32 %s", i, ", %x",
           count - 1 - i, '\n');
  }
  return cat(text, "ret i32 %s", count, "\n}\n@zero = internal addrspace(1) global i32 0\n");
}

std::string kernelThatCalls(std::string_view call) {
  return cat(kHsa, R"(define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %i
)",
             call, "\n  store i32 %r, ptr addrspace(1) %q\n  ret void\n}\n");
}

constexpr std::string_view kRecursion = R"(
define internal i32 @depth(i32 %n, ptr addrspace(1) %p) {
  %room = alloca [60 x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %room, i32 59
  store volatile i32 1, ptr addrspace(5) %last
  %done = icmp eq i32 %n, 0
  br i1 %done, label %bottom, label %deeper
bottom:
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
deeper:
  %m = sub i32 %n, 1
  %below = call i32 @depth(i32 %m, ptr addrspace(1) %p)
  %one = load volatile i32, ptr addrspace(5) %last
  %r = add i32 %below, %one
  ret i32 %r
}
)";

/// From the IR, and from the object that `compile` writes.
void expectLaunches(const std::string& text, const std::string& number, const std::string& result) {
  const TempDir dir;
  for (const std::string& target : kGcnTargets) {
    SCOPED_TRACE(target);
    ASSERT_THAT(lockstep({"compile", "-", "-t", target, "-o", dir.path("k.o")}, text), ExitsWith(0));
    for (const std::string& file : {std::string("-"), dir.path("k.o")})
      EXPECT_THAT(launchK(file, "128", {"-t", target, "i32[3; 128]", number}, text), Prints(result));
  }
}

TEST(Stack, HoldsTheSpillsOfCallees) {
  expectLaunches(kernelThatCalls("%r = call i32 @outer(ptr addrspace(1) %q)") + spillingFunction(900) + R"(
define i32 @outer(ptr addrspace(1) %p) noinline {
  %r = call i32 @sum(ptr addrspace(1) %p)
  ret i32 %r
})",
                 "0", " = i32[2700; 128]\n");
}

TEST(Stack, HoldsTheSpillsOfWhatAPointerLeadsTo) {
  expectLaunches(kernelThatCalls(R"(%f = load volatile ptr, ptr addrspace(1) @table
                                    %r = call i32 %f(ptr addrspace(1) %q))") +
                     spillingFunction(900) + "@table = addrspace(1) global ptr @sum\n",
                 "0", " = i32[2700; 128]\n");
}

TEST(Stack, LetsRecursionUseAllThatTheHardwareHas) {
  expectLaunches(cat(kernelThatCalls("%r = call i32 @depth(i32 %n, ptr addrspace(1) %q)"), kRecursion), "400",
                 " = i32[403; 128]\n");
}

TEST(Stack, NamesAnOverflow) {
  const std::string text =
      cat(kernelThatCalls("%r = call i32 @depth(i32 %n, ptr addrspace(1) %q)"), kRecursion);
  EXPECT_THAT(launchK("-", "128", {"i32[3; 128]", "600"}, text),
              Refuses("stack overflow: the calls need more than a work-item's 131056 bytes"));
  EXPECT_THAT(launchK("-", "64", {"--check", "i32[3; 64]", "600"}, text), Refuses("stack overflow"));
}

TEST(Stack, RefusesFramesThatCannotFitTogether) {
  const auto function = [](std::string_view name, std::string_view call) {
    return cat("define i32 @", name, R"((i32 %n) noinline {
      %room = alloca [20000 x i32], addrspace(5)
      %p = getelementptr i32, ptr addrspace(5) %room, i32 %n
      store volatile i32 7, ptr addrspace(5) %p
    )",
               call, "\n%r = load volatile i32, ptr addrspace(5) %p\nret i32 %r\n}\n");
  };
  const std::string inTurn = kernelThatCalls("call i32 @a(i32 %n)\n%r = call i32 @b(i32 %n)");
  EXPECT_THAT(launchK("-", "1", {"i32[0]", "19999"}, inTurn + function("a", "") + function("b", "")),
              Prints("i32[7]\n"));
  EXPECT_THAT(
      launchK("-", "1", {"i32[0]", "0"}, inTurn + function("a", "call i32 @b(i32 0)") + function("b", "")),
      Refuses("(the limit on stack size)"));
}

/// Gives 1 for private memory and 2 for local memory.
std::string spaceTest(std::string_view attribute) {
  return cat("define internal i32 @space(ptr %p) ", attribute, R"( {
  %isPrivate = call i1 @llvm.amdgcn.is.private(ptr %p)
  %isShared = call i1 @llvm.amdgcn.is.shared(ptr %p)
  %a = zext i1 %isPrivate to i32
  %b = select i1 %isShared, i32 2, i32 0
  %r = or i32 %a, %b
  ret i32 %r
}
@shared = internal addrspace(3) global i32 undef
)");
}

TEST(GenericPointers, TellTheirSpace) {
  const std::string kernel = kernelThatCalls(R"(
  %own = alloca [9 x i32], addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %own, i32 8
  %private = addrspacecast ptr addrspace(5) %last to ptr
  %global = addrspacecast ptr addrspace(1) %q to ptr
  %which = load i32, ptr addrspace(1) %q
  %is1 = icmp eq i32 %which, 11
  %is2 = icmp eq i32 %which, 12
  %is3 = icmp eq i32 %which, 13
  %p1 = select i1 %is1, ptr %private, ptr %global
  %p2 = select i1 %is2, ptr addrspacecast (ptr addrspace(3) @shared to ptr), ptr %p1
  %p3 = select i1 %is3, ptr null, ptr %p2
  %r = call i32 @space(ptr %p3))");
  for (const char* attribute : {"", "noinline"}) {
    for (const char* target : {"tahiti", "hawaii", "tonga", "ref"}) {
      const std::string text = kernel + spaceTest(attribute);
      EXPECT_THAT(launchK("-", "4", {"-t", target, "i32[10, 11, 12, 13]", "0"}, text),
                  Prints("i32[0, 1, 2, 0]\n"));
      EXPECT_THAT(launchK("-", "128", {"-t", target, "i32[11; 128]", "0"}, text), Prints("i32[1; 128]\n"));
    }
  }
}

TEST(GenericPointers, TellTheirSpaceOffGcnOnlyByTheirOrigin) {
  const std::string text = R"(
define i1 @own() {
  %a = alloca i32, addrspace(5)
  %p = addrspacecast ptr addrspace(5) %a to ptr
  %r = call i1 @llvm.amdgcn.is.private(ptr %p)
  ret i1 %r
}
define i1 @given(ptr %p) {
  %r = call i1 @llvm.amdgcn.is.private(ptr %p)
  ret i1 %r
})";
  for (const char* target : {"host", "redwood"}) {
    EXPECT_THAT(lockstep({"run", "-", "-t", target, "-f", "own"}, text), Prints("true\n"));
    EXPECT_THAT(lockstep({"run", "-", "-t", target, "-f", "given", "i32[0]"}, text), Refuses("is.private"));
  }
}

}  // namespace
}  // namespace lockstep::test
