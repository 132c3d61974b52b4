#include <algorithm>
#include <charconv>

#include "jit/support/strings.h"
#include "targets/x86/assembler/syntax.h"

namespace lockstep::targets::x86::syntax {
namespace {

using Kind = Register::Kind;

constexpr std::size_t kMaxArguments = 6;

/// Registers in the order of their numbers.
struct NamedRegisters {
  std::array<std::string_view, 8> names;
  Kind kind;
  u8 bytes;
};
constexpr NamedRegisters kNamed[] = {
    {{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}, Kind::General, 8},
    {{"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"}, Kind::General, 4},
    {{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}, Kind::General, 2},
    {{"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"}, Kind::General, 1},
    {{"ah", "ch", "dh", "bh"}, Kind::HighByte, 1},
    {{"es", "cs", "ss", "ds", "fs", "gs"}, Kind::Segment, 2},
    {{"rip"}, Kind::Rip, 8},
    {{"st"}, Kind::X87, 10},
};

/// A name is the prefix, a number from `first` to `last`, and the suffix.
struct NumberedRegisters {
  std::string_view prefix;
  std::string_view suffix;
  u8 first;
  u8 last;
  Kind kind;
  u8 bytes;
};
constexpr NumberedRegisters kNumbered[] = {
    {"xmm", "", 0, 31, Kind::Vector, 16}, {"ymm", "", 0, 31, Kind::Vector, 32},
    {"zmm", "", 0, 31, Kind::Vector, 64}, {"r", "", 8, 15, Kind::General, 8},
    {"r", "d", 8, 15, Kind::General, 4},  {"r", "w", 8, 15, Kind::General, 2},
    {"r", "b", 8, 15, Kind::General, 1},  {"mm", "", 0, 7, Kind::Mmx, 8},
};

constexpr std::pair<std::string_view, u8> kSizes[] = {
    {"byte", 1},   {"word", 2},   {"dword", 4},    {"qword", 8},    {"mmword", 8},  {"tbyte", 10},
    {"xword", 10}, {"oword", 16}, {"xmmword", 16}, {"ymmword", 32}, {"zmmword", 64}};

}  // namespace

std::optional<Register> findRegister(std::string_view name) {
  if (name.size() < 2 || name.size() > 5) return std::nullopt;
  const std::string lower = lowerCase(name);
  name = lower;
  for (const auto& [prefix, suffix, first, last, kind, bytes] : kNumbered) {
    if (!name.starts_with(prefix)) continue;
    u8 number = 0;
    const auto [end, error] = std::from_chars(name.begin() + prefix.size(), name.end(), number);
    if (error == std::errc() && std::string_view(end, name.end()) == suffix && number >= first &&
        number <= last)
      return Register{kind, number, bytes};
  }
  for (const auto& [names, kind, bytes] : kNamed) {
    if (const auto* found = std::ranges::find(names, name); found != names.end())
      return Register{kind, static_cast<u8>(found - names.begin()), bytes};
  }
  return std::nullopt;
}

std::optional<Register> Parser::acceptRegister() {
  const std::string_view before = rest_;
  const bool isMarked = accept("%");
  if (!isMarked && (!isIntel_ || peek() == '"')) return std::nullopt;
  const std::string_view word = name();
  std::optional<Register> reg = findRegister(word);
  if (!reg && isMarked) refuse(cat("the register %", word));
  if (!reg) rest_ = before;
  if (reg && reg->kind == Kind::X87 && accept("(")) {
    const std::string_view digit = name();
    if (digit.size() != 1 || digit[0] < '0' || digit[0] > '7') refuse("a place beyond the x87 stack");
    reg->number = digit[0] - '0';
    expect(")");
  }
  return reg;
}

bool Parser::acceptWord(std::string_view word) {
  const std::string_view before = rest_;
  if (peek() != '"' && lowerCase(name()) == word) return true;
  rest_ = before;
  return false;
}

u8 Parser::scaleLog2(i64 scale) const {
  if (scale < 1 || scale > 8 || !isPowerOfTwo(scale)) refuse(cat("the scale ", scale));
  return floorLog2(scale);
}

Argument Parser::attArgument() {
  if (accept("$")) return {.kind = Argument::Kind::Immediate, .value = expression()};
  const bool isIndirect = accept("*");
  Argument memory;
  if (const std::optional<Register> reg = acceptRegister()) {
    if (reg->kind != Kind::Segment || !accept(":")) return {Argument::Kind::Register, *reg};
    memory.segment = *reg;
  }
  const std::string_view before = rest_;
  const bool startsWithRegisters = accept("(") && (peek() == '%' || peek() == ',');
  rest_ = before;
  if (!startsWithRegisters) memory.value = expression();
  if (!accept("(")) {
    memory.isBare = !isIndirect && memory.segment.kind == Kind::None;
    return memory;
  }
  memory.reg = acceptRegister().value_or(Register());
  if (accept(",")) {
    memory.index = acceptRegister().value_or(Register());
    if (accept(",") || peek() != ')') memory.scaleLog2 = scaleLog2(number());
  }
  expect(")");
  return memory;
}

Argument Parser::intelArgument() {
  Argument argument;
  const auto* size = std::ranges::find_if(kSizes, [&](const auto& it) { return acceptWord(it.first); });
  if (size != std::end(kSizes)) {
    argument.bytes = size->second;
    acceptWord("ptr");
  }
  const bool isOffset = acceptWord("offset");
  acceptWord("short");
  sawBrackets_ = false;
  segment_ = {};
  auto [value, registers] = sum();
  argument.value = value;
  argument.segment = segment_;
  auto& [base, index] = registers;
  if (!sawBrackets_ && segment_.kind == Kind::None) {
    if (base.second != 0) {
      if (base.second != 1 || index.second != 0 || value != Expression()) refuse("arithmetic on a register");
      return {Argument::Kind::Register, base.first};
    }
    argument.isBare = argument.bytes == 0;
    if (isOffset || value.isNumber()) argument.kind = Argument::Kind::Immediate;
    return argument;
  }
  constexpr Register kStackPointer{Kind::General, 4, 8};
  if (base.second > 1 || base.first.kind == Kind::Vector || index.first == kStackPointer)
    std::swap(base, index);
  if (base.second != 0 && base.second != 1) refuse("an address with two scaled registers");
  argument.reg = base.first;
  argument.index = index.first;
  if (index.second != 0) argument.scaleLog2 = scaleLog2(index.second);
  return argument;
}

std::vector<Argument> Parser::arguments() {
  std::vector<Argument> list;
  for (bool more = !atEnd(); more; more = accept(",")) {
    if (list.size() == kMaxArguments) refuse("too many operands");
    list.push_back(isIntel_ ? intelArgument() : attArgument());
  }
  if (!atEnd()) refuse(peek() == '{' ? "a mask or a broadcast of AVX-512" : "a malformed operand");
  return list;
}

}  // namespace lockstep::targets::x86::syntax
