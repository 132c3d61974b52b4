#include <elf.h>

#include <fstream>
#include <stdexcept>

#include "jit/ir/assembly.h"
#include "jit/support/failure.h"
#include "targets/x86/assembler/assembler.h"
#include "targets/x86/finish/template.h"
#include "tests/parsers/parsers.h"

namespace lockstep::test {
namespace {

namespace x86 = targets::x86;

bool isSound(const x86::Fixup& fixup, const x86::AssembledSection& section, std::size_t sectionCount) {
  const u64 size = fixup.type == R_X86_64_64 || fixup.type == R_X86_64_PC64 ? 8 : 4;
  return fixup.offset + size <= section.bytes.size() &&
         (fixup.section == kNone ? !fixup.symbol.empty() : fixup.section < sectionCount);
}

}  // namespace

/// The text is a template with a register, an address, a number and a symbol for its operands.
bool checkAssembly(std::string_view text) {
  using Kind = x86::Instruction::Argument::Kind;
  static x86::Assembler assembler;
  const std::vector<std::optional<x86::PlacedOperand>> operands = {
      x86::PlacedOperand{{Kind::Register, 8, 0, x86::Rcx}},
      x86::PlacedOperand{{Kind::Memory, 0, 2, x86::Rsp, x86::R9, -8}}, x86::PlacedOperand{{.value = 5}},
      x86::PlacedOperand{{}, "outside+4"}};
  if (ir::parseConstraints(text).size() > text.size() + 1)
    throw std::logic_error("more constraints than commas");
  try {
    const std::vector<x86::AssembledSection> sections =
        assembler.run(x86::expandTemplate(text, text.starts_with(".intel_syntax"), operands, 7));
    for (const x86::AssembledSection& section : sections) {
      for (const x86::Fixup& fixup : section.fixups) {
        if (!isSound(fixup, section, sections.size())) throw std::logic_error("a fixup is out of bounds");
      }
    }
    return true;
  } catch (const Failure& failure) {
    if (failure.error.kind != Error::Kind::Unsupported || !failure.error.cause.starts_with("inline assembly"))
      throw std::logic_error(failure.error.cause);
    return false;
  }
}

std::vector<std::string> assemblySeeds() {
  std::vector<std::string> seeds = {
      "lock xaddq $0, $1; addl $2, ${0:k}; incb ${0:h}; lea ${3:a}, $0; call ${3:P}@PLT; x${:uid}: "
      "$(nop$|hlt$)",
      ".intel_syntax noprefix\nadd $0, $1; mov ${0:k}, $2; movabs rax, $3; mov rax, [rip + far@GOTPCREL]",
      R"(990: nop; .pushsection .note.probe,"?","note"; .balign 4; .4byte 992f-991f, 990b-.; 991: .asciz "a\tb@$1"
         992: .8byte 990b, base; .popsection; .ifndef base; .pushsection .base,"aG","progbits",.base,comdat
         .weak base; base: .space 1; .size base, 1; .popsection; .endif)"};
  for (const std::string name : {"att.s", "intel.s"}) {
    std::ifstream file(LOCKSTEP_SOURCE_DIR "/tests/x86/programs/" + name);
    for (std::string line; std::getline(file, line);) {
      std::string& seed = seeds.emplace_back(name == "intel.s" ? ".intel_syntax noprefix\n" : "");
      for (const char c : line) seed.append(c == '$' ? 2 : 1, c);
    }
  }
  return seeds;
}

}  // namespace lockstep::test
