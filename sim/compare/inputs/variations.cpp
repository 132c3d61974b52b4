#include "sim/compare/inputs/variations.h"

#include <algorithm>
#include <unordered_set>

#include "sim/compare/plans.h"

namespace lockstep::compare {
namespace {

/// The call with `by` bytes more at the start of one buffer, and its pointers moved along.
Call withBufferMoved(const Setting& setting, Call call, u32 index, u64 by) {
  Buffer& buffer = call.buffers[index];
  buffer.contents.bytes.insert(buffer.contents.bytes.begin(), by, kPattern);
  for (StoredAddress& address : buffer.contents.addresses) address.offset += by;
  if (by % setting.layout.allocSize(buffer.element) != 0) buffer.element = ir::kI8;
  const auto follow = [&](Contents& holder) {
    for (StoredAddress& address : holder.addresses)
      address.displacement += address.place == Place{Place::Kind::Buffer, index} ? static_cast<i64>(by) : 0;
  };
  for (Contents& argument : call.arguments) follow(argument);
  for (Buffer& other : call.buffers) follow(other.contents);
  return call;
}

class Variations {
 public:
  Variations(const Setting& setting, reference::Interpreter& interpreter, const ir::Function& function)
      : setting_(setting), interpreter_(interpreter), function_(function) {}

  std::vector<Case> of(std::span<const Case> cases) {
    constexpr u64 kStepsPerCase = 16'000;
    constexpr std::size_t kThoroughCases = 16;
    const u64 budget = kStepsPerCase * std::max<u64>(cases.size(), 64);
    for (std::size_t turn = 0; turn < cases.size() && spent_ < budget; ++turn) {
      const Call& call = cases[turn].call;
      steps_ = 4'000 + 2 * cases[turn].work;
      const bool isThorough = turn < kThoroughCases;
      for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        openArgument(call, i, Openness::Poison, turn);
        if (isThorough || turn % call.arguments.size() == i) openArgument(call, i, Openness::Undef, turn);
      }
      for (u32 i = 0; i < call.buffers.size(); ++i) {
        if (!isThorough && (turn + i) % 4 != 0) continue;
        poisonBuffer(call, i);
        if (hasTypedPointee(call, i)) continue;
        misalign(call, i);
        shorten(call, i);
      }
    }
    return std::move(found_);
  }

 private:
  std::optional<Case> attempt(Call call) {
    reference::Execution execution = interpreter_.run(function_, call, {.steps = steps_});
    spent_ += execution.steps + 16;
    for (const Buffer& buffer : call.buffers) spent_ += buffer.contents.bytes.size() / 8;
    if (execution.status != reference::Execution::Status::Returned) return {};
    return Case::of(std::move(call), std::move(execution));
  }

  void keep(std::optional<Case> made) {
    if (made) found_.push_back(*std::move(made));
  }

  void keepIfNew(Call call) {
    if (seen_.insert(fingerprint(call)).second) keep(attempt(std::move(call)));
  }

  /// Of a vector or an aggregate, all in every other turn, and else one part.
  void openArgument(Call call, std::size_t index, Openness why, std::size_t turn) {
    std::vector<Leaf> leaves;
    setting_.forEachLeaf(function_.params[index].type, 0, [&](const Leaf& leaf) { leaves.push_back(leaf); });
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (turn % 2 == 0 || turn / 2 % leaves.size() == i)
        setting_.open(call.arguments[index], leaves[i], why);
    }
    keepIfNew(std::move(call));
  }

  void poisonBuffer(Call call, u32 index) {
    Contents& contents = call.buffers[index].contents;
    contents.addresses.clear();
    for (u64 at = 0; at < contents.bytes.size(); ++at) contents.open(at, 0xff, Openness::Poison);
    keepIfNew(std::move(call));
  }

  /// `sret` and its like promise their type's size and alignment, which the reference does not check.
  bool hasTypedPointee(const Call& call, u32 index) const {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      if (!setting_.module.attributeDetails[function_.params[i].attributes.detail].pointee.isVoid() &&
          std::ranges::count(call.arguments[i].addresses, Place{Place::Kind::Buffer, index},
                             &StoredAddress::place) != 0)
        return true;
    }
    return false;
  }

  void misalign(const Call& call, u32 index) {
    for (u64 alignment = 1; alignment < call.bufferAlignment; alignment *= 2) {
      std::optional<Case> made = attempt(withBufferMoved(setting_, call, index, alignment));
      // A broken `align` is only poison, and a poison result would allow anything.
      const bool showsEnough = made && (!made->result || made->result->unspecified.empty());
      keep(std::move(made));
      if (showsEnough) return;
    }
  }

  void shorten(const Call& call, u32 index) {
    const Buffer& buffer = call.buffers[index];
    const u64 stride = setting_.layout.allocSize(buffer.element);
    u64 least = 0;
    for (const StoredAddress& address : buffer.contents.addresses)
      least = std::max(least, address.offset / stride + 1);
    std::optional<Case> shortest;
    for (u64 enough = buffer.contents.bytes.size() / stride; least < enough;) {
      const u64 count = (least + enough) / 2;
      Call cut = call;
      cut.buffers[index].contents.bytes.resize(count * stride);
      if (std::optional<Case> made = attempt(std::move(cut))) {
        shortest = std::move(made);
        enough = count;
      } else {
        least = count + 1;
      }
    }
    keep(std::move(shortest));
  }

  const Setting& setting_;
  reference::Interpreter& interpreter_;
  const ir::Function& function_;
  std::vector<Case> found_;
  std::unordered_set<u64> seen_;
  u64 steps_ = 0;  // For one call.
  u64 spent_ = 0;
};

}  // namespace

std::vector<Case> variationsOf(const Setting& setting, reference::Interpreter& interpreter,
                               const ir::Function& function, std::span<const Case> cases) {
  return Variations(setting, interpreter, function).of(cases);
}

}  // namespace lockstep::compare
