#pragma once

#include "jit/ir/data_layout.h"
#include "jit/ir/module.h"

namespace lockstep::sim::device {

/// A flag for an alloca that needs no checks, such as one of a library's function.
inline constexpr ir::InstFlag kTrusted = ir::kWithinGroup;

/// The alloca that `pointer` is, in any address space, or else no value.
ir::Value slotOf(const ir::Function& function, ir::Value pointer);
/// What is left of `pointer` without its offsets and casts.
ir::Value baseOf(const ir::Function& function, ir::Value pointer);
bool startsLifetime(const ir::Inst& inst);

/// The operands through which an instruction reaches memory.
std::span<const ir::Value> pointersOf(const ir::Function& function, const ir::Inst& inst);

/// How many bytes it reaches there, or 0 if that is not constant.
u64 bytesOf(const ir::Function& function, const ir::TypeLayout& layout, const ir::Inst& access);
/// 0 if that is not constant.
u64 sizeOfSlot(const ir::Function& function, const ir::TypeLayout& layout, ir::Value slot);

/// How far a pointer is from its base: the sum of some indices, each times its stride.
std::vector<std::pair<ir::Value, u64>> termsOf(const ir::Function& function, const ir::Module& module,
                                               const ir::TypeLayout& layout, ir::Value pointer,
                                               u64& constant);

/// The indices of `pointer` that could run from a member or a row into the next, each with its limit.
std::vector<std::pair<ir::Value, u64>> innerIndicesOf(const ir::Function& function, const ir::Module& module,
                                                      ir::Value pointer);

/// The allocas that a kernel could misuse, in the order of the text. Each of the others is only accessed at
/// fixed places inside it, which on every path are written first.
std::vector<ir::Value> riskySlots(const ir::Function& function, const ir::Module& module,
                                  const ir::TypeLayout& layout);

/// Those of them that are small arrays, whose addresses go nowhere but into loads and stores.
std::vector<ir::Value> indexedSlots(const ir::Function& function, const ir::Module& module,
                                    const ir::TypeLayout& layout);

/// Replaces the loads of pointers that can only have come from one store. Unoptimised code keeps `this`,
/// references and captures in slots, which hides what they point to.
void forwardPointers(ir::Function& function, const ir::Module& module, const ir::TypeLayout& layout);

}  // namespace lockstep::sim::device
