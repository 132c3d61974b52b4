#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::llc {

/// Definitions in IR whose names choose rows of tables. helpers.ll shows the form.
class Templates {
 public:
  /// Cells, by `table.column`.
  using Cells = std::map<std::string, std::string, std::less<>>;

  /// `text` must outlive it.
  explicit Templates(std::string_view text);

  /// The definition with this name, if a template has it. `given` holds the cells that no table does.
  std::optional<std::string> define(std::string_view name, const Cells& given) const;

 private:
  void readTable(std::string_view line);
  bool match(std::string_view pattern, std::string_view name, Cells& cells) const;

  std::map<std::string_view, std::vector<Cells>> tables_;
  std::vector<std::string_view> definitions_;
};

/// What lies between the first `open` and the next `close`.
std::string_view between(std::string_view text, std::string_view open, std::string_view close);

}  // namespace lockstep::llc
