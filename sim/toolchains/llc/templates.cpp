#include "sim/toolchains/llc/templates.h"

#include "jit/support/strings.h"

namespace lockstep::llc {
namespace {

std::string fill(std::string_view text, const Templates::Cells& cells) {
  const std::size_t at = text.find("${");
  if (at == std::string_view::npos) return std::string(text);
  const std::string_view cell = cells.at(std::string(between(text, "${", "}")));
  return cat(text.substr(0, at), fill(cell, cells), fill(text.substr(text.find('}', at) + 1), cells));
}

}  // namespace

std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  text.remove_prefix(text.find(open) + open.size());
  return text.substr(0, text.find(close));
}

Templates::Templates(std::string_view text) {
  const char* start = nullptr;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with("; table ")) readTable(line);
    if (line.starts_with("define ")) start = line.data();
    if (line == "}") definitions_.emplace_back(start, line.data());
  }
}

void Templates::readTable(std::string_view line) {
  const std::string_view name = between(line, "table ", "(");
  const std::vector<std::string_view> columns = split(between(line, "(", ")"), ", ");
  for (const std::string_view row : split(between(line, ": ", "\n"), ", ")) {
    Cells& cells = tables_[name].emplace_back();
    for (std::size_t i = 0; const std::string_view cell : split(row, " "))
      cells[cat(name, '.', columns.at(i++))] = cell == "-" ? "" : cell;
  }
}

bool Templates::match(std::string_view pattern, std::string_view name, Cells& cells) const {
  const std::size_t at = pattern.find("${");
  if (at == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, at))) return false;
  name.remove_prefix(at);
  const std::string key(between(pattern, "${", "}"));
  for (const Cells& row : tables_.at(between(pattern, "${", "."))) {
    const std::string& cell = row.at(key);
    if (name.starts_with(cell) &&
        match(pattern.substr(pattern.find('}') + 1), name.substr(cell.size()), cells)) {
      cells.insert(row.begin(), row.end());
      return true;
    }
  }
  return false;
}

std::optional<std::string> Templates::define(std::string_view name, const Cells& given) const {
  Cells cells = given;
  for (const std::string_view definition : definitions_) {
    if (match(between(definition, "@", "("), name, cells)) return fill(definition, cells) + "}\n";
  }
  return std::nullopt;
}

}  // namespace lockstep::llc
