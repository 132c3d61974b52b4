// A host symbol may lie at any distance, so each gets a pointer and a jump through it, in front of the code.
#include "runtime/native_image.h"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>

#include <cstring>
#include <system_error>

#include "jit/library/library.h"
#include "jit/support/strings.h"
#include "runtime/link.h"
#include "targets/backends.h"

// From the compiler's own runtime library.
void* emulatedThreadLocal(void* control) asm("__emutls_get_address");

namespace lockstep::runtime {
namespace {

constexpr u64 kPageSize = 4096;

struct Import {
  std::array<u8, 8> jump = {0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc};  // jmp *2(%rip)
  u64 address = 0;
};

u32* dspControl() {
  static thread_local u32 control = 0;
  return &control;
}

void* ownRoutine(std::string_view name) {
  if (name == "memcpy") return reinterpret_cast<void*>(&std::memcpy);
  if (name == "memmove") return reinterpret_cast<void*>(&std::memmove);
  if (name == "memset") return reinterpret_cast<void*>(&std::memset);
  if (name == "lockstep_dsp_control") return reinterpret_cast<void*>(&dspControl);
  if (name == "__emutls_get_address") return reinterpret_cast<void*>(&emulatedThreadLocal);
  if (library::maths(name, 64) == kNone) return nullptr;
  static void* const maths = dlopen(LIBM_SO, RTLD_LAZY);
  return maths != nullptr ? dlsym(maths, std::string(name).c_str()) : nullptr;
}

Error systemError(std::string_view action) {
  return {Error::Kind::System,
          cat("cannot ", action, " memory for code: ", std::generic_category().message(errno))};
}

}  // namespace

void NativeImage::Unmap::operator()(u8* start) const { munmap(start, size); }

bool NativeImage::supplies(std::string_view name) { return ownRoutine(name) != nullptr; }

Result<NativeImage> NativeImage::load(const isel::Image& image, const Resolver& resolve) {
  std::vector<u32> importOf(image.symbols.size(), kNone);
  u32 importCount = 0;
  u64 alignment = kPageSize;
  for (std::size_t i = 0; i < image.symbols.size(); ++i) {
    if (image.symbols[i].section == isel::SectionId::Undefined) importOf[i] = importCount++;
  }
  for (const isel::Section& section : image.sections) alignment = std::max(alignment, section.alignment);

  SectionAddresses sections{};
  const u64 size = placeSections(image, importCount * sizeof(Import), kPageSize, sections) + alignment;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return systemError("map");
  NativeImage loaded;
  loaded.mapping_ = {static_cast<u8*>(start), Unmap{size}};
  const u64 base = alignUp(std::bit_cast<u64>(start), alignment);
  for (u64& address : sections) address += base;

  auto* imports = std::bit_cast<Import*>(base);
  loaded.addresses_ = symbolAddresses(image, sections, [&](const isel::Symbol& symbol) {
    const u32 number = &symbol - image.symbols.data();
    void* address = resolve ? resolve(symbol.name) : nullptr;
    if (address == nullptr) address = ownRoutine(symbol.name);
    if (address == nullptr && symbol.binding != isel::Symbol::Binding::Weak)
      loaded.unresolved_.push_back(number);
    imports[importOf[number]] = {.address = std::bit_cast<u64>(address)};
    return std::bit_cast<u64>(address);
  });
  const auto redirect = [&](const isel::Relocation& relocation) {
    const u32 import = importOf[relocation.symbol];
    if (import != kNone && relocation.type == R_X86_64_PLT32) return std::bit_cast<u64>(&imports[import]);
    if (import != kNone && relocation.type == R_X86_64_GOTPCREL)
      return std::bit_cast<u64>(&imports[import].address);
    return loaded.addresses_[relocation.symbol];
  };
  static const std::unique_ptr<isel::Target> target = *targets::createBackend(targets::host());
  if (auto error =
          link(image, *target, sections, loaded.addresses_, base, {std::bit_cast<u8*>(base), size}, redirect))
    return *error;

  const u64 readOnly = sections[static_cast<u8>(isel::SectionId::ReadOnly)];
  const u64 writable = sections[static_cast<u8>(isel::SectionId::Data)];
  if (mprotect(imports, readOnly - base, PROT_READ | PROT_EXEC) != 0 ||
      (writable != readOnly &&
       mprotect(std::bit_cast<void*>(readOnly), writable - readOnly, PROT_READ) != 0)) {
    return systemError("protect");
  }
  return loaded;
}

}  // namespace lockstep::runtime
