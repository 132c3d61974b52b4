#include "tools/debug/value.h"

#include <algorithm>
#include <cmath>

#include "jit/support/strings.h"
#include "sim/values/floats.h"

namespace lockstep::debug {
namespace {

using Kind = Type::Kind;

constexpr std::pair<std::string_view, Type> kTypes[] = {
    {"char", {Kind::Signed, 1}},     {"uchar", {Kind::Unsigned, 1}}, {"short", {Kind::Signed, 2}},
    {"ushort", {Kind::Unsigned, 2}}, {"int", {Kind::Signed, 4}},     {"uint", {Kind::Unsigned, 4}},
    {"long", {Kind::Signed, 8}},     {"ulong", {Kind::Unsigned, 8}}, {"half", {Kind::Float, 2}},
    {"float", {Kind::Float, 4}},     {"double", {Kind::Float, 8}},   {"unsigned", {Kind::Unsigned, 4}}};

}  // namespace

Type typeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, [](const auto& type) { return type.first; });
  return found == std::end(kTypes) ? Type{.bytes = 0} : found->second;
}

std::string nameOf(Type type) {
  constexpr std::string_view kSpaces[] = {"", "global ", "local ", "private ", ""};
  const auto* found = std::ranges::find_if(kTypes, [&](const auto& known) {
    return known.second.bytes == type.bytes &&
           known.second.kind == (type.kind > Kind::Float ? Kind::Signed : type.kind);
  });
  return cat(kSpaces[static_cast<u8>(type.pointsInto)], found->first, type.isPointer() ? "*" : "");
}

u64 normalised(u64 bits, Type type) {
  if (type.isPointer()) return bits;
  return type.isSigned() ? signExtend(bits, 8 * type.bytes) : bits & lowMask(8 * type.bytes);
}

double toDouble(u64 bits, Type type) {
  if (!type.isFloat() && (type.kind != Kind::Raw || type.isPointer()))
    return type.isSigned() ? static_cast<double>(static_cast<i64>(bits)) : static_cast<double>(bits);
  if (type.bytes == 2) return std::bit_cast<_Float16>(static_cast<u16>(bits));
  return type.bytes == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<u32>(bits));
}

u64 fromDouble(double number, Type type) {
  if (!type.isFloat()) return std::abs(number) < 0x1p63 ? normalised(static_cast<i64>(number), type) : 0;
  if (type.bytes == 2) return std::bit_cast<u16>(static_cast<_Float16>(number));
  return type.bytes == 8 ? std::bit_cast<u64>(number) : std::bit_cast<u32>(static_cast<float>(number));
}

std::string spell(u64 bits, Type type, char format) {
  const unsigned width = type.isPointer() ? 64 : 8 * type.bytes;
  const reference::Integer number(width, bits);
  if (format == 0)
    format = type.isPointer() || type.kind >= Kind::Lanes ? 'x'
             : type.isFloat()                             ? 'f'
             : type.isSigned()                            ? 'd'
                                                          : 'u';
  switch (format) {
    case 'f': return width == 8 ? spell(bits, type) : values::printFloat(number);
    case 'd': return cat(static_cast<i64>(signExtend(bits, width)));
    case 'u': return number.digits(10);
    case 't': return number.digits(2);
    case 'o': return '0' + number.digits(8);
    case 'c':
      return cat(bits & 255,
                 std::isprint(static_cast<u8>(bits)) != 0 ? cat(" '", static_cast<char>(bits), '\'') : "");
    default: return cat(Hex{number.low()});
  }
}

std::string drawLanes(sim::wave::Mask lanes, unsigned count) {
  std::string picture(count, '.');
  sim::wave::forEachLane(lanes & lowMask(count), [&](unsigned lane) { picture[lane] = '#'; });
  return picture;
}

std::string padded(std::string text, int width) {
  const std::size_t missing = std::max<i64>(std::abs(width) - std::ssize(text), 0);
  return text.insert(width < 0 ? text.size() : 0, missing, ' ');
}

}  // namespace lockstep::debug
