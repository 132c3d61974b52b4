// A host symbol may lie at any distance, so each gets a pointer and a jump through it, in front of the code.
// The unwind tables come next, where they need no page of their own.
#include "runtime/load/native_image.h"

#include <cxxabi.h>
#include <elf.h>
#include <unistd.h>

#include <cstring>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "runtime/load/own_routines.h"
#include "targets/x86/object_format.h"

namespace lockstep::runtime {
namespace {

using isel::SectionId;

constexpr u64 kEndMarkBytes = 4;

const isel::ObjectFormat& x86() {
  static const auto* const format = new isel::ObjectFormat(targets::x86::objectFormat());
  return *format;
}

void* enterClosure(u64, u64, u64, const std::function<void*()>* closure) { return (*closure)(); }

}  // namespace

struct NativeImage::Import {
  /// Jumps on to `target`.
  static Import of(const void* target) {
    return {{0xff, 0x25, 18, 0, 0, 0}, std::bit_cast<u64>(target)};  // jmp *18(%rip)
  }

  /// A function of its own at `place`, which calls `routine` with `context` as the fourth argument.
  static Import bound(u64 place, void* routine, void* context) {
    Import import{{0x48, 0xb9, 0, 0, 0, 0, 0, 0, 0, 0,  // movabs $context, %rcx
                   0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0,  // movabs $routine, %rax
                   0xff, 0xe0},                         // jmp *%rax
                  place};
    storeNumber(&import.code[2], std::bit_cast<u64>(context), 8, false);
    storeNumber(&import.code[12], std::bit_cast<u64>(routine), 8, false);
    return import;
  }

  std::array<u8, 24> code;
  u64 address;
};

/// Addresses, which count from 0 until `moveTo`.
struct NativeImage::Placement {
  /// Each section but the first starts at a multiple of `granule`.
  Placement(const isel::Image& image, u64 granule, const Locator& locate)
      : imports(image.symbols.size(), kNone) {
    for (std::size_t i = 0; i < imports.size(); ++i) {
      const isel::Symbol& symbol = image.symbols[i];
      if (symbol.section != SectionId::Undefined || (locate && locate(symbol, false) != 0)) continue;
      imports[i] = frames;
      frames += sizeof(Import);
    }
    size = frames + image.frames.size + kEndMarkBytes;
    for (std::size_t i = 0; i < sections.size(); ++i) {
      alignment = std::max(alignment, image.sections[i].alignment);
      sections[i] = alignUp(size, std::max(i == 0 ? 1 : granule, image.sections[i].alignment));
      size = sections[i] + image.sections[i].size;
    }
  }

  void moveTo(u64 earliest) {
    base = alignUp(earliest, alignment);
    frames += base;
    for (u64& address : sections) address += base;
  }

