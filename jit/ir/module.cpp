#include "jit/ir/module.h"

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

}  // namespace lockstep::ir
