#include "tools/debug/view.h"

#include "jit/support/failure.h"

namespace lockstep::debug {
namespace {

const Memory::Allocation* holderOf(Memory& memory, u64 address) {
  const Memory::Allocation* allocation = memory.below(address);
  return allocation && address - allocation->base < allocation->size ? allocation : nullptr;
}

}  // namespace

std::string View::spell(const sim::Extent& id) const {
  std::string text;
  for (u32 axis = 0; axis < replay.subject().launch.grid.dimensions; ++axis)
    append(text, axis == 0 ? "" : ",", id[axis]);
  return text;
}

std::string View::describe() const {
  return cat("group ", spell(replay.group().id()), ", wave ", wave, ", lane ", lane, ", work-item ",
             spell(globalId()));
}

std::pair<Space, u64> View::resolve(Space space, u64 address) const {
  if (space == Space::Generic) {
    const u32 high = address >> 32;
    space = high == sim::wave::kLocalAperture     ? Space::Local
            : high == sim::wave::kPrivateAperture ? Space::Private
                                                  : Space::Global;
    if (space != Space::Global) address &= lowMask(32);
  }
  return {space, address};
}

bool View::isUnset(Space space, u64 address, u64 size) const {
  std::tie(space, address) = resolve(space, address);
  for (u64 byte = 0; byte < size; ++byte) {
    if (!replay.session().isUnset(replay.memory(space), locate(space, address + byte))) return false;
  }
  return true;
}

u64 View::locate(Space space, u64 address) const {
  if (space != Space::Private) return address;
  const Subject& subject = replay.subject();
  const sim::wave::Family& family = *subject.gpu().family;
  const u64 size = replay.privateBytes();
  const u64 start = replay.group().position(wave).wavePrivate;
  // A pointer into such a frame has the lane's place in it: on GCN within the wave's part, on R600 within
  // all.
  if (const u64 offset = family.separatesPrivate ? address : address - start;
      replay.session().hasContiguousFrames() && offset < size * subject.info().waveLanes)
    return start + offset;
  if (address >= size)
    badInput("there is no private address ", address, ": a work-item has ", size, " bytes");
  // On GCN the lanes take turns by words.
  const u64 offset = family.separatesPrivate
                         ? (address / 4 * subject.info().waveLanes + lane) * 4 + address % 4
                         : lane * size + address;
  return start + offset;
}

u64 View::load(Space space, u64 address, Type type) const {
  std::tie(space, address) = resolve(space, address);
  u64 bits = 0;
  for (unsigned byte = 0; byte < type.bytes; ++byte) {
    const u64 place = locate(space, address + byte);
    const Memory::Allocation* holder = holderOf(replay.memory(space), place);
    if (holder == nullptr)
      badInput("there is no ", space == Space::Local ? "local" : "global", " memory at address ", Hex{place});
    bits |= u64{holder->bytes[place - holder->base]} << 8 * byte;
  }
  return normalised(bits, type);
}

void View::requireWhole(Space space, u64 address, u64 size) const {
  std::tie(space, address) = resolve(space, address);
  load(space, address, {.bytes = 1});
  const Memory::Allocation& holder = *holderOf(replay.memory(space), locate(space, address));
  if (holderOf(replay.memory(space), locate(space, address + size - 1)) != &holder)
    badInput("that runs past the ", holder.size, " bytes of ", holder.name);
}

std::string View::nameOf(Space space, u64 address) const {
  std::tie(space, address) = resolve(space, address);
  const Memory::Allocation* holder =
      space == Space::Private ? nullptr : holderOf(replay.memory(space), address);
  if (holder == nullptr) return {};
  return address == holder->base ? holder->name : cat(holder->name, '+', address - holder->base);
}

}  // namespace lockstep::debug
