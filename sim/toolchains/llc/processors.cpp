#include "sim/toolchains/llc/processors.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "targets/llc_names.h"

namespace lockstep::llc {
namespace {

using ir::Attr;

constexpr std::string_view kLevel3Features = "+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+popcnt";

/// What clang writes when it is asked for nothing.
bool isBaseline(const ir::AttributeSet& attributes) {
  const std::string_view features = attributes.value(Attr::TargetFeatures);
  constexpr std::string_view kBaseline =
      "+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87";  // Older ones lack the first two.
  return attributes.value(Attr::TargetCpu) == "x86-64" && kBaseline.ends_with(features);
}

}  // namespace

void addProcessorsToTarget(ir::Module& module, const targets::TargetSpec& target, const Variant& flags) {
  const bool isForeign = !module.triple.empty() && !hasArchitectureOf(target, module.triple);
  for (ir::Function& function : module.functions) {
    ir::AttributeSet& attributes = function.attrs;
    if (isForeign || isBaseline(attributes)) attributes.remove(Attr::TargetFeatures);
    if (isForeign || flags.namesProcessor || attributes.value(Attr::TargetCpu) == "x86-64")
      attributes.remove(Attr::TargetCpu);
    if (!attributes.has(Attr::TargetCpu) || !target.has(targets::kAvx2)) continue;
    // The function's processor overrides -mcpu=x86-64-v3, so state that level's features.
    const std::string own(attributes.value(Attr::TargetFeatures));
    attributes.remove(Attr::TargetFeatures);
    attributes.add(Attr::TargetFeatures, cat(own, own.empty() ? "" : ",", kLevel3Features));
  }
}

void settleWaveSize(ir::Module& module, const targets::TargetSpec& target, const Variant& flags) {
  const auto isWide = [](const ir::Function& function) {
    return targetFeature(function.attrs, "wavefrontsize64").value_or(false);
  };
  if (target.gpu.waveLanes != 32 || (!flags.hasWideWaves && std::ranges::none_of(module.functions, isWide)))
    return;
  for (ir::Function& function : module.functions) {
    if (!function.hasBody() || isWide(function) ||
        targetFeature(function.attrs, "wavefrontsize32").value_or(false))
      continue;
    const std::string own(function.attrs.value(Attr::TargetFeatures));
    function.attrs.remove(Attr::TargetFeatures);
    function.attrs.add(Attr::TargetFeatures, cat(own, own.empty() ? "" : ",", "+wavefrontsize64"));
  }
}

Variant variantOf(const targets::TargetSpec& target, const ir::Function& function) {
  const ir::AttributeSet& attributes = function.attrs;
  std::vector<std::string> flags;
  if (attributes.has(Attr::TargetCpu)) flags.push_back(cat("-mcpu=", attributes.value(Attr::TargetCpu)));
  if (attributes.has(Attr::TargetFeatures))
    flags.push_back(cat("-mattr=", attributes.value(Attr::TargetFeatures)));
  Variant variant = variantOf(target, flags);
  variant.mayExceedHost &= !isBaseline(attributes);
  if (!variant.obstacle.empty()) variant.obstacle += ", which the function's attributes ask for";
  return variant;
}

}  // namespace lockstep::llc
