#pragma once

#include "tools/debug/expression.h"

namespace lockstep::debug {

struct Breakpoint {
  enum class Kind : u8 {
    Line,
    Address,
    Condition,  ///< Anywhere, when it becomes true.
    Write,      ///< One that changes the value.
    Read,
    Access,
  };

  struct Touch {
    u64 address;
    u64 bits;
    Mask lanes;
  };

  bool watches() const { return kind >= Kind::Write; }
  /// As in `Breakpoint 2`.
  std::string title() const;

  Kind kind = Kind::Line;
  u64 place = 0;  ///< An index of `Sites::lines`, or an address.
  std::string what;
  u32 number = 0;
  bool isEnabled = true;
  bool isTemporary = false;
  u64 hits = 0;
  u64 ignores = 0;
  std::optional<Expression> condition;
  std::string conditionText;

  // Of a watchpoint. Its memory is as the work-item sees it that was selected when it was set.
  Space space = Space::None;
  Type element;
  u64 count = 1;
  u32 wave = 0;
  u32 lane = 0;
  std::vector<std::pair<u64, u64>> ranges;  ///< Addresses and sizes in the machine's memory.
  std::vector<Touch> before;                ///< The elements that this step touches.

  /// Of a condition: each wave's lanes that have stopped for it and for which it has held since.
  std::array<Mask, sim::kMaxGroupSize / sim::wave::kNarrowLanes> held{};
};

/// A breakpoint whose place and condition are met.
struct Hit {
  u32 number;
  u32 lane;
  std::string values;  ///< What a watchpoint saw.
};

class Breakpoints final : public Watcher {
 public:
  Breakpoint& add(Breakpoint breakpoint);
  /// Throws a Failure if there is none.
  Breakpoint& numbered(u64 number);
  void remove(u32 number);
  std::span<Breakpoint> all() { return all_; }

  /// Notes which conditions hold already, after the run has been moved or shown. `shown` may be kNone.
  void settle(const Replay& replay, u32 shown);
  /// Those that the next wave stands at.
  std::vector<Hit> reached(const Replay& replay);
  /// Those that this wave's step has just met.
  std::vector<Hit> watched(const Replay& replay, u32 wave);

  void forget() override;
  void observe(Memory& memory, const sim::wave::Access& access, sim::wave::Use use) override;
  void observeUniform(Memory& memory, u64 address, u32 bytes) override;

 private:
  void touch(Breakpoint& watchpoint, u64 address, u32 bytes, Mask lanes);
  bool concerns(const Breakpoint& watchpoint, const Memory& memory, sim::wave::Use use) const;

  std::vector<Breakpoint> all_;
  u32 lastNumber_ = 0;
  sim::Extent group_{};
};

}  // namespace lockstep::debug
