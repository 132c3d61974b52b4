// Linkage, visibility and sections, in objects and in memory, held against clang's build.
#include "tests/whole/beside_clang.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Linking = BesideClang;

constexpr const char* kLibrary = R"(
int level = 1, levels[3] = {4, 5, 6};
__attribute__((visibility("hidden"))) int secret = 2;
__attribute__((visibility("protected"), noinline)) int fixed(void) { return 3; }
__attribute__((weak)) int hook(void) { return 4; }
extern int absent(void) __attribute__((weak));
extern int outside;
__thread int own = 5, zeroed;
static __thread long quiet[3] __attribute__((aligned(64)));
__thread int early __attribute__((tls_model("initial-exec"))) = 6;
extern __thread int theirs;
int* const where[] = {&level, &levels[2], &secret};
__attribute__((noinline)) int choose(int n) {
  switch (n) {
    case 0: return hook();
    case 1: return level + levels[1];
    case 2: return fixed() + outside;
    case 3: return ++own + ++zeroed + (quiet[n - 2] += 7) + (long)quiet % 64;
    case 4: return early++ + theirs;
    case 5: return *where[outside % 3] + secret++;
    default: return absent ? 1 : -1;
  }
}
int chosen(int) __attribute__((alias("choose")));
)";

constexpr const char* kClient = R"(#include <pthread.h>
#include <stdio.h>
int level = 10, outside = 30;
extern int levels[3];
__thread int theirs = 40;
extern __thread int own;
int hook(void) { return 50; }
int fixed(void) { return 60; }
int choose(int n) { return 70; }
int chosen(int);
static void* all(void* unused) {
  for (int n = 0; n < 7; ++n) printf("%d ", chosen(n));
  printf("%d;", own);
  return unused;
}
int main(void) {
  levels[1] = 20;
  all(0);
  pthread_t thread;
  pthread_create(&thread, 0, all, 0);
  return pthread_join(thread, 0);
})";

TEST_F(Linking, ObjectsGoIntoSharedLibraries) {
  const std::string client = objectOf("client.c", kClient);
  for (const std::string& build : buildsOf(irOf("library.c", kLibrary, {"-fPIC"}), {"-fPIC"})) {
    for (const char* linker : {"-fuse-ld=bfd", "-fuse-ld=lld-19"}) {
      outputOf({"clang-19", linker, "-shared", "-Wl,-z,text", build, "-o", build + ".so"});
      outputOf({"clang-19", linker, client, build + ".so", "-o", build + ".exe"});
      EXPECT_EQ(endOf({build + ".exe"}), "50 30 33 14 46 12 -1 6;50 30 33 14 46 13 -1 6; -> 0") << build;
    }
    EXPECT_THAT(outputOf({"readelf", "-W", "--dyn-syms", build + ".so"}),
                AllOf(Not(HasSubstr("secret")), ContainsRegex("PROTECTED +[0-9]+ fixed"),
                      ContainsRegex("4 TLS +GLOBAL DEFAULT +[0-9]+ own")));
  }
}

TEST_F(Linking, ThreadLocalsOfAnExecutableTakeTheShortWay) {
  const std::string ir = irOf("a.c", R"(#include <stdio.h>
__thread int mine = 3;
extern __thread int theirs;
int main(void) { mine += theirs; printf("%d", mine); })");
  expectLinked(ir, {objectOf("b.c", "__thread int theirs = 4;")}, "7 -> 0");
  EXPECT_THAT(readFile(ir + ".s"), AllOf(HasSubstr("mine@TPOFF"), HasSubstr("theirs@GOTTPOFF")));
}

TEST_F(Linking, DsoLocalDefinitionsLinkIntoASharedLibrary) {
  const std::string ir = irOf("a.ll", R"(@count = dso_local global i32 8
define dso_local ptr @self() { ret ptr @self }
define i32 @get() { %n = load i32, ptr @count  ret i32 %n })");
  const std::string client = objectOf("b.c", "int get(void); int main(void) { return get(); }");
  for (const std::string& build : buildsOf(ir, {"-fPIC"})) {
    outputOf({"clang-19", "-shared", build, "-o", build + ".so"});
    outputOf({"clang-19", client, build + ".so", "-o", build + ".exe"});
    EXPECT_EQ(endOf({build + ".exe"}), " -> 8") << build;
  }
}

