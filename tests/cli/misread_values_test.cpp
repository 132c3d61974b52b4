// A value is read as it was meant, or refused. And a large one costs about its own size.
#include "tests/cli/common.h"

namespace lockstep::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

constexpr const char* kFirst =
    "define float @first(ptr %p) {\n  %r = load float, ptr %p\n  ret float %r\n}\n"
    "define i32 @whole(ptr %p) {\n  %r = load i32, ptr %p\n  ret i32 %r\n}\n"
    "define float @same(float %x) { ret float %x }\n";
constexpr const char* kMark =
    "define amdgpu_kernel void @mark(ptr addrspace(1) %p) {\n  store i8 7, ptr addrspace(1) %p\n  ret "
    "void\n}\n";

/// As NumPy's description of the format has it.
std::string numPyFile(const std::string& type, const std::string& shape, const std::string& data,
                      const char* order = "False") {
  std::string header = cat("{'descr': '", type, "', 'fortran_order': ", order, ", 'shape': (", shape, "), }");
  header.resize(117, ' ');
  return "\x93NUMPY\1\0\x76\0"s + header + '\n' + data;
}

ProgramResult call(const char* function, const std::string& value) {
  return lockstep({"run", "-", "-f", function, value}, kFirst);
}

class Misread : public testing::Test {
 protected:
  const TempDir folder_;
  const std::string ints_ = folder_.write("ints.npy", numPyFile("<i4", "1,", "\1\0\0\0"s));
  const std::string longs_ = folder_.write("longs.npy", numPyFile("<i8", "1,", "\1\0\0\0\0\0\0\0"s));
  const std::string bytes_ = folder_.write("bytes.npy", numPyFile("|u1", "4,", "\1\2\3\4"));
  const std::string two_ = numPyFile("<f4", "1,", "\0\0\0\x40"s);
};

TEST_F(Misread, ElementsMustBeThoseOfTheSource) {
  const std::string source = folder_.write("k.cl", R"(typedef struct { int a; float b; } pair;
typedef float real;
kernel void k(global const real* x, global uint* y, global uchar* z, global pair* w) { *y = *x + *z + w->a; })");
  const auto launch = [&](const std::string& x, const char* y = "i32[0]", const char* z = "i8[1]") {
    return lockstep({"launch", source, "-f", "k", "--global", "1", "--local", "1", x, y, z, "i32[4, 0]"});
  };
  EXPECT_EQ(launch("f32[2]").out, "%y = i32[7]\n");
  EXPECT_EQ(launch("i8[0, 0, 0, 64]").out, "%y = i32[7]\n");
  EXPECT_THAT(launch('@' + ints_).err, HasSubstr("%x is a float*, but its file holds i32 elements"));
  EXPECT_THAT(launch('@' + bytes_).err, HasSubstr("its file holds i8 elements"));
  EXPECT_THAT(launch("f64[2]").err,
              HasSubstr("%x is a float*, but its buffer holds double elements; write f32[...]"));
  EXPECT_THAT(launch("i32[2]"), ExitsWith(2));
  EXPECT_THAT(launch("f32[2]", "f32[0]"), ExitsWith(2));
  EXPECT_THAT(launch("f32[2]", "i32[0]", "i64[1]"), ExitsWith(2));
}

TEST_F(Misread, OwnObjectsKeepTheTypesOfTheSource) {
  const std::string source = folder_.write("k.cl", "kernel void k(global float* x, float y) { *x += y; }");
  const std::string ir = folder_.path("k.ll");
  outputOf({"clang-19", "-O2", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx803", "-nogpulib", "-S", "-emit-llvm",
            source, "-o", ir});
  for (const std::string& input : {source, ir}) {
    const std::string object = folder_.path("k.o");
    ASSERT_THAT(lockstep({"compile", input, "-t", "gfx803", "-o", object}), ExitsWith(0));
    const auto launch = [&](const std::string& x) {
      return lockstep({"launch", object, "-f", "k", "--global", "1", "--local", "1", x, "2"});
    };
    EXPECT_EQ(launch("f32[1]").out, "%0 = f32[3.0]\n");
    EXPECT_THAT(launch('@' + ints_).err, HasSubstr("is a float*, but its file holds i32 elements"));
  }
}

