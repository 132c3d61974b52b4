#include "jit/read/attributes.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "jit/text/keywords.h"
#include "jit/text/spelling.h"

namespace lockstep::read {

using namespace ir;

namespace {

// clang-format off
constexpr std::pair<u8, std::string_view> kCallConvs[] = {
  {0, "ccc"}, {8, "fastcc"}, {9, "coldcc"}, {10, "ghccc"}, {13, "anyregcc"}, {14, "preserve_mostcc"},
  {15, "preserve_allcc"}, {16, "swiftcc"}, {17, "cxx_fast_tlscc"}, {18, "tailcc"}, {19, "cfguard_checkcc"},
  {20, "swifttailcc"}, {21, "preserve_nonecc"}, {64, "x86_stdcallcc"}, {65, "x86_fastcallcc"},
  {66, "arm_apcscc"}, {67, "arm_aapcscc"}, {68, "arm_aapcs_vfpcc"}, {70, "x86_thiscallcc"}, {71, "ptx_kernel"},
  {72, "ptx_device"}, {75, "spir_func"}, {76, "spir_kernel"}, {77, "intel_ocl_bicc"}, {78, "x86_64_sysvcc"},
  {79, "win64cc"}, {80, "x86_vectorcallcc"}, {81, "hhvmcc"}, {82, "hhvm_ccc"}, {83, "x86_intrcc"},
  {87, "amdgpu_vs"}, {88, "amdgpu_gs"}, {89, "amdgpu_ps"}, {90, "amdgpu_cs"}, {91, "amdgpu_kernel"},
  {92, "x86_regcallcc"}, {93, "amdgpu_hs"}, {95, "amdgpu_ls"}, {96, "amdgpu_es"}, {100, "amdgpu_gfx"},
  {104, "amdgpu_cs_chain"}, {105, "amdgpu_cs_chain_preserve"}, {107, "graalcc"}, {124, "amdgpu_gfx_whole_wave"}};
// clang-format on

std::string_view nameOfCallConv(u64 number) {
  const auto* row = std::ranges::find(kCallConvs, number, &std::pair<u8, std::string_view>::first);
  return row != std::end(kCallConvs) ? row->second : "";
}

}  // namespace

void FunctionAttributes::add(std::string_view name, bool isQuoted, std::string_view value) {
  const std::optional<Attr> known = findAttribute(name, isQuoted);
  if (known == Attr::NoBuiltinNamed) value = name.substr(info(*known).name().size());
  if (known) set.add(*known, value);
  if (refusal.empty() && (known ? isRefused(*known, value) : !isQuoted))
    refusal = cat("the attribute ", known ? info(*known).spelling : name);
  if (const std::string_view feature = known == Attr::TargetFeatures ? refusedFeature(value) : "";
      !feature.empty())
    refusal = cat("the target feature ", feature);
}

// Other collectors read tables of frames. These have only their intrinsics, which are refused.
std::string refusalOfCollector(std::string_view name) {
  const bool isHarmless = name == "statepoint-example" || name == "coreclr" || name == "shadow-stack";
  return isHarmless ? "" : cat("the garbage collector ", text::quote(name));
}

u16 callFlagsOf(const AttributeSet& attributes) {
  return (attributes.has(Attr::ReturnsTwice) ? kReturnsTwiceCall : 0) |
         (attributes.has(Attr::NoBuiltin) ? kNoBuiltinCall : 0) |
         (attributes.has(Attr::NoInline) ? kNoInlineCall : 0);
}

void ValueAttributes::addDereferenceable(u64 bytes, bool orNull) {
  if (bytes == 0) return;
  if (orNull && detail.dereferenceable == 0) attributes.flags |= kOrNull;
  if (!orNull) attributes.flags &= ~kOrNull;
  detail.dereferenceable = std::max(detail.dereferenceable, bytes);
}

std::string refusalOfValueAttribute(std::string_view name) {
  const bool isRefused = text::findKeyword(name).kind == text::Tok::RefusedAttribute;
  return isRefused || !findAttribute(name, false) ? cat("the attribute ", name) : "";
}

u32 AttributeDetails::intern(AttributeDetail detail) {
  const u32 next = module_.attributeDetails.size();
  if (detail.ranges.empty()) {
    const auto [entry, isNew] =
        known_.try_emplace({detail.pointee, detail.dereferenceable, detail.excludedClasses}, next);
    if (!isNew) return entry->second;
  }
  module_.attributeDetails.push_back(std::move(detail));
  return next;
}

std::optional<CallConv> findCallConv(u64 number) {
  static constexpr auto kByNumber = [] {
    std::array<std::optional<CallConv>, 128> all{};
    for (const auto& [known, name] : kCallConvs) {
      const text::Keyword& keyword = text::findKeyword(name);
      if (keyword.kind == text::Tok::CallConv) all[known] = static_cast<CallConv>(keyword.meaning);
    }
    return all;
  }();
  return number < kByNumber.size() ? kByNumber[number] : std::nullopt;
}

std::string refusalOfCallConv(u64 number) {
  const std::string_view name = nameOfCallConv(number);
  return cat("the calling convention ", name.empty() ? cat("cc", number) : std::string(name));
}

}  // namespace lockstep::read
