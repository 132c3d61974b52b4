#include "jit/text/debug_nodes.h"

#include <algorithm>
#include <charconv>

#include "jit/support/strings.h"
#include "jit/text/lexer.h"

namespace lockstep::text {
namespace {

u64 numberAt(std::string_view text) {
  u64 number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

std::string_view DebugNodes::field(std::string_view fields, std::string_view name) {
  for (std::size_t at = 0; (at = fields.find_first_of("(,\"", at)) != std::string_view::npos;) {
    if (fields[at++] == '"') {
      at = std::min(fields.find('"', at), fields.size() - 1) + 1;
      continue;
    }
    std::string_view rest = fields.substr(std::min(fields.find_first_not_of(" \t", at), fields.size()));
    if (!rest.starts_with(name) || !rest.substr(name.size()).starts_with(':')) continue;
    rest.remove_prefix(name.size() + 1);
    return rest.substr(std::min(rest.find_first_not_of(" \t"), rest.size()));
  }
  return {};
}

u64 DebugNodes::numberIn(std::string_view node, std::string_view name) { return numberAt(field(node, name)); }

std::string DebugNodes::stringIn(std::string_view node, std::string_view name) {
  const std::string_view text = field(node, name);
  return text.starts_with('"') ? unescape(text.substr(1, text.find('"', 1) - 1)) : "";
}

std::string_view DebugNodes::find(u64 number) const {
  const auto node = nodes.find(number);
  return node != nodes.end() ? node->second : std::string_view();
}

std::string_view DebugNodes::nodeIn(std::string_view node, std::string_view name) const {
  const std::string_view reference = field(node, name);
  return reference.starts_with('!') ? find(numberAt(reference.substr(1))) : std::string_view();
}

std::vector<std::string_view> DebugNodes::membersOf(std::string_view list) const {
  std::vector<std::string_view> members;
  for (std::size_t at = 0; (at = list.find('!', at + 1)) != std::string_view::npos;)
    members.push_back(find(numberAt(list.substr(at + 1))));
  return members;
}

std::string DebugNodes::pathIn(std::string_view node) const {
  const std::string_view file = nodeIn(node, "file");
  const std::string name = stringIn(file, "filename");
  const std::string folder = stringIn(file, "directory");
  return name.starts_with('/') || folder.empty() ? name : cat(folder, '/', name);
}

}  // namespace lockstep::text
