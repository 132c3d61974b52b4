#pragma once

#include <span>
#include <string>
#include <vector>

#include "isel/image/image.h"
#include "targets/targets.h"

namespace lockstep::test {

/// Something that reads users' bytes, as libFuzzer and the seeded tests drive it.
struct Parser {
  std::string_view name;
  /// Says whether the bytes were accepted. Throws `std::logic_error` if a property does not hold.
  bool (*check)(std::string_view bytes);
  /// Inputs that it accepts.
  std::vector<std::string> (*seeds)();
  std::size_t maxBytes;
};

std::span<const Parser> parsers();

std::vector<std::string> irSeeds();
std::vector<std::string> bitcodeSeeds();
std::vector<std::string> valueSeeds();
std::vector<std::string> objectSeeds();
std::vector<std::string> numPySeeds();
/// The first byte chooses among `kGpus`, and the rest is code.
std::vector<std::string> instructionSeeds();

/// In assembly.cpp, which needs only the assembler.
bool checkAssembly(std::string_view text);
std::vector<std::string> assemblySeeds();

inline constexpr std::string_view kGpus[] = {"tahiti", "hawaii", "tonga", "redwood"};

/// Throws unless all of it compiles.
isel::Image compiled(std::string_view text, const targets::TargetSpec& target);

}  // namespace lockstep::test
