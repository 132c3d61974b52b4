// Holds the instruction rows, the assembler text and the object files against llvm-mc.

#include <sstream>

#include "jit/support/bytes.h"
#include "runtime/elf/elf_writer.h"
#include "targets/mips/instructions.h"
#include "targets/object_formats.h"
#include "targets/sparc/instructions.h"
#include "tests/risc/common.h"
#include "tools/fuzz/generator.h"

namespace lockstep::test {
namespace {

using isel::imm;
using isel::Operand;
using isel::phys;
using isel::risc::Field;
using isel::risc::Row;

/// Over 32 rounds each field takes many values, which differ from its neighbours'.
Operand sampleOperand(const Row& row, std::size_t position, unsigned round) {
  const Row::Place& place = row.places()[position];
  const Field& field = *place.field;
  const u32 bits = (round + 1) * 0x9e3779b1U * (2 * position + 1) >> 7;
  const bool isPrinted = row.syntax.find(field.letter, row.syntax.find('{')) != std::string_view::npos;
  const unsigned number = field.names.empty() || !isPrinted ? 0 : bits % field.names.size();
  switch (field.form) {
    case Field::Source:
    case Field::Result:
    // SPARC names a double by its even half.
    case Field::Update:
      return phys(field.firstUnit + (field.names.size() == 32 && field.regClass == isel::risc::kDouble
                                         ? number & ~1U
                                         : number));
    case Field::SourceOrSigned:
      if (round % 2 == 0) return phys(number);
      return imm(row.name.starts_with("Sll") || row.name.starts_with("Sr")
                     ? bits % 32
                     : signExtend(bits, place.width - 1));
    case Field::Signed: return imm(signExtend(bits, place.width));
    // A bit field must fit in its register.
    case Field::Unsigned: return imm(bits & lowMask(row.name == "Ext" ? 4 : place.width));
    case Field::Count: return imm(1 + bits % 16);
    case Field::Named: return imm(field.names[number].empty() ? number + 1 : number);
    case Field::Annul: return imm(number);
    case Field::Symbol: return imm(0);
    case Field::Relative: return imm(4 * signExtend(bits, place.width - 1));
  }
  return {};
}

void expectRowsAgree(const isel::risc::InstructionSet& set, const std::string& target,
                     const std::string& preamble) {
  std::vector<std::pair<std::string, u32>> samples;
  std::string text = preamble;
  for (std::size_t opcode = isel::risc::kFirstRow; opcode < isel::risc::kFirstRow + set.rows.size();
       ++opcode) {
    const Row& row = set[opcode];
    for (unsigned round = 0; round < 32; ++round) {
      std::vector<Operand> operands(row.count);
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = sampleOperand(row, i, round);
      // A jump's target is a symbol, which leaves its field zero.
      const Field* last = row.count != 0 ? row.places().back().field : nullptr;
      const bool takesSymbol = last && (last->letter == 'j' || last->form == Field::Symbol);
      if (takesSymbol) operands.back() = imm(0);
      const u32 word = set.encode(opcode, operands);
      if (takesSymbol) operands.back().kind = Operand::Kind::Global;
      samples.emplace_back(set.print(opcode, operands, [](const Operand&) { return "elsewhere"; }), word);
      append(text, samples.back().first, '\n');
    }
  }
  const TempDir dir;
  makeObject("llvm-mc-19", *targets::find(target), text, dir.path("rows.o"));
  const std::string bytes = sectionOf(dir.path("rows.o"), ".text");
  ASSERT_EQ(bytes.size(), 4 * samples.size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    EXPECT_EQ(samples[i].second, loadNumber(reinterpret_cast<const u8*>(&bytes[4 * i]), 4, true))
        << samples[i].first;
  }
}

TEST(Rows, MipsAgreesWithLlvmMc) {
  expectRowsAgree(targets::mips::instructions(), "mips+dspr2", ".set noreorder\n.set noat\n");
}

TEST(Rows, SparcAgreesWithLlvmMc) { expectRowsAgree(targets::sparc::instructions(true), "sparcv9+vis3", ""); }

/// The offset and type of each relocation of the code, in the file's order.
std::vector<std::string> codeRelocations(const std::string& object) {
  std::istringstream lines(
      output({"llvm-objdump-19", "-r", "--section=.rel.text", "--section=.rela.text", object}));
  std::vector<std::string> found;
  for (std::string line; std::getline(lines, line);) {
    if (const std::size_t type = line.find(" R_"); type != std::string::npos)
      found.push_back(line.substr(0, line.find(' ', type + 1)));
  }
  return found;
}

class Objects : public testing::TestWithParam<std::string> {};

TEST_P(Objects, AreWhatLlvmMcMakesOfTheText) {
  const targets::TargetSpec& spec = *targets::find(GetParam());
  const isel::Image image = compileText(programs() + readFile(LOCKSTEP_SOURCE_DIR "/tests/risc/language.ll") +
                                            longLoop() + fuzz::generate("random", 1, fuzz::Dialect::Integers),
                                        spec);
  const std::vector<u8> object = runtime::writeElf(image, targets::objectFormatOf(spec));
  const TempDir dir;
  const std::string ours = dir.write("ours.o", std::string(object.begin(), object.end()));
  const std::string theirs = dir.path("theirs.o");
  makeObject("llvm-mc-19", spec, image.assembly, theirs);
  for (const char* section : {".text", ".data"})
    EXPECT_TRUE(sectionOf(ours, section) == sectionOf(theirs, section)) << section;

  const std::vector<std::string> relocations = codeRelocations(ours);
  EXPECT_THAT(relocations, testing::UnorderedElementsAreArray(codeRelocations(theirs)));
  ASSERT_GT(relocations.size(), 10U);
  for (std::size_t i = 1; i < relocations.size(); ++i) {
    if (relocations[i - 1].ends_with("R_MIPS_HI16")) {
      EXPECT_THAT(relocations[i], testing::EndsWith("16")) << "a high half needs a low half after it";
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Risc, Objects, testing::ValuesIn(kRiscTargets),
                         [](const auto& info) { return identifier(info.param); });

/// The mnemonics of a module's one function.
std::string mnemonics(const std::string& target, const std::string& text) {
  std::istringstream lines(compileText(text, *targets::find(target)).assembly);
  std::string found;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('\t') && line[1] != '.')
      append(found, found.empty() ? "" : " ", line.substr(1, line.find(' ') - 1));
  }
  return found;
}

TEST(DelaySlots, HoldALeafsLastInstruction) {
  const std::string text = "define i32 @f(i32 %a, i32 %b) { %r = sub i32 %a, %b  ret i32 %r }";
  EXPECT_EQ(mnemonics("sparc", text), "retl sub");
  EXPECT_EQ(mnemonics("mipsel", text), "jr subu");
}

TEST(DelaySlots, HoldAnArgumentAndTheEndOfAFrame) {
  const std::string text = R"(
declare i32 @g(i32)
define i32 @f() {
  %a = call i32 @g(i32 7)
  %r = add i32 %a, 1
  ret i32 %r
})";
  EXPECT_EQ(mnemonics("sparcv9", text), "save call mov ret restore");
  EXPECT_EQ(mnemonics("mipsel", text), "addiu sw jal addiu addiu lw jr addiu");
}

TEST(DelaySlots, AreAnnulledWithACopyOfTheLoopsStart) {
  const std::string text = R"(
define void @f(ptr %flag) {
  br label %spin
spin:
  %a = load volatile i32, ptr %flag
  %waits = icmp eq i32 %a, 0
  br i1 %waits, label %spin, label %end
end:
  ret void
})";
  EXPECT_EQ(mnemonics("sparc", text), "ld cmp be,a ld retl nop");
}

}  // namespace
}  // namespace lockstep::test
