#include "sim/cpu/native_machine.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "jit/support/strings.h"
#include "runtime/load/native_image.h"
#include "runtime/load/own_routines.h"

namespace lockstep::sim {
namespace {

bool isPureRoutine(std::string_view name) {
  constexpr std::string_view kRoutines[] = {"memcpy", "memmove", "memset", "memcmp", "bcmp",
                                            "strlen", "abs",     "labs",   "llabs"};
  return std::ranges::find(kRoutines, name) != std::end(kRoutines);
}

/// Pages with an inaccessible one on either side.
class GuardedPages {
 public:
  static std::optional<GuardedPages> map(u64 size) {
    const u64 page = sysconf(_SC_PAGESIZE);
    size = alignUp(size, page);
    void* start = mmap(nullptr, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return {};
    GuardedPages pages;
    pages.mapping_ = {static_cast<u8*>(start), Unmap{size + 2 * page}};
    pages.usable = {pages.mapping_.get() + page, size};
    if (mprotect(pages.usable.data(), size, PROT_READ | PROT_WRITE) != 0) return {};
    return pages;
  }

  std::span<u8> usable;

 private:
  struct Unmap {
    std::size_t size;
    void operator()(u8* start) const { munmap(start, size); }
  };
  std::unique_ptr<u8, Unmap> mapping_;
};

void armTimer(std::chrono::milliseconds limit) {
  const itimerval timer{.it_value = {limit.count() / 1000, limit.count() % 1000 * 1000}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

class NativeMachine final : public Machine {
 public:
  explicit NativeMachine(HostAccess access) : access_(access) {}

  std::optional<Error> load(const isel::Image& image) override {
    release();
    const auto resolve = [&](const std::string& name) {
      return access_ == HostAccess::WholeProcess || isPureRoutine(name) ? dlsym(RTLD_DEFAULT, name.c_str())
                                                                        : nullptr;
    };
    const bool isStatic = std::ranges::any_of(image.sections, [](const isel::Section& section) {
      return std::ranges::any_of(section.relocations, [](const isel::Relocation& relocation) {
        return relocation.type == R_X86_64_32 || relocation.type == R_X86_64_32S;
      });
    });
    Result<std::unique_ptr<runtime::NativeImage>> loaded =
        runtime::NativeImage::load(image, {.resolve = resolve, .needsLowAddresses = isStatic});
    if (!loaded) return loaded.error();
    image_ = std::move(*loaded);
    return {};
  }

  u64 addressOf(u32 symbol) const override { return std::bit_cast<u64>(image_->addressOf(symbol)); }

  /// An allocation ends as near to a guard page as its alignment lets it. Pages are reused, since mapping
  /// them costs more than most calls.
  Result<u64> allocate(u64 size, u64 alignment, unsigned /*addressSpace*/) override {
    if (used_ == pool_.size()) pool_.emplace_back();
    if (pool_[used_].usable.size() < size + alignment) {
      std::optional<GuardedPages> pages = GuardedPages::map(size + alignment);
      if (!pages)
        return Error(Error::Kind::System, cat("cannot map ", size, " bytes: ", std::strerror(errno)));
      pool_[used_] = std::move(*pages);
    }
    const std::span<u8> usable = pool_[used_++].usable;
    const u64 address = (std::bit_cast<u64>(usable.data()) + usable.size() - size) & ~(alignment - 1);
    std::memset(std::bit_cast<void*>(address), 0, size);
    return address;
  }

  void release() override { used_ = 0; }

  void write(u64 address, std::span<const u8> bytes, unsigned /*addressSpace*/) override {
    std::ranges::copy(bytes, std::bit_cast<u8*>(address));
  }

  void read(u64 address, std::span<u8> bytes, unsigned /*addressSpace*/) override {
    std::copy_n(std::bit_cast<const u8*>(address), bytes.size(), bytes.begin());
  }

  Outcome call(u32 symbol, u64 argument, unsigned /*lanes*/, std::chrono::milliseconds limit) override {
    armTimer(limit);
    std::bit_cast<void (*)(u64)>(image_->addressOf(symbol))(argument);
    armTimer({});
    return {};
  }

 private:
  HostAccess access_;
  std::unique_ptr<runtime::NativeImage> image_;
  std::vector<GuardedPages> pool_;
  std::size_t used_ = 0;
};

}  // namespace

bool processOffers(const std::string& name) {
  return runtime::ownRoutine(name) != nullptr || dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
}

Result<std::unique_ptr<Machine>> openNativeMachine(const targets::TargetSpec& target, HostAccess access) {
  if ((target.features & ~targets::host().features) != 0 || !__builtin_cpu_supports("sse4.1")) {
    return Error(Error::Kind::Unsupported, cat("this processor cannot run ", target.name));
  }
  return std::unique_ptr<Machine>(std::make_unique<NativeMachine>(access));
}

}  // namespace lockstep::sim
