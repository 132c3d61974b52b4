// Objects in programs with threads, and guests beside the system around them.

#include "tests/cli/common.h"
#include "tests/risc/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

class System : public testing::TestWithParam<std::string> {
 protected:
  void clang(const Words& more) const {
    Words words{"clang-19", cat("--target=", processor_, "-linux-gnu"), "-O2", "-w", "-fno-pic"};
    words.insert(words.end(), more.begin(), more.end());
    outputOf(words);
  }

  std::string irOf(const std::string& source, const char* flag = "-w") const {
    clang({flag, "-S", "-emit-llvm", source, "-o", folder_.path("ours.ll")});
    return folder_.path("ours.ll");
  }

  std::string objectOf(const std::string& text, const std::string& name = "ours.o") const {
    outputOf({kLockstep, "compile", text, "-t", GetParam(), "-o", folder_.path(name)});
    return folder_.path(name);
  }

  /// Links with GNU ld, and gives the command that runs the program.
  Words link(Words inputs) const {
    inputs.insert(inputs.end(), {"-static", "-pthread", "-latomic", "-o", folder_.path("program")});
    clang(inputs);
    if (processor_.starts_with("mips"))
      return {"qemu-" + processor_, "-cpu", "74Kf", folder_.path("program")};
    return {processor_ == "sparc" ? "qemu-sparc32plus" : "qemu-sparc64", folder_.path("program")};
  }

  const std::string processor_ = GetParam().substr(0, GetParam().find('+'));
  const TempDir folder_;
};

TEST_P(System, ObjectsShareAtomicsAndThreadLocalsWithClangs) {
  const std::string source = LOCKSTEP_SOURCE_DIR "/tests/risc/threads.c";
  const std::string expected =
      "2 102 7, 2 104 9, 2 106 11, 192 192, 54464 54464, 120000 120000, 120000 120000, 100 5";
  const std::string text = irOf(source, "-DOURS");
  EXPECT_EQ(outputOf(link({source, objectOf(text)})), expected);
  if (GetParam() == "sparc+popc") return;  // llvm-mc leaves out the flag by which GNU ld knows V8+.
  makeObject("llvm-mc-19", *targets::find(GetParam()),
             outputOf({kLockstep, "compile", text, "-t", GetParam(), "-S"}), folder_.path("assembled.o"));
  EXPECT_EQ(outputOf(link({source, folder_.path("assembled.o")})), expected);
}

TEST_P(System, ObjectsCallLibatomicForWhatHasNoRoutineOfItsOwn) {
  const std::string text = folder_.write("ours.ll", R"(
@huge = global i128 18446744073709551615, align 16
@real = global double 1.5, align 8
@bytes = global [8 x i8] zeroinitializer, align 8
@format = constant [15 x i8] c"%d %d %g %x %d\00"
declare i32 @printf(ptr, ...)
define i32 @main() {
  atomicrmw add ptr @huge, i128 1 seq_cst
  %pair = cmpxchg ptr @huge, i128 18446744073709551616, i128 7 seq_cst seq_cst
  %swapped = extractvalue { i128, i1 } %pair, 1
  %a = zext i1 %swapped to i32
  %whole = load atomic i128, ptr @huge acquire, align 16
  %b = trunc i128 %whole to i32
  atomicrmw fmax ptr @real, double 2.25 seq_cst
  %c = load atomic double, ptr @real seq_cst, align 8
  %odd = getelementptr i8, ptr @bytes, i32 1
  store atomic i32 305419896, ptr %odd release, align 1
  %d = atomicrmw umax ptr %odd, i32 305419897 seq_cst, align 1
  %now = load atomic i32, ptr %odd monotonic, align 1
  %e = sub i32 %now, %d
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, double %c, i32 %d, i32 %e)
  ret i32 0
})");
  const std::string object = objectOf(text);
  EXPECT_THAT(outputOf({"llvm-nm-19", "-u", object}), HasSubstr("__atomic_compare_exchange\n"));
  EXPECT_EQ(outputOf(link({object})), "1 7 2.25 12345678 1");
  EXPECT_EQ(outputOf({kLockstep, "run", text, "-t", GetParam()}), "1 7 2.25 12345678 1");
}

TEST_P(System, ObjectsShareOneDspControlForEachThread) {
  const std::string setter = objectOf(
      folder_.write("set.ll",
                    "define void @set(i32 %x) {\ncall void @llvm.mips.wrdsp(i32 %x, i32 1)\nret void\n}"),
      "set.o");
  const std::string getter = objectOf(
      folder_.write("get.ll", "define i32 @get() {\n%r = call i32 @llvm.mips.rddsp(i32 1)\nret i32 %r\n}"));
  const std::string main = folder_.write("main.c", R"(#include <pthread.h>
#include <stdio.h>
void set(int); int get(void);
void* other(void* unused) { set(9); printf("%d ", get()); return 0; }
int main() { pthread_t t; set(5); pthread_create(&t, 0, other, 0); pthread_join(t, 0); printf("%d", get()); })");
  EXPECT_EQ(outputOf(link({main, setter, getter})), "9 5");
}

