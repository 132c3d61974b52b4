#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lockstep::test {

struct ProgramResult {
  int status = 0;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
  double seconds = 0;    ///< Of processor time, user and system.
  double peakBytes = 0;  ///< Resident. Linux counts the peak of the process that started it too.
};

/// Runs a program found on the PATH, with no shell in between.
ProgramResult runProgram(const std::vector<std::string>& words, const std::string& input = {});

/// What a program prints. Throws if it fails.
std::string outputOf(const std::vector<std::string>& words);

std::string readFile(const std::filesystem::path& path);

/// A fresh folder that is removed with the object.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string path(const std::string& name) const { return root_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path root_;
};

}  // namespace lockstep::test
