#pragma once

#include "jit/ir/module.h"
#include "jit/opt/legality.h"

namespace lockstep::opt {

/// What the optimiser knows of the place where the code runs.
struct Machine {
  const Legality& legality;
  /// The lanes of a wave must reconverge where the source has them do so, so control flow keeps its shape.
  bool runsInWaves = false;
  /// A linker may take another object's copy of a function.
  bool usesSystemLinker = false;
  /// The code may go into a shared library, whose names an executable can preempt.
  bool mayBeShared = false;
};

/// What an instruction or a function may do besides giving its result. The default is everything.
struct Effects {
  enum class Reach : u8 { None, Arguments, Any };
  static constexpr Effects none() { return {Reach::None, Reach::None, false, false, false}; }

  /// Nothing but a use of its result makes it run.
  bool isRemovable() const { return writes == Reach::None && !setsErrno && !mayStop; }
  bool captures(std::size_t argument) const { return argument >= 32 || (uncaptured >> argument & 1) == 0; }
  bool writesThrough(std::size_t argument) const {
    return argument >= 32 || (unwritten >> argument & 1) == 0;
  }

  Reach reads = Reach::Any;
  Reach writes = Reach::Any;  ///< Any includes the rounding mode.
  bool setsErrno = false;
  bool mayUnwind = true;
  bool mayStop = true;  ///< The next instruction may never run: it may loop, exit, trap or unwind.
  u32 uncaptured = 0;   ///< A bit for each pointer argument of which no copy outlives it.
  u32 unwritten = 0;
};

/// What callers know of a function.
struct Summary {
  Effects effects;
  const ir::Function* inlinable = nullptr;  ///< The body to copy, if there is one.
  u32 size = 0;                             ///< About how many machine instructions it has.
  u32 coldSize = 0;                         ///< How many of them only report errors or clean up.
  u32 steering = 0;                         ///< A bit for each parameter on which it branches.
  u64 frameBytes = 0;
  bool passesVectors = false;  ///< So its target features matter.
  bool hasMultiplyAdd = false;
};

/// What all functions of a module share while they are optimised.
struct Context {
  Context(const ir::Module& module, const Machine& machine)
      : module(module), machine(machine), layout(machine.legality.layout, module.types) {}

  /// Whether the name may come to stand for a definition that means something else.
  bool mayBeReplaced(const ir::Global& global) const {
    const bool isEquivalent = global.isWeak() || global.linkage == ir::Linkage::AvailableExternally;
    return global.isInterposable() || (machine.mayBeShared && global.isPreemptible() && !isEquivalent);
  }
  /// The function that a constant names, through the aliases that are sure to stay. Else kNone.
  ir::GlobalId functionNamedBy(const ir::Inst& constant) const;
  const Summary& summaryOf(ir::GlobalId function) const {
    return summaries[module.globals[function].function];
  }
  ir::Type indexType(ir::Type pointer) const { return ir::Type::integer(layout.data().scalarBits(pointer)); }

  const ir::Module& module;
  const Machine machine;
  ir::TypeLayout layout;
  std::vector<Summary> summaries = std::vector<Summary>(module.functions.size());
};

inline ir::GlobalId Context::functionNamedBy(const ir::Inst& constant) const {
  const ir::Inst* named = &constant;
  while (named->op == ir::Op::Global) {
    const ir::Global& global = module.globals[named->imm];
    if (global.kind == ir::Global::Kind::Function) return named->imm;
    const bool isAlias = global.kind == ir::Global::Kind::Alias && !global.isIfunc;
    if (!isAlias || mayBeReplaced(global) || !global.unsupported.empty()) break;
    named = &module.constants[global.initializer];
  }
  return kNone;
}

}  // namespace lockstep::opt