  std::vector<u32> imports;  // For each symbol, from `base`.
  u64 base = 0;
  u64 frames = 0;
  SectionAddresses sections{};
  u64 size = 0;
  u64 alignment = alignof(Import);
};

bool Host::offers(const std::string& name, bool isThreadLocal) const {
  if (isThreadLocal)
    return (findThreadLocal && findThreadLocal(name)) || thread_locals::findNative(resolve(name));
  return resolve(name) != nullptr || ownRoutine(name) != nullptr ||
         (offersCLibrary && belongsToEachProgram(name));
}

NativeImage::Import NativeImage::importFor(const isel::Image& image, const isel::Symbol& symbol,
                                           const Host& host, u64 place) {
  const auto closure = [&](std::function<void*()> body) {
    return Import::bound(place, reinterpret_cast<void*>(&enterClosure),
                         &closures_.emplace_front(std::move(body)));
  };
  const auto trap = [&](const Error& error) {
    return closure([trap = host.trap, error]() -> void* {
      trap(error);
      return nullptr;
    });
  };
  const std::string& name = symbol.name;
  if (symbol.refusal != kNone)
    return host.trap ? trap(image.refusals[symbol.refusal].describe()) : Import::of(nullptr);

  void* address = host.resolve(name);
  if (symbol.isThreadLocal) {
    if (thread_locals::Control* control = host.findThreadLocal ? host.findThreadLocal(name) : nullptr)
      return closure([control] { return thread_locals::addressOf(control); });
    if (const auto native = thread_locals::findNative(address))
      return closure([variable = *native] { return thread_locals::addressOf(variable); });
  }
  // The process's own routines for thread-local variables would outlive the image.
  const bool overrides = name == "__emutls_get_address" || name == "__cxa_thread_atexit";
  hasThreadLocals_ |= overrides;
  if (address == nullptr || overrides) address = ownRoutine(name);
  if (address == nullptr && belongsToEachProgram(name)) {
    hasExitHandlers_ = true;
    void* routine = registrar(name);
    return routine ? Import::bound(place, routine, memory_.start()) : Import::of(memory_.start());
  }
  if (address == nullptr && host.trap && symbol.binding != isel::Symbol::Binding::Weak)
    return trap(Error(Error::Kind::BadInput, cat("nothing defines @", name)));
  return Import::of(address);
}

/// Writes the linked image to `bytes`, which are zero and will live at the placement's base.
Result<std::vector<u64>> NativeImage::fill(const isel::Image& image, const Host& host,
                                           const Placement& placement, u8* bytes, const Locator& locate) {
  std::vector<u64> addresses = symbolAddresses(image, placement.sections, [&](const isel::Symbol& symbol) {
    const u32 offset = placement.imports[&symbol - image.symbols.data()];
    if (offset == kNone) return locate(symbol, false);
    const Import import = importFor(image, symbol, host, placement.base + offset);
    std::memcpy(bytes + offset, &import, sizeof import);
    return import.address;
  });
  const Redirect redirect = [&](const isel::Relocation& relocation) {
    const u32 import = placement.imports[relocation.symbol];
    const bool isCall = relocation.type == R_X86_64_PLT32;
    if (import != kNone && isCall) return placement.base + import;
    if (import != kNone && relocation.type == R_X86_64_GOTPCREL)
      return placement.base + import + offsetof(Import, address);
    // Only a lazy stub's pointer holds an address of its own image whole, and it means that very code.
    const isel::Symbol& symbol = image.symbols[relocation.symbol];
    const bool isOwn = symbol.section != SectionId::Undefined && (isCall || relocation.type == R_X86_64_64);
    const u64 earlier = locate && !isOwn ? locate(symbol, isCall) : 0;
    return earlier != 0 ? earlier : addresses[relocation.symbol];
  };
  if (auto error = link(image, x86(), placement.sections, addresses, placement.base, {bytes, placement.size},
                        redirect))
    return *error;
  if (auto error = linkSection(image, x86(), image.frames, bytes + (placement.frames - placement.base),
                               placement.frames, redirect))
    return *error;
  return addresses;
}

std::optional<Error> NativeImage::announce(const isel::Image& image, const Host& host,
                                           const Placement& placement) {
  const std::span frames(std::bit_cast<const u8*>(placement.frames),
                         image.frames.size != 0 ? image.frames.size + kEndMarkBytes : 0);
  Result<std::unique_ptr<Registration>> made =
      Registration::create(image, x86(), placement.sections, frames, host.observers);
  if (!made) return made.error();
  registrations_.push_back(*std::move(made));
  return std::nullopt;
}

Result<std::unique_ptr<NativeImage>> NativeImage::load(const isel::Image& image, const Host& host,
                                                       u64 spareBytes) {
  Placement placement(image, kPageSize, {});
  // With no page to spare, a module of code alone changes its protection without splitting its mapping.
  const u64 slack = std::max(placement.alignment, kPageSize) - kPageSize;
  Result<CodeMemory> memory =
      CodeMemory::map(alignUp(placement.size, kPageSize) + slack, spareBytes, host.needsLowAddresses);
  if (!memory) return memory.error();
  placement.moveTo(std::bit_cast<u64>(memory->start()));
  auto loaded = std::make_unique<NativeImage>(*std::move(memory));
  Result<std::vector<u64>> addresses =
      loaded->fill(image, host, placement, std::bit_cast<u8*>(placement.base), {});
  if (!addresses) return addresses.error();
  loaded->addresses_ = *std::move(addresses);
  for (const isel::Hooks::Entry& entry : image.constructors.entries)
    loaded->constructors_.push_back(loaded->addresses_[entry.symbol]);
  for (const isel::Hooks::Entry& entry : image.destructors.entries)
    loaded->destructors_.push_back(loaded->addresses_[entry.symbol]);

  const u64 readOnly = placement.sections[static_cast<u8>(SectionId::ReadOnly)];
  const u64 writable = placement.sections[static_cast<u8>(SectionId::Data)];
  if (auto error = CodeMemory::makeExecutable(placement.base, readOnly - placement.base)) return *error;
  if (auto error = CodeMemory::makeReadOnly(readOnly, writable - readOnly)) return *error;
  if (auto error = loaded->announce(image, host, placement)) return *error;
  return loaded;
}

Result<std::vector<u64>> NativeImage::extend(const isel::Image& image, const Host& host,
                                             const Locator& locate) {
  Placement placement(image, 1, locate);
  placement.moveTo(memory_.next());
  const u64 padding = placement.base - memory_.next();
  std::vector<u8> bytes(padding + placement.size);
  Result<std::vector<u64>> addresses = fill(image, host, placement, bytes.data() + padding, locate);
  if (!addresses) return addresses;
  if (auto error = memory_.append(bytes)) return *error;
  if (auto error = announce(image, host, placement)) return *error;
  return addresses;
}

void NativeImage::start(int argc, char** argv) {
  hasExitHandlers_ |= !destructors_.empty();
  for (const u64 destructor : destructors_)
    abi::__cxa_atexit(std::bit_cast<void (*)(void*)>(destructor), nullptr, memory_.start());
  for (const u64 constructor : constructors_)
    std::bit_cast<void (*)(int, char**, char**)>(constructor)(argc, argv, environ);
}

void NativeImage::stop() {
  if (hasThreadLocals_) thread_locals::runDestructors(memory_.start());
  if (hasExitHandlers_) abi::__cxa_finalize(memory_.start());
}

NativeImage::~NativeImage() {
  stop();
  if (hasThreadLocals_) thread_locals::release(std::bit_cast<u64>(memory_.start()), memory_.size());
}

}  // namespace lockstep::runtime
