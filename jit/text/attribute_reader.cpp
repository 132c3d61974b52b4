#include "jit/text/attribute_reader.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"

namespace lockstep::text {

using namespace ir;
using read::kMaxAlignLog2;

namespace {

bool namesCallConv(std::string_view word) {
  constexpr std::string_view kFamilies[] = {"amdgpu_", "ptx_",   "x86_", "aarch64_",
                                            "riscv_",  "intel_", "hhvm"};
  return word.ends_with("cc") || (word.size() > 2 && word.starts_with("cc") && isDigit(word[2])) ||
         std::ranges::any_of(kFamilies, [&](std::string_view family) { return word.starts_with(family); });
}

}  // namespace

void AttributeReader::refuse(std::string reason) {
  if (refusal_.empty()) refusal_ = std::move(reason);
}

CallConv AttributeReader::readCallConv() {
  if (lex_.at(Tok::CallConv)) return static_cast<CallConv>(lex_.take());
  if (!lex_.at(Tok::Word) || !namesCallConv(lex_.token().text)) return CallConv::C;
  const std::string_view name = lex_.token().text;
  lex_.advance();
  u64 number = kNoNumber;
  if (name == "cc") {
    number = lex_.unsignedInteger("a calling convention's number");
  } else if (name.starts_with("cc")) {
    number = numberIn(name.substr(2), kNoNumber);
  }
  lex_.skipParentheses();
  if (const std::optional<CallConv> known = read::findCallConv(number)) return *known;
  refuse(number != kNoNumber ? read::refusalOfCallConv(number) : cat("the calling convention ", name));
  return CallConv::C;
}

u8 AttributeReader::readAlignment() {
  const bool bracketed = lex_.accept(Tok::LParen);
  const Place place = lex_.place();
  const u64 bytes = lex_.unsignedInteger("an alignment");
  if (bracketed) lex_.expect(Tok::RParen, "')'");
  if (bytes == 0) return kNaturalAlign;
  if (!isPowerOfTwo(bytes) || floorLog2(bytes) > kMaxAlignLog2) {
    lex_.fail(place, cat("an alignment is a power of two up to 2^", kMaxAlignLog2, ", not ", bytes));
  }
  return floorLog2(bytes);
}

Attributes AttributeReader::readList(bool beforeType) {
  read::ValueAttributes given;
  Attributes& attributes = given.attributes;
  Type& pointee = given.detail.pointee;
  const Type writtenPointee = types_.pointee();
  std::string_view range;
  while (mayBeAttribute(lex_.kind()) || lex_.at(Tok::String)) {
    const Token word = lex_.token();
    lex_.advance();
    switch (word.kind) {
      case Tok::Attribute:
        attributes.flags |= word.number;
        if (word.number == kDeadOnReturn) lex_.skipParentheses();
        break;
      case Tok::Align: attributes.alignLog2 = readAlignment(); break;
      case Tok::PointeeAttribute:
        attributes.flags |= word.number;
        pointee = writtenPointee;
        if (lex_.accept(Tok::LParen)) {
          pointee = types_.readAny();
          lex_.expect(Tok::RParen, "')'");
        }
        if (pointee.isVoid()) lex_.fail(word.place, cat('\'', word.text, "' needs a type"));
        refuse(types_.refusal(pointee));
        break;
      case Tok::Dereferenceable:
        lex_.expect(Tok::LParen, "'('");
        given.addDereferenceable(lex_.unsignedInteger("a number of bytes"), word.number == kOrNull);
        lex_.expect(Tok::RParen, "')'");
        break;
      case Tok::NoFpClass: given.detail.excludedClasses = readClasses(); break;
      case Tok::Range:
        lex_.require(Tok::LParen, "'('");
        range = lex_.skipGroup();
        break;
      case Tok::String:
        if (lex_.accept(Tok::Equal)) lex_.expect(Tok::String, "a string");
        break;
      default:
        if (beforeType && (lex_.at(Tok::Global) || lex_.at(Tok::Star))) {
          lex_.fail(word.place, cat("expected a type, but found '", word.text, '\''));
        }
        refuse(read::refusalOfValueAttribute(word.text));
        lex_.skipParentheses();
    }
  }
  if (given.hasDetail() || !range.empty()) attributes.detail = internDetail(std::move(given.detail), range);
  return attributes;
}

u16 AttributeReader::readClasses() {
  constexpr u16 kAll = read::kAllFloatClasses;
  constexpr std::pair<std::string_view, u16> kNames[] = {
      {"snan", 1},   {"qnan", 2},   {"ninf", 4},    {"nnorm", 8},  {"nsub", 16}, {"nzero", 32},
      {"pzero", 64}, {"psub", 128}, {"pnorm", 256}, {"pinf", 512}, {"nan", 3},   {"inf", 516},
      {"norm", 264}, {"sub", 144},  {"zero", 96},   {"all", kAll}};
  lex_.expect(Tok::LParen, "'('");
  u16 classes = 0;
  do {
    const auto* name =
        std::ranges::find_if(kNames, [&](const auto& known) { return lex_.atWord(known.first); });
    const u64 mask = name != std::end(kNames) ? name->second
                     : lex_.at(Tok::Integer)  ? lex_.token().number
                                              : 0;
    if (mask == 0 || mask > kAll) lex_.expected("a class of floats, such as 'nan' or 'inf'");
    classes |= mask;
    lex_.advance();
  } while (!lex_.accept(Tok::RParen));
  return classes;
}

u32 AttributeReader::internDetail(AttributeDetail detail, std::string_view range) {
  if (range.empty()) return details_.intern(std::move(detail));
  u32& known = rangeDetails_[{detail.pointee, detail.dereferenceable, detail.excludedClasses, range}];
  if (known != 0) return known;
  const Place resume = lex_.place();
  lex_.seek(range.data() + 1);
  // An unsupported type is reported for the value that has it.
  if (const Type type = types_.readAny(); type.kind() != Type::Kind::Opaque) {
    lex_.require(Tok::Integer, "an integer");
    detail.ranges.push_back(constants_.readConstant(type));
    lex_.comma();
    lex_.require(Tok::Integer, "an integer");
    detail.ranges.push_back(constants_.readConstant(type));
    lex_.require(Tok::RParen, "')'");
  }
  lex_.seek(resume);
  return known = details_.intern(std::move(detail));
}

bool AttributeReader::readForFunction(FunctionAttributes& attributes, bool anywhere) {
  const Token word = lex_.token();
  if (word.kind != Tok::String && !mayBeAttribute(word.kind)) return false;
  if (word.kind == Tok::Word && !anywhere && lex_.startsLine()) return false;
  const bool isQuoted = word.kind == Tok::String;
  lex_.advance();
  if (word.kind == Tok::Align) {
    lex_.accept(Tok::Equal);
    attributes.alignLog2 = readAlignment();
    return true;
  }
  std::string_view value;
  if (lex_.accept(Tok::Equal)) {
    value = lex_.token().text;
    lex_.advance();
  } else if (!isQuoted && lex_.at(Tok::LParen)) {
    value = lex_.skipGroup().substr(1);
    value = value.substr(0, value.rfind(')'));
  }
  attributes.add(word.text, isQuoted, value);
  return true;
}

void AttributeReader::readGroup() {
  lex_.advance();
  lex_.require(Tok::AttributeGroup, "a group's number, such as '#0'");
  FunctionAttributes& attributes = groups_[lex_.take()];
  lex_.expect(Tok::Equal, "'='");
  lex_.expect(Tok::LBrace, "'{'");
  while (readForFunction(attributes, true)) continue;
  lex_.expect(Tok::RBrace, "an attribute or '}'");
}

const FunctionAttributes* AttributeReader::group(u64 number) const {
  const auto entry = groups_.find(number);
  return entry == groups_.end() ? nullptr : &entry->second;
}

void AttributeReader::noteMetadata() {
  const bool isFlags = lex_.token().text == "llvm.module.flags";
  const u64 number = lex_.take();
  lex_.require(Tok::Equal, "'='");
  const std::string_view line = lex_.restOfLine();
  if (isFlags) moduleFlags_ = line.data();
  // Only tuples are ever read.
  if (number != kNoNumber && !line.starts_with(" !DI")) {
    nodesSorted_ = nodesSorted_ && (nodes_.empty() || nodes_.back().first < number);
    nodes_.emplace_back(number, line.data());
  }
  // Skip the line unlexed if it ends in a bracket and the next starts another node.
  const std::string_view after = lex_.text().substr(line.data() + line.size() - lex_.text().data());
  if ((line.ends_with(')') || line.ends_with('}')) &&
      (after.starts_with("\n!") || after.starts_with("\r\n!")) && line.find(';') == std::string_view::npos) {
    return lex_.seek(line.data() + line.size());
  }
  lex_.advance();
  skipMetadata();
}

void AttributeReader::skipMetadata() {
  if (lex_.atWord("distinct")) lex_.advance();
  if (lex_.accept(Tok::Metadata)) return lex_.skipParentheses();
  lex_.expect(Tok::Bang, "metadata");
  if (lex_.accept(Tok::String)) return;
  lex_.require(Tok::LBrace, "'{'");
  lex_.skipGroup();
}

Place AttributeReader::takeNode() {
  const Token token = lex_.token();
  skipMetadata();
  if (token.kind != Tok::Metadata) return token.place;
  if (!std::exchange(nodesSorted_, true)) std::ranges::sort(nodes_);
  const auto entry = std::ranges::lower_bound(nodes_, token.number, {}, &std::pair<u64, Place>::first);
  return entry != nodes_.end() && entry->first == token.number ? entry->second : nullptr;
}

void AttributeReader::enterTuple(Place node) {
  lex_.seek(node);
  if (lex_.atWord("distinct")) lex_.advance();
  lex_.expect(Tok::Bang, "'!{'");
  lex_.expect(Tok::LBrace, "'{'");
}

u32 AttributeReader::readRanges() {
  const Place use = lex_.place();
  const Place node = takeNode();
  if (!node) lex_.fail(use, "this metadata is not defined as a list of ranges");
  u32& detail = rangeNodes_[node];
  if (detail != 0) return detail;
  const Place resume = lex_.place();
  enterTuple(node);
  std::vector<Value> bounds;
  do {
    const Type type = types_.read();
    lex_.require(Tok::Integer, "an integer");
    bounds.push_back(constants_.readConstant(type));
  } while (lex_.accept(Tok::Comma));
  lex_.require(Tok::RBrace, "'}'");
  if (bounds.size() % 2 != 0) lex_.fail("the last range has no end");
  lex_.seek(resume);
  return detail = details_.intern({.ranges = std::move(bounds)});
}

std::string_view AttributeReader::readFirstEntry() {
  const Place node = takeNode();
  if (!node) return {};
  const Place resume = lex_.place();
  enterTuple(node);
  if (!lex_.at(Tok::RBrace)) lex_.advance();
  const std::string_view text = lex_.token().text;
  lex_.seek(resume);
  return text;
}

std::vector<Token> AttributeReader::readEntries() { return entriesOf(takeNode()); }

std::vector<Token> AttributeReader::entriesOf(Place node) {
  std::vector<Token> entries;
  if (!node) return entries;
  const Place resume = lex_.place();
  enterTuple(node);
  while (!lex_.at(Tok::RBrace) && !lex_.at(Tok::End)) {
    Token last = lex_.token();
    while (!lex_.at(Tok::Comma) && !lex_.at(Tok::RBrace) && !lex_.at(Tok::End)) {
      if (isOpening(lex_.kind())) {
        lex_.skipGroup();
        continue;
      }
      last = lex_.token();
      lex_.advance();
    }
    entries.push_back(last);
    lex_.accept(Tok::Comma);
  }
  lex_.seek(resume);
  return entries;
}

u32 AttributeReader::readNode() {
  // Nodes may form cycles and long chains, so each gets its index before its entries are read.
  std::vector<std::pair<Place, u32>> unread;
  const auto indexOfNext = [&] {
    const auto [known, isNew] = keptNodes_.try_emplace(takeNode(), module_.metadata.size());
    if (isNew) {
      module_.metadata.emplace_back();
      unread.emplace_back(*known);
    }
    return known->second;
  };
  const u32 root = indexOfNext();
  if (unread.empty()) return root;
  const Place resume = lex_.place();
  while (!unread.empty()) {
    const auto [place, index] = unread.back();
    unread.pop_back();
    MetadataNode node;
    for (const Token& entry : entriesOf(place)) {
      using enum MetadataOperand::Kind;
      if (entry.kind == Tok::Metadata) lex_.seek(entry.place);
      node.push_back(entry.kind == Tok::Metadata  ? MetadataOperand{Node, indexOfNext()}
                     : entry.kind == Tok::String  ? MetadataOperand{String, 0, std::string(entry.text)}
                     : entry.kind == Tok::Integer ? MetadataOperand{Number, entry.number}
                                                  : MetadataOperand());
    }
    module_.metadata[index] = std::move(node);
  }
  lex_.seek(resume);
  return root;
}

void AttributeReader::readModuleFlags() {
  if (!moduleFlags_) return;
  const Place resume = lex_.place();
  lex_.seek(moduleFlags_);
  for (const Token& reference : readEntries()) {
    if (reference.kind != Tok::Metadata) continue;
    lex_.seek(reference.place);
    const std::vector<Token> flag = readEntries();
    if (flag.size() == 3) module_.flags.emplace_back(flag[1].text, flag[2].text);
  }
  lex_.seek(resume);
}

Likely AttributeReader::readBranchWeights() {
  const Place node = takeNode();
  if (!node) return Likely::Unknown;
  const Place resume = lex_.place();
  enterTuple(node);
  std::array<u32, 2> weights{};
  std::size_t count = 0;
  if (lex_.accept(Tok::Bang) && lex_.at(Tok::String) && lex_.token().text == "branch_weights") {
    for (; !lex_.at(Tok::RBrace) && !lex_.at(Tok::End) && count < 2; lex_.advance()) {
      if (lex_.at(Tok::Integer)) weights[count++] = static_cast<u32>(lex_.token().number);
    }
  }
  lex_.seek(resume);
  return count == 2 ? read::likelyOf(weights[0], weights[1]) : Likely::Unknown;
}

}  // namespace lockstep::text
