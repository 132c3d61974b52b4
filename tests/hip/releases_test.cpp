// The libraries as programs for other releases of ROCm meet them.
#include <set>

#include "tests/hip/common.h"

namespace lockstep::test {
namespace {

const std::string kFolder = LOCKSTEP_BINARY_DIR "/gpu";

/// As in `hipMalloc@@hip_4.2`.
std::set<std::string> exportsOf(const std::string& library) {
  std::istringstream lines(outputOf({"nm", "-D", "--defined-only", "--format=just-symbols", library}));
  return {std::istream_iterator<std::string>(lines), {}};
}

TEST(HipReleases, ExportAllThatDebiansRuntimeDoes) {
  const std::set<std::string> debians = exportsOf("/usr/lib/x86_64-linux-gnu/libamdhip64.so.5");
  ASSERT_GT(debians.size(), 400);
  for (const char* release : {"5", "6", "7"}) {
    const std::set<std::string> own = exportsOf(cat(kFolder, "/libamdhip64.so.", release));
    for (const std::string& name : debians) EXPECT_TRUE(own.contains(name)) << name;
    EXPECT_EQ(own.contains("hipGetDevicePropertiesR0600@@hip_6.0"), *release != '5');
  }
}

// The offsets and numbers are those of AMD's later headers.
constexpr const char* kProbe = R"(
#include <stdio.h>
int hipRuntimeGetVersion(int*), hipMalloc(void**, size_t), hipPointerGetAttributes(void*, void*), hipSetDevice(int),
    hipGetLastError(void), hipGetProcAddress(const char*, void**, int, size_t, int*), hiprtcVersion(int*, int*);
const char* hipGetErrorString(int);
int main(void) {
  int version, minor, attributes[8];
  void* memory;
  hipRuntimeGetVersion(&version);
  hipMalloc(&memory, 4);
  hipPointerGetAttributes(attributes, memory);
  printf("%d: type %d, ", version / 10000000, attributes[0]);
  printf("plain %d, ", hipPointerGetAttributes(attributes, &version));
  hipSetDevice(1);
  hipSetDevice(0);
  printf("last %d, %s, rtc %d", hipGetLastError(), hipGetErrorString(2), hiprtcVersion(&version, &minor));
#if RELEASE > 5
  int (*describe)(void*, int), properties[369] = {[368] = 77};
  hipGetProcAddress("hipGetDeviceProperties", (void**)&describe, 600, 0, 0);
  describe(properties, 0);
  printf(", %s %d %d", (char*)properties + 1160, properties[308 / 4], properties[368]);
#endif
}
)";

TEST(HipReleases, BehaveAsAProgramThatIsLinkedWithEachExpects) {
  const TempDir folder;
  const auto run = [&](const std::string& release, const std::string& ending) {
    outputOf({"cc", folder.write("probe.c", kProbe), "-DRELEASE=" + release, "-o", folder.path("probe"),
              "-L" + kFolder, "-l:libhiprtc.so" + ending, "-l:libamdhip64.so" + ending});
    const ProgramResult result = lockstep({"exec", "-t", "gfx803", "--", folder.path("probe")});
    return result.out + result.err;
  };
  EXPECT_EQ(run("5", ".5"), "5: type 1, plain 1, last 0, hipErrorOutOfMemory, rtc 0");
  EXPECT_EQ(run("5", ""), run("5", ".5"));
  EXPECT_EQ(run("6", ".6"), "6: type 2, plain 0, last 0, out of memory, rtc 0, gfx803 64 77");
  EXPECT_EQ(run("7", ".7"), "7: type 2, plain 0, last 101, out of memory, rtc 0, gfx803 64 77");
}

TEST(HipReleases, TheNewestAnswersAProgramThatOpensTheBareName) {
  const char* script = R"(
import ctypes
hip, number = ctypes.CDLL("libamdhip64.so"), ctypes.c_int()
print(hip.hipRuntimeGetVersion(ctypes.byref(number)), number.value // 10000000, hip.hipIpcCloseMemHandle(None))
)";
  const ProgramResult result = lockstep({"exec", "--", "python3", "-c", script});
  EXPECT_EQ(result.out + result.err, "0 7 801\nlockstep: hipIpcCloseMemHandle is not supported\n");
}

}  // namespace
}  // namespace lockstep::test
