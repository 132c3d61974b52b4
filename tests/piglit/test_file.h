#pragma once

#include <filesystem>

#include "sim/launch.h"

// piglit's OpenCL program tests, whose format its doc_program.cl describes.
namespace lockstep::piglit {

struct Element {
  u32 bytes = 4;
  u32 lanes = 1;
  bool isFloat = false;
  bool isSigned = false;
};

struct Expectation {
  /// What is wrong with the bytes, or nothing. piglit's own runner takes any number for an expected NaN, and
  /// some tests expect a NaN where OpenCL does not.
  std::string check(std::span<const u8> actual, bool takesAnyForNan) const;

  u32 argument = 0;
  Element element;
  std::vector<u8> bytes;
  double tolerance = 0;
  bool inUlps = false;
};

struct Case {
  std::string name;
  sim::Launch launch;
  std::vector<Expectation> expectations;
};

struct TestFile {
  std::string source;
  std::vector<std::string> options;
  bool needsOpenCl2 = false;
  bool needsImages = false;
  std::vector<Case> cases;
};

/// Throws std::runtime_error.
TestFile readTestFile(const std::filesystem::path& path);

}  // namespace lockstep::piglit
