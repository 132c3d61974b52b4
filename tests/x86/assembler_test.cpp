// The assembler beside llvm-mc. Two encodings of one instruction count as equal, so both go through a
// disassembler.
#include "targets/x86/assembler/assembler.h"

#include <gmock/gmock.h>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "tests/x86/beside_clang.h"

namespace lockstep::test {
namespace {

std::string disassembled(const std::string& text) {
  const TempDir folder;
  outputOf(
      {"llvm-mc-19", "-triple=x86_64", "-filetype=obj", folder.write("a.s", text), "-o", folder.path("a.o")});
  const std::string listing =
      outputOf({"llvm-objdump-19", "-d", "--no-show-raw-insn", "--no-leading-addr", folder.path("a.o")});
  std::string lines;
  for (const std::string_view line : split(std::string_view(listing).substr(listing.find(".text:")), "\n"))
    append(lines, line.substr(0, line.find('#')), '\n');
  return lines;
}

/// Each line of the file is assembled alone, and has a section of its own so that its addresses start at
/// zero.
void expectAsLlvm(const std::string& name, std::string_view dialect) {
  targets::x86::Assembler assembler;
  std::string theirs(dialect);
  std::string ours;
  const std::string text = readFile(x86Program(name));
  unsigned count = 0;
  for (const std::string_view line : split(text, "\n")) {
    const std::string start = cat(".section .text,\"ax\",@progbits,unique,", ++count, '\n');
    append(theirs, start, line, '\n');
    ours += start;
    try {
      const std::vector<targets::x86::AssembledSection> sections = assembler.run(cat(dialect, line));
      for (const u8 byte : sections[0].bytes) append(ours, ".byte ", byte, '\n');
    } catch (const Failure& failure) {
      ADD_FAILURE() << failure.error.cause;
    }
  }
  EXPECT_EQ(disassembled(ours), disassembled(theirs));
}

TEST(Assembler, ReadsAttSyntaxAsLlvmDoes) { expectAsLlvm("att.s", ""); }
TEST(Assembler, ReadsIntelSyntaxAsLlvmDoes) { expectAsLlvm("intel.s", ".intel_syntax noprefix\n"); }

}  // namespace
}  // namespace lockstep::test
