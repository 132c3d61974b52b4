#include "sim/toolchains/llc/user_flags.h"

#include <algorithm>
#include <sstream>

#include "jit/support/strings.h"
#include "targets/llc_names.h"

namespace lockstep::llc {
namespace {

using targets::TargetSpec;

constexpr int kVectorBits = 128;

/// Of a processor or a feature.
bool impliesSse2(std::string_view name) {
  constexpr std::string_view kStarts[] = {"sse2",    "sse3",    "ssse3",    "sse4",      "avx",   "fma",
                                          "f16c",    "xop",     "pentium4", "pentium-m", "yonah", "prescott",
                                          "nocona",  "core",    "penryn",   "nehalem",   "sandy", "ivy",
                                          "haswell", "skylake", "skx",      "knl",       "atom",  "x86-64",
                                          "k8",      "opteron", "athlon64", "btver",     "bdver", "znver"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

bool runsTriple(const TargetSpec& target, std::string_view triple) {
  constexpr std::string_view kOtherAbis[] = {"-win",    "-mingw", "-cygwin", "-uefi",  "-coff", "-apple",
                                             "-darwin", "-macos", "-ios",    "-macho", "-nacl", "-amdpal",
                                             "x32",     "abin32", "ilp32",   "iamcu",  "code16"};
  const auto isNamed = [&](std::string_view system) { return triple.find(system) != std::string_view::npos; };
  return std::ranges::none_of(kOtherAbis, isNamed) && hasArchitectureOf(target, triple);
}

/// Whether a flag lets llc give other results than the instructions' own flags allow.
bool relaxesFloats(std::string_view name, std::string_view value) {
  if (name == "fp-contract") return value == "fast";
  if (name.starts_with("denormal-fp-math")) return value != "ieee";
  return name.starts_with("enable-") && name.ends_with("-fp-math") && name != "enable-no-trapping-fp-math" &&
         !listsWord("0 false", value);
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
    if ((name == "target-abi" && !runsAbi(target, given)) || (name == "float-abi" && given == "soft"))
      variant.obstacle = cat("this target does not run code for -", name, '=', given);
    const int bits = std::atoi(given.c_str());
    if ((name.ends_with("-vector-bits-min") && bits > kVectorBits) ||
        (name.ends_with("-vector-bits-max") && bits > 0 && bits < kVectorBits))
      variant.obstacle =
          cat("the emulator's vectors have ", kVectorBits, " bits, which -", name, '=', given, " rules out");
    if (!listsWord("mtriple march mcpu mattr", name)) continue;
    variant.namesProcessor |= name == "mcpu";
    std::istringstream values(given);
    variant.mayExceedHost |= target.isNative() && listsWord("mcpu mattr", name);
    for (std::string value; std::getline(values, value, ',');) {
      const bool removes = value.starts_with('-');
      const std::string feature = value.substr(removes || value.starts_with('+') ? 1 : 0);
      if (name == "mattr" && feature == "soft-float") variant.hasSoftFloat = !removes;
      if (name == "mattr" && feature == "wavefrontsize64") variant.hasWideWaves = !removes;
      if (target.isForeignCpu() && !removes && listsWord("mcpu mattr", name))
        variant.mayExceedHost |= isExtension(target, feature);
      if (name == "mcpu" || (name == "mattr" && !removes)) variant.hasSse2 |= impliesSse2(feature);
      // Without these, floats do not travel as the helpers expect.
      const bool runs =
          name == "mattr" ? removes ? !listsWord("sse sse2 x87 64bit", feature) : runsFeature(target, feature)
          : name == "mcpu" ? runsProcessor(target, value)
                           : runsTriple(target, value);
      if (!runs && !value.empty())
        variant.obstacle = cat("this target does not run code for -", name, '=', value);
    }
  }
  return variant;
}

}  // namespace lockstep::llc
