#pragma once

#include "sim/device/binary.h"
#include "sim/device/device.h"
#include "sim/wave/session.h"
#include "sim/wave/source_map.h"

namespace lockstep::sim::device {

/// How to run a launch. Its threads and time limits are in the Launch. Each of these options makes it run on
/// one thread.
struct LaunchOptions {
  bool checks = false;
  /// Shuffles the order of groups and waves.
  std::optional<u64> seed;
  /// Is told of each access to memory.
  wave::Observer* observer = nullptr;
  /// If given, it runs the session, as a tracer does step by step.
  std::function<Outcome(wave::Session&)> drive;
  bool listsFootprint = false;  ///< It needs the checks.
};

struct LaunchReport : LaunchResult {
  /// Root causes come first. If one of them ended the launch, the outcome has no detail.
  std::vector<Finding> findings;
  /// The fault that the outcome's detail tells of, if it has a finding's kind.
  std::optional<Finding> fault;
  std::vector<wave::UsedRange> footprint;  ///< If the options ask for it.
};

/// A binary that is loaded on a device, with variables of its own. Destroying it unloads it, which must
/// happen before its device goes.
class Module {
 public:
  struct Variable {
    u64 address = 0;
    u64 size = 0;
  };

  Module(Device& device, std::shared_ptr<const Binary> binary);

  const Binary& binary() const { return *binary_; }
  const Kernel& kernel(std::string_view name) const { return binary_->kernel(name); }
  /// What one of its kernels needs of the hardware. Throws the refusal of one that was not compiled.
  const isel::KernelInfo& infoOf(const Kernel& kernel) const;
  /// One in global or constant memory, by its symbol or its name in the source.
  Variable variable(std::string_view name) const;

  /// Runs one of its kernels to the end. What the kernel writes stays, also if it traps. Throws a Failure if
  /// the launch does not suit the kernel, and then nothing has run.
  LaunchReport launch(const Kernel& kernel, Launch& launch, const LaunchOptions& options = {});
  /// Sets the same launch up, for the caller to step. The device can run no other while the session lives.
  std::unique_ptr<wave::Session> start(const Kernel& kernel, Launch& launch, const LaunchOptions& options);
  /// Looks up the source lines and instructions of a session's finding.
  Finding describe(const wave::Finding& finding, const Grid& grid) const;
  Finding::Side describe(const wave::Finding::Side& side) const;
  std::optional<Finding> describeStop(const wave::Dispatch& dispatch) const;

  Device& device() const { return device_; }
  const wave::LoadedImage& image() const { return *image_; }
  const wave::SourceMap& source() const;

 private:
  void prepare(const Kernel& kernel, Launch& launch) const;
  void finish(const Kernel& kernel, const wave::Dispatch& dispatch, LaunchReport& report) const;

  Device& device_;
  std::shared_ptr<const Binary> binary_;
  std::unique_ptr<wave::LoadedImage> image_;
  mutable std::unique_ptr<wave::SourceMap> source_;  ///< Made when first needed.
};

/// Runs a kernel in the reference interpreter, which has no device: its buffers are those of the launch.
/// The binary must have been built from IR or source.
LaunchReport launchOnReference(const Binary& binary, const Kernel& kernel, Launch& launch);

}  // namespace lockstep::sim::device
