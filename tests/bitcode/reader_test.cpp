// LLVM writes each module both as bitcode and as text, and the two readers must make the same of them.
#include <gmock/gmock.h>

#include <ranges>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "lockstep/jit.h"
#include "lockstep/lockstep.h"
#include "tests/bitcode/description.h"
#include "tests/support/programs.h"
#include "tests/support/whole_programs.h"
#include "tools/fuzz/generator.h"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* kTwo = R"(
define i32 @twice(i32 %x) {
  %y = mul i32 %x, 2
  ret i32 %y
}
define i32 @seven() { ret i32 7 })";

std::string piped(const std::vector<std::string>& command, const std::string& input) {
  const ProgramResult result = runProgram(command, input);
  if (result.status != 0) throw std::runtime_error(command[0] + " fails: " + result.err);
  return result.out;
}

std::string assembled(const std::string& text, int version = 19) {
  return piped({cat("llvm-as-", version), "-disable-verify"}, text);
}

std::string describeRead(const std::string& bytes, bool isLazy = false) {
  const text::ReadOptions options{.keepsLines = true};
  if (!isLazy) return describe(orThrow(text::readModule(bytes, "t", options)));
  const std::unique_ptr<text::LazyReader> reader = orThrow(text::LazyReader::open(bytes, "t", options));
  for (const ir::Function& function : std::views::reverse(reader->module().functions))
    EXPECT_FALSE(reader->readBody(function.global));
  return describe(reader->module());
}

void expectLikeItsText(const std::string& bitcode, int version) try {
  const std::string expected = describeRead(piped({cat("llvm-dis-", version)}, bitcode));
  EXPECT_EQ(describeRead(bitcode), expected);
  EXPECT_EQ(describeRead(bitcode, true), expected);
} catch (const Failure& failure) {
  ADD_FAILURE() << failure.error.toString();
}

std::string errorOf(const std::string& bytes) {
  const Result<ir::Module> module = text::readModule(bytes, "t.bc");
  return module ? "none" : module.error().toString();
}

TEST(Bitcode, ReadsAsTheTextOfEveryConstruct) {
  const auto expectOf = [](const char* name, int version) {
    SCOPED_TRACE(cat(name, " from LLVM ", version));
    // On reading bitcode LLVM completes an old data layout, so that is done before.
    const std::string text =
        piped({cat("llvm-dis-", version)},
              assembled(readFile(cat(LOCKSTEP_SOURCE_DIR "/tests/", name, ".ll")), version));
    expectLikeItsText(assembled(text, version), version);
  };
  for (const char* name : {"bitcode/rare", "text/language", "risc/language", "gpu/intrinsics", "gpu/kernels",
                           "programs/atomics", "programs/frames", "programs/labels", "programs/masked",
                           "programs/tail_calls", "programs/thread_locals", "programs/variadics"}) {
    expectOf(name, 19);
    expectOf(name, 22);
  }
  expectOf("programs/floats", 22);
  expectOf("bitcode/old", 14);
}

TEST(Bitcode, ReadsAsTheTextOfRandomFunctions) {
  std::string text;
  for (u64 seed = 0; seed < 100; ++seed)
    text += fuzz::generate(cat('f', seed), seed, fuzz::Dialect::Everything);
  expectLikeItsText(assembled(text, 22), 22);
}

TEST(Bitcode, ReadsAsTheTextOfPrograms) {
  const std::pair<const char*, const char*> builds[] = {
      {"exceptions.cpp", "-O1"}, {"interpreter.c", "-Ofast"}, {"nbody.c", "-flto=thin"}};
  for (const int version : {14, 19, 22}) {
    for (const auto& [name, flag] : builds) {
      SCOPED_TRACE(cat(name, " from clang ", version));
      expectLikeItsText(outputOf({cat("clang-", version), flag, "-g", "-fno-discard-value-names", "-c",
                                  "-emit-llvm", cat(kProgramFolder, name), "-o", "-"}),
                        version);
    }
  }
}

