#include "sim/compare/run_lines.h"

#include <algorithm>
#include <cctype>

#include "jit/bitcode/bitstream.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/values/parser.h"

namespace lockstep::compare {
namespace {

constexpr std::size_t kAbsent = std::string_view::npos;

/// Calls `visit` with each line, its offset and its number. Bitcode has none.
template <class Visit>
void forEachLine(std::string_view text, const Visit& visit) {
  if (bitcode::isBitcode(text)) return;
  const char last = text.find('\n') == kAbsent ? '\r' : '\n';
  u32 number = 1;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.size(), text.find_first_of("\r\n", start));
    visit(text.substr(start, end - start), start, number);
    number += text.substr(end).starts_with(last) ? 1 : 0;
    start = end + 1;
  }
}

/// Where the text of the line's comment starts, or the line's end.
std::size_t commentText(std::string_view line) {
  bool quoted = false;
  std::size_t at = 0;
  for (; at < line.size() && (quoted || (line[at] != ';' && !line.substr(at).starts_with("/*"))); ++at)
    quoted ^= line[at] == '"';
  return std::min(line.size(), line.find_first_not_of("; \t", at));
}

/// A comment that goes on like a call, as `Run: @f(1) == 2` does.
struct CallShape {
  explicit CallShape(std::string_view comment) {
    const std::size_t open = comment.find('(');
    if (open == kAbsent || open == 0) return;
    const std::size_t sign = comment.substr(0, open).find('@');
    if (sign == kAbsent && comment[open - 1] == ' ') return;
    const std::size_t name = sign != kAbsent ? sign : comment.find_last_of(": \t", open) + 1;
    const std::string_view head = comment.substr(0, name);
    for (const unsigned char c : head) {
      if (c < 128 && std::isalnum(c) != 0) word += static_cast<char>(std::tolower(c));
    }
    const bool compares = comment.find("==", open) != kAbsent || comment.find(") =", open) != kAbsent;
    hasSign = sign != kAbsent;
    isCheck = compares || (hasSign && head.find(':') != kAbsent && comment.ends_with(')'));
  }

  std::string word;  ///< The letters before the call, in lower case.
  bool hasSign = false;
  bool isCheck = false;
};

/// Where the text after `run:` starts, if the comment is a run line.
std::optional<std::size_t> directiveEnd(std::string_view line) {
  const std::size_t start = commentText(line);
  const std::string_view comment = line.substr(start);
  if (comment.starts_with("run:")) return start + 4;

  // A near miss would otherwise be a check that silently never runs.
  if (comment.starts_with("RUN:")) return {};
  const CallShape shape(comment);
  const bool isNear = shape.word == "run" ||
                      (shape.hasSign && shape.word.size() <= 4 && editDistance(shape.word, "run") == 1);
  if (shape.isCheck && isNear)
    badInputAt(start, comment.starts_with("/*") ? "expected '; run:'" : "expected 'run:'");
  return {};
}

/// A further `; run:` on the line would be skipped as a part of the comment before it.
void refuseBuriedLine(std::string_view line, std::size_t from) {
  const std::size_t at = line.find("; run: @", from);
  // A `; run:` after a quotation mark is prose, not a directive.
  if (at != kAbsent && std::string_view("`'\"").find(line[at - 1]) == kAbsent)
    badInputAt(at, "a run line cannot stand inside another comment; give it a line of its own");
}

/// Bits that belong to no element are not compared.
void openPadding(const Setting& setting, Contents& contents, ir::Type type, bool repeats) {
  contents.unspecified.assign(contents.bytes.size(), 0xff);
  const auto fix = [&](const Leaf& leaf) {
    setting.write(contents.unspecified, leaf, Integer(leaf.bits, 0));
  };
  if (repeats) {
    setting.forEachElement(type, contents.bytes.size(), fix);
  } else {
    setting.forEachLeaf(type, 0, fix);
  }
  if (std::ranges::all_of(contents.unspecified, [](u8 bits) { return bits == 0; }))
    contents.unspecified.clear();
}

