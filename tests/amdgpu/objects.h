#pragma once

#include <cstring>

#include "sim/wave/finding.h"
#include "sim/wave/wave_machine.h"

namespace lockstep::test {

using Words32 = std::vector<u32>;

/// A GPU with the object that a compiler or an assembler makes of `input`.
class LoadedObject {
 public:
  LoadedObject(const std::vector<std::string>& command, const std::string& input);

  struct Run {
    sim::LaunchResult result;
    std::vector<Words32> buffers;
    std::vector<sim::wave::Finding> findings;
  };
  /// Runs one group, whose kernel takes the buffers.
  Run launch(const std::string& kernel, u32 items, const std::vector<Words32>& buffers, bool checks = false);

 private:
  isel::Image image_;
  std::unique_ptr<sim::wave::WaveMachine> machine_;
};

/// OpenCL C without a library, by clang.
LoadedObject compiled(const std::string& gpu, u32 lanes, const std::string& source,
                      const std::vector<std::string>& flags = {});

}  // namespace lockstep::test