TEST_F(Linking, SourceIsCompiledForASharedLibrary) {
  const std::string source = folder_.write("a.c", "int total; int add(int n) { return total += n; }");
  outputOf({kLockstep, "compile", source, "-o", source + ".o"});
  outputOf({"clang-19", "-shared", source + ".o", "-o", source + ".so"});
  const std::string client =
      objectOf("b.c", "int total = 5; int add(int); int main(void) { add(2); return total; }");
  outputOf({"clang-19", client, source + ".so", "-o", source + ".exe"});
  EXPECT_EQ(endOf({source + ".exe"}), " -> 7");
}

TEST_F(Linking, AnAliasAndItsTargetAreReplacedApart) {
  const std::string ir = irOf("a.ll", R"(@plain = global i32 1
@setting = weak alias i32, ptr @plain
define i32 @usual() noinline { ret i32 1 }
@action = weak alias i32 (), ptr @usual
define weak i32 @base() { ret i32 1 }
@original = alias i32 (), ptr @base
@table = constant [2 x ptr] [ptr @action, ptr @original]
define i32 @digit(i32 %sum, i32 %next) { %ten = mul i32 %sum, 3  %r = add i32 %ten, %next  ret i32 %r }
define i32 @main() {
  %a = load i32, ptr @setting
  %b = call i32 @action()
  %c = call i32 @original()
  %first = load volatile ptr, ptr @table
  %d = call i32 %first()
  %ab = call i32 @digit(i32 %a, i32 %b)
  %abc = call i32 @digit(i32 %ab, i32 %c)
  %r = call i32 @digit(i32 %abc, i32 %d)
  ret i32 %r
})");
  expectLinked(
      ir, {objectOf("b.c", "int setting = 2; int action(void) { return 2; } int base(void) { return 2; }")},
      " -> 77");
}

TEST_F(Linking, TheLargestCommonVariableWins) {
  const std::string ir = irOf("a.c", R"(char buffer[2]; char after[2];
void fill(void);
int main(void) { after[0] = 9 + buffer[0]; fill(); return after[0]; })",
                              {"-fcommon"});
  expectLinked(ir,
               {objectOf("b.c", "char buffer[64]; void fill(void) { __builtin_memset(buffer, 1, 64); }",
                         {"-fcommon"})},
               " -> 9");
}

constexpr const char* kSections = R"(#include <stdio.h>
#define IN(name) __attribute__((used, retain, section(name)))
IN("steps") static int first = 1;
int between = 99;
IN("steps") static int second;
IN("names") static const char* const greeting = "hi";
IN("steps") static int third = 4;
IN("code") static int twice(int n) { return 2 * n; }
extern int __start_steps[], __stop_steps[] __attribute__((weak));
extern const char* const __start_names[];
extern char __start_code[], __stop_code[], __start_none[] __attribute__((weak));
#define SAY(name) static void name(void) { printf(#name " "); }
SAY(before) SAY(early) SAY(listed) SAY(also) SAY(last)
__attribute__((constructor(300))) SAY(middle)
IN(".init_array") __attribute__((aligned(sizeof(void*)))) static void (*list[])(void) = {listed, also};
IN(".init_array.00200") static void (*sooner)(void) = early;
IN(".fini_array") static void (*end)(void) = last;
int main(void) {
  int sum = 0;
  for (int* p = __start_steps; p < __stop_steps; ++p) sum = 10 * sum + *p;
  char* volatile code = (char*)twice;
  printf("%d %s %d %d ", sum, __start_names[0], code >= __start_code && code < __stop_code, __start_none == 0);
})";

TEST_F(Linking, NamedSectionsHaveEndsAndTheirHooksRun) {
  const std::string ir = irOf("a.c", kSections);
  const std::string expected = "early middle listed also 140 hi 1 1 last  -> 0";
  expectEverywhere(ir, expected);
  expectLinked(ir, {"-fuse-ld=lld-19", "-Wl,--gc-sections"}, expected);
  for (const char* target : {"mipsel", "sparcv9"})
    EXPECT_EQ(endOf({kLockstep, "run", folder_.path("a.c"), "-t", target}), expected) << target;
}

