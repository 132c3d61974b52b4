#include "sim/llc/user_flags.h"

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"

namespace lockstep::llc {
namespace {

using targets::Family;
using targets::TargetSpec;

bool lists(std::string_view names, std::string_view name) {
  return cat(' ', names, ' ').find(cat(' ', name, ' ')) != std::string::npos;
}

bool runsTriple(const TargetSpec& target, std::string_view triple) {
  const auto isNamed = [&](std::string_view system) { return triple.find(system) != std::string_view::npos; };
  const std::string_view arch = triple.substr(0, triple.find('-'));
  if (std::ranges::any_of(std::array{"-win", "-mingw", "-cygwin", "-darwin", "-macos", "-amdpal", "x32"},
                          isNamed))
    return false;
  switch (target.family) {
    case Family::X86: return lists("x86_64 amd64", arch) || triple == "x86-64";
    case Family::Sparc: return lists(target.has(targets::kSparc64) ? "sparcv9 sparc64" : "sparc", arch);
    case Family::Mips: return arch == (target.has(targets::kBigEndianMips) ? "mips" : "mipsel");
    default: return arch == (target.family == Family::Gcn ? "amdgcn" : "r600");
  }
}

/// An object for a GPU names its processor, and is refused when it is read.
bool runsProcessor(const TargetSpec& target, std::string_view name) {
  if (target.family == Family::Mips) return lists("generic mips2 mips32 mips32r2 mips32r3 mips32r5", name);
  if (target.family != Family::Sparc || lists("generic v7 v8 supersparc hypersparc leon2", name)) return true;
  if (name == "niagara4") return target.has(targets::kVis3);
  return target.features != 0 && lists("v9 ultrasparc ultrasparc3 niagara niagara2 niagara3", name);
}

bool runsFeature(const TargetSpec& target, std::string_view name) {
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
    if (!lists("mtriple march mcpu mattr", name)) continue;
    std::istringstream values(given);
    variant.mayExceedHost |= target.family == Family::X86 && lists("mcpu mattr", name);
    for (std::string value; std::getline(values, value, ',');) {
      const bool removes = value.starts_with('-');
      const std::string feature = value.substr(removes || value.starts_with('+') ? 1 : 0);
      if (name == "mattr" && feature == "soft-float") variant.hasSoftFloat = !removes;
      // Without these, floats do not travel as the helpers expect.
      const bool runs = name == "mattr"
                            ? removes ? !lists("sse sse2 x87", feature) : runsFeature(target, feature)
                        : name == "mcpu" ? runsProcessor(target, value)
                                         : runsTriple(target, value);
      if (!runs && !value.empty())
        variant.obstacle = cat("this target does not run code for -", name, '=', value);
    }
  }
  return variant;
}

}  // namespace lockstep::llc
