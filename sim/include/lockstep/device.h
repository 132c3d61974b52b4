#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "lockstep/finding.h"

namespace lockstep::sim {

/// How a call or a launch ended.
struct Reply {
  enum class Kind : std::uint8_t { Returned, Trap, Timeout };
  explicit operator bool() const { return kind == Kind::Returned; }

  Kind kind = Kind::Returned;
  std::string detail;  ///< The fault, and where it happened.
  std::string result;  ///< As the command line writes it, with integers signed. Empty if there is none.
};

/// Unused dimensions are 1.
struct LaunchSize {
  std::array<std::uint32_t, 3> global{1, 1, 1};
  std::array<std::uint32_t, 3> local{1, 1, 1};
};

/// A vector, array or span whose elements can be copied as bytes.
template <class Range>
concept PlainRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                     std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

/// A range of a device's memory. Copies and parts of it share the memory, which is freed with the last of
/// them. Offsets and sizes are in bytes.
class LOCKSTEP_API DeviceBuffer {
 public:
  /// What a pointer to it holds. Another buffer or a struct may carry it to a kernel.
  std::uint64_t address() const { return address_; }
  std::uint64_t size() const { return size_; }
  /// The part from `offset`, which has `size` bytes or else all the rest.
  Result<DeviceBuffer> part(std::uint64_t offset, std::optional<std::uint64_t> size = {}) const;

  /// These three start at the buffer's first byte, and fail if it is too small.
  template <PlainRange Range>
  [[nodiscard]] std::optional<Error> write(const Range& elements) const {
    return writeBytes(std::as_bytes(std::span(elements)));
  }
  template <PlainRange Range>
  [[nodiscard]] std::optional<Error> read(Range&& elements) const {
    return readBytes(std::as_writable_bytes(std::span(elements)));
  }
  [[nodiscard]] std::optional<Error> copyFrom(const DeviceBuffer& source) const;

  /// Repeats the value through the whole buffer.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::optional<Error> fill(const T& value) const {
    return fillBytes(std::as_bytes(std::span(&value, 1)));
  }
  /// As many elements as it holds.
  template <class T>
  Result<std::vector<T>> read() const {
    std::vector<T> elements(size_ / sizeof(T));
    if (std::optional<Error> error = read(elements)) return *std::move(error);
    return elements;
  }

 private:
  friend class Device;
  friend class DeviceModule;
  struct State;
  DeviceBuffer(std::shared_ptr<State> state, std::uint64_t address, std::uint64_t size)
      : state_(std::move(state)), address_(address), size_(size) {}

  std::optional<Error> writeBytes(std::span<const std::byte> bytes) const;
  std::optional<Error> readBytes(std::span<std::byte> bytes) const;
  std::optional<Error> fillBytes(std::span<const std::byte> pattern) const;

  std::shared_ptr<State> state_;
  std::uint64_t address_;
  std::uint64_t size_;
};

/// For a parameter that points to so many bytes of each work-group's local memory.
struct LocalMemory {
  std::uint64_t bytes = 0;
};

/// What is passed for one parameter of a kernel.
class KernelArgument {
 public:
  KernelArgument(DeviceBuffer buffer) : kind_(Kind::Buffer), buffer_(std::move(buffer)) {}
  KernelArgument(LocalMemory local) : kind_(Kind::Local), localBytes_(local.bytes) {}
  KernelArgument(std::nullptr_t) : kind_(Kind::Null) {}
  /// A number of the parameter's own type, or a struct or `std::array` with the parameter's bytes.
  template <class T>
    requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T>)
  KernelArgument(const T& value)
      : kind_(std::is_floating_point_v<T> ? Kind::Float
              : std::is_integral_v<T>     ? Kind::Integer
                                          : Kind::Bytes),
        bytes_(reinterpret_cast<const std::uint8_t*>(&value),
               reinterpret_cast<const std::uint8_t*>(&value + 1)) {}
  /// A value whose size is known only at run time.
  static KernelArgument ofBytes(std::span<const std::uint8_t> bytes) {
    KernelArgument argument(nullptr);
    argument.kind_ = Kind::Bytes;
    argument.bytes_.assign(bytes.begin(), bytes.end());
    return argument;
  }

 private:
  friend class DeviceModule;
  enum class Kind : std::uint8_t { Buffer, Local, Null, Integer, Float, Bytes };

  Kind kind_;
  std::optional<DeviceBuffer> buffer_;
  std::uint64_t localBytes_ = 0;
  std::vector<std::uint8_t> bytes_;
};