void parseExpectedBuffer(const Setting& setting, ValueParser& parser, Case& expected) {
  const u32 index = parser.knownBuffer();
  parser.expect("==");
  const std::size_t place = parser.position();
  Buffer buffer = parser.bufferLiteral(expected.call.buffers[index].name);
  const std::size_t size = expected.call.buffers[index].contents.bytes.size();
  if (buffer.contents.bytes.size() != size) {
    badInputAt(place, cat(buffer.name, " has ", size, " bytes, but this has ", buffer.contents.bytes.size()));
  }
  openPadding(setting, buffer.contents, buffer.element, true);
  expected.buffers.emplace_back(index, std::move(buffer));
}

RunLine parseLine(const Setting& setting, std::string_view line, std::size_t start) {
  RunLine run;
  ValueParser parser(setting, run.expected.call);
  parser.files.folder = setting.module.fileName.substr(0, setting.module.fileName.rfind('/') + 1);
  parser.start(line);
  parser.expect(line.substr(parser.position(), start - parser.position()));
  run.offset = parser.position();
  const std::string& name = setting.module.globals[parser.global()].name;
  const Result<ir::GlobalId> id = findFunction(setting.module, name);
  if (!id) badInputAt(run.offset, id.error().cause);
  run.function = *id;
  const ir::Function& function = setting.module.functionOf(*id);
  if (!setting.obstacleTo(function).empty()) return run;

  const std::size_t count = function.params.size();
  const std::string arity = cat('@', name, " takes ", count, count == 1 ? " argument" : " arguments");
  parser.expect("(");
  for (std::size_t i = 0; i < count; ++i) {
    if (parser.at(")")) parser.fail(arity);
    if (i != 0) parser.expect(",");
    parser.argument(function.params[i]);
  }
  if (!parser.take(")")) parser.fail(parser.at(",") || count == 0 ? arity : "expected ')'");
  parser.endArguments();

  if (parser.at("==") && function.resultType.isVoid()) parser.fail(cat('@', name, " returns nothing"));
  if (parser.take("==")) {
    Contents result = parser.value(function.resultType);
    openPadding(setting, result, function.resultType, false);
    run.expected.result = std::move(result);
  }
  while (parser.take(",")) parseExpectedBuffer(setting, parser, run.expected);
  if (!parser.atEnd() && !parser.at(";")) {
    parser.fail(run.expected.result || function.resultType.isVoid() ? "expected ',' or the end of the line"
                                                                    : "expected '=='");
  }
  return run;
}

}  // namespace

Result<std::vector<RunLine>> parseRunLines(const Setting& setting, std::string_view text) {
  std::vector<RunLine> lines;
  std::size_t offset = 0;
  try {
    forEachLine(text, [&](std::string_view line, std::size_t start, u32 number) {
      offset = start;
      if (const std::optional<std::size_t> call = directiveEnd(line)) {
        RunLine& run = lines.emplace_back(parseLine(setting, line, *call));
        run.offset += start;
        run.expected.line = number;
      }
      refuseBuriedLine(line, commentText(line));
    });
  } catch (const Failure& failure) {
    return located(failure.error, setting.module.fileName, text, offset + failure.position.value_or(0));
  }
  return lines;
}

std::vector<u32> idleChecks(std::string_view text) {
  std::vector<u32> numbers;
  forEachLine(text, [&](std::string_view line, std::size_t /*start*/, u32 number) {
    const std::string_view comment = line.substr(commentText(line));
    const CallShape shape(comment);
    const bool isBare = comment.starts_with('@') && comment.find(") ==") != kAbsent;
    if (isBare || (comment.starts_with("RUN:") && shape.word == "run" && shape.hasSign && shape.isCheck))
      numbers.push_back(number);
  });
  return numbers;
}

}  // namespace lockstep::compare
