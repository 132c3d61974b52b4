#include "isel/image/section_plan.h"

#include <algorithm>

#include "jit/ir/sections.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using enum SectionId;

constexpr std::string_view kUsualNames[] = {".text", ".rodata", ".data", ".bss"};

/// Assemblers and linkers know these by name, whatever they hold.
constexpr std::pair<std::string_view, SectionId> kKnownKinds[] = {
    {".text", Text},   {".data", Data},       {".tdata", Data},         {".bss", Zeroed},
    {".sbss", Zeroed}, {".lbss", Zeroed},     {".tbss", Zeroed},        {".ctors", Data},
    {".dtors", Data},  {".init_array", Data}, {".preinit_array", Data}, {".fini_array", Data}};

/// LLVM writes nothing for `llvm.metadata`.
bool namesSection(const ir::Global& global) {
  return !global.section.empty() && global.section != "llvm.metadata" && global.defined &&
         global.linkage != ir::Linkage::AvailableExternally;
}

SectionPlan::Choice usualChoice(SectionId kind) {
  SectionPlan::Choice choice;
  choice.kind = kind;
  return choice;
}

}  // namespace

SectionPlan::SectionPlan(const Globals& globals, const Target& target)
    : globals_(globals), target_(target), hasNamedSections_(target.environment.usesSystemLinker()) {}

// A lazy module makes an image for each function, so this waits until it is needed.
void SectionPlan::survey() {
  if (std::exchange(isSurveyed_, true)) return;
  const ir::Module& module = globals_.moduleOf(0);
  std::vector<ir::GlobalId> named;
  for (const ir::Global& global : module.globals) {
    // Weak symbols do a comdat's work, except for entries in a table and for symbols that are not weak.
    const bool isExclusive = global.defined && global.linkage == ir::Linkage::External;
    const bool isEntry = namesSection(global) && (global.function == kNone || ir::hasBounds(global.section));
    if (!global.comdat.empty() && (isExclusive || isEntry)) groups_.insert(global.comdat);
    if (!namesSection(global)) continue;
    Members& members = sections_[global.section];
    members.hasCode |= global.function != kNone;
    if (global.initializer == ir::kNoValue) continue;
    named.clear();
    appendGlobalsIn(module.constants, global.initializer, named);
    members.isWritable |= !global.constant || !named.empty();
    members.hasBytes |= global.constant || !isZeroInitialized(module, global);
  }
  const ir::GlobalId used = module.find("llvm.used");
  named.clear();
  if (used != kNone) appendGlobalsIn(module.constants, module.globals[used].initializer, named);
  for (const ir::GlobalId id : named) {
    if (ir::hasBounds(module.globals[id].section)) sections_[module.globals[id].section].isRetained = true;
  }
}

bool SectionPlan::keepsTogether(ir::GlobalId id) const {
  const ir::Global& global = globals_[id];
  return !hasNamedSections_ && namesSection(global) && !global.threadLocal &&
         (global.function == kNone || ir::hasBounds(global.section));
}

SectionPlan::Choice SectionPlan::chooseUsual(ir::GlobalId owner, SectionId usual, bool holdsAddresses,
                                             bool isThreadLocal) {
  // A dynamic linker writes addresses when it loads, and then protects `.data.rel.ro`.
  const bool isRelocated = usual == ReadOnly && holdsAddresses && globals_.linking() != ir::Linking::Static;
  if (!hasNamedSections_) return usualChoice(usual == ReadOnly && holdsAddresses ? Data : usual);
  Choice choice = usualChoice(isRelocated || (isThreadLocal && usual != Zeroed) ? Data : usual);
  choice.isThreadLocal = isThreadLocal;
  if (isThreadLocal) {
    choice.name = usual == Zeroed ? ".tbss" : ".tdata";
  } else if (isRelocated) {
    choice.name = ".data.rel.ro";
  }
  survey();
  if (const std::string& comdat = globals_[owner].comdat; groups_.contains(comdat)) {
    choice.group = comdat;
    choice.name = cat(choice.name.empty() ? kUsualNames[static_cast<u8>(usual)] : choice.name, '.', comdat);
  }
  return choice;
}

SectionPlan::Choice SectionPlan::chooseForPool(ir::GlobalId function, bool holdsAddresses) {
  return chooseUsual(function, ReadOnly, holdsAddresses, false);
}

SectionPlan::Choice SectionPlan::choose(ir::GlobalId id, SectionId usual, bool holdsAddresses) {
  const ir::Global& global = globals_[id];
  const bool isThreadLocal = global.threadLocal && target_.environment.threadLocals == ThreadLocals::Native;
  if (hasNamedSections_ && global.linkage == ir::Linkage::Common && !isThreadLocal)
    return usualChoice(Common);
  if (hasNamedSections_ ? !namesSection(global) : !keepsTogether(id))
    return chooseUsual(id, usual, holdsAddresses, isThreadLocal);
  if (target_.environment.launchesKernels && target_.environment.linking != ir::Linking::InMemory)
    unsupported(cat("the section ", global.section, " in a GPU's object"));

  survey();
  const Members& members = sections_[global.section];
  if (members.hasCode && members.isWritable)
    unsupported(cat("the section ", global.section, ", which has both code and writable data"));
  Choice choice = usualChoice(members.hasCode ? Text : members.isWritable ? Data : ReadOnly);
  if (!hasNamedSections_) return usualChoice(choice.kind == Data && !members.hasBytes ? Zeroed : choice.kind);

  for (const auto& [stem, kind] : kKnownKinds) {
    const bool fits =
        kind == Text ? !members.isWritable : !members.hasCode && (kind == Data || !members.hasBytes);
    if (fits && ir::isSection(global.section, stem)) choice.kind = kind;
  }
  if (isThreadLocal && choice.kind == ReadOnly) choice.kind = Data;
  choice.name = global.section;
  choice.isThreadLocal = isThreadLocal;
  choice.isRetained = members.isRetained;
  if (groups_.contains(global.comdat)) choice.group = global.comdat;
  return choice;
}

std::string directiveFor(const NamedSection& section) {
  constexpr std::string_view kUsual[] = {"\t.text\n", "\t.section .rodata\n", "\t.data\n",
                                         "\t.section .bss\n"};
  constexpr std::string_view kFlags[] = {"ax", "a", "aw", "aw"};
  if (section.name.empty()) return std::string(kUsual[static_cast<u8>(section.kind)]);
  std::string_view type = section.kind == Zeroed ? "nobits" : "progbits";
  for (const std::string_view stem : {".init_array", ".fini_array", ".preinit_array", ".note"}) {
    if (ir::isSection(section.name, stem)) type = stem.substr(1);
  }
  return cat("\t.section ", quoteForAssembler(section.name), ",\"", kFlags[static_cast<u8>(section.kind)],
             section.isThreadLocal ? "T" : "", section.isRetained ? "R" : "",
             section.group.empty() ? "" : "G", "\",@", type,
             section.group.empty() ? "" : cat(',', quoteForAssembler(section.group), ",comdat"), '\n');
}

}  // namespace lockstep::isel
