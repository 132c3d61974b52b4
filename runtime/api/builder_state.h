#pragma once

#include "jit/ir/builder.h"
#include "jit/ir/module.h"
#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "lockstep/builder.h"

namespace lockstep {

/// A handle is an index in its low half, and above that its function's global plus one. With nothing there,
/// it is a global plus one.
struct [[gnu::visibility("hidden")]] Builder::State {
  /// What `work` gives, unless it or an earlier call fails.
  template <class Work>
  auto attempt(const Work& work) -> decltype(work()) {
    try {
      if (!error) return work();
    } catch (...) {
      error = placed(currentError(), current, location);
    }
    return decltype(work())();
  }
  /// The same for work that makes a value at the end of the current block.
  template <class Work>
  Value make(const Work& work) {
    return attempt([&] {
      ir::Builder builder = atEnd();
      return static_cast<Value>(handleOf(index(work(builder))));
    });
  }

  /// The same for work that ends the current block.
  template <class Work>
  void end(const Work& work) {
    attempt([&] {
      ir::Builder builder = atEnd();
      work(builder);
      ended[block] = true;
    });
  }

  void checkEnded() const;
  Error placed(Error failure, ir::GlobalId owner, u32 place) const;
  ir::Function& function();
  ir::Builder atEnd();
  u64 handleOf(u32 local) const { return (u64{current} + 1) << 32 | local; }
  u32 indexOf(u64 handle, std::size_t count, std::string_view what) const;
  ir::Value operand(Value value);
  std::vector<ir::Value> operands(const std::vector<Value>& values);
  ir::BlockId blockOf(Block handle);
  ir::Value slotOf(Variable variable);
  ir::Value newSlot(ir::Type type, u8 alignLog2);
  Value addGlobal(ir::Global global);

  ir::Module module;
  ir::GlobalId current = kNone;
  ir::BlockId block = 0;
  std::vector<bool> ended;  ///< For each block of the current function.
  u32 location = 0;
  std::optional<Error> error;
};

}  // namespace lockstep
