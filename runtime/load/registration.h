#pragma once

#include <memory>

#include "isel/image/object_format.h"
#include "runtime/load/link.h"

namespace lockstep::runtime {

/// Who is told of new code, beside the unwinder.
struct Observers {
  bool debugger = false;
  bool profiler = false;
};

/// Keeps loaded code known to the C++ unwinder and, on request, to gdb and perf.
class Registration {
 public:
  /// `frames` is the image's `.eh_frame` in its final place, with an end mark. With `isIndexed`, unwinders
  /// find them anyway.
  static Result<std::unique_ptr<Registration>> create(const isel::Image& image,
                                                      const isel::ObjectFormat& format,
                                                      const SectionAddresses& sections,
                                                      std::span<const u8> frames, bool isIndexed,
                                                      Observers observers);
  Registration() = default;
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

  /// As gdb's manual lays it out.
  struct DebuggerEntry {
    DebuggerEntry* next = nullptr;
    DebuggerEntry* previous = nullptr;
    const u8* object = nullptr;
    u64 size = 0;
  };

 private:
  std::span<const u8> frames_;
  std::array<void*, 8> record_{};  // libgcc's own, of at most seven words.
  std::vector<u8> object_;
  DebuggerEntry entry_;
};

}  // namespace lockstep::runtime
