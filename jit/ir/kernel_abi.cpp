#include "jit/ir/kernel_abi.h"

#include <algorithm>
#include <charconv>

#include "jit/ir/attributes.h"
#include "jit/ir/module.h"

namespace lockstep::ir {
namespace {

using enum Intrinsic;
using Field = LaunchRecord::Field;

constexpr Field kPacket[] = {{2, 2, Dimensions},  {4, 2, LocalSizeX},   {6, 2, LocalSizeY},
                             {8, 2, LocalSizeZ},  {12, 4, GlobalSizeX}, {16, 4, GlobalSizeY},
                             {20, 4, GlobalSizeZ}};
constexpr Field kBareHeader[] = {{0, 4, GroupCountX},  {4, 4, GroupCountY},  {8, 4, GroupCountZ},
                                 {12, 4, GlobalSizeX}, {16, 4, GlobalSizeY}, {20, 4, GlobalSizeZ},
                                 {24, 4, LocalSizeX},  {28, 4, LocalSizeY},  {32, 4, LocalSizeZ}};
constexpr Field kMesaImplicit[] = {
    {0, 4, Dimensions}, {4, 4, GlobalOffsetX}, {8, 4, GlobalOffsetY}, {12, 4, GlobalOffsetZ}};
constexpr Field kV4Implicit[] = {{0, 8, GlobalOffsetX}, {8, 8, GlobalOffsetY}, {16, 8, GlobalOffsetZ}};
constexpr Field kV5Implicit[] = {{0, 4, GroupCountX},    {4, 4, GroupCountY},    {8, 4, GroupCountZ},
                                 {12, 2, LocalSizeX},    {14, 2, LocalSizeY},    {16, 2, LocalSizeZ},
                                 {18, 2, std::nullopt},  {20, 2, std::nullopt},  {22, 2, std::nullopt},
                                 {40, 8, GlobalOffsetX}, {48, 8, GlobalOffsetY}, {56, 8, GlobalOffsetZ},
                                 {64, 2, Dimensions}};

bool readsPacket(const Function& function) {
  return std::ranges::any_of(function.insts, [](const Inst& inst) {
    return inst.op == Op::Intrinsic && intrinsicOf(inst) == DispatchPacket;
  });
}

}  // namespace

KernelAbi kernelAbiOf(const Module& module) {
  const auto names = [&](std::string_view system) { return module.triple.find(system) != std::string::npos; };
  if (names("mesa3d")) return KernelAbi::Mesa;
  if (!names("amdhsa") && std::ranges::none_of(module.functions, readsPacket)) return KernelAbi::Bare;
  return codeObjectVersionOf(module) < 5 ? KernelAbi::HsaV4 : KernelAbi::HsaV5;
}

u32 codeObjectVersionOf(const Module& module) {
  u32 hundredths = 500;
  for (const char* key : {"amdgpu_code_object_version", "amdhsa_code_object_version"}) {
    const std::string_view flag = module.flag(key);
    std::from_chars(flag.begin(), flag.end(), hundredths);
  }
  return hundredths / 100;
}

u32 numberOf(const Function& function, Attr attribute, unsigned position) {
  const std::string_view list = function.attrs.value(attribute);
  std::size_t start = 0;
  for (; position != 0; --position) start = std::min(list.find(',', start), list.size()) + 1;
  start = std::min(list.find_first_not_of(' ', start), list.size());
  u32 number = 0;
  std::from_chars(list.begin() + start, list.end(), number);
  return number;
}

u32 maxGroupSizeOf(const Function& function) { return numberOf(function, Attr::AmdgpuFlatWorkGroupSize, 1); }

// From gfx10 on, 32 is the default.
bool hasNarrowWaves(const Function& function, std::string_view processor) {
  const AttributeSet& attributes = function.attrs;
  if (const std::optional<bool> asked = targetFeature(attributes, "wavefrontsize32")) return *asked;
  if (attributes.has(Attr::TargetCpu)) processor = attributes.value(Attr::TargetCpu);
  return processor.starts_with("gfx1") && !targetFeature(attributes, "wavefrontsize64").value_or(false);
}

std::vector<std::string> sourceTypesOf(const Module& module, const Function& kernel) {
  const std::span<const MetadataOperand> resolved =
      module.metadataOf(kernel, MetadataKind::KernelArgBaseType);
  std::vector<std::string> types;
  for (const MetadataOperand& written : module.metadataOf(kernel, MetadataKind::KernelArgType)) {
    // A vector's short name says more than what it resolves to.
    const std::size_t i = types.size();
    const bool resolves = i < resolved.size() && resolved[i].text.find("__attribute__") == std::string::npos;
    const std::string& type = resolves ? resolved[i].text : written.text;
    types.push_back(type.substr(type.rfind(' ') + 1));
  }
  return types;
}

const AxisQuery* axisQueryOf(Intrinsic id) {
  static constexpr AxisQuery kQueries[] = {
      {GetGlobalId, WorkItemX, 0},        {GetLocalId, WorkItemX, 0},      {GetGroupId, WorkGroupX, 0},
      {GetLocalSize, LocalSizeX, 1},      {GetGroupCount, GroupCountX, 1}, {GetGlobalSize, GlobalSizeX, 1},
      {GetGlobalOffset, GlobalOffsetX, 0}};
  const auto* found = std::ranges::find(kQueries, id, &AxisQuery::id);
  return found != std::end(kQueries) ? found : nullptr;
}

LaunchRecord launchRecord(Intrinsic pointer, KernelAbi abi) {
  if (pointer == DispatchPacket) return {64, 4, kPacket};
  if (pointer == KernelArguments)
    return abi == KernelAbi::Bare ? LaunchRecord{firstArgumentByte(abi), 4, kBareHeader} : LaunchRecord{};
  if (abi == KernelAbi::HsaV5) return {256, 8, kV5Implicit};
  return abi == KernelAbi::HsaV4 ? LaunchRecord{56, 8, kV4Implicit} : LaunchRecord{16, 4, kMesaImplicit};
}

}  // namespace lockstep::ir
