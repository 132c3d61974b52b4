#include "sim/wave/check/objects.h"

#include <algorithm>
#include <utility>

namespace lockstep::sim::wave::check {
namespace {

constexpr u32 kMaxTagged = 0x7000;
constexpr u32 kStray = 0x2aab0000;

/// The high half is a hash of the low one, so that a sum of several tags is hardly ever another.
u32 tagOf(u32 object, bool declares) {
  if (object >= kMaxTagged) return kMixed;
  const u32 low = 2 * (object + 1) + (declares ? 1 : 0);
  return low | (low * low * 0x9e3779b1 & 0xffff0000);
}

}  // namespace

Objects::Objects(const Dispatch& dispatch, Log& log)
    : dispatch_(dispatch), local_(dispatch.image().gpu().local), log_(log) {
  Memory& global = dispatch.image().gpu().global;
  for (Memory::Allocation& allocation : local_.allocations())
    ofGroup_.push_back(objects_[numberOf(local_, allocation)].get());
  const KernelStart& start = dispatch.start();
  for (u32 wave = 0; start.privateBytes != 0 && wave < dispatch.group(0).waveCount(); ++wave) {
    const u32 number = numberOf(global, *global.below(dispatch.group(0).position(wave).wavePrivate));
    if (!std::exchange(objects_[number]->isPrivate, true)) ofGroup_.push_back(objects_[number].get());
    const bool isExact = start.info->privateBytes != 0 && !start.info->hasDynamicStack;
    log_.subjects[number].size = isExact ? start.info->privateBytes : start.privateBytes;
  }
  for (const Dispatch::Pointer& pointer : dispatch.pointers()) {
    Memory& memory = pointer.isLocal ? local_ : global;
    const u32 number = numberOf(memory, *memory.below(pointer.base));
    Object& object = *objects_[number];
    object.hasPadding = pointer.hasPadding || (object.isArgument && object.hasPadding);
    object.isArgument = true;
    tags_[pointer.place] = {0, tagOf(number, false)};
  }
  const auto isVariable = [](const auto& entry) { return !entry.second.isUndef && !entry.second.isStray; };
  if (std::ranges::any_of(dispatch.image().descriptors(), isVariable)) return;
  addDescribed(start.info->privateVariables, false);
  addDescribed(start.info->localVariables, true);
}

u32 Objects::add(std::string name, Object object) {
  log_.subjects.push_back({std::move(name), object.size, object.isLocal,
                           object.allocation && object.allocation->isOfHeap ? object.allocation->base : 0});
  objects_.push_back(std::make_unique<Object>(std::move(object)));
  return objects_.size() - 1;
}

u32 Objects::addAllocation(const Memory& memory, Memory::Allocation& allocation) {
  const std::map<u64, VariableDescriptor>& descriptors = dispatch_.image().descriptors();
  const auto next = descriptors.lower_bound(allocation.base);
  const bool holdsDescriptors = next != descriptors.end() && next->first - allocation.base < allocation.size;
  return allocation.object =
             add(allocation.name,
                 {.size = allocation.size,
                  .allocation = &allocation,
                  .isLocal = isLocal(memory),
                  .hasPadding = allocation.isOfHeap,
                  .holdsTags = holdsDescriptors || allocation.base == dispatch_.start().arguments});
}

void Objects::addDescribed(std::span<const isel::LocalVariable> variables, bool isLocal) {
  std::vector<Described>& list = described_[isLocal ? 1 : 0];
  for (const isel::LocalVariable& variable : variables) {
    if (variable.size == 0) continue;
    list.push_back({variable.address, i64{variable.address} + variable.size,
                    add(variable.name, {.size = variable.size})});
    log_.subjects.back().isShared = isLocal;
  }
  std::ranges::sort(list, {}, &Described::address);
}

void Objects::addInstrumented(u64 address, const VariableDescriptor& descriptor) {
  if (descriptor.isUndef) {
    tags_[address] = tags_[address + 4] = {~u32{0}, kUnsetVariable};
    return;
  }
  if (descriptor.isStray) {
    tags_[address] = tags_[address + 4] = {0, kStray};
    return;
  }
  const u32 number = add(
      descriptor.name, {.size = descriptor.size == 0 ? dispatch_.launch().dynamicLocalBytes : descriptor.size,
                        .descriptor = &descriptor});
  objects_[number]->places.resize(dispatch_.group(0).waveCount());
  objects_[number]->latest.resize(dispatch_.group(0).waveCount());

  tags_[address] = {0, tagOf(number, true)};
  tags_[address + 4] = {0, tagOf(number, false)};
}

Shadow Objects::globalShadowOf(const Object& holder, u64 offset) {
  const Memory::Allocation& allocation = *holder.allocation;
  if (!holder.holdsTags) {
    u32 unknown = 0;
    for (u64 byte = offset; byte < std::min<u64>(offset + 4, allocation.unset.size()); ++byte)
      unknown |= allocation.unset[byte] ? u32{255} << 8 * (byte - offset) : 0;
    return {unknown, kUnwrittenMemory};
  }
  const u64 address = allocation.base + offset;
  if (const auto known = tags_.find(address); known != tags_.end()) return known->second;
  const std::map<u64, VariableDescriptor>& descriptors = dispatch_.image().descriptors();
  const auto descriptor = descriptors.find(address - address % VariableDescriptor::kBytes);
  if (descriptor == descriptors.end()) return {};
  addInstrumented(descriptor->first, descriptor->second);
  return tags_[address];
}

Objects::Tagged Objects::decode(u32 tag) const {
  const Tagged tagged{(tag & 0xffff) / 2 - 1, (tag & 1) != 0};
  if (tag == kStray) return {.isStray = true};
  if (tagged.object >= objects_.size() || tag == kMixed) return {};
  const u32 added = tag - tagOf(tagged.object, tagged.declares);
  return added == 0 || added == kStray ? Tagged{tagged.object, tagged.declares, added != 0} : Tagged();
}

const Object* Objects::variableOf(u64 descriptor) const {
  const auto known = tags_.find(descriptor);
  const u32 number = known == tags_.end() ? kNone : decode(known->second.tag).object;
  return number == kNone ? nullptr : objects_[number].get();
}

void Objects::startGroup() {
  for (Object* object : ofGroup_)
    object->shadows.assign(divideUp(object->allocation->bytes.size(), 4), {~u32{0}, kUnwrittenMemory});
}

}  // namespace lockstep::sim::wave::check
