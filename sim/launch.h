#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/machine.h"

namespace lockstep::ir {
struct Function;
struct Module;
}  // namespace lockstep::ir

namespace lockstep::sim {

using Extent = std::array<u32, 3>;

/// The work-items of a launch. Each global size is a multiple of the local one, unless `isUniform` is false.
struct Grid {
  u32 groupsAlong(unsigned axis) const { return divideUp(u64{global[axis]}, local[axis]); }
  Extent groups() const { return {groupsAlong(0), groupsAlong(1), groupsAlong(2)}; }
  u64 groupCount() const { return u64{groups()[0]} * groups()[1] * groups()[2]; }
  u32 groupSize() const { return local[0] * local[1] * local[2]; }

  u32 dimensions = 1;
  Extent global{1, 1, 1};
  Extent local{1, 1, 1};
  Extent offset{};
  bool isUniform = true;  ///< Otherwise the last group along an axis may be smaller.
};

struct LaunchArgument {
  enum class Kind : u8 {
    Value,  ///< `bytes` as they lie in memory.
    /// A pointer to `bytes`, which are global memory for this launch alone, and hold its results afterwards.
    Buffer,
    Local,  ///< A pointer to `size` bytes of each group's local memory.
    Null,
    Inside,   ///< A pointer `size` bytes into the buffer of argument `buffer`.
    Address,  ///< A pointer to `address` in the device's own memory.
  };

  Kind kind = Kind::Value;
  std::string name;  ///< For messages, such as `%out` or `argument 2`.
  std::vector<u8> bytes;
  u64 size = 0;
  u32 buffer = 0;
  u32 alignment = 0;        ///< Of a value. Needed only by a kernel that does not list its arguments.
  bool hasPadding = false;  ///< A buffer's elements may be structs or vectors of three.
  u64 address = 0;
  bool isReadOnly = false;  ///< The kernel must not write what an address points into.
};

struct Launch {
  std::string kernel;
  Grid grid;
  std::vector<LaunchArgument> arguments;
  u32 dynamicLocalBytes = 0;  ///< For HIP's `extern __shared__`, which follows the kernel's variables.
  /// What each work-item gets beyond its kernel's own stack, if the kernel cannot tell how much it needs. The
  /// hardware's limit still holds.
  u32 dynamicStackBytes = kNone;
  unsigned threads = 1;  ///< With one, every run is the same.
  std::chrono::milliseconds limit{60'000};
  /// The time limit for each group, or 0 for none.
  std::chrono::milliseconds groupLimit{0};
  /// Whether an index past the last register traps. Hardware reads the first register then, and writes none.
  bool trapsOnRegisterIndex = true;
  /// Told now and then how many groups have finished, on the thread that called `launch`.
  std::function<void(u64 groups)> progress;
  /// Gets the text of each `printf`. Without it, the text goes to the process's standard output or error.
  std::function<void(std::string_view text, bool isError)> print;
  bool isCooperative = false;  ///< All groups run at once, and may wait for each other.
};

/// By mnemonic, how often waves ran each instruction whose result may differ from the hardware's.
using Approximations = std::map<std::string, u64>;

struct LaunchResult {
  Outcome outcome;
  u64 instructions = 0;  ///< Summed over waves. R600 counts bundles, and the reference IR instructions.
  Approximations approximations;
};

/// A place where whole kernels run.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// An error means that the launch does not suit the kernel, and that nothing ran.
  virtual Result<LaunchResult> launch(Launch& launch) = 0;
};

inline constexpr u32 kMaxGroupSize = 1024;

/// Refuses a grid that no GPU can run.
std::optional<Error> checkGrid(const Grid& grid);
/// Refuses a group that the kernel was not compiled for. Zeros stand for any.
std::optional<Error> checkGroupSize(std::string_view kernel, const Extent& required, u32 most,
                                    const Grid& grid);
/// Refuses a launch that the IR rules out, or that would need the module's constructors to have run.
std::optional<Error> checkLaunch(const ir::Module& module, const ir::Function& kernel, const Grid& grid);

/// As `64,1,1`.
std::string spell(const Extent& extent, unsigned dimensions = 3);

}  // namespace lockstep::sim
