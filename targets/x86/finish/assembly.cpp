// Inline assembly gets its operands' names, goes through the assembler, and joins the function's code.
#include <elf.h>

#include <algorithm>

#include "jit/ir/sections.h"
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "targets/x86/finish/finisher.h"
#include "targets/x86/finish/template.h"

namespace lockstep::targets::x86 {
namespace {

using isel::Reference;
using isel::SectionId;
using Kind = Statement::Operand::Kind;

/// `${:uid}` counts within a function, whose number comes first.
constexpr u64 kStatementsPerFunction = 1'000'000;

/// Whether code in memory does without the section. Only tools read those, from files.
bool isForTools(const AssembledSection& section) {
  return section.flags.find('a') == std::string::npos || section.name == ".stapsdt.base";
}

isel::Fragment fragmentFor(const AssembledSection& section, bool isInMemory) {
  const auto has = [&](char flag) { return section.flags.find(flag) != std::string::npos; };
  isel::Fragment fragment{.piece = {.bytes = section.bytes, .alignment = section.alignment}};
  fragment.section.kind = has('x') ? SectionId::Text : has('w') ? SectionId::Data : SectionId::ReadOnly;
  if (ir::isSection(section.name, ".bss") || (has('x') && has('w')) ||
      (isInMemory && !ir::isSection(section.name, ".text") &&
       (has('w') || !ir::isSection(section.name, ".rodata"))))
    unsupported(cat("inline assembly with the section ", section.name));
  if (isInMemory) {
    if (!has('x') && !section.fixups.empty()) fragment.section.kind = SectionId::Data;
    return fragment;
  }
  if (section.name != ".rodata" && section.name != ".data") fragment.section.name = section.name;
  fragment.section.isAllocated = has('a');
  fragment.section.isRetained = has('R');
  fragment.section.group = section.group;
  fragment.symbol = section.symbol;
  return fragment;
}

}  // namespace

/// Notes each symbol that the text may now name.
std::vector<std::optional<PlacedOperand>> Finisher::placeOperands(const MachineInst& inst) {
  std::vector<std::optional<PlacedOperand>> placed;
  std::span<const Operand> operands = function_->operandsOf(inst);
  const auto spell = [&](const Operand& symbol) {
    const bool isAliased = emission_->globals.hasLocalAlias(symbol.id);
    const std::string name =
        isAliased ? emission_->globals.localAliasName(symbol.id) : emission_->globals.assemblyName(symbol.id);
    namedSymbols_[name.starts_with('"') ? name.substr(1, name.size() - 2) : name] = symbol.id;
    return emission_->spell(symbol);
  };
  for (const Statement::Operand& operand : statements_[inst.aux].operands) {
    std::optional<PlacedOperand>& place = placed.emplace_back();
    switch (operand.kind) {
      case Kind::Flag: continue;
      case Kind::Named:
        place = operand.tied != kNone
                    ? placed[operand.tied]
                    : PlacedOperand{{Argument::Kind::Register, operand.bytes, 0, operand.reg}};
        continue;
      case Kind::Register: place = {{Argument::Kind::Register, operand.bytes, 0, operands[0].reg}}; break;
      case Kind::Immediate:
        place = {{.value = operands[0].value},
                 operands[0].is(Operand::Kind::Global) ? spell(operands[0]) : ""};
        break;
      case Kind::ReturnAddress:
      case Kind::Memory: {
        Instruction user{};
        const Argument address = memoryArgument(operands, 0, user);
        place = {address, user.symbol.is(Operand::Kind::Global) ? spell(user.symbol) : ""};
        operands = operands.subspan(2);
      }
    }
    operands = operands.subspan(1);
  }
  return placed;
}

ir::GlobalId Finisher::findSymbol(const std::string& name) {
  const ir::Module& module = emission_->globals.moduleOf(0);
  const ir::GlobalId id = namedSymbols_.contains(name) ? namedSymbols_[name] : module.find(name);
  return id != kNone ? id : module.find(cat('\1', name));
}

void Finisher::linkOpenUses() {
  std::map<std::string_view, u32> defined;
  for (u32 i = 0; i < emission_->fragments.size(); ++i) defined.emplace(emission_->fragments[i].symbol, i);
  for (const auto& [fragment, reference, name] : openUses_) {
    if (!defined.contains(name))
      unsupported(cat("inline assembly with the symbol ", name, ", which the module does not declare"));
    referencesOf(fragment)[reference].fragment = defined[name];
  }
}

Reference Finisher::referToSymbol(const Fixup& fixup) {
  const isel::Globals& globals = emission_->globals;
  const ir::GlobalId id = findSymbol(fixup.symbol);
  const bool isInMemory = globals.linking() == ir::Linking::InMemory;
  // Only the back end's own assembly has a thread-local variable, its control block, as an operand.
  if (globals[id].threadLocal && (!isInMemory || !namedSymbols_.contains(fixup.symbol)))
    unsupported(cat("inline assembly that names the thread-local variable @", fixup.symbol));
  const bool isRelative = fixup.type == R_X86_64_PC32 || fixup.type == R_X86_64_PC64;
  if (isInMemory && isRelative && !globals.isInReach(id))
    unsupported(cat("inline assembly that reaches the external @", fixup.symbol, " from rip"));
  if (!isInMemory || fixup.type != R_X86_64_GOTPCREL || !globals.isInReach(id))
    return {fixup.offset, fixup.type, id, fixup.addend};
  // The loader makes pointers only for what it imports.
  isel::Fragment& pointer = emission_->fragments.emplace_back();
  pointer.piece = {std::vector<u8>(8), {{0, R_X86_64_64, id}}, 8};
  return {.offset = fixup.offset,
          .type = R_X86_64_PC32,
          .addend = fixup.addend,
          .fragment = static_cast<u32>(emission_->fragments.size() - 1)};
}

/// The code is about to be put.
void Finisher::linkSections(const std::vector<AssembledSection>& sections) {
  const bool isInMemory = emission_->globals.linking() == ir::Linking::InMemory;
  std::vector<u32> fragments(sections.size(), kNone);
  for (std::size_t i = 1; i < sections.size(); ++i) {
    if (isInMemory && isForTools(sections[i])) continue;
    fragments[i] = emission_->fragments.size();
    emission_->fragments.push_back(fragmentFor(sections[i], isInMemory));
  }
  for (std::size_t i = 0; i < sections.size(); ++i) {
    if (i != 0 && fragments[i] == kNone) continue;
    for (const Fixup& fixup : sections[i].fixups) {
      const bool isOpen = fixup.section == kNone && findSymbol(fixup.symbol) == kNone;
      Reference reference = fixup.section == kNone && !isOpen
                                ? referToSymbol(fixup)
                                : Reference{fixup.offset, fixup.type, Reference::kOwnPool, fixup.addend};
      if (fixup.type == R_X86_64_32S && emission_->globals.linking() != ir::Linking::Static &&
          (i == 0 || !isForTools(sections[i])))
        unsupported("inline assembly with an absolute address of 32 bits");
      std::vector<Reference>& references = referencesOf(fragments[i]);
      if (isOpen) {
        openUses_.emplace_back(fragments[i], references.size(), fixup.symbol);
      } else if (fixup.section == 0) {
        reference.global = emission_->function;
        marks_.push_back({Mark::Kind::Label, encoder_.size(), static_cast<u32>(labelUses_.size())});
        labelUses_.emplace_back(fragments[i], references.size());
      } else if (fixup.section != kNone) {
        reference.fragment = fragments[fixup.section];
        if (reference.fragment == kNone)
          unsupported(cat("inline assembly with the section ", sections[fixup.section].name));
      }
      if (i == 0) reference.offset += encoder_.size();
      references.push_back(reference);
    }
  }
}

std::vector<Reference>& Finisher::referencesOf(u32 fragment) {
  return (fragment == kNone ? emission_->code : emission_->fragments[fragment].piece).references;
}

void Finisher::putAssembly(const MachineInst& inst) {
  const Statement& statement = statements_[inst.aux];
  namedSymbols_.clear();
  const std::vector<std::optional<PlacedOperand>> operands = placeOperands(inst);
  const u64 unique = library::indexOf(emission_->function) * kStatementsPerFunction + statementCount_++;
  std::string text = cat(expandTemplate(statement.before, false, operands, unique),
                         statement.isIntel ? ".intel_syntax noprefix\n" : "",
                         expandTemplate(statement.text, statement.isIntel, operands, unique));
  if (statement.isIntel || !statement.after.empty())
    append(text, "\n.att_syntax\n", expandTemplate(statement.after, false, operands, unique));
  const std::vector<AssembledSection> sections = assembler_.run(text);
  linkSections(sections);
  putBytes(sections[0].bytes, std::move(text));
}

/// The first call asks the resolver, through a routine that keeps the arguments, and later ones go straight
/// on.
void Finisher::makeIfunc(ir::GlobalId resolver, isel::Emission& emission) {
  constexpr i64 kJumpBytes = 6;
  const AssembledSection code = assembler_.run(
      "jmp *chosen(%rip); push %rax; push %rdi; lea resolver(%rip), %rdi; call ask; mov %rax, chosen(%rip);"
      "pop %rdi; pop %rax; jmp *chosen(%rip)")[0];
  emission.code.bytes = code.bytes;
  for (const Fixup& fixup : code.fixups) {
    const ir::GlobalId id = fixup.symbol == "resolver" ? resolver
                            : fixup.symbol == "ask"    ? library::support("lockstep_call_resolver")
                                                       : Reference::kOwnPool;
    emission.code.references.push_back({fixup.offset, fixup.type, id, fixup.addend});
  }
  emission.pool = {std::vector<u8>(8), {{0, R_X86_64_64, emission.function, kJumpBytes}}, 8};
  if (emission.wantsText)
    emission.text = cat("\t# jumps to what ", emission.globals.assemblyName(resolver), " gives\n");
}

}  // namespace lockstep::targets::x86
