#pragma once

#include "jit/ir/builder.h"
#include "jit/ir/module.h"
#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "lockstep/builder.h"

namespace lockstep {

/// Handles are checked at once. Types are left to the verifier, which `finish` runs.
///
/// A handle is an index in its low half, and above that its function's global plus one, or `kConstants`. With
/// nothing there, it is a global plus one.
struct [[gnu::visibility("hidden")]] Builder::State {
  static constexpr u64 kConstants = kNone;

  /// A function that `define` began.
  struct Draft {
    std::vector<bool> ended;  ///< For each block.
  };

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
  /// The same for work that makes a constant.
  template <class Work>
  Value makeConstant(const Work& work) {
    return attempt([&] {
      ir::Builder builder(constants);
      return static_cast<Value>(kConstants << 32 | index(work(builder)));
    });
  }
  /// The same for work that ends the current block.
  template <class Work>
  void end(const Work& work) {
    attempt([&] {
      ir::Builder builder = atEnd();
      work(builder);
      draft().ended[block] = true;
    });
  }

  /// The builder's enumerators are in the IR's order, so an offset converts them.
  template <class Enum>
  static u8 numberOf(Enum value, Enum last) {
    if (value > last) badInput("this operation does not exist");
    return static_cast<u8>(value);
  }
  static u8 alignLog2Of(unsigned alignment);
  static ir::Attributes extensionOf(ir::Type type, bool isSigned);
  ir::Type resultTypeOf(Type type) const;
  ir::Type typeOf(Type type) const;
  Type handleOf(ir::Type composite);

  Error placed(Error failure, ir::GlobalId owner, u32 place) const;
  ir::Function& function();
  Draft& draft() { return drafts[module.globals[current].function]; }
  ir::BlockId addBlock();
  ir::Builder atEnd();
  /// Variables join the entry block at any time, so a call that must stay last cannot be there.
  ir::Builder outsideEntry();

  u64 handleOf(u32 local) const { return (u64{current} + 1) << 32 | local; }
  u32 indexOf(u64 handle, std::size_t count, std::string_view what) const;
  /// kNone for any other value.
  ir::GlobalId globalOf(Value value) const;
  bool isConstant(Value value) const;
  /// The constant as a value of `body`.
  ir::Value constantIn(ir::Body& body, Value value);
  ir::Value operand(Value value);
  std::vector<ir::Value> operands(const std::vector<Value>& values);
  ir::BlockId blockOf(Block handle);

  ir::Value slotOf(Variable variable);
  ir::Value newSlot(ir::Type type, u8 alignLog2);
  Value addGlobal(ir::Global global);
  ir::Value call(ir::Builder& b, Value function, const std::vector<Value>& arguments);
  ir::Value callPointer(ir::Builder& b, Value pointer, ir::Type result, const std::vector<Value>& arguments);
  /// Ends the block after `call`, and goes on in a new one.
  Value unwindTo(ir::Builder& b, ir::Value call, Block onThrow);
  void closeDeadBlocks();

  ir::Module module;
  /// These are copied to where they are used: a function that the module's own constants name is never
  /// dropped.
  ir::Body constants;
  std::vector<Draft> drafts;        ///< By function. It has no blocks for any other than those of `define`.
  std::vector<unsigned> depths;     ///< How deeply each composite type nests.
  std::vector<ir::Linkage> stated;  ///< By global, as the included modules had it.
  ir::GlobalId current = kNone;
  ir::BlockId block = 0;
  u32 location = 0;
  std::optional<Error> error;
};

}  // namespace lockstep