TEST_F(Linking, ALinkerKeepsOneCopyOfAComdatsEntries) {
  constexpr const char* kShared =
      R"(template <int N> struct Entry { __attribute__((section("entries"))) static inline int value = N; };
int* NAME() { return &Entry<3>::value; }
)";
  const std::string other = objectOf("b.cpp", kShared, {"-DNAME=other"});
  const std::string ir =
      irOf("a.cpp", std::string(kShared) + R"(extern "C" int __start_entries[], __stop_entries[];
int* other();
int main() { return 10 * (__stop_entries - __start_entries) + (other() == own()); })",
           {"-DNAME=own"});
  expectLinked(ir, {other}, " -> 11");
}

TEST_F(Linking, AnUnmangledNameIsTheSameSymbol) {
  expectEverywhere(irOf("a.ll", R"(define i32 @"\01labs"(i32 %x) noinline { ret i32 20 }
declare i32 @labs(i32)
define i32 @toupper(i32 %x) noinline { ret i32 3 }
declare i32 @"\01toupper"(i32)
define i32 @"\01main"() {
  %a = call i32 @labs(i32 -9)
  %b = call i32 @"\01toupper"(i32 97)
  %r = add i32 %a, %b
  ret i32 %r
})"),
                   " -> 23");
}

TEST_F(Linking, ACopyHasTheAddressOfItsOriginal) {
  expectEverywhere(irOf("a.ll", R"(@name = private constant [5 x i8] c"atoi\00"
declare ptr @dlsym(ptr, ptr)
define available_externally i32 @atoi(ptr %text) alwaysinline { ret i32 0 }
define i32 @main() {
  %original = call ptr @dlsym(ptr null, ptr @name)
  %same = icmp eq ptr %original, @atoi
  %zero = call i32 @atoi(ptr @name)
  %r = select i1 %same, i32 3, i32 %zero
  ret i32 %r
})"),
                   " -> 3");
}

TEST_F(Linking, AFunctionHasTheAlignmentThatItAsksFor) {
  expectEverywhere(irOf("a.c", R"(void pad(void) {}
__attribute__((aligned(1024))) void wide(void) {}
int main(void) { void (*volatile p)(void) = wide; return 1 + ((long)p % 1024 != 0); })"),
                   " -> 1");
}

TEST_F(Linking, NoBuiltinKeepsACall) {
  const std::string own = objectOf(
      "b.c", "int bcmp(const void* a, const void* b, unsigned long n) { return 7; }", {"-fno-builtin"});
  expectLinked(irOf("a.ll", R"(@a = global i32 0
declare i32 @bcmp(ptr, ptr, i64)
define i32 @main() { %r = call i32 @bcmp(ptr @a, ptr @a, i64 4) nobuiltin  ret i32 %r })"),
               {own}, " -> 7");
}

TEST_F(Linking, ThreadLocalsOutliveEveryKeyDestructor) {
  expectEverywhere(irOf("a.c", R"(#include <pthread.h>
#include <stdio.h>
static __thread int rounds;
static pthread_key_t key;
static void again(void* p) {
  printf("%d%d ", ++rounds, *(volatile int*)p);
  pthread_setspecific(key, p);
}
static void* work(void* unused) {
  rounds = 1;
  pthread_key_create(&key, again);
  pthread_setspecific(key, &rounds);
  return unused;
}
int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); return pthread_join(t, 0); })"),
                   "22 33 44 55  -> 0");
}

TEST_F(Linking, AProgramsOwnAllocatorIsRefusedWhereALibraryWouldMissIt) {
  constexpr const char* kArena = R"(#include <string.h>
static char arena[256];
__attribute__((noinline)) void* malloc(size_t n) { return arena; }
void free(void* p) {}
)";
  const std::string shared =
      folder_.write("a.c", std::string(kArena) + "int main(int c, char** v) { return *strdup(*v); }");
  for (const char* target : {"host", "mipsel"})
    EXPECT_THAT(runProgram({kLockstep, "run", shared, "-t", target}).err, HasSubstr("defines @malloc"))
        << target;
  EXPECT_EQ(endOf({kLockstep, "run",
                   folder_.write("b.c", std::string(kArena) +
                                            "int main(void) { return 4 + *(volatile char*)malloc(1); }")}),
            " -> 4");
  const std::string library = folder_.path("library.so");
  outputOf(
      {"clang++-19", "-shared", "-fPIC", "-o", library, folder_.write("c.cpp", "int* early = new int;")});
  const std::string counted =
      irOf("d.cpp", "char space[64]; void* operator new(unsigned long) { return space; } int main() {}");
  EXPECT_THAT(runProgram({kLockstep, "run", counted, "--load", library}).err, HasSubstr("defines @_Znwm"));
}

