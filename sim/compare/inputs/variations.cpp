#include "sim/compare/inputs/variations.h"

#include <algorithm>
#include <unordered_set>

#include "sim/compare/inputs/numbers.h"
#include "sim/compare/plans.h"
#include "sim/toolchains/excerpt.h"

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

constexpr u64 kElementsPerTurn = 16;

class Variations {
 public:
  Variations(const Setting& setting, reference::Interpreter& interpreter, const ir::Function& function)
      : setting_(setting), interpreter_(interpreter), function_(function) {}

  std::vector<Case> of(std::span<const Case> cases) {
    constexpr u64 kStepsPerCase = 16'000;
    const u64 budget = kStepsPerCase * std::max<u64>(cases.size(), 64);
    findExportedVariables();
    // Each kind has a budget of its own, so that none starves another.
    for (const auto vary :
         {&Variations::varyArguments, &Variations::poisonElements, &Variations::varyVariables}) {
      spent_ = 0;
      for (std::size_t turn = 0; turn < cases.size() && spent_ < budget; ++turn) {
        steps_ = 4'000 + 2 * cases[turn].work;
        (this->*vary)(cases[turn].call, turn);
      }
    }
    return std::move(found_);
  }

 private:
  void varyArguments(const Call& call, std::size_t turn) {
    constexpr std::size_t kThoroughCases = 16;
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

  /// One at a time. In a long buffer, each turn takes other elements.
  void poisonElements(const Call& call, std::size_t turn) {
    for (u32 i = 0; i < call.buffers.size(); ++i) {
      const Buffer& buffer = call.buffers[i];
      const u64 stride = setting_.layout.allocSize(buffer.element);
      const u64 count = buffer.contents.bytes.size() / stride;
      for (u64 k = 0; k < std::min(count, kElementsPerTurn); ++k) {
        Call varied = call;
        const u64 element = (turn * kElementsPerTurn + k) % count;
        setting_.open(varied.buffers[i].contents, setting_.leafOf(buffer.element, element * stride),
                      Openness::Poison);
        keepIfNew(std::move(varied));
      }
    }
  }

  /// Another module may have changed these before the call.
  void findExportedVariables() {
    const ir::Module& module = setting_.module;
    const std::vector<bool> reached = sim::reachedFrom(module, {&function_.global, 1});
    for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
      const ir::Global& global = module.globals[id];
      if (!reached[id] || !isWatchable(setting_, global) || global.isLocal()) continue;
      if (std::optional<Contents> first = interpreter_.firstValueOf(id))
        exported_.emplace_back(id, *std::move(first));
    }
  }

  /// Gives their numbers other values, and then makes one of them poison.
  void varyVariables(const Call& given, std::size_t turn) {
    if (exported_.empty() || !given.constructors.empty()) return;
    Call call = given;
    call.globals = exported_;
    Random random(turn);
    const Numbers numbers({});
    std::vector<std::pair<Contents*, Leaf>> leaves;
    for (auto& [id, contents] : call.globals) {
      Contents* const holder = &contents;
      contents.unspecified.clear();
      contents.openness.clear();
      spent_ += contents.bytes.size();
      setting_.forEachLeaf(setting_.module.globals[id].valueType, 0, [&](const Leaf& leaf) {
        const auto overlaps = [&](const StoredAddress& address) {
          return address.offset < leaf.offset + leaf.size && leaf.offset < address.offset + address.size;
        };
        if (leaf.type.isPointer() || std::ranges::any_of(holder->addresses, overlaps)) return;
        setting_.write(holder->bytes, leaf,
                       numbers.draw(random, static_cast<Style>(turn % kStyleCount), leaf.bits));
        leaves.emplace_back(holder, leaf);
      });
    }
    keepIfNew(call);
    for (u64 k = 0; k < std::min<u64>(leaves.size(), kElementsPerTurn / 4); ++k) {
      const auto& [holder, leaf] = leaves[(turn + k) % leaves.size()];
      const Contents defined = *holder;
      setting_.open(*holder, leaf, Openness::Poison);
      keepIfNew(call);
      *holder = defined;
    }
  }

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

  /// Of a vector or an aggregate, all of it and then a few parts alone.
  void openArgument(const Call& call, std::size_t index, Openness why, std::size_t turn) {
    constexpr std::size_t kPartsPerTurn = 2;
    std::vector<Leaf> leaves;
    setting_.forEachLeaf(function_.params[index].type, 0, [&](const Leaf& leaf) { leaves.push_back(leaf); });
    const auto open = [&](std::span<const Leaf> some) {
      Call varied = call;
      for (const Leaf& leaf : some) setting_.open(varied.arguments[index], leaf, why);
      keepIfNew(std::move(varied));
    };
    open(leaves);
    for (std::size_t k = 0; k < kPartsPerTurn && leaves.size() > 1; ++k)
      open({&leaves[(turn * kPartsPerTurn + k) % leaves.size()], 1});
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
  std::vector<std::pair<ir::GlobalId, Contents>> exported_;
  std::vector<Case> found_;
  std::unordered_set<u64> seen_;
  u64 steps_ = 0;  // For one call.
  u64 spent_ = 0;
};

}  // namespace

bool isWatchable(const Setting& setting, const ir::Global& global) {
  constexpr u64 kMaxBytes = u64{1} << 16;
  return global.kind == ir::Global::Kind::Variable && !global.constant && global.defined &&
         global.unsupported.empty() && setting.layout.allocSize(global.valueType) <= kMaxBytes;
}

std::vector<Case> variationsOf(const Setting& setting, reference::Interpreter& interpreter,
                               const ir::Function& function, std::span<const Case> cases) {
  return Variations(setting, interpreter, function).of(cases);
}

}  // namespace lockstep::compare
