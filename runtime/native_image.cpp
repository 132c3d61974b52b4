// A host symbol may lie at any distance, so each gets a pointer and a jump through it, in front of the code.
#include "runtime/native_image.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elf.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <system_error>

#include "jit/library/library.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "runtime/link.h"
#include "targets/backends.h"

// From the compiler's own runtime library.
void* emulatedThreadLocal(void* control) asm("__emutls_get_address");

// From the same library, for __builtin_cpu_supports.
extern char processorModel[] asm("__cpu_model");
int detectProcessor() asm("__cpu_indicator_init");

// What glibc's at_quick_exit and pthread_atfork call.
int registerQuickExit(void (*handler)(void*), void* image) asm("__cxa_at_quick_exit");
int registerFork(void (*before)(), void (*inParent)(), void (*inChild)(),
                 void* image) asm("__register_atfork");

namespace lockstep::runtime {
namespace {

constexpr u64 kPageSize = 4096;
/// A mapping this small is written whole, and its pages cost less at once than by faults.
constexpr u64 kMaxPopulatedBytes = 16 * kPageSize;

struct Import {
  /// Jumps on to `target`.
  static Import of(u64 target) { return {{0xff, 0x25, 18, 0, 0, 0}, target}; }  // jmp *18(%rip)

  /// Becomes a function of its own, which calls `routine` with `context` as the fourth argument.
  void bind(void* routine, void* context) {
    code = {0x48, 0xb9, 0, 0, 0, 0, 0, 0, 0, 0,  // movabs $context, %rcx
            0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0,  // movabs $routine, %rax
            0xff, 0xe0};                         // jmp *%rax
    storeNumber(&code[2], std::bit_cast<u64>(context), 8, false);
    storeNumber(&code[12], std::bit_cast<u64>(routine), 8, false);
    address = std::bit_cast<u64>(this);
  }

  std::array<u8, 24> code;
  u64 address;
};

void enterTrap(u64, u64, u64, const std::function<void()>* trap) { (*trap)(); }

int atExit(void (*handler)(void*), u64, u64, void* image) {
  return abi::__cxa_atexit(handler, nullptr, image);
}
int atQuickExit(void (*handler)(void*), u64, u64, void* image) { return registerQuickExit(handler, image); }

/// Each takes the image as its fourth argument, so that its handlers are forgotten with it.
void* registrar(std::string_view name) {
  if (name == "atexit") return reinterpret_cast<void*>(&atExit);
  if (name == "at_quick_exit") return reinterpret_cast<void*>(&atQuickExit);
  return name == "pthread_atfork" ? reinterpret_cast<void*>(&registerFork) : nullptr;
}

u32* dspControl() {
  static thread_local u32 control = 0;
  return &control;
}

__uint128_t wideQuotient(__uint128_t a, __uint128_t b) { return a / b; }
__uint128_t wideRemainder(__uint128_t a, __uint128_t b) { return a % b; }

void* ownRoutine(std::string_view name) {
  if (name == "memcpy") return reinterpret_cast<void*>(&std::memcpy);
  if (name == "memmove") return reinterpret_cast<void*>(&std::memmove);
  if (name == "memset") return reinterpret_cast<void*>(&std::memset);
  if (name == "__udivti3") return reinterpret_cast<void*>(&wideQuotient);
  if (name == "__umodti3") return reinterpret_cast<void*>(&wideRemainder);
  if (name == "lockstep_dsp_control") return reinterpret_cast<void*>(&dspControl);
  if (name == "__cpu_model") return processorModel;
  if (name == "__cpu_indicator_init") return reinterpret_cast<void*>(&detectProcessor);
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

void NativeImage::Unload::operator()(u8* start) const {
  if (hasExitHandlers) abi::__cxa_finalize(start);
  munmap(start, size);
}

bool NativeImage::supplies(std::string_view name) { return ownRoutine(name) != nullptr; }

bool NativeImage::suppliesForCLibrary(std::string_view name) {
  return name == "__dso_handle" || registrar(name) != nullptr;
}

void NativeImage::start(int argc, char** argv) const {
  for (const u64 destructor : destructors_)
    abi::__cxa_atexit(std::bit_cast<void (*)(void*)>(destructor), nullptr, mapping_.get());
  for (const u64 constructor : constructors_)
    std::bit_cast<void (*)(int, char**, char**)>(constructor)(argc, argv, environ);
}

Result<NativeImage> NativeImage::load(const isel::Image& image, const Resolver& resolve, const Trap& trap) {
  std::vector<u32> importOf(image.symbols.size(), kNone);
  u32 importCount = 0;
  u64 alignment = kPageSize;
  for (std::size_t i = 0; i < image.symbols.size(); ++i) {
    if (image.symbols[i].section == isel::SectionId::Undefined) importOf[i] = importCount++;
  }
  for (const isel::Section& section : image.sections) alignment = std::max(alignment, section.alignment);

  SectionAddresses sections{};
  // With no page to spare, a module of code alone changes its protection without splitting its mapping.
  const u64 end = placeSections(image, importCount * sizeof(Import), kPageSize, sections);
  const u64 size = std::max(end, kPageSize) + alignment - kPageSize;
  const int populate = size <= kMaxPopulatedBytes ? MAP_POPULATE : 0;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | populate, -1, 0);
  if (start == MAP_FAILED) return systemError("map");
  NativeImage loaded;
  loaded.mapping_ = {static_cast<u8*>(start), Unload{size, !image.destructors.entries.empty()}};
  const u64 base = alignUp(std::bit_cast<u64>(start), alignment);
  for (u64& address : sections) address += base;

  auto* imports = std::bit_cast<Import*>(base);
  loaded.addresses_ = symbolAddresses(image, sections, [&](const isel::Symbol& symbol) {
    const bool isRefused = symbol.refusal != kNone;
    void* address = resolve && !isRefused ? resolve(symbol.name) : nullptr;
    if (address == nullptr && !isRefused) address = ownRoutine(symbol.name);
    Import& import = imports[importOf[&symbol - image.symbols.data()]] =
        Import::of(std::bit_cast<u64>(address));
    if (!isRefused && suppliesForCLibrary(symbol.name) && address == nullptr) {
      loaded.mapping_.get_deleter().hasExitHandlers = true;
      import.address = std::bit_cast<u64>(start);
      if (void* routine = registrar(symbol.name)) import.bind(routine, start);
    } else if (trap && address == nullptr && (isRefused || symbol.binding != isel::Symbol::Binding::Weak)) {
      const Error error = isRefused ? image.refusals[symbol.refusal].describe()
                                    : Error(Error::Kind::BadInput, cat("nothing defines @", symbol.name));
      import.bind(reinterpret_cast<void*>(&enterTrap),
                  &loaded.traps_.emplace_front([trap, error] { trap(error); }));
    }
    return import.address;
  });
  for (const isel::Hooks::Entry& entry : image.constructors.entries)
    loaded.constructors_.push_back(loaded.addresses_[entry.symbol]);
  for (const isel::Hooks::Entry& entry : image.destructors.entries)
    loaded.destructors_.push_back(loaded.addresses_[entry.symbol]);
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
