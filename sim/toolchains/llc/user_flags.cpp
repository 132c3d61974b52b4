#include "sim/toolchains/llc/user_flags.h"

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"
#include "targets/amd_processors.h"

namespace lockstep::llc {
namespace {

using targets::Family;
using targets::TargetSpec;

bool lists(std::string_view names, std::string_view name) {
  return cat(' ', names, ' ').find(cat(' ', name, ' ')) != std::string::npos;
}

bool runsTriple(const TargetSpec& target, std::string_view triple) {
  constexpr std::string_view kOtherAbis[] = {"-win",   "-mingw",  "-cygwin", "-uefi", "-coff",
                                             "-apple", "-darwin", "-macos",  "-ios",  "-macho",
                                             "-nacl",  "-amdpal", "x32",     "abin32"};
  const auto isNamed = [&](std::string_view system) { return triple.find(system) != std::string_view::npos; };
  return std::ranges::none_of(kOtherAbis, isNamed) && hasArchitectureOf(target, triple);
}

bool runsProcessor(const TargetSpec& target, std::string_view name) {
  if (target.isGpu()) {
    const targets::AmdProcessor* processor = targets::findAmdProcessor(name);
    return processor && processor->target == target.name && name != "r600";
  }
  if (target.family == Family::Mips) return lists("generic mips2 mips32 mips32r2 mips32r3 mips32r5", name);
  if (target.family != Family::Sparc || lists("generic v7 v8 supersparc hypersparc leon2", name)) return true;
  if (name == "niagara4") return target.has(targets::kVis3);
  return target.features != 0 && lists("v9 ultrasparc ultrasparc3 niagara niagara2 niagara3", name);
}

/// Most features of a GPU only steer llc. The rest claim something of the hardware.
bool runsGpuFeature(const TargetSpec& target, std::string_view name) {
  if (lists("16-bit-insts gfx8-insts dpp sdwa s-memrealtime", name)) return target.name == "tonga";
  if (lists("ci-insts flat-address-space", name)) return target.name == "tonga" || target.name == "hawaii";
  if (name.ends_with("-insts")) return lists("image-insts extended-image-insts mad-mac-f32-insts", name);
  return !name.starts_with("unaligned-") && !name.ends_with("flat-scratch") && name != "wavefrontsize32";
}

bool runsFeature(const TargetSpec& target, std::string_view name) {
  if (target.isGpu()) return runsGpuFeature(target, name);
  if (target.family == Family::Mips) {
    return lists(
               "mips2 mips32 mips32r2 soft-float noabicalls nooddspreg fpxx nomadd4 long-calls strict-align",
               name) ||
           (target.has(targets::kDsp) && lists("dsp dspr2", name));
  }
  if (target.family != Family::Sparc || lists("soft-float soft-mul-div no-fmuls no-fsmuld", name))
    return true;
  if (name == "vis3") return target.has(targets::kVis3);
  return target.features != 0 && lists("v9 v8plus deprecated-v8 popc vis vis2 hard-quad-float", name);
}

/// Whether a flag lets llc give other results than the instructions' own flags allow.
bool relaxesFloats(std::string_view name, std::string_view value) {
  if (name == "fp-contract") return value == "fast";
  if (name.starts_with("denormal-fp-math")) return value != "ieee";
  return name.starts_with("enable-") && name.ends_with("-fp-math") && name != "enable-no-trapping-fp-math" &&
         !lists("0 false", value);
}

}  // namespace

std::string_view nameOfFlag(std::string_view flag) {
  flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
  return flag.substr(0, flag.starts_with('O') ? 1 : flag.find('='));
}

bool hasArchitectureOf(const TargetSpec& target, std::string_view triple) {
  const std::string_view arch = triple.substr(0, triple.find('-'));
  switch (target.family) {
    case Family::X86: return lists("x86_64 amd64", arch) || triple == "x86-64";
    case Family::Sparc: return lists(target.has(targets::kSparc64) ? "sparcv9 sparc64" : "sparc", arch);
    case Family::Mips: return arch == (target.has(targets::kBigEndianMips) ? "mips" : "mipsel");
    case Family::Gcn: return arch == "amdgcn";
    case Family::R600: return arch == "r600";
  }
  return false;
}

Variant variantOf(const TargetSpec& target, std::span<const std::string> flags) {
  Variant variant;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string_view name = nameOfFlag(flags[i]);
    const std::size_t equals = flags[i].find('=');
    const bool isApart = equals == std::string::npos && i + 1 < flags.size() &&
                         (name == "mattr" || !flags[i + 1].starts_with('-'));
    const std::string given = isApart ? flags[++i] : flags[i].substr(equals + 1);
    if (relaxesFloats(name, given))
      variant.obstacle =
          cat('-', name, " changes what floats give; put fast-math flags on the instructions instead");
    if ((name == "target-abi" && given != "o32") || (name == "float-abi" && given == "soft"))
      variant.obstacle = cat("this target does not run code for -", name, '=', given);
    if (!lists("mtriple march mcpu mattr", name)) continue;
    variant.namesProcessor |= name == "mcpu";
    std::istringstream values(given);
    variant.mayExceedHost |= target.family == Family::X86 && lists("mcpu mattr", name);
    for (std::string value; std::getline(values, value, ',');) {
      const bool removes = value.starts_with('-');
      const std::string feature = value.substr(removes || value.starts_with('+') ? 1 : 0);
      if (name == "mattr" && feature == "soft-float") variant.hasSoftFloat = !removes;
      // Without these, floats do not travel as the helpers expect.
      const bool runs = name == "mattr"
                            ? removes ? !lists("sse sse2 x87 64bit", feature) : runsFeature(target, feature)
                        : name == "mcpu" ? runsProcessor(target, value)
                                         : runsTriple(target, value);
      if (!runs && !value.empty())
        variant.obstacle = cat("this target does not run code for -", name, '=', value);
    }
  }
  return variant;
}

}  // namespace lockstep::llc