TEST(Bitcode, GivesTheObjectThatTextGives) {
  const TempDir folder;
  for (const int version : {14, 19, 22}) {
    std::array<std::string, 2> objects;
    for (const bool isBitcode : {false, true}) {
      outputOf({cat("clang-", version), "-O2", "-Xclang", "-disable-llvm-passes", isBitcode ? "-c" : "-S",
                "-emit-llvm", cat(kProgramFolder, "rows.c"), "-o", folder.path("rows")});
      objects[isBitcode] = outputOf({kLockstep, "compile", folder.path("rows"), "-c", "-o", "-"});
    }
    EXPECT_THAT(objects[0], StartsWith("\177ELF"));
    EXPECT_TRUE(objects[0] == objects[1]) << version;
  }
}

TEST(Bitcode, IsTakenByBothApis) {
  const std::string bitcode = assembled(kTwo);
  for (const bool isLazy : {false, true}) {
    // The bytes need not outlive the call.
    const Result<Module> module = Module::compile(std::string(bitcode), Options().lazy(isLazy));
    ASSERT_TRUE(module);
    EXPECT_EQ((*module->function<int(int)>("twice"))(21), 42);
  }
  lockstep_module* module = lockstep_compile(bitcode.data(), bitcode.size(), nullptr, nullptr);
  ASSERT_TRUE(module);
  EXPECT_EQ(reinterpret_cast<int (*)()>(lockstep_module_function(module, "seven", "i32 ()", nullptr))(), 7);
  lockstep_module_free(module);
}

TEST(Bitcode, IsTakenByTheCommandsUnderAnyNameAndWithoutLlvm) {
  const TempDir folder;
  const std::string bitcode =
      assembled(cat(kTwo, "\n@note = constant [22 x i8] c\"\\0A; run: @seven() == 8\\0A\""));
  const auto lockstep = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"env", "PATH=/nowhere", kLockstep});
    const ProgramResult result = runProgram(words, bitcode);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out + result.err;
  };
  for (const std::string& file :
       {folder.write("two.bc", bitcode), folder.write("two.o", bitcode), std::string("-")}) {
    EXPECT_EQ(lockstep({"run", file, "-f", "twice", "4"}), "8\n");
    EXPECT_THAT(lockstep({"llc", file, "-o", "-"}), HasSubstr("twice:"));
  }
  EXPECT_THAT(lockstep({"diff", folder.path(""), "-t", "host"}), HasSubstr("2 ok"));
}

TEST(Bitcode, MayBeWrappedOrPadded) {
  const std::string plain = assembled(kTwo);
  const std::string wrapped = assembled(cat("target triple = \"x86_64-apple-macosx\"", kTwo));
  ASSERT_THAT(wrapped, StartsWith("\xde\xc0\x17\x0b"));
  expectLikeItsText(wrapped, 19);
  EXPECT_EQ(describeRead(plain + std::string(13, '\0')), describeRead(plain));
  EXPECT_EQ(describeRead(plain + '\n'), describeRead(plain));
  EXPECT_THAT(errorOf(plain + plain), HasSubstr(cat("at byte ", plain.size())));

  const TempDir folder;
  const std::string file = folder.write("two.bc", plain);
  EXPECT_THAT(errorOf(outputOf({"llvm-cat-19", "-b", file, file, "-o", "-"})), HasSubstr("several modules"));
}

TEST(Bitcode, MayDefineAnAbbreviationThatCannotBeUsed) {
  // A block that names the writer, with numbers of 3 bits before its entries.
  const auto withBlock = [](bool usesIt) {
    const std::pair<u64, unsigned> fields[] = {{1, 2},
                                               {13, 8},
                                               {3, 4},
                                               {0, 18},
                                               {1, 32},  // Its header.
                                               {2, 3},
                                               {2, 5},
                                               {6, 4},
                                               {6, 4},  // Two arrays.
                                               {usesIt ? 4 : 0, 16}};
    std::string block(12, '\0');
    unsigned place = 0;
    for (const auto& [value, width] : fields) {
      for (unsigned bit = 0; bit < width; ++bit, ++place)
        block[place / 8] |= static_cast<char>((value >> bit & 1) << place % 8);
    }
    return assembled(kTwo).insert(4, block);
  };
  EXPECT_EQ(errorOf(withBlock(false)), "none");
  EXPECT_THAT(errorOf(withBlock(true)),
              HasSubstr("at byte 14 of the bitcode: a record's abbreviation is malformed"));
}

