#include "jit/ir/module.h"

#include <algorithm>

namespace lockstep::ir {

GlobalId Module::find(std::string_view name) const {
  const auto entry = byName_.find(name);
  return entry == byName_.end() ? kNone : entry->second;
}

GlobalId Module::addGlobal(Global global) {
  const GlobalId id = globals.size();
  byName_.emplace(global.name, id);
  globals.push_back(std::move(global));
  return id;
}

void Module::rename(GlobalId id, std::string name) {
  byName_.erase(globals[id].name);
  byName_.emplace(name, id);
  globals[id].name = std::move(name);
}

std::string_view Module::flag(std::string_view key) const {
  for (const auto& [name, value] : flags) {
    if (name == key) return value;
  }
  return {};
}

GlobalId Module::addFunction(std::string name, Function function, Linkage linkage) {
  function.global = addGlobal({.name = std::move(name),
                               .kind = Global::Kind::Function,
                               .linkage = linkage,
                               .defined = function.hasBody(),
                               .function = static_cast<u32>(functions.size())});
  functions.push_back(std::move(function));
  return functions.back().global;
}

std::string_view Function::nameOf(Value alloca) const {
  const auto found =
      std::ranges::lower_bound(variableNames, alloca, {}, &std::pair<Value, std::string>::first);
  return found != variableNames.end() && found->first == alloca ? found->second : std::string_view();
}

std::span<const MetadataOperand> Module::metadataOf(const Function& function, MetadataKind kind) const {
  for (const Attachment& attachment : function.attachments) {
    if (attachment.value == kNoValue && attachment.kind == kind) return metadata[attachment.node];
  }
  return {};
}

}  // namespace lockstep::ir
