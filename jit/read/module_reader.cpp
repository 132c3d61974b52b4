#include "jit/read/module_reader.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/module_assembly.h"
#include "jit/ir/sections.h"
#include "jit/text/spelling.h"
#include "jit/upgrade/kernels.h"

namespace lockstep::read {

using namespace ir;

void ModuleReader::read(bool isLazy) {
  readOutline();
  for (Function& function : module_.functions) {
    const bool isCopy = module_.globals[function.global].linkage == Linkage::AvailableExternally;
    if (!isLazy || isCopy || function.attrs.has(Attr::AlwaysInline) || function.callConv == CallConv::Kernel)
      readBody(function);
  }
  resolveBlockAddresses();
  for (Function& function : module_.functions) {
    if (function.callConv == CallConv::Kernel && module_.globals[function.global].defined &&
        !function.hasBody())
      completeSignature(function);
  }
  if (uses_.hasUnmarkedKernels && !isLazy) upgrade::markKernels(module_, uses_.isUsed);
}

void ModuleReader::readLate(Function& function) {
  uses_.blockAddresses.clear();
  readBody(function);
  resolveBlockAddresses();
}

void ModuleReader::addAttributes(GlobalId id, const FunctionAttributes& attributes) {
  Global& global = module_.globals[id];
  if (global.defined && global.unsupported.empty()) global.unsupported = attributes.refusal;
  if (attributes.alignLog2 != kNaturalAlign) global.alignLog2 = attributes.alignLog2;
  if (global.function != kNone) module_.functions[global.function].attrs.add(attributes.set);
  if (global.section.empty() && global.defined)
    global.section = sectionByPragma(module_, global, attributes.set);
}

void ModuleReader::setComdatKind(Global& global, std::string_view kind) {
  // ELF has only the kinds `any` and `nodeduplicate`.
  if (kind != "nodeduplicate" && kind != "noduplicates" && global.unsupported.empty())
    global.unsupported = cat("a comdat of the kind ", kind);
  global.comdat.clear();
}

// A leading \01 only keeps LLVM from decorating a name, which it never does for ELF.
std::vector<std::pair<GlobalId, GlobalId>> ModuleReader::mergeUnmangledNames() {
  std::vector<std::pair<GlobalId, GlobalId>> merged;
  for (GlobalId id = 0; id < module_.globals.size(); ++id) {
    if (!module_.globals[id].name.starts_with('\1')) continue;
    const std::string written = module_.globals[id].name;
    const std::string plain = written.substr(1);
    if (plain.empty() || plain.starts_with("llvm.")) continue;
    const GlobalId twin = module_.find(plain);
    if (twin == kNone) {
      module_.rename(id, plain);
    } else if (!module_.globals[id].defined) {
      merged.emplace_back(id, twin);
    } else if (module_.globals[twin].defined) {
      const u32 line = module_.globals[twin].line;
      failAt(id, cat("the symbol '", plain, "' is ",
                     line != 0 ? cat("also defined on line ", line) : "defined twice"));
    } else {
      merged.emplace_back(twin, id);
      module_.rename(twin, cat('\1', written));
      module_.rename(id, plain);
    }
  }
  return merged;
}

void ModuleReader::finishOutline() {
  markSectionBounds(module_);
  if (const std::string_view statement = firstEffectiveStatement(module_); !statement.empty()) {
    // It may stand in for anything that the module uses, or run before it.
    const std::string reason = cat("module asm, such as ", text::quote(statement.substr(0, 40)));
    for (Global& global : module_.globals) {
      if (global.defined) global.unsupported = reason;
    }
  }
  if (std::optional<Complaint> complaint = verifier_.checkConstants()) {
    failAt(std::ranges::upper_bound(constantEnds_, index(complaint->value)) - constantEnds_.begin(),
           std::move(complaint->cause));
  }
  for (GlobalId id = 0; id < module_.globals.size(); ++id) {
    if (std::optional<Complaint> complaint = verifier_.checkGlobal(id))
      failAt(id, std::move(complaint->cause));
  }
}

void ModuleReader::readBody(Function& function) {
  Global& global = module_.globals[function.global];
  if (!global.defined || !global.unsupported.empty() || function.hasBody()) return;
  uses_.current = function.global;
  global.unsupported = refusalOf([&] { parseBody(function); });
}

void ModuleReader::resolveBlockAddresses() {
  std::vector<Uses::BlockAddress>& noted = uses_.blockAddresses;
  const auto instOf = [&](const Uses::BlockAddress& use) -> Inst& {
    const u32 function = module_.globals[use.user].function;
    return function == kNone ? module_.constants[use.value] : module_.functions[function][use.value];
  };
  // Reading a function that is named here may add more.
  for (std::size_t i = 0; i < noted.size(); ++i) {
    if (module_.globals[noted[i].user].unsupported.empty())
      readBody(module_.functions[module_.globals[instOf(noted[i]).imm].function]);
  }
  std::vector<Uses::BlockAddress> uses = std::move(noted);
  std::erase_if(uses, [&](const auto& use) { return !module_.globals[use.user].unsupported.empty(); });
  std::ranges::sort(uses, {}, [&](const auto& use) { return instOf(use).imm; });

  std::multimap<GlobalId, GlobalId> users;
  std::vector<GlobalId> refused;
  for (const Uses::BlockAddress& use : uses) {
    Inst& inst = instOf(use);
    users.emplace(inst.imm, use.user);
    if (module_.globals[inst.imm].unsupported.empty()) {
      inst.setConstant(findBlock(module_.functionOf(inst.imm), use));
    } else {
      refused.push_back(inst.imm);
    }
  }
  while (!refused.empty()) {
    const auto use = users.extract(refused.back());
    if (!use) {
      refused.pop_back();
      continue;
    }
    withdraw(use.mapped(),
             cat("the address of a block in @", module_.globals[use.key()].name, ", which is unsupported"));
    refused.push_back(use.mapped());
  }
}

void ModuleReader::withdraw(GlobalId id, std::string reason) {
  Global& global = module_.globals[id];
  if (global.unsupported.empty()) global.unsupported = std::move(reason);
  global.initializer = kNoValue;
  if (global.function == kNone) return;
  module_.functions[global.function].clear();
  for (Parameter& param : module_.functions[global.function].params) param.value = kNoValue;
}

}  // namespace lockstep::read
