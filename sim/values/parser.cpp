#include "sim/values/parser.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/reference/bfloats.h"
#include "sim/reference/ieee.h"
#include "sim/values/array_files.h"
#include "sim/values/floats.h"

namespace lockstep::values {

using ir::Type;

namespace {

bool isNameCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_.$-").find(c) != std::string_view::npos;
}

std::optional<u32> wholeNumber(std::string_view text, int base = 10) {
  u32 number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  if (error != std::errc() || end != text.end()) return {};
  return number;
}

void appendCopies(Contents& contents, const Contents& element, u64 copies) {
  const u64 start = contents.bytes.size();
  const u64 stride = element.bytes.size();
  for (StoredAddress address : element.addresses) {
    for (address.offset = start; address.offset < start + copies * stride; address.offset += stride)
      contents.addresses.push_back(address);
  }
  if (copies == 0) return;
  contents.bytes.resize(start + copies * stride);
  for (u64 at = 0; !element.unspecified.empty() && at < copies * stride; ++at)
    contents.open(start + at, element.unspecified[at % stride], element.openness[at % stride]);
  u8* const first = &contents.bytes[start];
  std::ranges::copy(element.bytes, first);
  for (u64 done = stride; done < copies * stride; done *= 2)
    std::copy_n(first, std::min(done, copies * stride - done), first + done);
}

}  // namespace

std::size_t ValueParser::position() {
  while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
  return at_;
}

bool ValueParser::take(std::string_view token) {
  if (!at(token)) return false;
  at_ += token.size();
  return true;
}

void ValueParser::expect(std::string_view token) {
  if (!take(token)) fail(cat("expected '", token, '\''));
}

std::string_view ValueParser::peekWord() {
  std::size_t end = position();
  while (end < text_.size() && (isNameCharacter(text_[end]) || text_[end] == '+')) ++end;
  return text_.substr(at_, end - at_);
}

std::string ValueParser::name(char sigil) {
  expect({&sigil, 1});
  std::string result;
  if (!take("\"")) {
    while (at_ < text_.size() && (isNameCharacter(text_[at_]) || static_cast<u8>(text_[at_]) >= 0x80))
      result += text_[at_++];
    if (result.empty()) fail("expected a name");
    return result;
  }
  for (; at_ < text_.size() && text_[at_] != '"'; ++at_) {
    const std::optional<u32> escaped =
        text_[at_] == '\\' ? wholeNumber(text_.substr(at_ + 1, 2), 16) : std::nullopt;
    result += escaped ? static_cast<char>(*escaped) : text_[at_];
    if (escaped) at_ = std::min(at_ + 2, text_.size() - 1);
  }
  expect("\"");
  return result;
}

u64 ValueParser::count() {
  if (at("-")) fail("expected a count");
  // Any count beyond this is past a limit, and so no size that is computed from it overflows.
  return std::min(readInteger(64).low(), u64{1} << 40);
}

Integer ValueParser::readInteger(unsigned width) {
  const std::string_view word = peekWord();
  std::string_view digits = word == "true" ? "1" : word == "false" ? "0" : word;
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const bool hex = digits.starts_with("0x") || digits.starts_with("0X");
  if (hex) digits.remove_prefix(2);
  if (digits.empty() ||
      digits.find_first_not_of(hex ? "0123456789abcdefABCDEF" : "0123456789") != std::string_view::npos) {
    fail(cat("expected an integer of type i", width));
  }
  const std::optional<Integer> magnitude = Integer::parse(width, digits, hex ? 16 : 10);
  if (!magnitude || (negative && Integer::signBit(width).ult(*magnitude)))
    fail(cat(word, " does not fit in i", width));
  at_ += word.size();
  return negative ? -*magnitude : *magnitude;
}

Type ValueParser::elementType(bool& isUnsigned) {
  const std::string_view word = peekWord();
  isUnsigned = word.starts_with('u');
  Type type;
  if (word.starts_with("ptr")) {
    const u32 space = word == "ptr" ? 0 : wholeNumber(word.substr(3)).value_or(kNone);
    if (space <= ir::kMaxAddressSpace) type = Type::pointer(space);
  } else if (word == "bf16") {
    type = ir::kBfloat;
  } else if (!word.empty()) {
    const u32 bits = wholeNumber(word.substr(1)).value_or(0);
    if ((isUnsigned || word[0] == 'i') && bits >= 1 && bits <= ir::kMaxIntegerBits)
      type = Type::integer(bits);
    if (word[0] == 'f' && (bits == 16 || bits == 32 || bits == 64 || bits == 80 || bits == 128))
      type = Type::floating(bits);
  }
  if (type.isVoid())
    fail("expected a buffer such as i32[1, 2]; its elements may be iN, uN, f16, f32, f64 or ptr");
  at_ += word.size();
  return type;
}

