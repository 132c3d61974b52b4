#include "jit/ir/sections.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "jit/ir/attributes.h"

namespace lockstep::ir {
namespace {

struct HookSection {
  std::string_view stem;
  HookKind kind;
  i64 priority;     ///< Without a suffix.
  bool isReversed;  ///< Its entries run the other way, and its suffixes count down.
};

constexpr HookSection kHookSections[] = {
    {".preinit_array", HookKind::Constructor, -1, false},
    {".init_array", HookKind::Constructor, Hook::kDefaultPriority, false},
    {".ctors", HookKind::Constructor, Hook::kDefaultPriority, true},
    {".fini_array", HookKind::Destructor, Hook::kDefaultPriority, false},
    {".dtors", HookKind::Destructor, Hook::kDefaultPriority, true},
};

const HookSection* hookSectionOf(const Global& global) {
  const auto* found = std::ranges::find_if(
      kHookSections, [&](const HookSection& row) { return isSection(global.section, row.stem); });
  return found != std::end(kHookSections) ? found : nullptr;
}

}  // namespace

bool isSection(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && (name.size() == stem.size() || name[stem.size()] == '.');
}

bool hasBounds(std::string_view section) {
  const auto isPlain = [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  return !section.empty() && std::ranges::all_of(section, isPlain);
}

void markSectionBounds(Module& module) {
  std::set<std::string_view> seen;
  for (const Global& member : module.globals) {
    if (!member.defined || !hasBounds(member.section) || !seen.insert(member.section).second) continue;
    for (const Global::Bound bound : {Global::Bound::Start, Global::Bound::Stop}) {
      const GlobalId id =
          module.find((bound == Global::Bound::Start ? "__start_" : "__stop_") + member.section);
      if (id == kNone || module.globals[id].defined) continue;
      module.globals[id].bound = bound;
      module.globals[id].section = member.section;
    }
  }
}

std::string_view sectionByPragma(const Module& module, const Global& global, const AttributeSet& attributes) {
  if (global.kind == Global::Kind::Function) return attributes.value(Attr::ImplicitSectionName);
  if (attributes.entries().empty() || global.threadLocal || global.initializer == kNoValue) return {};
  if (!global.constant)
    return attributes.value(isZeroInitialized(module, global) ? Attr::BssSection : Attr::DataSection);
  std::vector<GlobalId> addresses;
  appendGlobalsIn(module.constants, global.initializer, addresses);
  return attributes.value(addresses.empty() ? Attr::RodataSection : Attr::RelroSection);
}

bool isZeroInitialized(const Module& module, const Global& variable) {
  const Inst& inst = module.constants[variable.initializer];
  return inst.op == Op::Zero || inst.op == Op::Undef || inst.op == Op::Poison ||
         (inst.op == Op::Const && inst.constant() == 0);
}

void appendGlobalsIn(const Body& constants, Value root, std::vector<GlobalId>& out) {
  for (std::vector work{root}; !work.empty();) {
    const Inst& inst = constants[work.back()];
    work.pop_back();
    if (inst.op == Op::Global) out.push_back(inst.imm);
    const std::span<const Value> operands = constants.operands(inst);
    work.insert(work.end(), operands.rbegin(), operands.rend());
  }
}

std::optional<HookKind> hookKindOf(const Global& global) {
  if (global.kind != Global::Kind::Variable || !global.defined) return std::nullopt;
  if (global.name == "llvm.global_ctors") return HookKind::Constructor;
  if (global.name == "llvm.global_dtors") return HookKind::Destructor;
  const HookSection* row = global.section.empty() ? nullptr : hookSectionOf(global);
  return row ? std::optional(row->kind) : std::nullopt;
}

std::vector<Hook> hooksIn(const Module& module, const Global& list) {
  const Body& constants = module.constants;
  std::vector<Hook> hooks;
  const auto add = [&](i64 priority, Value functions) {
    std::vector<GlobalId> found;
    appendGlobalsIn(constants, functions, found);
    for (const GlobalId function : found)
      hooks.push_back({priority, function, hookSectionOf(list) == nullptr});
  };
  if (const HookSection* row = hookSectionOf(list)) {
    i64 priority = row->priority;
    const std::string_view name = list.section;
    if (i64 suffix = 0; name.size() > row->stem.size() &&
                        std::from_chars(&name[row->stem.size()] + 1, name.end(), suffix).ec == std::errc())
      priority = row->isReversed ? Hook::kDefaultPriority - suffix : suffix;
    add(priority, list.initializer);
    if (row->isReversed) std::ranges::reverse(hooks);
    return hooks;
  }
  // Each element is a priority, a function and perhaps more.
  for (const Value entry : constants.operands(constants[list.initializer])) {
    const std::span<const Value> fields = constants.operands(constants[entry]);
    if (fields.size() >= 2) add(static_cast<u32>(constants[fields[0]].constant()), fields[1]);
  }
  return hooks;
}

std::vector<Hook> hooksOf(const Module& module, HookKind kind) {
  std::vector<Hook> hooks;
  for (const Global& global : module.globals) {
    if (hookKindOf(global) == kind) std::ranges::copy(hooksIn(module, global), std::back_inserter(hooks));
  }
  std::ranges::stable_sort(hooks, {}, &Hook::rank);
  return hooks;
}

}  // namespace lockstep::ir
