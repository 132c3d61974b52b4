// A host symbol may lie at any distance, so each gets a pointer and a jump through it, in front of the code.
// The unwind tables come next, where they need no page of their own.
#include "runtime/load/native_image.h"

#include <cxxabi.h>
#include <elf.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "runtime/load/own_routines.h"
#include "runtime/load/unwind_index.h"
#include "targets/x86/object_format.h"

namespace lockstep::runtime {
namespace {

using isel::SectionId;

constexpr u64 kEndMarkBytes = 4;
/// Pages of its own are quicker to get, but cost an image mappings, and make every throw slower.
constexpr u32 kMaxImagesAlone = 16;
std::atomic<u32> imagesAlone;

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

/// Addresses, which count from 0 until `moveTo`. The code, with the constants, lies apart from the data.
struct NativeImage::Placement {
  /// The constants start at a multiple of `granule`.
  Placement(const isel::Image& image, u64 granule, const Locator& locate)
      : imports(image.symbols.size(), kNone) {
    for (std::size_t i = 0; i < imports.size(); ++i) {
      const isel::Symbol& symbol = image.symbols[i];
      if (symbol.section != SectionId::Undefined || (locate && locate(symbol, false) != 0)) continue;
      imports[i] = frames;
      frames += sizeof(Import);
    }
    code.size = frames + image.frames.size + kEndMarkBytes;
    for (std::size_t i = 0; i < sections.size(); ++i) {
      const isel::Section& section = image.sections[i];
      u64& size = partOf(i).size;
      alignment = std::max(alignment, section.alignment);
      sections[i] = alignUp(size, std::max(i == kReadOnly ? granule : 1, section.alignment));
      size = sections[i] + section.size;
    }
  }

  AddressRange& partOf(std::size_t section) { return section <= kReadOnly ? code : data; }
  /// What alignment may add to a part that starts at a multiple of `granule`.
  u64 slack(u64 granule) const { return std::max(alignment, granule) - granule; }

  void moveTo(u64 earliestCode, u64 earliestData) {
    code.start = alignUp(earliestCode, alignment);
    data.start = alignUp(earliestData, alignment);
    frames += code.start;
    for (std::size_t i = 0; i < sections.size(); ++i) sections[i] += partOf(i).start;
  }

  static constexpr std::size_t kReadOnly = static_cast<u8>(SectionId::ReadOnly);

