// What a kernel's attributes and its module ask for: launches keep to it, and objects carry it as llc's do.
#include <regex>

#include "lockstep/sim.h"
#include "tests/kernels/common.h"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string kernelWith(std::string_view properties, std::string_view body = "%r = add i32 0, 1") {
  return cat("define amdgpu_kernel void @k(ptr addrspace(1) %p) ", properties, " {\n", body,
             "\nstore i32 %r, ptr addrspace(1) %p\nret void\n}\n");
}

std::string versionFlag(int version) {
  return cat("!llvm.module.flags = !{!9}\n!9 = !{i32 1, !\"amdhsa_code_object_version\", i32 ", version,
             "00}\n");
}

/// Through the command and through the library. An empty `cause` expects the launch to run.
void expectVerdict(const std::string& text, u32 size, const std::string& cause) {
  for (const char* target : {"tonga", "redwood", "ref"}) {
    if (cause == "waves of 32" && target == std::string_view("ref")) continue;
    SCOPED_TRACE(cat(target, '\n', text));
    const ProgramResult result = launchK("-", cat(size), {"-t", target, "i32[0]"}, text);
    std::vector<int> buffer(1);
    const Result<sim::Reply> reply =
        sim::Program::read(text)->launch(target, "k", {{size, 1, 1}, {size, 1, 1}}, {buffer});
    if (cause.empty()) {
      EXPECT_THAT(result, Prints("i32[1]\n"));
      EXPECT_EQ(buffer[0], 1);
    } else {
      EXPECT_THAT(result, Refuses(cause));
      EXPECT_THAT(reply ? "" : reply.error().cause, HasSubstr(cause));
    }
  }
}

TEST(Requests, RefusesWavesOf32) {
  for (const char* attributes : {R"("target-features"="+dpp,+wavefrontsize32")", R"("target-cpu"="gfx1100")",
                                 R"("target-cpu"="gfx10-3-generic")"})
    expectVerdict(kernelWith(attributes), 1, "waves of 32");
  expectVerdict(
      kernelWith("", "%r = call i32 @f()") + R"(define i32 @f() "target-cpu"="gfx1030" { ret i32 1 })", 1,
      "waves of 32");
  expectVerdict(kernelWith(R"("target-cpu"="gfx1100" "target-features"="+wavefrontsize64")"), 1, "");
  expectVerdict(kernelWith(R"("target-cpu"="gfx906")"), 1, "");
}

TEST(Requests, KeepsALaunchWithinItsBounds) {
  const std::string bounded = kernelWith(R"("amdgpu-flat-work-group-size"="1,96")");
  expectVerdict(bounded, 96, "");
  expectVerdict(bounded, 97, "a local size of at most 96 work-items, not 97");
  const std::string fixed = kernelWith("!reqd_work_group_size !0") + "!0 = !{i32 8, i32 1, i32 1}\n";
  expectVerdict(fixed, 8, "");
  expectVerdict(fixed, 4, "requires the local size 8,1,1, not 4,1,1");
  EXPECT_THAT(lockstep({"launch", "-", "-f", "k", "--global", "3", "--local", "1", "i32[0]"},
                       kernelWith(R"("amdgpu-max-num-workgroups"="2,1,1")")),
              Refuses("at most 2 work-groups in x, not 3"));
}

TEST(Requests, RefusesALaunchThatNeedsConstructors) {
  expectVerdict(kernelWith("") + R"(define void @first() { ret void }
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @first, ptr null }])",
                1, "constructors");
}

TEST(Requests, RefusesAddressSpacesWithOtherPointers) {
  const auto load = [](int space) {
    return kernelWith("", cat("%q = inttoptr i32 0 to ptr addrspace(", space,
                              ")\n%r = load i32, ptr addrspace(", space, ") %q"));
  };
  for (const int space : {2, 7, 8, 9, 256, 257}) {
    EXPECT_THAT(launchK("-", "1", {"i32[0]"}, cat(kHsa, "target datalayout = \"e-p2:32:32\"\n", load(space))),
                Refuses(cat("address space ", space)));
  }
  EXPECT_THAT(launchK("-", "1", {"i32[0]"},
                      kernelWith("", "%r = load i32, ptr addrspace(1) @holder") +
                          R"(@shared = addrspace(3) global i32 undef
@holder = addrspace(1) global ptr addrspacecast (ptr addrspace(3) @shared to ptr))"),
              Refuses("local memory"));
}

