#include "jit/ir/kernel_abi.h"

#include <algorithm>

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
  return module.flag("amdhsa_code_object_version") == "400" ||
                 module.flag("amdgpu_code_object_version") == "400"
             ? KernelAbi::HsaV4
             : KernelAbi::HsaV5;
}

LaunchRecord launchRecord(Intrinsic pointer, KernelAbi abi) {
  if (pointer == DispatchPacket) return {64, 4, kPacket};
  if (pointer == KernelArguments)
    return abi == KernelAbi::Bare ? LaunchRecord{firstArgumentByte(abi), 4, kBareHeader} : LaunchRecord{};
  if (abi == KernelAbi::HsaV5) return {256, 8, kV5Implicit};
  return abi == KernelAbi::HsaV4 ? LaunchRecord{56, 8, kV4Implicit} : LaunchRecord{16, 4, kMesaImplicit};
}

}  // namespace lockstep::ir
