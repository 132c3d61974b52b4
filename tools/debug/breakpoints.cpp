#include "tools/debug/breakpoints.h"

#include <algorithm>
#include <utility>

#include "jit/support/failure.h"

namespace lockstep::debug {

using Kind = Breakpoint::Kind;
using sim::wave::Use;

std::string Breakpoint::title() const {
  constexpr std::string_view kWatches[] = {"Watchpoint ", "Read watchpoint ", "Access watchpoint "};
  return cat(watches()     ? kWatches[static_cast<u8>(kind) - static_cast<u8>(Kind::Write)]
             : isTemporary ? "Temporary breakpoint "
                           : "Breakpoint ",
             number);
}

Breakpoint& Breakpoints::add(Breakpoint breakpoint) {
  breakpoint.number = ++lastNumber_;
  return all_.emplace_back(std::move(breakpoint));
}

Breakpoint& Breakpoints::numbered(u64 number) {
  const auto found = std::ranges::find(all_, number, &Breakpoint::number);
  if (found == all_.end()) badInput("there is no breakpoint ", number);
  return *found;
}

void Breakpoints::remove(u32 number) { all_.erase(all_.begin() + (&numbered(number) - all_.data())); }

void Breakpoints::settle(const Replay& replay, u32 shown) {
  group_ = replay.group().id();
  for (Breakpoint& breakpoint : all_) {
    if (breakpoint.kind != Kind::Condition || !breakpoint.condition) continue;
    for (u32 wave = 0; wave < replay.group().waveCount(); ++wave) {
      const bool isSeen = wave == shown || replay.track(wave).hasMoved();
      breakpoint.held[wave] =
          lanesWhere(*breakpoint.condition, replay, wave, isSeen ? replay.group().position(wave).active : 0);
    }
  }
}

std::vector<Hit> Breakpoints::reached(const Replay& replay) {
  std::vector<Hit> hits;
  if (replay.group().id() != group_) settle(replay, kNone);
  const u32 wave = replay.nextWave();
  const sim::wave::Wave& state = replay.group().wave(wave);
  for (Breakpoint& breakpoint : all_) {
    if (!breakpoint.isEnabled || breakpoint.watches()) continue;
    Mask lanes = breakpoint.kind == Kind::Line ? replay.track(wave).arrivalsAt(breakpoint.place)
                                               : replay.track(wave).active();
    if (breakpoint.kind == Kind::Address) {
      if (breakpoint.place != state.programCounter()) continue;
      // Scalar code also runs when no lane is active.
      if (lanes == 0 && !breakpoint.condition) lanes = 1;
    }
    if (breakpoint.kind == Kind::Condition && breakpoint.condition) {
      // What depends only on ids is settled by the wave's first step.
      if (!breakpoint.condition->changes && replay.track(wave).hasMoved()) continue;
      Mask& held = breakpoint.held[wave];
      const Mask holding = lanesWhere(*breakpoint.condition, replay, wave, lanes | held);
      lanes = holding & ~std::exchange(held, holding);
    } else if (breakpoint.condition) {
      lanes = lanesWhere(*breakpoint.condition, replay, wave, lanes);
    }
    if (lanes != 0) hits.push_back({breakpoint.number, static_cast<u32>(std::countr_zero(lanes))});
  }
  return hits;
}

void Breakpoints::forget() {
  for (Breakpoint& watchpoint : all_) watchpoint.before.clear();
}

bool Breakpoints::concerns(const Breakpoint& watchpoint, const Memory& memory, Use use) const {
  return watching != nullptr && watchpoint.watches() && watchpoint.isEnabled &&
         &memory == &watching->memory(watchpoint.space) &&
         (watchpoint.kind == Kind::Access ||
          use != (watchpoint.kind == Kind::Write ? Use::Read : Use::Write));
}

void Breakpoints::touch(Breakpoint& watchpoint, u64 address, u32 bytes, Mask lanes) {
  const View owner{*watching, watchpoint.wave, watchpoint.lane};
  u64 offset = 0;
  for (const auto& [start, size] : watchpoint.ranges) {
    const u64 first = std::max(address, start);
    const u64 end = std::min(address + bytes, start + size);
    for (u64 byte = first; byte < end; ++byte) {
      const u64 element =
          watchpoint.place + (offset + byte - start) / watchpoint.element.bytes * watchpoint.element.bytes;
      if (!watchpoint.before.empty() && watchpoint.before.back().address == element &&
          watchpoint.before.back().lanes == lanes)
        continue;
      watchpoint.before.push_back(
          {element, owner.load(watchpoint.space, element, watchpoint.element), lanes});
    }
    offset += size;
  }
}

void Breakpoints::observe(Memory& memory, const sim::wave::Access& access, Use use) {
  for (Breakpoint& watchpoint : all_) {
    if (!concerns(watchpoint, memory, use)) continue;
    sim::wave::forEachLane(access.lanes, [&](unsigned lane) {
      touch(watchpoint, access.address(lane), access.bytes, Mask{1} << lane);
    });
  }
}

void Breakpoints::observeUniform(Memory& memory, u64 address, u32 bytes) {
  for (Breakpoint& watchpoint : all_) {
    if (concerns(watchpoint, memory, Use::Read))
      touch(watchpoint, address, bytes, watching->group().wave(watching->nextWave()).activeLanes());
  }
}

std::vector<Hit> Breakpoints::watched(const Replay& replay, u32 wave) {
  std::vector<Hit> hits;
  for (Breakpoint& watchpoint : all_) {
    const View owner{replay, watchpoint.wave, watchpoint.lane};
    for (const Breakpoint::Touch& touch : std::exchange(watchpoint.before, {})) {
      const u64 now = owner.load(watchpoint.space, touch.address, watchpoint.element);
      const Mask lanes =
          watchpoint.condition ? lanesWhere(*watchpoint.condition, replay, wave, touch.lanes) : touch.lanes;
      if (lanes == 0 || (watchpoint.kind == Kind::Write && now == touch.bits)) continue;
      const std::string name =
          watchpoint.count == 1
              ? ""
              : cat(" of element ", (touch.address - watchpoint.place) / watchpoint.element.bytes);
      const auto line = [&](std::string_view title, u64 bits) {
        return cat(title, name, " = ", spell(bits, watchpoint.element), '\n');
      };
      hits.push_back(
          {watchpoint.number, static_cast<u32>(std::countr_zero(lanes)),
           now == touch.bits ? line("Value", now) : line("Old value", touch.bits) + line("New value", now)});
      break;
    }
  }
  return hits;
}

}  // namespace lockstep::debug
