#include "sim/wave/check/objects.h"

#include <algorithm>

#include "sim/wave/check/marks.h"
#include "sim/wave/wave_machine.h"

namespace lockstep::sim::wave::check {
namespace {

constexpr u32 kMaxTagged = 0x7000;

/// The high half is a hash of the low one, so that a sum of several tags is hardly ever another.
u32 tagOf(u32 object, bool declares) {
  if (object >= kMaxTagged) return kMixed;
  const u32 low = 2 * (object + 1) + (declares ? 1 : 0);
  return low | (low * low * 0x9e3779b1 & 0xffff0000);
}

}  // namespace

Objects::Objects(WaveMachine& machine, const Dispatch& dispatch, Log& log)
    : global_(machine.globalMemory()), local_(machine.localMemory()), log_(log) {
  for (Memory* memory : {&global_, &local_}) {
    for (Memory::Allocation& allocation : memory->allocations())
      add(allocation.name,
          {.size = allocation.size, .allocation = &allocation, .isLocal = memory == &local_});
  }
  const KernelStart& start = dispatch.start();
  for (u32 wave = 0; start.privateBytes != 0 && wave < dispatch.group(0).waveCount(); ++wave) {
    const u32 number = numberOf(global_, *global_.below(dispatch.group(0).position(wave).wavePrivate));
    objects_[number].isPrivate = true;
    const bool isExact = start.info->privateBytes != 0 && !start.info->hasDynamicStack;
    log_.subjects[number].size = isExact ? start.info->privateBytes : start.privateBytes;
  }
  for (const Dispatch::Pointer& pointer : dispatch.pointers()) {
    Memory& memory = pointer.isLocal ? local_ : global_;
    const u32 number = numberOf(memory, *memory.below(pointer.base));
    objects_[number].isArgument = true;
    objects_[number].hasPadding = pointer.hasPadding;
    setShadow(pointer.place, {0, tagOf(number, false)});
  }
  const std::size_t unmarked = objects_.size();
  for (u32 i = 0; i < machine.symbols().size(); ++i) {
    const isel::Symbol& symbol = machine.symbols()[i];
    if (symbol.section != isel::SectionId::Undefined)
      addMarked(symbol.name, machine.addressOf(i), symbol.size, dispatch);
  }
  if (objects_.size() != unmarked) return;
  for (const bool isLocal : {false, true}) {
    std::vector<Described>& list = described_[isLocal ? 1 : 0];
    for (const isel::LocalVariable& variable :
         isLocal ? start.info->localVariables : start.info->privateVariables) {
      if (variable.size == 0) continue;
      list.push_back({variable.address, i64{variable.address} + variable.size,
                      add(variable.name, {.size = variable.size})});
      log_.subjects.back().isShared = isLocal;
    }
    std::ranges::sort(list, {}, &Described::address);
  }
}

u32 Objects::add(std::string name, Object object) {
  log_.subjects.push_back({std::move(name), object.size, object.isLocal});
  objects_.push_back(std::move(object));
  return objects_.size() - 1;
}

void Objects::addMarked(std::string_view symbol, u64 address, u64 size, const Dispatch& dispatch) {
  for (u64 offset = 0; symbol == kUnsetSymbol && offset < std::min<u64>(size, 8); offset += 4)
    setShadow(address + offset, {~u32{0}, kUnsetVariable});
  const std::optional<Mark> mark = Mark::read(symbol);
  if (!mark) return;
  const u32 number =
      add(mark->name, {.size = mark->size == 0 ? dispatch.launch().dynamicLocalBytes : mark->size});
  objects_[number].padding = mark->padding;
  objects_[number].places.resize(dispatch.group(0).waveCount());
  setShadow(address, {0, tagOf(number, true)});
  setShadow(address + 4, {0, tagOf(number, false)});
}

void Objects::setShadow(u64 address, Shadow shadow) {
  const Memory::Allocation* allocation = global_.below(address);
  if (!allocation || !allocation->holds(address, 4, Use::Read)) return;
  std::vector<Shadow>& shadows = objects_[numberOf(global_, *allocation)].shadows;
  shadows.resize(divideUp(allocation->bytes.size(), 4));
  shadows[(address - allocation->base) / 4] = shadow;
}

u32 Objects::numberOf(const Memory& memory, const Memory::Allocation& allocation) const {
  return &memory == &global_ ? &allocation - global_.allocations().data()
                             : global_.allocations().size() + (&allocation - local_.allocations().data());
}

Objects::Tagged Objects::decode(u32 tag) const {
  const Tagged tagged{(tag & 0xffff) / 2 - 1, (tag & 1) != 0};
  return tagged.object < objects_.size() && tag != kMixed && tag == tagOf(tagged.object, tagged.declares)
             ? tagged
             : Tagged();
}

void Objects::startGroup() {
  for (Object& object : objects_) {
    if (object.isLocal || object.isPrivate)
      object.shadows.assign(divideUp(object.allocation->bytes.size(), 4), {~u32{0}, kUnwrittenMemory});
  }
}

}  // namespace lockstep::sim::wave::check
