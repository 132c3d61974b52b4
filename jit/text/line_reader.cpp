#include "jit/text/line_reader.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "jit/support/strings.h"
#include "jit/text/lexer.h"

namespace lockstep::text {
namespace {

/// The text from the value of the field `name` on, or nothing.
std::string_view field(std::string_view fields, std::string_view name) {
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

u32 numberAt(std::string_view text) {
  u32 number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::string stringAt(std::string_view text) {
  return text.starts_with('"') ? unescape(text.substr(1, text.find('"', 1) - 1)) : "";
}

}  // namespace

LineReader::LineReader(std::string_view text, ir::Module& module) : module_(module), countedTo_(text.data()) {
  module.sourceLines.resize(1);
  module.sourceFiles.assign(1, module.fileName);
}

void LineReader::noteNode(u64 number, std::string_view definition) {
  const std::size_t start = definition.substr(0, definition.find('(')).find("!DI");
  if (start == std::string_view::npos) return;
  definition.remove_prefix(start);
  for (const std::string_view kind : {"!DILocation", "!DISubprogram", "!DILexicalBlock", "!DIFile"}) {
    if (definition.starts_with(kind)) nodes_.emplace(number, definition);
  }
}

std::string_view LineReader::nodeIn(std::string_view fields, std::string_view name) const {
  const std::string_view reference = field(fields, name);
  const auto node = reference.starts_with('!') ? nodes_.find(numberAt(reference.substr(1))) : nodes_.end();
  return node != nodes_.end() ? node->second : std::string_view();
}

u32 LineReader::fileOf(std::string_view scope) {
  const std::string_view file = nodeIn(scope, "file");
  if (file.empty()) return 0;
  const auto [entry, isNew] = files_.try_emplace(file.data(), module_.sourceFiles.size());
  if (isNew) {
    const std::string name = stringAt(field(file, "filename"));
    const std::string folder = stringAt(field(file, "directory"));
    module_.sourceFiles.push_back(name.starts_with('/') || folder.empty() ? name : cat(folder, '/', name));
  }
  return entry->second;
}

u32 LineReader::add(ir::SourceLine line) {
  if (line.line == 0) return 0;
  module_.sourceLines.push_back(line);
  return module_.sourceLines.size() - 1;
}

u32 LineReader::enterFunction(u64 subprogram, Place brace, u32 line) {
  countedTo_ = brace;
  line_ = line;
  if (nodes_.empty()) return add({0, line});
  const auto node = nodes_.find(subprogram);
  if (node == nodes_.end()) return 0;
  const u32 file = fileOf(node->second);
  // The code of a function that starts on no line takes that of the call, where it is inlined.
  if (isSystemHeader(module_.sourceFiles[file])) return 0;
  const u32 bodyLine = numberAt(field(node->second, "scopeLine"));
  return add({file, bodyLine != 0 ? bodyLine : numberAt(field(node->second, "line"))});
}

u32 LineReader::locate(u64 node, Place place) {
  if (nodes_.empty()) {
    line_ += std::count(std::exchange(countedTo_, place), place, '\n');
    return add({0, line_});
  }
  const auto [entry, isNew] = locations_.try_emplace(node, 0);
  if (const auto found = isNew ? nodes_.find(node) : nodes_.end(); found != nodes_.end()) {
    entry->second = add(usersLine(found->second));
  }
  return entry->second;
}

ir::SourceLine LineReader::usersLine(std::string_view location) {
  constexpr unsigned kMaxDepth = 256;  // Nodes may form a cycle.
  ir::SourceLine line;
  for (unsigned depth = 0; !location.empty() && depth < kMaxDepth; ++depth) {
    line = {fileOf(nodeIn(location, "scope")), numberAt(field(location, "line")),
            numberAt(field(location, "column"))};
    if (!isSystemHeader(module_.sourceFiles[line.file])) break;
    location = nodeIn(location, "inlinedAt");
  }
  return line;
}

bool isSystemHeader(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  const bool isInstalled = (path.starts_with("/usr/") && !has("/src/")) || path.starts_with("/opt/rocm");
  return has("/include/") && (isInstalled || has("/lib/clang/"));
}

}  // namespace lockstep::text