/// The path is quoted, or runs to one of `ends`. A buffer that has an element type keeps it.
void ValueParser::readFile(Buffer& buffer, std::string_view ends) {
  const std::size_t place = position();
  std::string path;
  if (at("@\"")) {
    path = name('@');
  } else {
    at_ = std::min(text_.find_first_of(ends, place), text_.size());
    path = text_.substr(place + 1, at_ - place - 1);
    path.erase(path.find_last_not_of(" \t\r") + 1);
  }
  Result<Array> array = readArray(std::filesystem::path(files.folder) / path, buffer.element, files.maxBytes);
  if (!array) badInputAt(place, cat(path, ": ", array.error().cause));
  if (buffer.element.isVoid()) buffer.isUnsigned = array->isUnsigned;
  buffer.element = array->element;
  if (setting_.data.bigEndian()) reverseElements(*array);
  buffer.contents.bytes = std::move(array->bytes);
  if (array->isNumPy) files.shapes[buffer.name] = array->shape;
}

Buffer ValueParser::bufferLiteral(const std::string& name) {
  Buffer buffer{.name = name};
  if (at("@")) {
    readFile(buffer, position() == 0 ? "" : ",;)]}>");
    return buffer;
  }
  if (++depth_ > ir::kMaxNesting)
    fail(cat("buffers nest more than ", ir::kMaxNesting, " levels deep (the limit on nesting)"));
  buffer.element = elementType(buffer.isUnsigned);
  const u64 stride = setting_.layout.allocSize(buffer.element);
  Contents& contents = buffer.contents;
  expect("[");
  if (at("@") && !buffer.element.isPointer()) {
    readFile(buffer, "]");
    if (!at("]")) fail("expected ']'");
  }
  // The size is known before any memory is asked for, so a large buffer is never moved.
  std::vector<std::pair<Contents, u64>> runs;
  u64 size = contents.bytes.size();
  while (!take("]")) {
    if (!runs.empty() && !take(",")) fail("expected ',' or ']'");
    Contents element{.bytes = std::vector<u8>(stride)};
    readLeaf(setting_.leafOf(buffer.element, 0), element, cat(name, '.', size / stride));
    const std::size_t place = position();
    const u64 copies = take(";") ? count() : 1;
    if (copies == 0 && !element.addresses.empty()) badInputAt(place, "an address needs a count above 0");
    size += copies * stride;
    if (size > files.maxBytes) badInputAt(place, bufferLimit(files.maxBytes));
    runs.emplace_back(std::move(element), copies);
  }
  if (!runs.empty()) contents.bytes.reserve(size + kSpareCapacity);
  for (const auto& [element, copies] : runs) appendCopies(contents, element, copies);
  if (!contents.unspecified.empty()) {
    contents.unspecified.resize(size);
    contents.openness.resize(size);
  }
  --depth_;
  return buffer;
}

u32 ValueParser::bufferNamed(const std::string& name, std::size_t place) {
  const auto found = std::ranges::find(call_.buffers, name, &Buffer::name);
  if (found != call_.buffers.end()) return found - call_.buffers.begin();
  call_.buffers.push_back({.name = name});
  firstMention_.push_back(place);
  return call_.buffers.size() - 1;
}

u32 ValueParser::knownBuffer() {
  const std::size_t place = position();
  const u32 buffer = bufferNamed('%' + name('%'), place);
  if (!addsBuffers_) endArguments();
  return buffer;
}

ir::GlobalId ValueParser::global() {
  const std::size_t place = position();
  const std::string spelled = name('@');
  const ir::GlobalId id = setting_.module.find(spelled);
  if (id != kNone) return id;
  // The search also takes a name with its sign, as the command line gives it.
  const Result<ir::GlobalId> near = findFunction(setting_.module, spelled);
  badInputAt(place, near ? "the '@' belongs before the quotes alone" : near.error().cause);
}

bool ValueParser::readAddress(const Leaf& leaf, Contents& out, const std::string& name) {
  StoredAddress address{leaf.offset, leaf.size};
  const std::size_t start = position();
  if (take("&")) {
    address.place =
        at("@") ? Place{Place::Kind::Global, global()} : Place{Place::Kind::Buffer, knownBuffer()};
  } else if (at("@") ||
             std::isalpha(static_cast<unsigned char>(peekWord().empty() ? ' ' : peekWord()[0])) != 0) {
    if (!addsBuffers_) fail("expected null, or an address such as &%p+4");
    Buffer buffer{.element = ir::kI8, .name = name};
    if (take("local")) {
      if (leaf.type.addressSpace() != kLocalSpace) badInputAt(start, "local memory needs a ptr addrspace(3)");
      expect("[");
      const u64 size = count();
      if (size > files.maxBytes) badInputAt(start, bufferLimit(files.maxBytes));
      buffer.contents.bytes.resize(size);
      expect("]");
    } else {
      buffer = bufferLiteral(name);
    }
    buffer.addressSpace = leaf.type.addressSpace();
    address.place.index = bufferNamed(name, start);
    call_.buffers[address.place.index] = std::move(buffer);
  } else {
    return false;
  }
  if (take("+") || at("-")) address.displacement = static_cast<i64>(readInteger(64).low());
  out.addresses.push_back(address);
  return true;
}

