#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "tools/cli/findings.h"
#include "tools/cli/io.h"
#include "tools/report/words.h"

namespace lockstep::cli {

using compare::Verdict;
using report::counted;
using report::kMarks;
using Kind = Verdict::Kind;
using Row = std::span<const Verdict>;

namespace {

/// With more columns than this, headings and verdicts are cut to three letters.
constexpr std::size_t kSpelledOutColumns = 4;
constexpr std::size_t kShortWidth = 3;

void padTo(std::string& line, std::size_t column) { line.resize(std::max(line.size(), column), ' '); }

/// A family, and the member's short name.
std::pair<std::string_view, std::string_view> heading(const targets::TargetSpec* target) {
  const std::string_view name = nameOf(target);
  if (target && target->isGpu())
    return {target->family == targets::Family::Gcn ? "gcn" : "r600", name.substr(0, kShortWidth)};
  const std::size_t plus = name.find('+');
  if (plus == std::string_view::npos) return {name, "."};
  const std::string_view feature = name.substr(plus + 1);
  return {name.substr(0, plus), feature == "dspr2" ? "r2" : feature.substr(0, kShortWidth)};
}

/// The function's name comes last, so that a long one moves no column.
class Table {
 public:
  explicit Table(const Findings& findings)
      : findings_(findings), compact_(findings.options.targets.size() > kSpelledOutColumns) {
    std::string families;
    std::string members;
    std::string_view previous;
    std::size_t column = 0;
    for (const targets::TargetSpec* target : findings.options.targets) {
      const auto [family, member] = compact_ ? heading(target) : std::pair(previous, nameOf(target));
      if (family != previous) {
        column = std::max(column, families.size());
        padTo(families, column);
        append(families, family, ' ');
      }
      previous = family;
      columns_.push_back(column);
      padTo(members, column);
      members += member;
      column += 1 + (compact_ ? kShortWidth : spelling(Kind::CompileError).size() + 1);
    }
    columns_.push_back(std::max(column, families.size()));
    padTo(members, columns_.back());
    if (compact_) families.back() = '\n';
    header_ = cat(families, members, "function\n");
  }

  void add(Row row) {
    if (row[0].source != source_)
      append(text_, text_.empty() ? "" : "\n", findings_.fileOf(row[0]), '\n', header_);
    source_ = row[0].source;
    std::string line;
    for (const Verdict& verdict : row) {
      padTo(line, columns_[verdict.target]);
      line += compact_ ? kMarks[static_cast<u8>(verdict.kind)] : spelling(verdict.kind);
    }
    padTo(line, columns_.back());
    const std::string& name = findings_.functionOf(row[0]).name;
    const bool hasControls = std::ranges::any_of(name, [](unsigned char c) { return std::iscntrl(c) != 0; });
    append(text_, line, hasControls ? text::spellName('@', name) : name, '\n');
  }

  bool isCompact() const { return compact_; }
  std::string text() const { return text_.empty() ? text_ : text_ + '\n'; }

 private:
  const Findings& findings_;
  bool compact_;
  std::vector<std::size_t> columns_;
  std::string header_;
  std::string text_;
  u32 source_ = kNone;
};

/// One entry for all the targets that went wrong in the same way.
std::string details(const Findings& findings, Row row) {
  const auto essence = [](const Verdict& verdict) {
    return std::tie(verdict.kind, verdict.detail, verdict.arguments, verdict.expected, verdict.actual);
  };
  std::string text;
  for (const Verdict& verdict : row) {
    const auto isAlike = [&](const Verdict& other) { return essence(other) == essence(verdict); };
    if (verdict.kind == Kind::Ok || &*std::ranges::find_if(row, isAlike) != &verdict) continue;
    std::vector<std::string> names;
    for (const Verdict& other : row) {
      if (isAlike(other)) names.emplace_back(findings.targetOf(other));
    }
    const ir::Global& function = findings.functionOf(verdict);
    const bool everywhere = names.size() == findings.options.targets.size() && names.size() > 2;
    append(text, findings.fileOf(verdict), ':', verdict.line != 0 ? verdict.line : function.line, ": ",
           spelling(verdict.kind), ": ", text::spellName('@', function.name), " on ",
           everywhere ? "every target" : joined(names, ", "), ": ", verdict.detail, '\n',
           findings.evidence(verdict));
  }
  return text;
}

}  // namespace

std::string textReport(const Findings& findings) {
  const bool showsEveryRow = findings.options.inputs == compare::CheckOptions::Inputs::Invented;
  Table table(findings);
  std::string explanations;
  std::map<Kind, u64> counts;
  u64 functions = 0;
  u64 calls = 0;
  for (Row rest = findings.verdicts; !rest.empty(); ++functions) {
    const auto isOther = [&](const Verdict& verdict) {
      return verdict.source != rest[0].source || verdict.function != rest[0].function;
    };
    const Row row(rest.begin(), std::ranges::find_if(rest, isOther));
    rest = rest.subspan(row.size());
    const std::string explanation = details(findings, row);
    if (showsEveryRow || !explanation.empty()) table.add(row);
    explanations += explanation;
    for (const Verdict& verdict : row) {
      ++counts[verdict.kind];
      calls += verdict.compared;
    }
  }
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    const bool hasMark = table.isCompact() && kind != Kind::Ok;
    parts.push_back(
        cat(count, ' ', spelling(kind), hasMark ? cat(" (", kMarks[static_cast<u8>(kind)], ')') : ""));
  }
  return cat(table.text(), explanations, explanations.empty() ? "" : "\n", counted(functions, "function"),
             " on ", counted(findings.options.targets.size(), "target"), ": ", joined(parts, ", "), "; ",
             counted(calls, "call"), " compared\n");
}

}  // namespace lockstep::cli
