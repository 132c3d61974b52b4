// `run` on what a user would give to a compiler driver, held against clang's build of the same files.
#include "tests/whole/beside_clang.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Driver : public BesideClang {
 protected:
  void expectAsClang(const std::vector<std::pair<std::string, std::string>>& files,
                     const std::string& expected) {
    Words build{"clang++-19", "-w", "-o", folder_.path("theirs")};
    Words run{kLockstep, "run"};
    for (const auto& [name, text] : files) {
      build.push_back(irOf(name, text, {"-fcommon"}));
      if (run.size() > 2) run.emplace_back("--with");
      run.push_back(build.back());
    }
    outputOf(build);
    EXPECT_EQ(endOf({folder_.path("theirs")}), expected);
    for (const char* flag : {"-O2", "-O0", "--lazy"}) EXPECT_EQ(endOf(run + Words{flag}), expected) << flag;
  }
};

TEST_F(Driver, TakesCAndCxxWithMacrosAndHeaders) {
  folder_.write("twice.h", "#ifdef __cplusplus\nextern \"C\"\n#endif\nint twice(int);");
  const std::string main = folder_.write("a.cpp", R"(#include <twice.h>
    consteval int start() { return START; }
    int main(int argc, char**) { try { throw twice(start() + argc); } catch (int n) { return n; } })");
  const std::string other =
      folder_.write("b.c", "#include <twice.h>\nint twice(int x) { return FACTOR * x; }");
  const Words flags{"-I", folder_.path(""), "-DSTART=19", "-D", "FACTOR=2"};
  EXPECT_EQ(endOf(Words{kLockstep, "run", main, "--with", other, "--clang-args=-std=c++20", "word"} + flags),
            " -> 42");
  EXPECT_EQ(endOf(Words{kLockstep, "run",
                        folder_.write("c.c", "int twice(int); int main() { return twice(START); }"), "--with",
                        other, "-t", "mipsel"} +
                  flags),
            " -> 38");
  EXPECT_EQ(endOf(Words{kLockstep, "run", folder_.path("c.c"), "--with", other, "-f", "twice", "4"} + flags),
            "8\n -> 0");
}

TEST_F(Driver, ChoosesAmongDefinitionsAsALinkerDoes) {
  expectAsClang({{"a.c", R"(int printf(const char*, ...), other(void);
    static volatile int own = 1;
    int shared[2];
    __attribute__((weak)) int hook(void) { return 10; }
    int original(void) __attribute__((alias("hook")));
    extern __thread int mine;
    extern int absent __attribute__((weak));
    __attribute__((constructor)) static void start(void) { printf("a "); }
    int main(void) { int n = other(); printf("%d %d %d %d %d %d %d", own, n, hook(), original(), shared[1], mine, !&absent); })"},
                 {"b.c", R"(int printf(const char*, ...);
    static volatile struct { char c; long double n; } own = {1, 2};
    int shared[4000], after = 5;
    __thread int mine = 6;
    int hook(void) { return 20; }
    __attribute__((constructor)) static void start(void) { printf("b "); }
    __attribute__((constructor(200))) static void early(void) { printf("early "); }
    int other(void) { for (int i = 0; i < 4000; ++i) shared[i] = 3; return own.n + after; })"}},
                "early a b 1 7 20 10 3 6 1 -> 0");
}

TEST_F(Driver, SharesInlineDefinitionsAndExceptions) {
  const std::string header = R"(extern "C" int printf(const char*, ...);
    inline int made = printf("once ");
    inline int next() { static int n; return ++n; }
    struct Fault { virtual int code() const { return 4; } };
    void fail();)";
  expectAsClang(
      {{"a.cpp",
        header +
            "int main() { next(); try { fail(); } catch (const Fault& f) { return f.code() + next(); } }"},
       {"b.cpp",
        header +
            "void fail() { struct Own : Fault { int code() const { return 40; } }; next(); throw Own(); }"}},
      "once  -> 43");
}

TEST_F(Driver, RunsTheLibraryOnTheProgramsNewAndDelete) {
  // A block that changed hands between the two allocators would abort in `free`.
  expectAsClang({{"a.cpp", R"(#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
int live, made;
thread_local int a[9], b[9], c[9];
void* operator new(std::size_t n) { ++live, ++made; return static_cast<char*>(std::malloc(n + 48)) + 48; }
void operator delete(void* p) noexcept { --live; std::free(static_cast<char*>(p) - 48); }
struct Last { ~Last() { std::printf("%d %d", live, made > 3); } } last;
std::string kept(100, 'k');
int main(int argc, char**) {
  int* volatile one = new int;
  int* volatile many = new int[argc];
  delete one;
  delete[] many;
  try { kept.at(500); } catch (const std::out_of_range&) { kept.replace(0, 1, 300, 'x'); }
  return ++a[argc] + ++b[argc] + ++c[argc] + (kept.size() == 399);
})"}},
                "0 1 -> 4");
}

TEST_F(Driver, DefinesTheEndsOfTheData) {
  expectAsClang(
      {{"a.c", R"(extern char _end[] __attribute__((weak)), etext[], edata[], __bss_start[], __data_start[];
    int set = 1, zeroed[3000];
    static int inside(void* start, void* p, void* end) { void* volatile v[] = {start, p, end}; return v[0] <= v[1] && v[1] < v[2]; }
    int main(void) { return inside(__data_start, &set, edata) + 2 * inside(__bss_start, &zeroed[2999], _end) + 4 * inside(edata, zeroed, _end) + 8 * inside(main, etext, &set); })"}},
      " -> 15");
}

TEST_F(Driver, SaysWhatIsMissingOrDoubled) {
  const std::string main =
      irOf("a.cpp", "namespace n { int f(int, char*); } int main() { return n::f(1, 0); }");
  const auto errorOf = [&](const Words& words) {
    const ProgramResult result = runProgram(Words{kLockstep, "run", main} + words);
    EXPECT_NE(result.status, 0);
    return result.err;
  };
  for (const Words& flags : {Words{}, {"--lazy"}, {"-f", "main"}})
    EXPECT_THAT(errorOf(flags), AllOf(HasSubstr("n::f(int, char*)"), HasSubstr("--load")));
  EXPECT_THAT(errorOf({"b.cpp"}), HasSubstr("b.cpp is only an argument, unless --with"));
  EXPECT_THAT(errorOf({"--with", main}), HasSubstr("@main is defined in both"));
  EXPECT_THAT(errorOf({"--with", folder_.write("b.ll", "target triple = \"sparc\"")}),
              HasSubstr("b.ll is for sparc"));
  EXPECT_THAT(errorOf({"--with", folder_.write("c.ll", "\nwhat")}), HasSubstr("c.ll:2:1: "));
}

}  // namespace
}  // namespace lockstep::test
