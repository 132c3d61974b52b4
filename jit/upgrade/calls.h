#pragma once

#include <optional>

#include "jit/ir/builder.h"
#include "jit/ir/module.h"
#include "jit/upgrade/intrinsic_names.h"

/// Old and foreign spellings of what the IR can say. This is the one place where reading changes the input.
namespace lockstep::upgrade {

/// A call that a reader is about to add to the builder's body.
struct Call {
  /// The argument's number, if it is a constant.
  std::optional<i64> constantAt(std::size_t position) const;

  ir::Builder& builder;
  ir::Module& module;
  std::string_view name;
  ir::Type result;
  std::vector<ir::Value>& arguments;        ///< One that is defined later lies outside the body.
  const std::vector<ir::Type>& types;       ///< Of the arguments as they were written.
  std::vector<ir::Attributes>& attributes;  ///< The result's, then each argument's.
  /// The strings that a constrained intrinsic has as metadata arguments, which are not among the others.
  std::span<const std::string> words;
};

/// Gives the call the arguments that the intrinsic has today. Returns what is wrong with them, if anything.
std::string_view upgradeArguments(const IntrinsicMeaning& meaning, const Call& call);

/// Adds the instructions that an intrinsic of the kind Respelled stands for. Nothing if the types are wrong.
std::optional<ir::Value> respell(const IntrinsicMeaning& meaning, const Call& call);

/// The part of `respell` for `llvm.experimental.constrained.*`.
std::optional<ir::Value> respellConstrained(const IntrinsicMeaning& meaning, const Call& call);

/// OpenCL's work-item, barrier, fence and atomic functions, by their mangled names. Nothing for another call.
std::optional<ir::Value> respellOpenCl(const Call& call);

/// `llvm.read_register`. A GPU's execution mask is the one register whose value a program can know.
ir::Value readRegister(ir::Builder& builder, std::string_view name, ir::Type result);

/// Whether this is a well-typed call to one of the DSP's lane-wise sums. Their instructions set an overflow
/// flag, yet LLVM declares them free of effects: a call whose result is unused is not executed. Dropping it
/// makes the reference and every target agree on DSPControl.
bool isLaneSum(ir::Intrinsic id, const Call& call);
void dropIfUnused(ir::Body& body, std::span<const ir::Value> calls);

}  // namespace lockstep::upgrade
