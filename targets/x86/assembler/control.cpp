#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/x86/assembler/pass.h"

namespace lockstep::targets::x86 {
namespace {

constexpr unsigned kMaxMacroDepth = 32;
constexpr std::size_t kMaxMacroParameters = 32;

/// The directives that hold for a negative number, for zero and for a positive one.
constexpr std::string_view kTrueBySign[] = {".if .ifne .iflt .ifle", ".ifeq .ifle .ifge",
                                            ".if .ifne .ifgt .ifge"};

/// The directive that ends what this one opens, if it opens anything.
std::string_view closingOf(std::string_view name) {
  if (name.starts_with(".if")) return ".endif";
  return listsWord(".rept .irp .irpc", name) ? ".endr" : name == ".macro" ? ".endm" : "";
}

}  // namespace

std::span<const std::string_view> AssemblerPass::skipBlock(const Parser& parser, std::string_view closing) {
  const std::size_t start = next_;
  for (unsigned depth = 0; next_ < statements_.size();) {
    spend(statements_[next_].size());
    const std::string name = syntax::lowerCase(Parser(statements_[next_++], *this, isIntel_).name());
    if (closingOf(name) == closing) ++depth;
    const bool isElse = depth == 0 && closing == ".endif" && name.starts_with(".else");
    if (isElse && name != ".else") parser.refuse(cat("the directive ", name));
    if (isElse || (name == closing && depth-- == 0)) return statements_.subspan(start, next_ - 1 - start);
  }
  parser.refuse(cat("a missing ", closing));
}

std::optional<bool> AssemblerPass::condition(Parser& parser, std::string_view name) {
  if (name == ".ifdef" || name == ".ifndef")
    return labels.named.contains(parser.name()) == (name == ".ifdef");
  if (name == ".ifb" || name == ".ifnb") return parser.field().empty() == (name == ".ifb");
  if (name == ".ifc" || name == ".ifnc") {
    const std::string_view left = parser.field();
    parser.expect(",");
    return (left == parser.field()) == (name == ".ifc");
  }
  if (std::ranges::none_of(kTrueBySign, [&](std::string_view list) { return listsWord(list, name); }))
    return std::nullopt;
  return listsWord(kTrueBySign[std::clamp<i64>(parser.number(), -1, 1) + 1], name);
}

bool AssemblerPass::controlDirective(Parser& parser, std::string_view name) {
  if (const std::optional<bool> holds = condition(parser, name)) {
    if (!*holds) skipBlock(parser, ".endif");
  } else if (name == ".else") {
    skipBlock(parser, ".endif");
  } else if (name == ".rept") {
    const i64 count = parser.number();
    if (count > 0) repetitions_.push_back({next_, count});
    if (count <= 0) skipBlock(parser, ".endr");
  } else if (name == ".endr" && !repetitions_.empty()) {
    if (--repetitions_.back().count > 0) next_ = repetitions_.back().start;
    if (repetitions_.back().count == 0) repetitions_.pop_back();
  } else {
    return name == ".endif";
  }
  return true;
}

bool AssemblerPass::macroDirective(Parser& parser, std::string_view name) {
  if (name == ".macro") {
    Macro& macro = macros_[parser.name()] = {};
    for (parser.accept(","); !parser.atEnd(); parser.accept(",")) {
      const std::string_view parameter = parser.name();
      parser.accept(":req");
      if (parameter.empty() || macro.parameters.size() == kMaxMacroParameters)
        parser.refuse("these parameters");
      macro.parameters.emplace_back(parameter, parser.accept("=") ? parser.field() : "");
    }
    macro.body = skipBlock(parser, ".endm");
  } else if (name == ".irp") {
    Macro macro{{{parser.name(), ""}}, skipBlock(parser, ".endr")};
    while (parser.accept(",")) {
      macro.parameters[0].second = macroArgument(parser);
      expand(parser, macro);
    }
  } else if (name == ".purgem") {
    macros_.erase(parser.name());
  } else if (name == ".altmacro" || name == ".noaltmacro") {
    hasAlternateMacros_ = name == ".altmacro";
  } else {
    return false;
  }
  return true;
}

std::string AssemblerPass::macroArgument(Parser& parser) {
  if (hasAlternateMacros_ && parser.accept("%")) return cat(parser.number());
  const bool isQuoted = parser.peek() == '"';
  const std::string_view argument = parser.field();
  // Assemblers differ on where a blank starts another argument.
  if (!isQuoted && argument.substr(0, argument.find('(')).find_first_of(" \t=<") != std::string_view::npos)
    parser.refuse("this argument of a macro");
  return std::string(argument);
}

void AssemblerPass::invoke(Parser& parser, Macro macro) {
  for (auto& [name, value] : macro.parameters) {
    spend(value.size() + 1);
    if (std::string argument = macroArgument(parser); !argument.empty()) value = std::move(argument);
    parser.accept(",");
  }
  if (!parser.atEnd()) parser.refuse("too many arguments");
  expand(parser, macro);
}

void AssemblerPass::expand(const Parser& parser, const Macro& macro) {
  if (++macroDepth_ > kMaxMacroDepth) parser.refuse(cat("macros more than ", kMaxMacroDepth, " deep"));
  std::string text;
  for (std::string_view rest : macro.body) {
    while (!rest.empty()) {
      const std::size_t start = rest[0] == '\\' ? 1 : 0;
      const std::string_view name(
          rest.begin() + start, std::find_if_not(rest.begin() + start, rest.end(), syntax::isNameCharacter));
      const auto parameter =
          std::ranges::find(macro.parameters, name, [](const auto& it) { return it.first; });
      std::string_view taken = rest.substr(0, std::max<std::size_t>(start + name.size(), 1));
      std::string piece(taken);
      if (rest.starts_with("\\()") || rest.starts_with("\\@")) {
        taken = rest.substr(0, rest[1] == '(' ? 3 : 2);
        piece = rest[1] == '(' ? "" : cat(macroCount_);
      } else if (!name.empty() && parameter != macro.parameters.end() &&
                 (start == 1 || hasAlternateMacros_)) {
        piece = parameter->second;
      }
      spend(taken.size() + piece.size());
      text += piece;
      rest.remove_prefix(taken.size());
    }
    text += '\n';
  }
  ++macroCount_;
  if (!text.empty()) walk(syntax::splitStatements(texts_.emplace_back(std::move(text))));
  --macroDepth_;
}

}  // namespace lockstep::targets::x86
