#pragma once

#include <span>
#include <string_view>

#include "jit/ir/data_layout.h"
#include "jit/ir/linkage.h"

namespace lockstep::targets {

enum class Family : u8 { X86, Sparc, Mips, Gcn, R600 };

enum Feature : u16 {
  kAvx2 = 1 << 0,
  kBmi = 1 << 1,  ///< BMI, BMI2, LZCNT and MOVBE.
  kPopcnt = 1 << 2,
  kFma = 1 << 3,  ///< FMA and F16C.
  kSparc64 = 1 << 4,
  kPopc = 1 << 5,
  kVis3 = 1 << 6,
  kBigEndianMips = 1 << 7,
  kDsp = 1 << 8,
  kDspR2 = 1 << 9,
};

/// A processor that Lockstep compiles for.
struct TargetSpec {
  bool has(Feature feature) const { return (features & feature) != 0; }
  bool isGpu() const { return family == Family::Gcn || family == Family::R600; }
  ir::DataLayout dataLayout() const;

  std::string_view name;
  Family family;
  u16 features;
  u8 generation;  ///< Of GCN: 1, 2 or 3.
  std::string_view description;
  std::string_view processor;  ///< As llc spells it, if the user named one.
  ir::Linking linking = ir::Linking::InMemory;
};

using ir::Linking;

/// The sixteen named targets, without `host`.
std::span<const TargetSpec> all();
/// This machine.
const TargetSpec& host();
/// Also knows `host` and the aliases. Null for an unknown name.
const TargetSpec* find(std::string_view name);

}  // namespace lockstep::targets