struct BuildOptions {
  /// Compiles for the checks, which the module's launches then run.
  bool checks = false;
  /// For clang, such as `-DTILE=16` or `-cl-std=CL2.0`.
  std::vector<std::string> clangArguments = {};
  /// The llc that compiles the IR, such as `llc-19`. Empty for Lockstep's own back end.
  std::string llc = {};
  std::vector<std::string> llcArguments = {};
};

struct LaunchOptions {
  /// Whether to look for bugs. The default is as the module was built.
  std::optional<bool> checks = {};
  /// Runs the groups and waves in an order that it chooses.
  std::optional<std::uint64_t> seed = {};
  /// 0 for all that the host has. A launch with checks or a seed runs one.
  unsigned threads = 0;
  double seconds = 60;
  /// The size of HIP's `extern __shared__` array.
  std::uint32_t sharedBytes = 0;
};

struct LaunchReport {
  /// Whether the kernel ran to its end, and the checks found nothing.
  explicit operator bool() const { return ending == Reply::Kind::Returned && findings.empty(); }

  Reply::Kind ending = Reply::Kind::Returned;
  std::string detail;  ///< The fault that ended it, unless that is one of the findings.
  std::vector<Finding> findings;
};

struct KernelDescription {
  struct Parameter {
    enum class Kind : std::uint8_t { Value, GlobalPointer, LocalPointer };

    Kind kind = Kind::Value;
    std::uint32_t size = 0;
    std::string name;  ///< The name and the type are as in the source, and empty if unknown.
    std::string type;
    std::string scalar;  ///< The number that it is or points to, such as `i32`. Empty if that is not known.
  };

  std::string name;  ///< As in the source.
  std::string symbol;
  /// Nothing for a mesa3d, bare or R600 object, which does not list them.
  std::optional<std::vector<Parameter>> parameters;
};

/// Kernels and variables on a device. It is unloaded with the last of its copies and of its variables.
class LOCKSTEP_API DeviceModule {
 public:
  std::vector<KernelDescription> kernels() const;
  /// By its name or its symbol.
  Result<KernelDescription> kernel(std::string_view name) const;
  /// One in global or constant memory.
  Result<DeviceBuffer> variable(std::string_view name) const;
  /// clang's warnings.
  const std::string& log() const;

  /// The work-group that the kernel requires, or else a usual one that divides the grid.
  Result<std::array<std::uint32_t, 3>> groupSizeFor(std::string_view kernel,
                                                    const std::array<std::uint32_t, 3>& global) const;
  /// Runs a kernel, by its name or its symbol, and waits for it. An error means that nothing ran.
  Result<LaunchReport> launch(std::string_view kernel, const LaunchSize& size,
                              const std::vector<KernelArgument>& arguments,
                              const LaunchOptions& options = {}) const;

 private:
  friend class Device;
  struct State;
  explicit DeviceModule(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

/// A simulated GPU. Copies stand for the same one, which lasts as long as any of its buffers or modules.
/// One thread at a time may use it and them.
class LOCKSTEP_API Device {
 public:
  /// By its name on the command line, such as `tonga`.
  static Result<Device> open(std::string_view target);

  /// 8, or 4 on redwood.
  unsigned pointerBytes() const;

  /// Memory that reads as zeros, but that the checks take as unset. Findings call it by `name`.
  Result<DeviceBuffer> allocate(std::uint64_t bytes, std::string name = "a buffer") const;
  /// A new buffer with a copy of the elements.
  template <PlainRange Range>
  Result<DeviceBuffer> upload(const Range& elements, std::string name = "a buffer") const {
    Result<DeviceBuffer> buffer = allocate(std::span(elements).size_bytes(), std::move(name));
    if (std::optional<Error> error = buffer ? buffer->write(elements) : std::nullopt)
      return *std::move(error);
    return buffer;
  }

  /// OpenCL C (`.cl`), HIP (`.hip`), IR, an object or a bundle. If clang fails, the error has its messages.
  Result<DeviceModule> loadFile(const std::string& path, const BuildOptions& options = {}) const;
  /// The same from memory. The ending of `name` tells the language of source.
  Result<DeviceModule> load(std::string_view bytes, const std::string& name,
                            const BuildOptions& options = {}) const;

 private:
  struct State;
  explicit Device(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace lockstep::sim
