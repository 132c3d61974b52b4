#include "jit/ir/module_assembly.h"

#include <algorithm>

namespace lockstep::ir {
namespace {

/// These emit nothing into the program.
constexpr std::string_view kHarmless[] = {".ident",      ".file",        ".text",       ".data",
                                          ".section",    ".pushsection", ".popsection", ".previous",
                                          ".att_syntax", ".intel_syntax"};

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

bool isHarmless(const Module& module, std::string_view statement) {
  const std::string_view directive = statement.substr(0, statement.find_first_of(" \t"));
  if (directive != ".globl" && directive != ".global")
    return statement.empty() || std::ranges::count(kHarmless, directive) != 0;
  // So libstdc++'s headers ask for a library that is new enough.
  const std::string_view name = trimmed(statement.substr(directive.size()));
  const GlobalId id = module.find(name);
  return name.find(',') == std::string_view::npos &&
         (id == kNone || module.globals[id].linkage == Linkage::External);
}

}  // namespace

std::string_view firstEffectiveStatement(const Module& module) {
  for (std::string_view rest = module.assembly; !rest.empty();) {
    rest = trimmed(rest);
    const bool isComment = rest.starts_with('#') || rest.starts_with("//");
    const std::size_t end = std::min(rest.find_first_of(isComment ? "\n" : "\n;"), rest.size());
    const std::string_view statement = trimmed(rest.substr(0, end));
    if (!isComment && !isHarmless(module, statement)) return statement;
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return {};
}

}  // namespace lockstep::ir
