// The commands that print values.
#include <utility>

#include "jit/support/failure.h"
#include "tools/debug/debugger.h"
#include "tools/debug/names.h"
#include "tools/debug/source_types.h"
#include "tools/debug/source_values.h"
#include "tools/debug/words.h"

namespace lockstep::debug {
namespace {

constexpr u64 kMaxItems = 200;
constexpr u64 kMaxUnits = 65536;
constexpr u64 kRepeatThreshold = 10;
constexpr std::size_t kScreenWidth = 80;

/// As gdb does, it folds runs and gives up after 200 items.
std::string elementsOf(const View& view, Space space, u64 address, u64 count, Type type, char format) {
  view.requireWhole(space, address, count * type.bytes);
  const auto at = [&](u64 index) { return view.load(space, address + index * type.bytes, type); };
  std::string text = "{";
  u64 index = 0;
  for (u64 items = 0; index < count && items < kMaxItems; ++items) {
    const u64 bits = at(index);
    u64 run = 1;
    while (index + run < count && at(index + run) == bits) ++run;
    append(text, index == 0 ? "" : ", ", spell(bits, type, format),
           run < kRepeatThreshold ? "" : cat(" <repeats ", run, " times>"));
    index += run < kRepeatThreshold ? 1 : run;
  }
  return text + (index < count ? "...}" : "}");
}

/// Each row starts with the number of its first lane.
std::string tableOf(std::span<const std::string> cells, Mask active) {
  const std::size_t width = std::ranges::max(cells, {}, &std::string::size).size() + 2;
  const std::size_t columns = std::bit_floor(std::clamp<std::size_t>((kScreenWidth - 5) / width, 1, 16));
  std::string text;
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    if (lane % columns == 0) {
      text.erase(text.find_last_not_of(' ') + 1);
      append(text, '\n', padded(cat(lane), 4), ':');
    }
    const bool isActive = (active >> lane & 1) != 0;
    text += padded(isActive ? cells[lane] + ' ' : cat('(', cells[lane], ')'), static_cast<int>(width));
  }
  return text.erase(text.find_last_not_of(' ') + 1);
}

std::string addressOf(const View& view, Space space, u64 address) {
  const std::string name = view.nameOf(space, address);
  return cat(Hex{address}, name.empty() ? "" : cat(" <", name, '>'));
}

}  // namespace

Debugger::Format Debugger::takeFormat(Text& rest) {
  Format format;
  if (!rest.starts_with('/')) return format;
  for (const char letter : takeWord(rest).substr(1)) {
    if (letter >= '0' && letter <= '9') {
      format.count = std::min(10 * format.count + (letter - '0'), kMaxUnits + 1);
    } else if (const std::size_t size = Text("bhwg").find(letter); size != Text::npos) {
      format.bytes = 1 << size;
    } else if (Text("duxotcfi").find(letter) != Text::npos) {
      format.letter = letter;
    } else {
      badInput("there is no format '", letter, "'; there are d, u, x, o, t, c, f and i");
    }
  }
  return format;
}

std::string Debugger::valueOf(const Expression& expression, char format) const try {
  const View own = view();
  const Type type = expression.type;
  if (format == 'i') return cat(placeOf(expression(own)), ": ", source_.disassemble(expression(own)));
  if (expression.whole != kNone)
    return spellWhole(expression, own, format) + (expression.varies ? cat(" in lane ", lane_) : "");
  if (expression.count != 0 && expression.home != Space::None)
    return elementsOf(own, expression.home, expression.run(own), expression.count, type, format);
  if (!expression.varies) {
    const u64 bits = expression(own);
    if (type.isPointer()) {
      return cat('(', typeOf(expression), ") ", addressOf(own, type.pointsInto, bits),
                 expression.count == 0 ? ""
                                       : ' ' + elementsOf(own, type.pointsInto, bits, expression.count,
                                                          type.element(), format));
    }
    if (format == 0 && type.kind == Type::Kind::Lanes)
      return cat(Hex{bits}, ' ', drawLanes(bits, own.laneCount()));
    if (format == 0 && type.kind == Type::Kind::Code) return cat(Hex{bits}, " <", placeOf(bits), '>');
    return spellAs(expression, bits, format);
  }
  std::vector<std::string> cells(own.laneCount(), "?");
  for (u32 lane = 0, failures = 0; lane < cells.size(); ++lane) {
    try {
      cells[lane] = spellAs(expression, expression({replay_, wave_, lane}), format);
    } catch (const Failure& failure) {
      if (++failures == cells.size()) throw;
      if (failure.error.cause == kUnset) cells[lane] = kUnset;
    }
  }
  if (std::ranges::count(cells, cells[0]) == std::ssize(cells)) return cells[0] + " in all lanes";
  return cat(cells[lane_], " in lane ", lane_, tableOf(cells, own.active()));
} catch (const Failure& failure) {
  if (failure.error.cause != kUnset && failure.error.cause != kOptimisedOut) throw;
  return failure.error.cause;
}

void Debugger::print(Text rest) {
  const Format format = takeFormat(rest);
  if (format.count != 0 || format.bytes != 0)
    badInput("print takes no count or size; use x, or @ as in out[0]@8");
  if (rest.empty()) badInput("print takes an expression; see 'help expressions'");
  say(rest, " = ", valueOf(parse(rest), format.letter), '\n');
}

void Debugger::whatIs(Text rest) { say("type = ", typeOf(parse(rest)), '\n'); }

void Debugger::printType(Text rest) { say("type = ", typeOf(parse(rest), true), '\n'); }

