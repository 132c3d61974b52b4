#include "targets/x86/assembler/pass.h"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"

namespace lockstep::targets::x86 {
namespace {

using syntax::Argument;
using syntax::Expression;

/// In bytes of text that are read, repetitions included, and bytes that are written.
constexpr u64 kMaxWork = 4 << 20;

}  // namespace

void AssemblerPass::run(std::span<const std::string_view> statements) {
  walk(statements);
  if (current_ != 0) unsupported("inline assembly that ends in another section");
}

void AssemblerPass::walk(std::span<const std::string_view> statements) {
  auto outer = std::tuple(std::exchange(statements_, statements), std::exchange(next_, 0),
                          std::exchange(repetitions_, {}));
  while (next_ < statements.size()) {
    spend(statements[next_].size());
    Parser parser(statements[next_++], *this, isIntel_);
    statement(parser);
  }
  if (!repetitions_.empty()) unsupported("inline assembly with a .rept that does not end");
  std::tie(statements_, next_, repetitions_) = std::move(outer);
}

void AssemblerPass::spend(u64 work) {
  if (work > kMaxWork - work_) unsupported(cat("inline assembly of more than ", kMaxWork, " bytes"));
  work_ += work;
}

std::vector<AssembledSection> AssemblerPass::finish() {
  if (outOfRange_) outOfRange_->refuse("a value that does not fit");
  for (const auto& [name, parser] : exported_) {
    const auto label = labels.named.find(name);
    if (label == labels.named.end()) continue;
    const Expression& place = label->second;
    // Every copy of the statement defines it, so only a group can hold it.
    if (place.section == kNone || place.number != 0 || sections_[place.section].group.empty())
      parser.refuse("a symbol for other code");
    sections_[place.section].symbol = name;
  }
  return std::move(sections_);
}

Expression AssemblerPass::valueOf(std::string_view name) {
  if (name == ".") return here();
  if (const auto known = labels.named.find(name); known != labels.named.end()) return known->second;
  looksAhead_ = true;
  if (earlier_ == nullptr) return {.isPending = true};
  const auto ahead = earlier_->named.find(name);
  return ahead != earlier_->named.end() ? ahead->second : Expression{.symbol = name};
}

Expression AssemblerPass::localLabel(u64 number, bool isForward) {
  const std::vector<Expression>& behind = labels.numbered[number];
  if (!isForward && !behind.empty()) return behind.back();
  looksAhead_ = true;
  if (isForward && earlier_ == nullptr) return {.isPending = true};
  if (isForward && earlier_->numbered.contains(number) &&
      earlier_->numbered.at(number).size() > behind.size())
    return earlier_->numbered.at(number)[behind.size()];
  unsupported(
      cat("inline assembly with the label ", number, isForward ? 'f' : 'b', ", which it does not define"));
}

void AssemblerPass::defineLabel(const Parser& parser, std::string_view name) {
  u64 number = 0;
  if (const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
      error == std::errc() && end == name.end()) {
    labels.numbered[number].push_back(here());
  } else if (!labels.named.emplace(name, here()).second) {
    parser.refuse(cat("a second definition of ", name));
  }
}

void AssemblerPass::statement(Parser& parser) {
  for (std::string_view label; !(label = parser.nameBefore(":")).empty();) defineLabel(parser, label);
  if (const std::string_view name = parser.nameBefore("="); !name.empty()) {
    const Expression value = parser.expression();
    labels.named[name] = value;
  } else if (!parser.atEnd()) {
    const std::string_view word = parser.name();
    if (const auto macro = macros_.find(word); macro != macros_.end()) return invoke(parser, macro->second);
    word.starts_with('.') ? directive(parser, syntax::lowerCase(word))
                          : instruction(parser, syntax::lowerCase(word));
  }
  if (!parser.atEnd()) parser.refuse("text that it cannot read");
}

void AssemblerPass::put(std::string_view bytes) {
  spend(bytes.size());
  sections_[current_].bytes.insert(sections_[current_].bytes.end(), bytes.begin(), bytes.end());
}

void AssemblerPass::fill(const Parser& parser, u32 offset, u32 size, Expression value,
                         std::optional<u32> origin, u32 relativeType) {
  if (!origin && value.minusSection == current_ && value.hasAddress()) {
    value.minusSection = kNone;
    origin = 0;
  }
  const bool isLocal = origin && value.section == current_ && !value.throughGot;
  u64 number = static_cast<u64>(value.number) - origin.value_or(0);
  if (value.isPending) {
    number = 0;
  } else if (value.minusSection == kNone && (isLocal || (!origin && value.isNumber()))) {
    if (!fitsSigned(number, 8 * size) && (origin || !fitsUnsigned(number, 8 * size)))
      outOfRange_.emplace(parser);
  } else if (value.minusSection != kNone || !value.hasAddress() || size < 4 ||
             (value.throughGot && (!origin || size != 4 || value.symbol.empty()))) {
    parser.refuse("an address that no relocation can give");
  } else {
    const u32 type = value.throughGot ? R_X86_64_GOTPCREL
                     : origin         ? (size == 8 ? R_X86_64_PC64 : relativeType)
                                      : (size == 8 ? R_X86_64_64 : R_X86_64_32S);
    sections_[current_].fixups.push_back({offset, type, static_cast<i64>(number + (origin ? offset : 0)),
                                          value.section, std::string(value.symbol)});
    number = 0;
  }
  storeNumber(&sections_[current_].bytes[offset], number, size, false);
}

void AssemblerPass::branch(const Parser& parser, const syntax::Branch& forms, const Expression& target) {
  const std::size_t ordinal = labels.longJumps.size();
  const bool wasLong =
      earlier_ != nullptr && ordinal < earlier_->longJumps.size() && earlier_->longJumps[ordinal];
  const bool isNear =
      target.isPending ||
      (target.section == current_ && fitsSigned(static_cast<u64>(target.number) - here().number - 2, 8));
  const bool isLong =
      forms.shortForm.empty() || (!forms.longForm.empty() && (wasLong || makesJumpsLong_ || !isNear));
  labels.longJumps.push_back(isLong);
  put(isLong ? forms.longForm : forms.shortForm);
  const u32 size = isLong ? 4 : 1;
  put(std::string(size, 0));
  fill(parser, here().number - size, size, target, here().number,
       target.symbol.empty() ? R_X86_64_PC32 : R_X86_64_PLT32);
}

void AssemblerPass::instruction(Parser& parser, std::string mnemonic) {
  for (std::string_view prefix; !mnemonic.empty() && !(prefix = syntax::prefixBytes(mnemonic)).empty();) {
    put(prefix);
    if (parser.atEnd()) return;
    mnemonic = syntax::lowerCase(parser.name());
  }
  if (mnemonic.empty()) parser.refuse("text that it cannot read");
  const std::vector<Argument> arguments = parser.arguments();
  if (const std::optional<syntax::Branch> forms =
          arguments.size() == 1 && arguments[0].isBare ? syntax::findBranch(mnemonic) : std::nullopt)
    return branch(parser, *forms, arguments[0].value);
  if (std::ranges::any_of(arguments, [](const Argument& argument) { return argument.value.isPending; }))
    return;
  if (const std::string_view bytes = syntax::fixedBytes(mnemonic); !bytes.empty() && arguments.empty())
    return put(bytes);
  if (const std::string bytes = syntax::stringInstruction(mnemonic, arguments); !bytes.empty())
    return put(bytes);

  const std::vector<syntax::Reading> readings = syntax::readingsOf(mnemonic, arguments, isIntel_);
  for (const syntax::Reading& reading : readings) {
    // To asmjit, a branch's immediate is an address in this process.
    if (!reading.arguments.empty() && reading.arguments.back().kind == Argument::Kind::Immediate &&
        syntax::findBranch(reading.name))
      continue;
    const std::optional<InstructionEncoder::Encoded> encoded = encoder_.encode(reading);
    if (!encoded) continue;
    const u32 start = here().number;
    put({reinterpret_cast<const char*>(encoded->bytes.data()), encoded->bytes.size()});
    if (encoded->symbolic == nullptr) return;
    const bool isRelative = encoded->symbolic->reg.kind == syntax::Register::Kind::Rip;
    return fill(parser, start + encoded->field, encoded->fieldBytes, encoded->symbolic->value,
                isRelative ? std::optional<u32>(here().number) : std::nullopt, R_X86_64_PC32);
  }
  const bool isKnown = std::ranges::any_of(readings, &InstructionEncoder::knows, &syntax::Reading::name);
  parser.refuse(cat(isKnown ? "these operands of " : "the instruction ", mnemonic));
}

}  // namespace lockstep::targets::x86
