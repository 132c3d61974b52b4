#include "tools/cli/check/text_report.h"

#include <algorithm>
#include <cctype>
#include <tuple>
#include <utility>

#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "tools/cli/io.h"
#include "tools/report/words.h"

namespace lockstep::cli {

using compare::Verdict;
using report::counted;
using report::kMarks;
using Kind = Verdict::Kind;
using Row = TextReport::Row;

namespace {

/// With more columns than this, headings and verdicts are cut to three letters.
constexpr std::size_t kSpelledOutColumns = 4;
constexpr std::size_t kShortWidth = 3;

void padTo(std::string& line, std::size_t column) { line.resize(std::max(line.size(), column), ' '); }

/// A column's two lines: a family, and the member's short name.
using Heading = std::pair<std::string, std::string>;

Heading shortHeading(const targets::TargetSpec* target) {
  const std::string name(nameOf(target));
  if (target && target->isGpu())
    return {std::string(target->archNames.substr(target->archNames.starts_with("amd") ? 3 : 0)),
            name.substr(0, kShortWidth)};
  const std::size_t plus = name.find('+');
  if (plus == std::string_view::npos) return {name, "."};
  const std::string feature = name.substr(plus + 1);
  return {name.substr(0, plus), feature == "dspr2" ? "r2" : feature.substr(0, kShortWidth)};
}

/// The function's name comes last, so that a long one moves no column.
class Table {
 public:
  Table(const Findings& findings, u32 source)
      : findings_(findings), compact_(findings.columnsOf(source) > kSpelledOutColumns) {
    std::vector<Heading> headings;
    for (const compare::Configuration& own : findings.sources[source].configurations)
      headings.push_back(compact_ ? Heading(own.name, cat(own.line))
                                  : Heading("", cat(own.name, ':', own.line)));
    for (const targets::TargetSpec* target : findings.options.targets)
      headings.push_back(compact_ ? shortHeading(target) : Heading("", nameOf(target)));

    std::string families;
    std::string members;
    std::string_view previous;
    std::size_t column = 0;
    for (const auto& [family, member] : headings) {
      if (family != previous) {
        column = std::max(column, families.size());
        padTo(families, column);
        append(families, family, ' ');
      }
      previous = family;
      columns_.push_back(column);
      padTo(members, column);
      members += member;
      column += 1 + std::max(member.size(), compact_ ? kShortWidth : spelling(Kind::CompileError).size() + 1);
    }
    columns_.push_back(std::max(column, families.size()));
    padTo(members, columns_.back());
    if (compact_) families.back() = '\n';
    header_ = cat(findings.sources[source].module.fileName, '\n', families, members, "function\n");
  }

  std::string lineOf(Row row) const {
    std::string line;
    for (const Verdict& verdict : row) {
      padTo(line, columns_[verdict.target]);
      line += compact_ ? kMarks[static_cast<u8>(verdict.kind)] : spelling(verdict.kind);
    }
    padTo(line, columns_.back());
    const std::string& name = findings_.functionOf(row[0]).name;
    const bool hasControls = std::ranges::any_of(name, [](unsigned char c) { return std::iscntrl(c) != 0; });
    return cat(line, hasControls ? text::spellName('@', name) : name, '\n');
  }

  bool isCompact() const { return compact_; }
  const std::string& header() const { return header_; }

 private:
  const Findings& findings_;
  bool compact_;
  std::vector<std::size_t> columns_;
  std::string header_;
};

bool isOnRefusedLine(const Findings& findings, const Verdict& verdict) {
  const compare::Configuration* own = findings.configurationOf(verdict);
  return own && !own->obstacle.empty();
}

/// Said once for the file, not for each function.
std::string refusedLines(const compare::Source& source) {
  std::string text;
  for (const compare::Configuration& own : source.configurations) {
    if (!own.obstacle.empty())
      append(text, source.module.fileName, ':', own.line, ": unsupported: every function on ",
             report::withRunLine(own.name, own.line), ": ", own.obstacle, '\n');
  }
  return text;
}

/// One entry for all the targets that went wrong in the same way.
std::string details(const Findings& findings, Row row) {
  const auto essence = [](const Verdict& verdict) {
    return std::tie(verdict.kind, verdict.detail, verdict.arguments, verdict.expected, verdict.actual,
                    verdict.pass);
  };
  const auto isKnown = [&](const Verdict& verdict) {
    return findings.changeOf(verdict) == report::Change::Known;
  };
  std::string text;
  for (const Verdict& verdict : row) {
    const auto isAlike = [&](const Verdict& other) {
      return essence(other) == essence(verdict) && !isKnown(other);
    };
    if (verdict.kind == Kind::Ok || isKnown(verdict) || isOnRefusedLine(findings, verdict) ||
        &*std::ranges::find_if(row, isAlike) != &verdict)
      continue;
    std::vector<std::string> names;
    for (const Verdict& other : row) {
      if (isAlike(other)) names.push_back(findings.placeOf(other));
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

std::string TextReport::add(std::span<const Row> rows) {
  const bool showsEveryRow = findings_.options.inputs == compare::CheckOptions::Inputs::Invented;
  const u32 source = rows[0][0].source;
  const Table table(findings_, source);
  usesMarks_ |= table.isCompact();
  std::string lines;
  std::string explanations;
  if (seen_.insert(source).second) {
    explanations = refusedLines(findings_.sources[source]);
    runLines_ += findings_.sources[source].configurations.size();
  }
  for (const Row row : rows) {
    const std::string explanation = details(findings_, row);
    const bool ran = !std::ranges::all_of(
        row, [&](const Verdict& verdict) { return isOnRefusedLine(findings_, verdict); });
    if ((showsEveryRow && ran) || !explanation.empty()) lines += table.lineOf(row);
    explanations += explanation;
    ++functions_;
    for (const Verdict& verdict : row) calls_ += verdict.compared;
  }

  std::string text;
  const auto startParagraph = [&] { text += std::exchange(isBlank_, false) ? "" : "\n"; };
  if (!lines.empty() && std::exchange(openTable_, source) != source) {
    startParagraph();
    text += table.header();
  }
  text += lines;
  if (explanations.empty()) return text;
  startParagraph();
  openTable_ = kNone;
  return text + explanations;
}

std::string TextReport::summary(const std::map<Kind, u64>& counts) const {
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    const bool hasMark = usesMarks_ && kind != Kind::Ok;
    parts.push_back(
        cat(count, ' ', spelling(kind), hasMark ? cat(" (", kMarks[static_cast<u8>(kind)], ')') : ""));
  }
  return cat(
      isBlank_ ? "" : "\n", counted(functions_, "function"), " on ",
      runLines_ != 0 ? counted(runLines_, "RUN line") : counted(findings_.options.targets.size(), "target"),
      ": ", joined(parts, ", "), "; ", counted(calls_, "call"), " compared\n");
}

}  // namespace lockstep::cli