  std::vector<u32> imports;  // For each symbol, from the start of the code.
  AddressRange code;
  AddressRange data;
  u64 frames = 0;
  SectionAddresses sections{};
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
    return routine ? Import::bound(place, routine, handle()) : Import::of(handle());
  }
  if (address == nullptr && host.trap && symbol.binding != isel::Symbol::Binding::Weak)
    return trap(Error(Error::Kind::BadInput, cat("nothing defines @", name)));
  return Import::of(address);
}

/// Links the image. The data goes to its place, and the rest to `code`, which is zero.
Result<std::vector<u64>> NativeImage::fill(const isel::Image& image, const Host& host,
                                           const Placement& placement, u8* code, const Locator& locate) {
  const u64 base = placement.code.start;
  std::vector<u64> addresses = symbolAddresses(image, placement.sections, [&](const isel::Symbol& symbol) {
    const u32 offset = placement.imports[&symbol - image.symbols.data()];
    if (offset == kNone) return locate(symbol, false);
    const Import import = importFor(image, symbol, host, base + offset);
    std::memcpy(code + offset, &import, sizeof import);
    return import.address;
  });
  const Redirect redirect = [&](const isel::Relocation& relocation) {
    const u32 import = placement.imports[relocation.symbol];
    const bool isCall = relocation.type == R_X86_64_PLT32;
    if (import != kNone && isCall) return base + import;
    if (import != kNone && relocation.type == R_X86_64_GOTPCREL)
      return base + import + offsetof(Import, address);
    // Only a lazy stub's pointer holds an address of its own image whole, and it means that very code.
    const isel::Symbol& symbol = image.symbols[relocation.symbol];
    const bool isOwn = symbol.section != SectionId::Undefined && (isCall || relocation.type == R_X86_64_64);
    const u64 earlier = locate && !isOwn ? locate(symbol, isCall) : 0;
    return earlier != 0 ? earlier : addresses[relocation.symbol];
  };
  for (std::size_t i = 0; i < isel::kSectionCount; ++i) {
    const u64 address = placement.sections[i];
    u8* bytes = i <= Placement::kReadOnly ? code + (address - base) : std::bit_cast<u8*>(address);
    if (auto error = linkSection(image, x86(), image.sections[i], bytes, address, redirect)) return *error;
  }
  if (auto error = linkSection(image, x86(), image.frames, code + (placement.frames - base), placement.frames,
                               redirect))
    return *error;
  return addresses;
}

std::optional<Error> NativeImage::announce(const isel::Image& image, const Host& host,
                                           const Placement& placement, PageShare* share) {
  const std::span frames(std::bit_cast<const u8*>(placement.frames),
                         image.frames.size != 0 ? image.frames.size + kEndMarkBytes : 0);
  const bool isIndexed = share != nullptr && share->describe(frames);
  if (isIndexed && !host.observers.debugger && !host.observers.profiler) return std::nullopt;
  Result<std::unique_ptr<Registration>> made =
      Registration::create(image, x86(), placement.sections, frames, isIndexed, host.observers);
  if (!made) return made.error();
  registrations_.push_back(*std::move(made));
  return std::nullopt;
}

Result<std::vector<u64>> NativeImage::placeAlone(const isel::Image& image, const Host& host) {
  Placement placement(image, kPageSize, {});
  // With no page to spare, a module of code alone changes its protection without splitting its mapping.
  const u64 codeBytes = alignUp(placement.code.size, kPageSize) + placement.slack(kPageSize);
  const u64 dataBytes = alignUp(placement.data.size, kPageSize) + placement.slack(kPageSize);
  Result<CodeMemory> memory = CodeMemory::map(codeBytes + dataBytes, host.needsLowAddresses);
  if (!memory) return memory.error();
  ownPages_ = *std::move(memory);
  ++imagesAlone;
  const u64 start = std::bit_cast<u64>(ownPages_.start());
  placement.moveTo(start, start + codeBytes);
  const u64 base = placement.code.start;
  Result<std::vector<u64>> addresses = fill(image, host, placement, std::bit_cast<u8*>(base), {});
  if (!addresses) return addresses;
  const u64 readOnly = placement.sections[Placement::kReadOnly];
  if (auto error = makeExecutable(base, readOnly - base)) return *error;
  if (auto error = makeReadOnly(readOnly, start + codeBytes - readOnly)) return *error;
  if (auto error = announce(image, host, placement, nullptr)) return *error;
  return addresses;
}

Result<std::vector<u64>> NativeImage::placeShared(const isel::Image& image, const Host& host,
                                                  const Locator& locate, u64 laterBytes) {
  Placement placement(image, 1, locate);
  const u64 slack = placement.slack(PageShare::kAlignment);
  PageShare::Need need{.codeBytes = placement.code.size + slack,
                       .dataBytes = placement.data.size + slack,
                       .laterBytes = laterBytes};
  forEachFrameEntry(image.frames.bytes, [&](const u8*) { ++need.functions; });
  Result<std::unique_ptr<PageShare>> taken =
      PageShare::take(need, shares_.empty() ? nullptr : shares_[0].get());
  if (!taken) return taken.error();
  PageShare& share = *shares_.emplace_back(*std::move(taken));
  // A variable of no bytes needs an address too.
  placement.moveTo(share.code().start, need.dataBytes != 0 ? share.data().start : share.code().start);
  const u64 padding = placement.code.start - share.code().start;
  std::vector<u8> code(padding + placement.code.size);
  Result<std::vector<u64>> addresses = fill(image, host, placement, code.data() + padding, locate);
  if (!addresses) return addresses;
  if (auto error = share.write(code)) return *error;
  if (auto error = announce(image, host, placement, &share)) return *error;
  return addresses;
}

Result<std::unique_ptr<NativeImage>> NativeImage::load(const isel::Image& image, const Host& host,
                                                       u64 laterBytes) {
  auto loaded = std::make_unique<NativeImage>();
  const bool shares = laterBytes != 0 || (host.mayShare && imagesAlone >= kMaxImagesAlone);
  Result<std::vector<u64>> addresses =
      shares ? loaded->placeShared(image, host, {}, laterBytes) : loaded->placeAlone(image, host);
  if (!addresses) return addresses.error();
  loaded->addresses_ = *std::move(addresses);
  for (const isel::Hooks::Entry& entry : image.constructors.entries)
    loaded->constructors_.push_back(loaded->addresses_[entry.symbol]);
  for (const isel::Hooks::Entry& entry : image.destructors.entries)
    loaded->destructors_.push_back(loaded->addresses_[entry.symbol]);
  return loaded;
}

Result<std::vector<u64>> NativeImage::extend(const isel::Image& image, const Host& host,
                                             const Locator& locate) {
  return placeShared(image, host, locate, 0);
}

void* NativeImage::handle() const {
  return shares_.empty() ? ownPages_.start() : std::bit_cast<void*>(shares_[0]->code().start);
}

void NativeImage::start(int argc, char** argv) {
  hasExitHandlers_ |= !destructors_.empty();
  for (const u64 destructor : destructors_)
    abi::__cxa_atexit(std::bit_cast<void (*)(void*)>(destructor), nullptr, handle());
  for (const u64 constructor : constructors_)
    std::bit_cast<void (*)(int, char**, char**)>(constructor)(argc, argv, environ);
}

void NativeImage::stop() {
  if (hasThreadLocals_) thread_locals::runDestructors(handle());
  if (hasExitHandlers_) abi::__cxa_finalize(handle());
}

NativeImage::~NativeImage() {
  stop();
  if (shares_.empty() && ownPages_.start()) --imagesAlone;
  if (!hasThreadLocals_) return;
  const AddressRange variables = shares_.empty()
                                     ? AddressRange{std::bit_cast<u64>(ownPages_.start()), ownPages_.size()}
                                     : shares_[0]->data();
  thread_locals::release(variables.start, variables.size);
}

}  // namespace lockstep::runtime