/// As an expected value, either would be a check that cannot fail.
bool ValueParser::readOpenValue(const Leaf& leaf, Contents& out) {
  const std::string_view word = peekWord();
  if (!addsBuffers_ || (word != "poison" && word != "undef")) return false;
  setting_.open(out, leaf, word == "poison" ? Openness::Poison : Openness::Undef);
  at_ += word.size();
  return true;
}

void ValueParser::readLeaf(const Leaf& leaf, Contents& out, const std::string& name) {
  if (readOpenValue(leaf, out)) return;
  if (leaf.type.isPointer()) {
    if (take("null") || readAddress(leaf, out, name)) return;
    // A bare number is more likely a slip than an address, so addresses are written in hexadecimal.
    if (!at("0x")) fail("expected a pointer: null, a buffer such as i32[1, 2], or an address such as &%p+4");
  }
  if (!leaf.type.isFloat()) return setting_.write(out.bytes, leaf, readInteger(leaf.bits));
  const std::string_view word = peekWord();
  const std::optional<Integer> bits = parseFloat(word, reference::formatOf(leaf.type).bits());
  if (!bits) fail("expected a floating-point number such as 1.5, -inf, nan or 0x1p-3");
  if (reference::ieee::isInfinite(*bits) && word.find_first_of("iI") == std::string_view::npos)
    fail(cat(word, " does not fit in ", spell(leaf.type), "; write inf for infinity"));
  at_ += word.size();
  setting_.write(out.bytes, leaf, reference::asStored(leaf.type, *bits));
}

void ValueParser::read(Type type, u64 offset, Contents& out, const std::string& name) {
  if (type.kind() == Type::Kind::Opaque)
    fail(cat("no value has the type ", setting_.module.types.spell(type)));
  if (!type.isVector() && !type.isAggregate()) return readLeaf(setting_.leafOf(type, offset), out, name);
  const std::string_view brackets = type.isVector() ? "<>" : type.kind() == Type::Kind::Array ? "[]" : "{}";
  const u64 members = type.isVector() ? type.lanes() : setting_.module.types[type].count;
  const auto require = [&](std::string_view token) {
    if (!take(token))
      fail(cat("expected '", token, "' in a value of type ", setting_.module.types.spell(type)));
  };
  require(brackets.substr(0, 1));
  for (u64 i = 0; i < members; ++i) {
    if (i != 0) require(",");
    if (type.isVector()) {
      readLeaf(setting_.leafOf(type, offset, i), out, cat(name, '.', i));
    } else {
      read(setting_.module.types[type].member(i), offset + setting_.layout.memberOffset(type, i), out,
           cat(name, '.', i));
    }
  }
  require(brackets.substr(1));
}

void ValueParser::argument(const ir::Parameter& param) {
  Contents contents = setting_.blank(param.type);
  read(param.type, 0, contents, '%' + param.name);
  call_.arguments.push_back(std::move(contents));
}

void ValueParser::endArguments() {
  addsBuffers_ = false;
  for (std::size_t i = 0; i < call_.buffers.size(); ++i) {
    const Buffer& buffer = call_.buffers[i];
    if (!buffer.element.isVoid()) continue;
    badInputAt(firstMention_[i], cat(buffer.name, " is not given a buffer in this call"));
  }
}

Contents ValueParser::value(Type type) {
  Contents contents = setting_.blank(type);
  read(type, 0, contents, {});
  return contents;
}

Result<Call> parseCall(const Setting& setting, const ir::Function& function,
                       std::span<const std::string> words, BufferFiles* files) {
  const std::size_t count = function.params.size();
  if (words.size() != count) {
    std::string params;
    for (const ir::Parameter& param : function.params) {
      append(params, params.empty() ? "" : ", ", setting.module.types.spell(param.type), " %", param.name);
    }
    return Error(Error::Kind::BadInput,
                 cat('@', setting.module.nameOf(function), '(', params, ") takes ", count,
                     count == 1 ? " argument, not " : " arguments, not ", words.size()));
  }
  Call call;
  ValueParser parser(setting, call);
  if (files) parser.files = *files;
  std::size_t i = 0;
  try {
    for (; i < count; ++i) {
      parser.start(words[i]);
      parser.argument(function.params[i]);
      if (!parser.atEnd()) parser.fail("expected the end of the value");
    }
    parser.endArguments();
  } catch (const Failure& failure) {
    if (i == count || !failure.position) return failure.error;
    return located(failure.error, cat("<argument %", function.params[i].name, '>'), words[i],
                   *failure.position);
  }
  if (files) *files = parser.files;
  return call;
}

}  // namespace lockstep::values
