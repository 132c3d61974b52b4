#pragma once

#include <string_view>

#include "jit/ir/module.h"

/// Routines written in IR and compiled like user code. Each of the library's modules is read on first use.
/// In lowered IR a global's id carries its module in the top byte, where 0 is the user's.
namespace lockstep::library {

inline constexpr unsigned kModuleShift = 24;
constexpr bool contains(ir::GlobalId id) { return id >> kModuleShift != 0; }
constexpr ir::GlobalId indexOf(ir::GlobalId id) { return id & lowMask(kModuleShift); }

const ir::Module& moduleOf(ir::GlobalId id);
inline const ir::Function& functionOf(ir::GlobalId id) { return moduleOf(id).functionOf(indexOf(id)); }

/// A global of support.ll, or kNone.
ir::GlobalId support(std::string_view name);
/// The portable meaning of a DSP intrinsic, by its spelling.
ir::GlobalId dsp(std::string_view name);
bool isDsp(ir::GlobalId id);
/// The C library's function of this name for floats of so many bits, or kNone.
ir::GlobalId maths(std::string_view name, unsigned bits);
/// A routine of libgcc.def, or kNone.
ir::GlobalId libgcc(std::string_view name);
/// libatomic's `__atomic_NAME_BYTES`, or with 0 bytes the one that takes a size. kNone if there is none.
ir::GlobalId atomic(std::string_view name, unsigned bytes);
/// A routine of float.ll for the format with so many bits, or kNone.
ir::GlobalId softFloat(std::string_view name, unsigned bits);
/// `udiv` or `urem` for integers of `bits`, a power of two from 32 up.
ir::GlobalId division(bool wantsRemainder, unsigned bits);

}  // namespace lockstep::library
