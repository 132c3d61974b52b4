#include "sim/compare/run_lines.h"

#include <algorithm>
#include <cctype>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/compare/value_parser.h"

namespace lockstep::compare {
namespace {

/// Where the line's comment starts, or its end.
std::size_t commentStart(std::string_view line) {
  bool quoted = false;
  std::size_t at = 0;
  for (; at < line.size() && (quoted || line[at] != ';'); ++at) quoted ^= line[at] == '"';
  return at;
}

/// Where the text after `run:` starts, if the comment is a run line.
std::optional<std::size_t> directiveEnd(std::string_view line) {
  const std::size_t start = std::min(line.size(), line.find_first_not_of("; \t", commentStart(line)));
  if (line.substr(start).starts_with("run:")) return start + 4;

  // A near miss that goes on like a call would otherwise be a check that silently never runs.
  const std::size_t sign = line.find('@', start);
  if (sign == std::string_view::npos || line.find("==", sign) == std::string_view::npos) return {};
  std::string word;
  for (const unsigned char c : line.substr(start, sign - start)) {
    if (c != ':' && std::isspace(c) == 0) word += static_cast<char>(std::tolower(c));
  }
  if (!line.substr(start).starts_with("RUN:") &&
      (word == "runs" || std::ranges::is_permutation(word, std::string_view("run")))) {
    throw SyntaxError{start, "expected 'run:'"};
  }
  return {};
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
    throw SyntaxError{place,
                      cat(buffer.name, " has ", size, " bytes, but this has ", buffer.contents.bytes.size())};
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
  if (!id) throw SyntaxError{run.offset, id.error().cause};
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
  u32 number = 1;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.size(), text.find_first_of("\r\n", start));
    const std::string_view line = text.substr(start, end - start);
    try {
      if (const std::optional<std::size_t> call = directiveEnd(line)) {
        RunLine& run = lines.emplace_back(parseLine(setting, line, *call));
        run.offset += start;
        run.expected.line = number;
      }
    } catch (SyntaxError& error) {
      return located(Error(Error::Kind::BadInput, std::move(error.cause)), setting.module.fileName, text,
                     start + error.offset);
    }
    number += text.substr(end).starts_with('\n') ? 1 : 0;
    start = end + 1;
  }
  return lines;
}

}  // namespace lockstep::compare