TEST_P(System, GuestsKeepToPosix) {
  const std::string text = irOf(folder_.write("posix.c", R"(#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
int main(int argc, char** argv, char** environment) {
  char text[64];
  struct timespec time;
  printf("buffered ");
  write(1, "direct ", 7);
  printf("%d ", (int)read(0, text, 2));
  printf("%c ", getchar());
  printf("%d ", (int)read(0, text, sizeof text));
  while (getchar() != EOF) continue;
  printf("%d %d ", feof_unlocked(stdin), ferror_unlocked(stdin));
  printf("%d ", (int)write(77, text, 1));
  printf("%d ", errno == EBADF);
  printf("%d ", clock_gettime(4000, &time));
  printf("%d %s, %s ", errno == EINVAL, strerror(ENOSYS), getenv("COLOUR"));
  while (*environment && strcmp(*environment, "COLOUR=green") != 0) ++environment;
  printf("%d", *environment != 0);
  fflush(0);
  printf("lost");
  _exit(0);
})"));
  const auto run = [](Words command) {
    command.insert(command.begin(), {"env", "COLOUR=green"});
    return output(command, "abcdef");
  };
  const std::string expected = run(link({text}));
  EXPECT_EQ(expected, "direct buffered 2 c 0 1 0 -1 1 -1 1 Function not implemented, green 1");
  for (const char* engine : {"unicorn", "qemu"})
    EXPECT_EQ(run({kLockstep, "run", text, "-t", GetParam(), "--engine", engine}), expected) << engine;
}

TEST_P(System, GuestsCountWorkAndNotWaiting) {
  const std::string text = irOf(folder_.write("clock.c", R"(#include <stdio.h>
#include <time.h>
#include <unistd.h>
double seconds(clockid_t which) { struct timespec t; clock_gettime(which, &t); return t.tv_sec + t.tv_nsec / 1e9; }
int main() {
  char text[64];
  int first = read(0, text, sizeof text);
  double start = seconds(CLOCK_MONOTONIC), used = seconds(CLOCK_PROCESS_CPUTIME_ID);
  clock_t ticks = clock();
  int second = read(0, text, sizeof text);
  double half = (seconds(CLOCK_MONOTONIC) - start) / 2;
  printf("%d %d %d %d", first, second, clock() - ticks < half * CLOCKS_PER_SEC, seconds(CLOCK_PROCESS_CPUTIME_ID) - used < half);
  while (clock() - ticks < CLOCKS_PER_SEC / 50) for (volatile int i = 0; i < 10000; ++i) continue;
})"));
  // The second line comes only a while after the first was read.
  constexpr const char* kFeeder = R"(import fcntl, struct, subprocess, sys, termios, time
guest = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, bufsize=0)
guest.stdin.write(b"a\n")
while struct.unpack("i", fcntl.ioctl(guest.stdin, termios.FIONREAD, b"0000"))[0] and guest.poll() is None:
    time.sleep(0.01)
time.sleep(0.5)
guest.communicate(b"bc\n"))";
  for (const char* engine : {"unicorn", "qemu"})
    EXPECT_EQ(
        output({"python3", "-c", kFeeder, kLockstep, "run", text, "-t", GetParam(), "--engine", engine}),
        "2 3 1 1");
}

INSTANTIATE_TEST_SUITE_P(Guests, System,
                         testing::Values("sparc", "sparc+popc", "sparcv9", "mipsel", "mips+dspr2"),
                         [](const auto& info) { return identifier(info.param); });

TEST(RiscObjects, AreNeverPassedOffAsPositionIndependent) {
  for (const char* arch : {"-march=mipsel", "-march=sparcv9"}) {
    const ProgramResult result = lockstep({"llc", arch, "-relocation-model=pic"}, kIncrement);
    EXPECT_THAT(result, ExitsWith(2));
    EXPECT_THAT(result.err, HasSubstr("no position-independent code"));
  }
}

TEST(Guests, RefuseAProgramThatWasMadeForAnotherLayout) {
  const std::string text = "target datalayout = \"e-m:e-i64:64\"\ndefine i32 @main() { ret i32 0 }";
  for (const char* target : {"mipsel", "sparcv9"})
    EXPECT_THAT(lockstep({"run", "-", "-t", target}, text).err,
                HasSubstr("little-endian with 64-bit pointers"));
}

}  // namespace
}  // namespace lockstep::test