TEST_F(Linking, TheCLibrarySeesTheProgramsVariables) {
  expectEverywhere(irOf("a.c", R"(#include <stdio.h>
#include <unistd.h>
int opterr = 0;
int main(void) {
  dup2(1, 2);
  printf("%c", getopt(2, (char*[]){"program", "-z", 0}, "a"));
})"),
                   "? -> 0");
}

TEST_F(Linking, ALoadedLibrarySeesTheProgramsDefinitions) {
  const std::string shared = "inline int uses = 0; inline int& next() { static int n = 10; return ++n; }\n";
  const std::string library = folder_.path("library.so");
  outputOf({"clang++-19", "-O2", "-shared", "-fPIC", "-fsemantic-interposition", "-o", library,
            folder_.write("library.cpp", shared + R"(int hook() { return 1; }
int count, early = next();
thread_local int mine;
int work() { ++count, ++uses, ++mine, next(); return hook(); })")});
  const std::string ir = irOf("a.cpp", shared + R"(#include <cstdio>
int work(), count;
int hook() { return 2; }
int main() {
  const int result = work();
  std::printf("%d %d %d %d", result, count, uses, next());
})");
  expectLinked(ir, {library}, "2 1 1 13 -> 0");
  EXPECT_EQ(endOf({kLockstep, "run", ir, "--load", library}), "2 1 1 13 -> 0");
  EXPECT_EQ(endOf({kLockstep, "run", ir, "--lazy", "--load", library}), "2 1 1 13 -> 0");
  EXPECT_THAT(
      runProgram({kLockstep, "run", irOf("b.cpp", "thread_local int mine; int main() {}"), "--load", library})
          .err,
      testing::HasSubstr("the program defines @mine"));
}

TEST_F(Linking, HookSectionsRunBeforeConstructors) {
  expectEverywhere(irOf("a.c", R"(#include <stdio.h>
static void first(void) { printf("a"); }
static void last(void) { printf("e"); }
__attribute__((used, section(".init_array"))) static void (*start)(void) = first;
__attribute__((used, section(".fini_array"))) static void (*end)(void) = last;
__attribute__((constructor)) static void construct(void) { printf("b"); }
__attribute__((destructor)) static void destroy(void) { printf("d"); }
int main(void) { printf("c"); })"),
                   "abcde -> 0");
}

TEST_F(Linking, WhatOnlyAStartFileWouldRunIsRefused) {
  const ProgramResult result =
      runProgram({kLockstep, "run", "-"}, R"(@info = global ptr null, section "__minfo"
define i32 @main() { ret i32 0 })");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("@info is in the section __minfo"));
}

TEST_F(Linking, AnotherAbiIsRefused) {
  const auto module = [](const std::string& triple) {
    return "target datalayout = \"e\"\ntarget triple = \"" + triple + "\"\ndefine i32 @main() { ret i32 0 }";
  };
  for (const char* triple : {"x86_64-pc-windows-msvc", "x86_64-w64-mingw32", "x86_64-linux-gnux32"}) {
    for (const Words& command : {Words{"run", "-"}, {"run", "-", "-f", "main"}, {"compile", "-"}, {"llc"}}) {
      const ProgramResult result = runProgram(Words{kLockstep} + command, module(triple));
      EXPECT_EQ(result.status, 1) << triple << ' ' << command[0];
      EXPECT_THAT(result.err, AllOf(HasSubstr(triple), HasSubstr("ABI")));
      EXPECT_EQ(result.out, "");
    }
  }
  EXPECT_THAT(runProgram({kLockstep, "compile", "-", "-t", "mipsel"}, module("mips64el-linux-gnuabin32")).err,
              HasSubstr("n32 ABI"));
  EXPECT_THAT(runProgram({kLockstep, "run", "-"}, module("i686-linux-gnu")).err,
              HasSubstr("another processor"));
  // IR for one family may still be retargeted to another.
  EXPECT_EQ(runProgram({kLockstep, "compile", "-", "-t", "sparc"}, module("x86_64-pc-windows-msvc")).status,
            0);
}

}  // namespace
}  // namespace lockstep::test
