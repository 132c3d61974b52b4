// Lockstep as others use it: installed, packaged or fetched, under gdb, and with other languages' libraries.
#include <gmock/gmock.h>

#include <sstream>

#include "jit/support/strings.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"

namespace lockstep::test {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kSource = LOCKSTEP_SOURCE_DIR "/";
constexpr const char* kBuilt = LOCKSTEP_BINARY_DIR "/";

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words wordsOf(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Configures and builds a project in `folder`, with paths that the compiler's cache has seen before.
void buildProject(const TempDir& folder, const std::string& project, const Words& options) {
  const Words cmake{"env", "CCACHE_BASEDIR=" + folder.path(""), "CCACHE_NOHASHDIR=1", LOCKSTEP_CMAKE};
  outputOf(cmake +
           Words{"-GNinja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache", "-S", folder.path(project), "-B",
                 folder.path("build")} +
           options);
  outputOf(cmake + Words{"--build", folder.path("build")});
}

Words flagsFrom(const std::string& prefix, const Words& options = {}) {
  std::string libraries;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(prefix)) {
    if (entry.path().filename() == "liblockstep.a") libraries = entry.path().parent_path();
  }
  return wordsOf(outputOf(Words{"env", cat("PKG_CONFIG_PATH=", libraries, "/pkgconfig"), "pkg-config",
                                "--cflags", "--libs", "lockstep"} +
                          options));
}

void expectUsablePrefix(const TempDir& folder, const std::string& prefix) {
  fs::copy(cat(kSource, "examples"), folder.path("examples"), fs::copy_options::recursive);
  outputOf(Words{"cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror", folder.path("examples/embed.c"), "-o",
                 folder.path("a")} +
           flagsFrom(prefix));
  EXPECT_EQ(outputOf({folder.path("a")}), "42\n");
  EXPECT_THAT(outputOf({"ldd", folder.path("a")}),
              testing::AllOf(HasSubstr(prefix), Not(HasSubstr("unicorn"))));
  EXPECT_THAT(outputOf({prefix + "/bin/lockstep", "targets"}), HasSubstr("redwood"));

  buildProject(folder, "examples/embedding", {"-DCMAKE_PREFIX_PATH=" + prefix});
  EXPECT_EQ(outputOf({folder.path("build/embed")}), "42\n");
  EXPECT_THAT(outputOf({folder.path("build/query_filter")}), HasSubstr("times faster"));
  EXPECT_THAT(outputOf({folder.path("build/dsp_filter")}), HasSubstr("agree"));
  EXPECT_THAT(outputOf({folder.path("build/agreement")}), HasSubstr("[  PASSED  ]"));
  EXPECT_THAT(outputOf({folder.path("build/checked_launch")}), HasSubstr("steps[3] = 7"));
}

TEST(Package, WorksWhenInstalled) {
  const TempDir folder;
  outputOf({LOCKSTEP_CMAKE, "--install", kBuilt, "--prefix", folder.path("prefix")});
  expectUsablePrefix(folder, folder.path("prefix"));
}

TEST(Package, RunsCheckedLaunchesOnBuffers) {
  const TempDir folder;
  outputOf({LOCKSTEP_CMAKE, "--install", kBuilt, "--prefix", folder.path("prefix")});
  fs::copy(cat(kSource, "tests/package/installed"), folder.path("project"));
  buildProject(folder, "project", {"-DCMAKE_PREFIX_PATH=" + folder.path("prefix")});
  for (const char* program : {"build/two_launches_sim", "build/two_launches_sim_shared"}) {
    EXPECT_EQ(outputOf({folder.path(program), folder.path("project/stages.cl")}),
              "0 found\n"
              "1 found\n"
              "uninitialized: an uninitialised value from middle is stored to global memory\n"
              "10: out[i] = value + 1; out+12\n"
              "9: const int value = middle[i]; middle+12\n"
              "11 21 31 1 ");
  }
}

TEST(Package, LinksStaticallyIntoAProgramInC) {
  const TempDir folder;
  outputOf({LOCKSTEP_CMAKE, "--install", kBuilt, "--prefix", folder.path("prefix")});
  fs::copy(cat(kSource, "tests/package/c_only"), folder.path("project"));
  fs::copy(cat(kSource, "examples/embed.c"), folder.path("project"));
  buildProject(folder, "project", {"-DCMAKE_PREFIX_PATH=" + folder.path("prefix")});
  EXPECT_EQ(outputOf({folder.path("build/embed")}), "42\n");
  const std::string source = folder.write("a.c", R"c(#include <lockstep/lockstep.h>
    __thread double own = 8;
    int main(void) {
      const char text[] = "@own = external thread_local global double define double @f() {"
                          "%x = load double, ptr @own  %r = call double @llvm.exp2(double %x)  ret double %r }";
      lockstep_options* options = lockstep_options_new();
      lockstep_options_define_data(options, "own", &own);
      lockstep_module* module = lockstep_compile(text, sizeof text - 1, options, 0);
      return ((double (*)(void))lockstep_module_function(module, "f", 0, 0))() != 256 || lockstep_compile("?", 1, 0, 0);
    })c");
  outputOf(Words{"cc", "-static", source, "-o", folder.path("a")} +
           flagsFrom(folder.path("prefix"), {"--static"}));
  EXPECT_EQ(runProgram({folder.path("a")}).status, 0);
}

TEST(Package, WorksFromPythonsWheel) {
  const TempDir folder;
  const Words python{"env",
                     "-C",
                     folder.path(""),
                     "PYTHONDONTWRITEBYTECODE=1",
                     "PYTHONPATH=" + folder.path("site"),
                     "/usr/bin/python3",
                     "-m"};
  const Words offline{"--no-index", "--no-cache-dir", "--disable-pip-version-check"};
  outputOf(python + Words{"pip", "wheel", kSource, cat("--config-settings=libraries=", kBuilt)} + offline);
  outputOf(python + Words{"pip", "install", "lockstep", "--find-links=.", "--target=site"} + offline);
  const ProgramResult tests =
      runProgram(python + Words{"pytest", "-q", "-p", "no:cacheprovider", cat(kSource, "tests/python")});
  EXPECT_EQ(tests.status, 0) << tests.out << tests.err;
}

TEST(Package, WorksFromAnUnpackedDeb) {
  const TempDir folder;
  outputOf({LOCKSTEP_CPACK, "--config", cat(kBuilt, "CPackConfig.cmake"), "-B", folder.path(""), "-D",
            "CPACK_DEBIAN_FILE_NAME=lockstep.deb"});
  EXPECT_THAT(outputOf({"dpkg-deb", "--field", folder.path("lockstep.deb"), "Depends"}),
              HasSubstr("libunicorn"));
  outputOf({"dpkg-deb", "--extract", folder.path("lockstep.deb"), folder.path("root")});
  expectUsablePrefix(folder, folder.path("root/usr"));
}

TEST(Package, IsFetchedWithoutUnicornAndIsCleanUnderThreadSanitizer) {
  const TempDir folder;
  const std::string origin = folder.path("origin");
  fs::create_directory(origin);
  for (const char* part :
       {"CMakeLists.txt", "cmake", "scripts", "jit", "isel", "targets", "runtime", "sim", "tools", "tests"})
    fs::copy(cat(kSource, part), cat(origin, '/', part), fs::copy_options::recursive);
  const Words git{"git", "-C", origin, "-c", "user.name=Lockstep", "-c", "user.email="};
  outputOf(git + Words{"init", "-q", "-b", "main"});
  outputOf(git + Words{"add", "."});
  outputOf(git + Words{"commit", "-q", "-m", "Copy the sources"});

  // Unicorn is found through pkg-config, so a build that asked for it would fail.
  buildProject(folder, "origin/tests/package",
               {"-DLOCKSTEP_URL=file://" + origin, "-DCMAKE_CXX_FLAGS=-fsanitize=thread",
                "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON"});
  EXPECT_FALSE(fs::exists(folder.path("build/_deps/lockstep-build/lockstep")));
  // The sanitizer cannot place its shadow memory among the most random of addresses.
  const ProgramResult run = runProgram({"setarch", "-R", folder.path("build/threads_at_once")});
  EXPECT_EQ(run.out, "800 of 800\n");
  EXPECT_EQ(run.err, "");
}

TEST(Threads, CompileAndCallAtOnce) { EXPECT_EQ(outputOf({cat(kBuilt, "threads_at_once")}), "800 of 800\n"); }

void expectSameRun(const Words& ours, const Words& native) {
  const ProgramResult expected = runProgram(native);
  ASSERT_GT(expected.out.size(), 100);
  const ProgramResult actual = runProgram(ours);
  EXPECT_EQ(actual.out, expected.out) << actual.err;
  EXPECT_EQ(actual.status, expected.status);
}

TEST(Languages, CxxUsesItsLibraryAndExceptions) {
  const TempDir folder;
  const std::string source = cat(kProgramFolder, "exceptions.cpp");
  const Words native{cat(kBuilt, "exceptions_native")};
  for (const char* level : {"-O0", "-O2"}) {
    SCOPED_TRACE(level);
    outputOf({"clang++-19", level, "-S", "-emit-llvm", source, "-o", folder.path("a.ll")});
    expectSameRun({kLockstep, "run", folder.path("a.ll")}, native);
    expectSameRun({kLockstep, "run", folder.path("a.ll"), "--lazy", "-t", "x86-64+sse4.1"}, native);
  }
  // An object has no way to another's thread-local variables.
  outputOf(
      {"clang++-19", "-O2", "-DWITHOUT_CALL_ONCE", "-S", "-emit-llvm", source, "-o", folder.path("a.ll")});
  for (const char* output : {"a.o", "a.s"}) {
    outputOf({kLockstep, "compile", folder.path("a.ll"), "-o", folder.path(output)});
    outputOf({"clang++-19", folder.path(output), "-o", folder.path("a")});
    expectSameRun({folder.path("a")}, native);
  }
}

TEST(Languages, RustUsesItsLibraryAndPanics) {
  const TempDir folder;
  outputOf({"rustc", "--edition=2021", "-O", "-Ccodegen-units=1", "-Cprefer-dynamic", "--emit=llvm-ir,link",
            "--out-dir", folder.path(""), cat(kProgramFolder, "with_std.rs")});
  const std::string libraries = wordsOf(outputOf({"rustc", "--print", "target-libdir"}))[0];
  std::string library;
  for (const fs::directory_entry& entry : fs::directory_iterator(libraries)) {
    if (entry.path().filename().string().starts_with("libstd-") && entry.path().extension() == ".so")
      library = entry.path();
  }
  expectSameRun({kLockstep, "run", folder.path("with_std.ll"), "--load", library, "--", "one", "two"},
                {"env", "LD_LIBRARY_PATH=" + libraries, folder.path("with_std"), "one", "two"});
}

TEST(Debugger, StopsOnASourceLineAndShowsTheCallers) {
  const TempDir folder;
  const std::string source = folder.write("count.c", R"(#include <stdio.h>
__attribute__((noinline)) int triple(int x) {
  puts("tripling");
  return 3 * x;
}
int main(int argc, char** argv) {
  int result = triple(argc);
  printf("%d\n", result);
}
)");
  const auto debug = [&](const char* level, const char* breakpoint, const Words& flags) {
    outputOf({"clang-19", level, "-g", "-S", "-emit-llvm", source, "-o", folder.path("a.ll")});
    return runProgram(Words{"gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex",
                            "set breakpoint pending on", "-ex", breakpoint, "-ex", "run", "-ex", "backtrace",
                            "--args", kLockstep, "run", folder.path("a.ll"), "--gdb"} +
                      flags)
        .out;
  };
  const auto showsCallers = ContainsRegex("#1 .* in main .* at .*count.c:7\n#2 .* in lockstep::");
  for (const char* level : {"-O0", "-O2"}) {
    EXPECT_THAT(debug(level, "break count.c:4", {}),
                testing::AllOf(ContainsRegex("Breakpoint 1, triple .* at .*count.c:4\n4\t  return 3 \\* x;"),
                               showsCallers));
  }
  EXPECT_THAT(debug("-O2", "break triple", {"--lazy"}), showsCallers);
}

}  // namespace
}  // namespace lockstep::test