void Debugger::examine(Text rest) {
  const Format format = takeFormat(rest);
  const u64 count = std::max<u64>(format.count, 1);
  if (count > kMaxUnits) badInput("x prints at most ", kMaxUnits, " units");
  const Expression pointer = parse(rest);
  const View own = view();
  if (pointer.type.isFloat()) badInput("a float is no address");
  const u64 start = pointer(own) & (pointer.type.isPointer() ? ~u64{0} : lowMask(8 * pointer.type.bytes));
  if (format.letter == 'i' || (format.letter == 0 && pointer.type.kind == Type::Kind::Code)) {
    const ListedStep* first = source_.stepAt(start);
    if (first == nullptr) badInput("there is no code at ", Hex{start});
    const std::span<const ListedStep> all = source_.stepsOf(*source_.functionAt(start));
    return showInstructions({first, std::min<std::size_t>(count, all.data() + all.size() - first)}, false);
  }
  // Global memory starts far above the end of local memory.
  const Space space = pointer.type.isPointer() ? pointer.type.pointsInto
                      : start >> 24 == 0       ? Space::Local
                                               : Space::Global;
  Type type = pointer.type.isPointer() ? pointer.type.element() : Type{};
  if (format.bytes != 0 && format.bytes != type.bytes) type = {Type::Kind::Signed, format.bytes};
  if (format.bytes == 0 && format.letter == 'c') type = {Type::Kind::Signed, 1};
  const u64 columns = type.bytes < 4 ? 8 : 16 / type.bytes;
  for (u64 first = 0; first < count; first += columns) {
    std::string row = addressOf(own, space, start + first * type.bytes) + ':';
    for (u64 i = first; i < std::min(first + columns, count); ++i) {
      try {
        append(row, '\t', spell(own.load(space, start + i * type.bytes, type), type, format.letter));
      } catch (const Failure&) {
        if (i != first) say(row, '\n');
        throw;
      }
    }
    say(row, '\n');
  }
}

void Debugger::showDisplay(const Display& display) const {
  say(display.number, ": ", display.text, " = ");
  try {
    say(valueOf(display.expression, display.format), '\n');
  } catch (const Failure& failure) {
    say('<', failure.error.cause, ">\n");
  }
}

void Debugger::display(Text rest) {
  const Format format = takeFormat(rest);
  if (rest.empty()) {
    for (const Display& display : displays_) showDisplay(display);
    return;
  }
  Expression expression = parse(rest);
  showDisplay(displays_.emplace_back(
      Display{++displayCount_, format.letter, std::string(rest), std::move(expression)}));
}

void Debugger::undisplay(Text rest) {
  if (rest.empty()) displays_.clear();
  while (!rest.empty()) {
    const u64 number = countIn(takeWord(rest));
    if (std::erase_if(displays_, [&](const Display& display) { return display.number == number; }) == 0)
      badInput("there is no display ", number);
  }
}

void Debugger::listRegisters(Text rest) {
  std::vector<std::string> names = rest.empty() ? registerNames(replay_) : std::vector<std::string>();
  while (!rest.empty()) names.emplace_back(takeWord(rest));
  for (const std::string& name : names) {
    const Expression it = parse(name.starts_with('$') ? name : '$' + name);
    const u64 bits = it(view());
    const std::string value = it.type.kind != Type::Kind::Raw
                                  ? valueOf(it, 0)
                                  : cat(padded(spell(bits, it.type, 'x'), -11), ' ',
                                        padded(spell(bits, it.type), -12), ' ', spell(bits, it.type, 'f'));
    say(padded(name, -7), ' ', value, '\n');
  }
}

/// For the selected work-item. False if the debug information has none of the frame's variables.
bool Debugger::listSourceVariables(bool isArguments) const {
  const sim::wave::DebugInfo& info = source_.debug();
  const Scope own = scope();
  const std::vector<u32> variables = variablesIn(info, own.scope);
  bool hasListed = false;
  for (const u32 index : variables) {
    const sim::wave::DebugInfo::Variable& variable = info.variables[index];
    if ((variable.argument != 0) != isArguments) continue;
    Expression value = sourceVariable(index, replay_, own);
    value.varies = false;
    const u64 count = value.home == Space::None ? std::exchange(value.count, 0) : 0;
    say(variable.name, " = ", valueOf(value, 0),
        count == 0 ? "" : cat(", ", count, count == 1 ? " element" : " elements"), '\n');
    hasListed = true;
  }
  if (!hasListed && !variables.empty()) say(isArguments ? "No arguments.\n" : "No locals.\n");
  return !variables.empty();
}

void Debugger::listArguments(Text /*rest*/) {
  if (listSourceVariables(true)) return;
  for (u32 index = 0; index < subject_.launch.arguments.size(); ++index) {
    const sim::LaunchArgument& argument = subject_.launch.arguments[index];
    say(argument.name, " = ");
    if (subject_.types[index].bytes == 0) {
      say(argument.bytes.size(), " bytes\n");
      continue;
    }
    Expression value = argumentAt(index, replay_);
    const u64 count = std::exchange(value.count, 0);
    say(valueOf(value, 0), count == 0 ? "" : cat(", ", count, count == 1 ? " element" : " elements"), '\n');
  }
}

void Debugger::listLocals(Text rest) {
  if (!listSourceVariables(false)) listVariables(rest);
}

void Debugger::listVariables(Text /*rest*/) {
  if (subject_.variables.empty()) say("No variable lies in memory under a name.\n");
  for (const Variable& variable : subject_.variables)
    say(variable.symbol, " = ", valueOf(expressionOf(variable), 0), '\n');
}

}  // namespace lockstep::debug