TEST(Bitcode, FillsAWideIntegerWithZerosAsZigExpects) {
  // LLVM's record has the code 5 and one word, in fields of 6 bits. Zig gives the same record the code 4.
  std::string bitcode = assembled("@g = global i128 18446744073709551615");
  constexpr u64 kRecord = 5 | 1 << 6 | 3 << 12;
  unsigned changes = 0;
  for (std::size_t bit = 0; bit / 8 + 4 <= bitcode.size() / 2; ++bit) {
    u8* const bytes = reinterpret_cast<u8*>(bitcode.data()) + bit / 8;
    if ((loadNumber(bytes, 4, false) >> bit % 8 & lowMask(18)) != kRecord) continue;
    *bytes ^= 1 << bit % 8;
    ++changes;
  }
  ASSERT_EQ(changes, 1);
  EXPECT_THAT(piped({"llvm-dis-19"}, bitcode), HasSubstr("i128 18446744073709551615"));
  EXPECT_THAT(describeRead(bitcode), HasSubstr("i128 18446744073709551615"));
}

TEST(Bitcode, NamesTheByteWhereItIsCutShort) {
  const std::string whole = assembled(kTwo);
  for (std::size_t size = 4; size < whole.size(); ++size)
    ASSERT_THAT(errorOf(whole.substr(0, size)), StartsWith("t.bc: error: at byte ")) << size;
  // The module's block follows the magic number and the block that names the writer.
  const u64 module = 12 + 4 * loadNumber(reinterpret_cast<const u8*>(whole.data()) + 8, 4, false);
  EXPECT_THAT(errorOf(whole.substr(0, 200)),
              HasSubstr(cat("at byte ", module, " of the bitcode: the file is cut short")));
}

TEST(Bitcode, ReadsABodyOnlyWhenItIsAskedFor) {
  const std::string bitcode =
      assembled(cat(kTwo, "\ndefine i32 @wrong() {\n%a = add i32 %b, 1\n%b = add i32 1, 1\nret i32 %a }"));
  const auto isTheFault =
      AllOf(HasSubstr("at byte "), HasSubstr("in @wrong: an operand is used before it is defined"));
  EXPECT_THAT(errorOf(bitcode), isTheFault);

  const std::unique_ptr<text::LazyReader> reader = orThrow(text::LazyReader::open(bitcode, "t.bc"));
  const ir::Module& module = reader->module();
  EXPECT_THAT(reader->readBody(module.find("wrong")).value_or(Error({}, "")).cause, isTheFault);
  EXPECT_FALSE(reader->readBody(module.find("seven")));
  EXPECT_TRUE(module.functionOf(module.find("seven")).hasBody());
  EXPECT_FALSE(module.functionOf(module.find("twice")).hasBody());
}

TEST(Bitcode, RefusesToExpandWithoutBound) {
  // Each step doubles the constant, and LLVM writes each once.
  std::string type = "i8";
  std::string text = "define void @f(ptr %p) {\n%v0 = add i8 1, 1\n";
  for (int i = 1; i <= 24; ++i) {
    const std::string member = cat(type, " %v", i - 1);
    type = cat("[2 x ", type, ']');
    append(text, "%h", i, " = insertvalue ", type, " poison, ", member, ", 0\n");
    append(text, "%v", i, " = insertvalue ", type, " %h", i, ", ", member, ", 1\n");
  }
  append(text, "store ", type, " %v24, ptr %p\nret void }");
  const std::string bitcode = piped({"opt-19", "-passes=instsimplify", "-disable-verify"}, text);
  EXPECT_THAT(errorOf(bitcode), HasSubstr("the limit on expansion"));
}

}  // namespace
}  // namespace lockstep::test