TEST_F(Misread, ElementsMustBeThoseThatTheCodeLoads) {
  EXPECT_THAT(call("first", '@' + ints_).err,
              HasSubstr("%p holds i32 elements, but the function takes them for float"));
  EXPECT_THAT(call("first", "f64[2]"), ExitsWith(2));
  EXPECT_THAT(call("whole", '@' + longs_), ExitsWith(2));
  EXPECT_THAT(call("first", "i32[2]"), ExitsWith(2));
  EXPECT_THAT(call("first", '@' + bytes_), ExitsWith(2));
  EXPECT_EQ(call("first", "i8[0, 0, 0, 64]").out, "2.0\n");
  const std::string floats = '@' + folder_.write("floats.npy", two_);
  EXPECT_EQ(call("whole", floats).out, "1073741824\n");
  for (const std::string& given : {floats, "f32[1]"s, "i64[1]"s})
    EXPECT_THAT(
        lockstep({"run", "-", "-f", "next", given},
                 "define i32 @next(ptr %p) {\n%x = load i32, ptr %p\n%r = add i32 %x, 1\nret i32 %r\n}"),
        ExitsWith(2));
  EXPECT_EQ(call("whole", "f32[2]").out, "1073741824\n");
}

TEST_F(Misread, NumPyIsKnownByItsContent) {
  for (const char* name : {"a.bin", "A.NPY", "a"})
    EXPECT_EQ(call("first", cat("f32[@", folder_.write(name, two_), ']')).out, "2.0\n");
  const std::string archive = "PK\3\4"s + std::string(22, '\0') + "\x09\0\0\0"s + "arr_0.npy " + two_;
  for (const char* name : {"a.npz", "a.dat"})
    EXPECT_THAT(call("first", cat("f32[@", folder_.write(name, archive), ']')).err,
                HasSubstr("it is an archive"));
  EXPECT_THAT(call("first", cat("f32[@", folder_.write("a.csv", "1.5\n"), ']')), ExitsWith(2));
}

TEST_F(Misread, SavedFilesAreWhatTheirNamesSay) {
  const std::string columns = folder_.write("in.npy", numPyFile("|u1", "2, 3", "adbecf", "True"));
  const auto save = [&](const char* name) {
    return lockstep({"launch", "-", "-f", "mark", "--global", "1", "--local", "1", "--save",
                     "0=" + folder_.path(name), '@' + columns},
                    kMark);
  };
  EXPECT_THAT(save("out.NPY"), ExitsWith(0));
  EXPECT_EQ(readFile(folder_.path("out.NPY")), numPyFile("|u1", "2, 3, ", "\7bcdef"));
  EXPECT_THAT(save("out.npz"), ExitsWith(2));
}

TEST_F(Misread, Floats) {
  for (const auto& [given, printed] : {std::pair{"NaN", "nan\n"},
                                       {"-Inf", "-inf\n"},
                                       {"INFINITY", "inf\n"},
                                       {"3.4028235e38", "3.4028235e+38\n"}})
    EXPECT_EQ(call("same", given).out, printed);
  EXPECT_THAT(call("same", "-1e39").err, HasSubstr("-1e39 does not fit in float"));
  EXPECT_THAT(call("first", "f32[0x1p128]"), ExitsWith(2));
}

TEST_F(Misread, NumbersInFlagsAreDecimal) {
  EXPECT_THAT(lockstep({"diff", "-", "-t", "ref", "--inputs", "010", "-j", "09"}, kIncrement).out,
              HasSubstr("; 10 calls compared"));
  EXPECT_THAT(
      lockstep({"fuzz", "-t", "host", "--count=011", "--seed", "010", "--json", "-o", folder_.path("found")})
          .out,
      HasSubstr("seed 10\""));
  for (const char* seed : {"-1", "18446744073709551616", "1e3"})
    EXPECT_THAT(lockstep({"diff", "-", "--seed", seed}, kIncrement), ExitsWith(2)) << seed;
  EXPECT_THAT(lockstep({"run", "-", "--timeout", "nan", "-f", "inc", "1"}, kIncrement), ExitsWith(2));
}

TEST(Capped, LargeBuffersCostAboutTheirOwnSizeInMemory) {
  constexpr u64 kBytes = u64{256} << 20;
  const TempDir folder;
  const auto launch = [&](const Words& more) {
    Words words{"launch", "-", "-f", "mark", "--global", "1", "--local", "1"};
    words.insert(words.end(), more.begin(), more.end());
    const ProgramResult result = lockstep(words, kMark);
    EXPECT_THAT(result, ExitsWith(0));
    EXPECT_LT(result.peakBytes, 1.5 * kBytes) << more.back();
    return result.out;
  };
  const std::string literal = cat("i8[0; ", kBytes / 2, ", 1; ", kBytes / 2 - 1, ']');
  EXPECT_EQ(launch({literal}), cat("%p = i8[7, 0; ", kBytes / 2 - 1, ", 1; ", kBytes / 2 - 1, "]\n"));
  launch({"--save", "0=" + folder.path("a.npy"), literal});
  launch({"--save", "0=" + folder.path("a.bin"), '@' + folder.path("a.npy")});
  EXPECT_EQ(launch({cat("i8[@", folder.path("a.bin"), ']')}), "");
  EXPECT_EQ(std::filesystem::file_size(folder.path("a.bin")), kBytes - 1);
}

}  // namespace
}  // namespace lockstep::test
