#include "sim/compare/inputs/inputs.h"

#include <algorithm>
#include <set>

#include "jit/support/strings.h"
#include "sim/reference/ieee.h"

namespace lockstep::compare {

using ir::Type;

namespace {

constexpr u64 kPairsOfLimits = Numbers::kLimitCount * Numbers::kLimitCount;
constexpr std::size_t kMaxBuffers = 48;
constexpr u64 kMaxIndexedBytes = u64{1} << 20;
/// A larger buffer holds one byte over and over wherever the function has no constant offset and no index.
constexpr u64 kMaxFilledBytes = 4096;

}  // namespace

InputGenerator::InputGenerator(const Setting& setting, const ir::Function& function, u64 seed, u64 wanted)
    : setting_(setting),
      function_(function),
      survey_(survey(setting, function)),
      numbers_(survey_.constants),
      floats_(survey_.floatConstants),
      random_(seed) {
  // A function's inputs do not depend on which others are checked.
  for (const char c : setting.module.nameOf(function)) random_ = Random(random_.next() ^ static_cast<u8>(c));
  firstPair_ = random_.below(kPairsOfLimits);
  u64 bits = 0;
  for (const ir::Parameter& param : function.params) bits += param.type.isInt() ? param.type.totalBits() : 64;
  if (bits < 32 && u64{1} << bits <= wanted) enumerable_ = u64{1} << bits;
}

void InputGenerator::report(bool useful) {
  recentFailures_ = recentFailures_ << 1 | (useful ? 0 : 1);
  if (useful) useful_.push_back(recipes_);
}

InputGenerator::Recipe InputGenerator::freshRecipe(bool cautious) {
  const bool any = cautious ? random_.oneIn(3) : !random_.oneIn(6);
  return {random_.next(), any ? Style::Any : static_cast<Style>(1 + random_.below(kStyleCount - 1))};
}

/// Neighbours get each pair of limits in turn, such as the two zeros, which chance seldom brings together.
void InputGenerator::pairLimits() {
  const u64 pair = (firstPair_ + 7 * paired_++) % kPairsOfLimits;
  for (std::size_t i = 0; i < recipes_.size(); ++i) {
    recipes_[i] = freshRecipe(false);
    recipes_[i].notable = i % 2 == 0 ? pair % Numbers::kLimitCount : pair / Numbers::kLimitCount;
  }
}

/// Nothing says which argument ends up as the addend, so each takes its turn. Then they all give both kinds,
/// in case one buffer or vector holds all three operands.
void InputGenerator::arrangeTie() {
  std::vector<std::size_t> bearers;
  for (std::size_t i = 0; i < recipes_.size(); ++i) {
    recipes_[i] = {random_.next(), Style::Tiny};
    if (!function_.params[i].type.isInt() || survey_.castsBitsToFloat) bearers.push_back(i);
  }
  const u64 turn = ties_++ % (bearers.size() + 1);
  const bool mixes = turn == bearers.size() || bearers.size() == 1;
  for (std::size_t i = 0; i < bearers.size(); ++i)
    recipes_[bearers[i]].role = mixes ? Role::Either : i == turn ? Role::Addend : Role::Factor;
}

void InputGenerator::chooseRecipes() {
  const std::size_t count = function_.params.size();
  const bool struggling = std::popcount(recentFailures_ & lowMask(16)) >= 4;
  recipes_.resize(count);
  if (count == 0) return;
  const bool sweeps =
      swept_ < Numbers::kLimitCount || (swept_ < numbers_.notableCount() && attempts_ % 2 == 0);
  if (!sweeps && attempts_ % 4 == 3 && !survey_.fusedWidths.empty()) return arrangeTie();
  if (!sweeps && count > 1 && attempts_ % 4 == 1 && paired_ < kPairsOfLimits) return pairLimits();
  if (!sweeps && struggling && !useful_.empty() && !random_.oneIn(4)) {
    recipes_ = useful_[random_.below(useful_.size())];
    Recipe& changed = recipes_[random_.below(count)];
    changed = freshRecipe(true);
    return;
  }
  const Style shared = random_.oneIn(2) ? Style::Tiny : Style::Index;
  const bool allSmall = struggling && random_.oneIn(2);
  for (Recipe& recipe : recipes_) {
    recipe = freshRecipe(struggling);
    if (allSmall) recipe.style = shared;
    if (sweeps && (count == 1 || swept_ < Numbers::kLimitCount || !random_.oneIn(3))) recipe.notable = swept_;
  }
  swept_ += sweeps ? 1 : 0;
  if (count == 1 || !random_.oneIn(5)) return;

  const u32 later = 1 + random_.below(count - 1);
  const u32 earlier = random_.below(later);
  const Type type = function_.params[later].type;
  recipes_[later] = recipes_[earlier];
  if (survey_.allowsAliasing && type.isPointer() && !type.isVector() && type.addressSpace() <= kLocalSpace &&
      type == function_.params[earlier].type && !forbidsAliasing(function_.params[earlier].attributes) &&
      !forbidsAliasing(function_.params[later].attributes) && random_.oneIn(2)) {
    recipes_[later].aliasOf = earlier;
  }
}

Call InputGenerator::next() {
  chooseRecipes();
  Call call{.bufferAlignment = setting_.bufferAlignment};
  const bool enumerates = attempts_ < enumerable_;
  u64 counter = attempts_++;
  for (std::size_t i = 0; i < recipes_.size(); ++i) {
    const ir::Parameter& param = function_.params[i];
    const Recipe& recipe = recipes_[i];
    if (recipe.aliasOf != kNone) {
      call.arguments.push_back(Contents(call.arguments[recipe.aliasOf]));
      continue;
    }
    Grower grower{call, recipe, Random(recipe.seed)};
    const bool isScalar = !param.type.isVector() && !param.type.isAggregate();
    const bool splat = param.type.isVector() && grower.random.oneIn(8);
    Contents argument = setting_.blank(param.type);
    u32 position = 0;
    setting_.forEachLeaf(param.type, 0, [&](const Leaf& leaf) {
      if (splat) grower.random = Random(~recipe.seed);
      if (leaf.type.isPointer()) {
        point(grower, leaf, survey_.shapes[i], argument,
              isScalar ? '%' + param.name : cat('%', param.name, '.', position));
      } else if (enumerates) {
        setting_.write(argument.bytes, leaf, Integer(leaf.bits, counter));
        counter >>= leaf.bits;
      } else {
        setting_.write(argument.bytes, leaf, number(grower, leaf));
      }
      ++position;
    });
    call.arguments.push_back(std::move(argument));
  }
  return call;
}

std::optional<Integer> InputGenerator::partOfTie(Grower& grower, const Leaf& leaf) const {
  const Role role = grower.recipe.role;
  if (role == Role::None) return {};
  const std::vector<unsigned>& widths = survey_.fusedWidths;
  const bool isFusedAsItIs = std::ranges::count(widths, leaf.bits) != 0;
  if (!leaf.type.isFloat() && !(isFusedAsItIs && survey_.castsBitsToFloat)) return {};
  const unsigned width = isFusedAsItIs ? leaf.bits : widths[ties_ % widths.size()];
  const bool adds = role == Role::Addend || (role == Role::Either && grower.random.oneIn(3));
  return reference::ieee::convert(
      adds ? FloatNumbers::tieBreaker(grower.random, width) : floats_.factorOfTie(grower.random, width),
      leaf.bits);
}

Integer InputGenerator::number(Grower& grower, const Leaf& leaf) const {
  const Recipe& recipe = grower.recipe;
  if (leaf.type.isBfloat()) {
    Leaf single = leaf;
    single.type = ir::kF32;
    single.bits = 32;
    return number(grower, single).lshr(16).zext(16);
  }
  if (std::optional<Integer> part = partOfTie(grower, leaf)) return *std::move(part);
  if (leaf.type.isFloat()) {
    return recipe.notable < Numbers::kLimitCount ? FloatNumbers::limit(recipe.notable, leaf.bits)
                                                 : floats_.draw(grower.random, recipe.style, leaf.bits);
  }
  if (recipe.notable != kNone) return numbers_.notable(recipe.notable, leaf.bits);
  if (survey_.convertsToFloat && recipe.style == Style::Any && grower.random.oneIn(3))
    return FloatNumbers::hardToConvert(grower.random, leaf.bits);
  return numbers_.draw(grower.random, recipe.style, leaf.bits);
}

Type InputGenerator::elementOf(const Shape& shape) const {
  Type element;
  Type pointer;
  bool uniform = true;
  for (const auto& [offset, type] : shape.accesses) {
    setting_.forEachLeaf(type, offset - shape.low, [&](const Leaf& leaf) {
      if (element.isVoid()) element = leaf.type;
      if (pointer.isVoid() && leaf.type.isPointer()) pointer = leaf.type;
      const u64 stride = setting_.layout.allocSize(leaf.type);
      // The padding of an element such as i24 could only be zero, which hides a widened store of zero.
      uniform = uniform && leaf.type == element && leaf.offset % stride == 0 && leaf.size == stride &&
                (!type.isVector() || leaf.bits == stride * 8);
    });
  }
  return !pointer.isVoid() ? pointer : uniform && !element.isVoid() ? element : ir::kI8;
}

void InputGenerator::point(Grower& grower, const Leaf& leaf, const Shape& shape, Contents& holder,
                           const std::string& name) const {
  if (!shape.callees.empty()) {
    holder.addresses.push_back(
        {leaf.offset,
         leaf.size,
         {Place::Kind::Global, shape.callees[grower.random.below(shape.callees.size())]}});
    return;
  }
  const bool accessed = shape.high != 0;
  const bool mayBeNull =
      leaf.type.addressSpace() == 0 && grower.recipe.style == Style::Any && grower.recipe.notable == kNone;
  if (grower.call.buffers.size() >= kMaxBuffers + function_.params.size() ||
      (mayBeNull && grower.random.oneIn(accessed ? 24 : 4)))
    return;

  Buffer buffer{.addressSpace = leaf.type.addressSpace(), .element = elementOf(shape), .name = name};
  const u64 elementSize = setting_.layout.allocSize(buffer.element);
  const u64 indexed = std::min(shape.stride * kIndexLimit * scale_, kMaxIndexedBytes);
  const u64 origin = alignUp((shape.walksBackwards ? indexed : 0) - shape.low, setting_.bufferAlignment);
  // A spare element shows a store that is too wide.
  buffer.contents.bytes.resize((divideUp(origin + shape.high + indexed, elementSize) + 1) * elementSize);
  const u32 index = grower.call.buffers.size();
  grower.call.buffers.emplace_back();
  fill(grower, shape, origin, buffer);
  grower.call.buffers[index] = std::move(buffer);
  holder.addresses.push_back(
      {leaf.offset, leaf.size, {Place::Kind::Buffer, index}, static_cast<i64>(origin)});
}

void InputGenerator::fill(Grower& grower, const Shape& shape, u64 origin, Buffer& buffer) const {
  std::vector<u8>& bytes = buffer.contents.bytes;
  const Type element = buffer.element;
  const u64 elementSize = setting_.layout.allocSize(element);
  const bool dense =
      !element.isPointer() && (bytes.size() <= kMaxFilledBytes || (shape.stride != 0 && shape.stride <= 16));
  if (dense)
    setting_.forEachElement(element, bytes.size(),
                            [&](const Leaf& leaf) { setting_.write(bytes, leaf, number(grower, leaf)); });
  if (dense && element != ir::kI8) return;
  // Zeros suit the accesses that the survey missed, and the pattern shows a stray store of zero.
  if (!dense && grower.recipe.seed % 2 != 0) std::ranges::fill(bytes, kPattern);

  // Give each field a value of its own type, in every record that an index reaches.
  std::set<u64> pointerSlots;
  for (const auto& [offset, type] : shape.accesses) {
    const u64 size = setting_.layout.storeSize(type);
    const auto pointee = shape.pointees.find(offset);
    for (u64 at = origin + offset; at + size <= bytes.size(); at += shape.stride) {
      std::fill_n(bytes.begin() + at, size, 0);
      setting_.forEachLeaf(type, at, [&](const Leaf& leaf) {
        if (!leaf.type.isPointer()) return setting_.write(bytes, leaf, number(grower, leaf));
        if (leaf.type != element || leaf.offset % elementSize != 0 || pointee == shape.pointees.end()) return;
        if (!pointerSlots.insert(leaf.offset).second) return;
        point(grower, leaf, survey_.shapes[pointee->second], buffer.contents,
              cat(buffer.name, '.', leaf.offset / elementSize));
      });
      if (shape.stride == 0) break;
    }
  }
  for (const StoredAddress& address : buffer.contents.addresses)
    std::fill_n(&bytes[address.offset], address.size, 0);
}

}  // namespace lockstep::compare
