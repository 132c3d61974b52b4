#include "jit/text/line_reader.h"

#include <algorithm>
#include <utility>

namespace lockstep::text {

LineReader::LineReader(std::string_view text, ir::Module& module, DebugNodes* kept)
    : module_(module), nodes_(kept ? *kept : own_), hasLines_(text.empty()), countedTo_(text.data()) {
  module.sourceLines.resize(1);
  module.sourceFiles.assign(1, module.fileName);
  nodes_.nodeOfLine.resize(1);
}

void LineReader::noteNode(u64 number, std::string_view definition) {
  const std::size_t start = definition.substr(0, definition.find('(')).find("!DI");
  if (start == std::string_view::npos) {
    if (const std::size_t list = definition.find("!{"); keepsAll() && list != std::string_view::npos)
      nodes_.nodes.emplace(number, definition.substr(list));
    return;
  }
  definition.remove_prefix(start);
  constexpr std::string_view kKinds[] = {"!DILocation", "!DISubprogram", "!DILexicalBlock", "!DIFile"};
  const bool hasLines =
      std::ranges::any_of(kKinds, [&](std::string_view kind) { return definition.starts_with(kind); });
  hasLines_ |= hasLines;
  if (hasLines || keepsAll()) nodes_.nodes.emplace(number, definition);
}

u32 LineReader::fileOf(std::string_view scope) {
  const std::string_view file = nodes_.nodeIn(scope, "file");
  if (file.empty()) return 0;
  const auto [entry, isNew] = files_.try_emplace(file.data(), module_.sourceFiles.size());
  if (isNew) module_.sourceFiles.push_back(nodes_.pathIn(scope));
  return entry->second;
}

u32 LineReader::add(ir::SourceLine line, std::string_view node) {
  if (line.line == 0) return 0;
  module_.sourceLines.push_back(line);
  if (keepsAll()) nodes_.nodeOfLine.push_back(node);
  return module_.sourceLines.size() - 1;
}

u32 LineReader::enterFunction(u64 subprogram, Place brace, u32 line) {
  countedTo_ = brace;
  line_ = line;
  if (!hasLines_) return add({0, line}, {});
  const std::string_view node = nodes_.find(subprogram);
  if (node.empty()) return 0;
  const u32 file = fileOf(node);
  // The code of a function that starts on no line takes that of the call, where it is inlined.
  if (isSystemHeader(module_.sourceFiles[file])) return 0;
  const u32 bodyLine = DebugNodes::numberIn(node, "scopeLine");
  return add({file, bodyLine != 0 ? bodyLine : static_cast<u32>(DebugNodes::numberIn(node, "line"))}, node);
}

u32 LineReader::locate(u64 node, Place place) {
  if (!hasLines_) {
    line_ += std::count(std::exchange(countedTo_, place), place, '\n');
    return add({0, line_}, {});
  }
  const auto [entry, isNew] = locations_.try_emplace(node, 0);
  if (const std::string_view found = isNew ? nodes_.find(node) : ""; !found.empty())
    entry->second = add(usersLine(found), found);
  return entry->second;
}

ir::SourceLine LineReader::usersLine(std::string_view location) {
  constexpr unsigned kMaxDepth = 256;  // Nodes may form a cycle.
  ir::SourceLine line;
  for (unsigned depth = 0; !location.empty() && depth < kMaxDepth; ++depth) {
    line = {fileOf(nodes_.nodeIn(location, "scope")),
            static_cast<u32>(DebugNodes::numberIn(location, "line")),
            static_cast<u32>(DebugNodes::numberIn(location, "column"))};
    if (!isSystemHeader(module_.sourceFiles[line.file])) break;
    location = nodes_.nodeIn(location, "inlinedAt");
  }
  return line;
}

bool isSystemHeader(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  const bool isInstalled = (path.starts_with("/usr/") && !has("/src/")) || path.starts_with("/opt/rocm");
  return has("/include/") && (isInstalled || has("/lib/clang/"));
}

}  // namespace lockstep::text