TEST(Requests, GivesTheLocalMemoryThatLlvmLaidOut) {
  EXPECT_THAT(launchK("-", "1", {"i32[0]"}, kernelWith(R"("amdgpu-lds-size"="64")", R"(
    %q = inttoptr i32 60 to ptr addrspace(3)
    store volatile i32 5, ptr addrspace(3) %q
    %r = load volatile i32, ptr addrspace(3) %q)")),
              Prints("i32[5]\n"));
}

TEST(Requests, GivesTheSizeOfDynamicLocalMemory) {
  EXPECT_THAT(launchK("-", "1", {"--shared", "48", "i32[0]"}, cat(kHsa, kernelWith("", R"(
    %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
    %field = getelementptr i8, ptr addrspace(4) %hidden, i32 120
    %r = load i32, ptr addrspace(4) %field)"))),
              Prints("i32[48]\n"));
}

class CodeObject : public testing::Test {
 protected:
  std::string write(const std::string& compiler, const std::string& text, const Words& flags) const {
    const std::string path = dir_.path(cat(compiler == kLockstep ? "ours" : "theirs", ".o"));
    Words words{compiler};
    if (compiler == kLockstep) words.emplace_back("llc");
    words.insert(words.end(), flags.begin(), flags.end());
    words.insert(words.end(), {"-filetype=obj", "-o", path});
    EXPECT_THAT(runProgram(words, text), ExitsWith(0));
    return path;
  }

  static std::string matches(const std::string& text, const char* pattern) {
    const std::regex expression(pattern);
    std::string found;
    for (std::sregex_iterator match(text.begin(), text.end(), expression); match != decltype(match)();
         ++match)
      append(found, match->str(), '\n');
    return found;
  }

  /// The header's and the note's account of what was asked for.
  static std::string requestsOf(const std::string& object) {
    return matches(
        outputOf({"llvm-readelf-19", "-h", "-n", object}),
        R"((OS/ABI|ABI Version|Flags|amdhsa.target|max_flat_workgroup_size|uniform_work_group_size):.*|)"
        R"((reqd_workgroup_size|amdhsa.version):(\s+- \d+)+)");
  }

  void expectAsLlc(const std::string& text, const Words& flags) const {
    SCOPED_TRACE(cat(testing::PrintToString(flags), '\n', text));
    EXPECT_EQ(requestsOf(write(kLockstep, text, flags)), requestsOf(write("llc-19", text, flags)));
  }

  TempDir dir_;
};

TEST_F(CodeObject, NamesTheProcessor) {
  for (const char* name : {"gfx600", "verde", "oland", "kaveri", "hawaii", "gfx702", "kabini", "bonaire",
                           "gfx705", "iceland", "fiji", "gfx803", "polaris11", "gfx805"}) {
    expectAsLlc(cat(kHsa, kernelWith("")), {cat("-mcpu=", name)});
    EXPECT_THAT(lockstep({"compile", "-", "-t", name, "-o", dir_.path("t.o")}, cat(kHsa, kernelWith(""))),
                ExitsWith(0));
    EXPECT_EQ(requestsOf(dir_.path("t.o")), requestsOf(dir_.path("theirs.o")));
    EXPECT_THAT(launchK(dir_.path("t.o"), "1", {"-t", name, "i32[0]"}), Prints("i32[1]\n"));
  }
  for (const char* name : {"cypress", "juniper", "redwood"})
    expectAsLlc(kernelWith(""), {"-mtriple=r600--", cat("-mcpu=", name)});
}

TEST_F(CodeObject, HasItsAbiAndVersionWithOrWithoutAKernel) {
  for (const std::string& code :
       {kernelWith(R"("uniform-work-group-size"="true")"), std::string(kIncrement)}) {
    for (const int version : {4, 5, 6}) expectAsLlc(cat(kHsa, code, versionFlag(version)), {"-mcpu=fiji"});
    for (const char* triple : {"amdgcn-mesa-mesa3d", "amdgcn--"})
      expectAsLlc(code, {cat("-mtriple=", triple), "-mcpu=fiji"});
  }
  EXPECT_THAT(lockstep({"llc"}, cat(kHsa, kIncrement, versionFlag(3))).err, HasSubstr("version 3"));
  EXPECT_THAT(lockstep({"llc", "-mtriple=amdgcn--amdpal"}, kIncrement).err, HasSubstr("amdpal"));
}

TEST_F(CodeObject, LinksWithLlcsKernel) {
  const std::string kernel =
      cat(kHsa, kernelWith("", "%r = call i32 @inc(i32 4)"), "declare hidden i32 @inc(i32)\n");
  outputOf({"ld.lld-19", "-shared", "-o", dir_.path("k.so"), write("llc-19", kernel, {"-mcpu=gfx803"}),
            write(kLockstep, cat(kHsa, kIncrement), {"-mcpu=gfx803"})});
  EXPECT_THAT(launchK(dir_.path("k.so"), "1", {"i32[0]"}), Prints("i32[5]\n"));
}

TEST_F(CodeObject, DoesNotInlineWhatALinkerMayReplace) {
  const auto calling = [](const char* linkage) {
    return cat(kHsa, kernelWith("", "%r = call i32 @f()"), "define ", linkage, " i32 @f() { ret i32 1 }\n");
  };
  EXPECT_THAT(lockstep({"llc"}, calling("weak")).err, HasSubstr("@f, which a linker may replace"));
  EXPECT_THAT(lockstep({"llc"}, calling("weak_odr")), ExitsWith(0));
  expectVerdict(calling("weak"), 1, "");
}

TEST_F(CodeObject, KeepsFromOthersAFunctionWithItsOwnConvention) {
  const std::string object =
      write(kLockstep,
            cat(kHsa, kIncrement, "define void @copied(ptr addrspace(5) byval(i32) %p) { ret void }"), {});
  EXPECT_THAT(outputOf({"llvm-nm-19", "--extern-only", object}),
              AllOf(HasSubstr("inc"), Not(HasSubstr("copied"))));
}

TEST_F(CodeObject, IsNotRunOnAGuess) {
  const std::string unnamed = write("llc-19", kernelWith(""), {"-mtriple=amdgcn--"});
  EXPECT_THAT(launchK(unnamed, "1", {"i32[0]"}), Refuses("does not name its processor"));
  EXPECT_THAT(launchK(unnamed, "1", {"-t", "tahiti", "i32[0]"}), Prints("i32[1]\n"));
  const std::string curious = cat(kHsa, kernelWith("", "%r = call i32 @llvm.amdgcn.s.getreg(i32 63492)"));
  EXPECT_THAT(launchK(write("llc-19", curious, {"-mcpu=tonga"}), "1", {"i32[0]"}),
              Refuses("hardware register 4"));
}

TEST_F(CodeObject, StatesItsGroupSizes) {
  expectAsLlc(cat(kHsa, kernelWith(R"("amdgpu-flat-work-group-size"="1,192")")), {"-mcpu=tonga"});
  expectAsLlc(cat(kHsa, kernelWith(R"("amdgpu-flat-work-group-size"="32,32" !reqd_work_group_size !0)"),
                  "!0 = !{i32 4, i32 4, i32 2}\n"),
              {"-mcpu=tonga"});
}

/// A compute unit has 1,024 vector registers for a group's waves, in four files.
TEST_F(CodeObject, HasFewEnoughRegistersForItsLargestGroup) {
  std::string body =
      "%i = call i32 @llvm.amdgcn.workitem.id.x()\n%q = getelementptr i32, ptr addrspace(1) %p, i32 %i\n";
  for (int i = 0; i < 150; ++i) append(body, "%x", i, " = load volatile i32, ptr addrspace(1) %q\n");
  body += "%s0 = load volatile i32, ptr addrspace(1) %q\n";
  for (int i = 0; i < 150; ++i) append(body, "%s", i + 1, " = add i32 %s", i, ", %x", 149 - i, '\n');
  body += "%r = add i32 %s150, 0\n";
  const std::string callee = cat("define i32 @f(ptr addrspace(1) %p) noinline {\n", body, "ret i32 %r\n}\n");
  for (const auto& [size, most] : {std::pair{1024, 64}, {768, 84}, {512, 128}}) {
    const std::string bound = cat(R"("amdgpu-flat-work-group-size"="1,)", size, '"');
    for (const std::string& code :
         {kernelWith(bound, body), kernelWith(bound, "%r = call i32 @f(ptr addrspace(1) %p)") + callee}) {
      const std::string object = write(kLockstep, cat(kHsa, code), {"-mcpu=tonga", "-verify-machineinstrs"});
      const std::string count = matches(outputOf({"llvm-readelf-19", "-n", object}), R"(vgpr_count: +\d+)");
      EXPECT_LE(std::stoi(count.substr(count.find(' '))), most);
      EXPECT_THAT(requestsOf(object), HasSubstr(cat("max_flat_workgroup_size: ", size)));
      EXPECT_THAT(launchK(object, "1", {"i32[2]"}), Prints("i32[302]\n"));
    }
  }
}

TEST_F(CodeObject, HasTheFloatModesThatWereAskedFor) {
  const auto modesOf = [&](const std::string& compiler, const char* attributes) {
    const std::string object = write(compiler, cat(kHsa, kernelWith(attributes)), {"-mcpu=tonga"});
    return matches(outputOf({"llvm-objdump-19", "-D", "--mcpu=tonga", "--section=.rodata", object}),
                   R"(amdhsa_(float_denorm_mode_\w+|dx10_clamp|ieee_mode) \d)");
  };
  for (const char* attributes : {"", R"("amdgpu-ieee"="false")", R"("amdgpu-dx10-clamp"="false")",
                                 R"("denormal-fp-math"="preserve-sign,preserve-sign")",
                                 R"("denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee")"}) {
    const std::string expected = modesOf("llc-19", attributes);
    EXPECT_THAT(expected, HasSubstr("ieee_mode"));
    EXPECT_EQ(modesOf(kLockstep, attributes), expected) << attributes;
  }
}

}  // namespace
}  // namespace lockstep::test
