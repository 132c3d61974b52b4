#include "sim/guest/guest_machine.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "isel/compile.h"
#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "jit/text/spelling.h"
#include "targets/backends.h"
#include "targets/sparc/instructions.h"

namespace lockstep::sim::guest {
namespace {

constexpr u64 kMissingSymbolBytes = 256;
constexpr std::string_view kRoutinePrefix = "guest.";

/// The pure C routines, for code that calls them by address. The compiler supplies each callee here.
std::string routinesText(unsigned wordBits) {
  const std::string word = cat('i', wordBits);
  const std::string copying = cat("ptr %a, ptr %b, ", word, " %c");
  const std::array<std::string, 3> signatures[] = {{"ptr", "memcpy", copying},
                                                   {"ptr", "memmove", copying},
                                                   {"ptr", "memset", cat("ptr %a, i32 %b, ", word, " %c")},
                                                   {"i32", "memcmp", copying},
                                                   {"i32", "bcmp", copying},
                                                   {word, "strlen", "ptr %a"},
                                                   {"i32", "abs", "i32 %a"},
                                                   {word, "labs", word + " %a"},
                                                   {"i64", "llabs", "i64 %a"}};
  std::string text;
  for (const auto& [result, name, params] : signatures) {
    const std::string callee = cat(result, " @", name, '(', params, ")\n");
    append(text, "declare ", callee, "define ", result == "i32" ? "signext " : "", result, " @",
           kRoutinePrefix, name, '(', params, ") {\n");
    append(text, "%r = call ", callee, "ret ", result, " %r\n}\n");
  }
  return text;
}

}  // namespace

GuestMachine::GuestMachine(const targets::TargetSpec& spec, int file) : spec_(spec), isShared_(file >= 0) {
  Result<std::unique_ptr<isel::Target>> backend = targets::createBackend(spec);
  if (!backend) throw Failure{backend.error()};
  target_ = std::move(*backend);
  void* memory = mmap(nullptr, kHeapEnd, PROT_READ | PROT_WRITE,
                      MAP_NORESERVE | (isShared_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS), file, 0);
  if (memory == MAP_FAILED) internalError("no address space is left for a guest's memory");
  memory_ = static_cast<u8*>(memory);
}

GuestMachine::~GuestMachine() { munmap(memory_, kHeapEnd); }

void GuestMachine::linkRoutines() {
  const Result<ir::Module> module = text::readModule(routinesText(8 * wordBytes()), "routines");
  const isel::Image image = isel::compile(*module, *target_);
  runtime::SectionAddresses sections{};
  runtime::placeSections(image, kRoutines, 4, sections);
  const std::vector<u64> addresses =
      runtime::symbolAddresses(image, sections, [](const isel::Symbol&) { return 0; });
  if (runtime::link(image, *target_, sections, addresses, kRoutines, {at(kRoutines), at(kImage)})) return;
  for (std::size_t i = 0; i < addresses.size(); ++i)
    routines_.emplace_back(image.symbols[i].name, addresses[i]);
}

u64 GuestMachine::resolve(const isel::Symbol& symbol) {
  if (routines_.empty()) linkRoutines();
  const auto routine =
      std::ranges::find(routines_, cat(kRoutinePrefix, symbol.name), &std::pair<std::string, u64>::first);
  if (routine != routines_.end()) return routine->second;
  if (symbol.binding == isel::Symbol::Binding::Weak) return 0;
  const u64 address = nextMissing_;
  nextMissing_ = std::min(address + kMissingSymbolBytes, kStackGuard - kMissingSymbolBytes);
  return address;
}

std::optional<Error> GuestMachine::load(const isel::Image& image) {
  detach();
  madvise(at(kImage), imageEnd_ - kImage, isShared_ ? MADV_REMOVE : MADV_DONTNEED);
  release();
  imageEnd_ = kImage;
  nextMissing_ = kMissingSymbols;
  extents_.clear();

  const u64 end = runtime::placeSections(image, kImage, kPageBytes, sections_);
  if (end > kHeap)
    return Error(Error::Kind::Unsupported, cat("code and variables of more than ", kHeap - kImage, " bytes"));
  imageEnd_ = end;
  textEnd_ = startOf(isel::SectionId::Text) + image[isel::SectionId::Text].size;
  addresses_ = runtime::symbolAddresses(image, sections_,
                                        [this](const isel::Symbol& symbol) { return resolve(symbol); });
  for (const isel::Symbol& symbol : image.symbols) extents_.push_back({symbol.name, symbol.size});
  if (std::optional<Error> error =
          runtime::link(image, *target_, sections_, addresses_, kImage, {at(kImage), at(end)}))
    return error;
  return attach();
}

Result<u64> GuestMachine::allocate(u64 size, u64 alignment, unsigned /*addressSpace*/) {
  const u64 address = alignUp(heapTop_, std::max<u64>(alignment, 16));
  if (address > kHeapEnd || size > kHeapEnd - address)
    return Error(Error::Kind::Unsupported, cat("buffers of more than ", kHeapEnd - kHeap, " bytes"));
  heapTop_ = address + size;
  std::memset(at(address), 0, size);
  return address;
}

void GuestMachine::write(u64 address, std::span<const u8> bytes, unsigned /*addressSpace*/) {
  std::ranges::copy(bytes, at(address));
}

void GuestMachine::read(u64 address, std::span<u8> bytes, unsigned /*addressSpace*/) {
  std::copy_n(at(address), bytes.size(), bytes.begin());
}

u64 GuestMachine::get(u64 address, unsigned size) const {
  return loadNumber(at(address), size, target_->traits.layout.bigEndian());
}

void GuestMachine::put(u64 address, u64 value, unsigned size) const {
  storeNumber(at(address), value, size, target_->traits.layout.bigEndian());
}

u64 GuestMachine::initialStackPointer() const {
  constexpr u64 kFirstFrameBytes = 256;
  return kStackEnd - kFirstFrameBytes - (spec_.has(targets::kSparc64) ? targets::sparc::kStackBias : 0);
}

const std::string* GuestMachine::nameAt(u64 address) const {
  for (std::size_t i = 0; i < extents_.size(); ++i) {
    const bool isMissing = addresses_[i] >= kMissingSymbols && addresses_[i] < kStackGuard;
    if (address - addresses_[i] < (isMissing ? kMissingSymbolBytes : extents_[i].size))
      return &extents_[i].name;
  }
  return nullptr;
}

Outcome GuestMachine::report(const Fault& fault) const {
  constexpr std::string_view kNames[] = {
      "bad address", "misaligned access", "illegal instruction", "division by zero", "trap", "out of time"};
  std::string detail(kNames[static_cast<u8>(fault.kind)]);
  if (fault.address) {
    const u64 address = *fault.address;
    const std::string* missing = address < kStackGuard ? nameAt(address) : nullptr;
    const bool isOverflow = address >= kStackGuard && address < kStack;
    detail = missing      ? cat("use of the undefined ", text::spellName('@', *missing))
             : isOverflow ? "stack overflow"
                          : cat(detail, ' ', Hex{address});
  }
  if (const std::string* function = fault.pc >= kImage ? nameAt(fault.pc) : nullptr)
    append(detail, " in ", text::spellName('@', *function));
  return {fault.kind == Fault::Kind::Timeout ? Outcome::Kind::Timeout : Outcome::Kind::Trap, detail};
}

}  // namespace lockstep::sim::guest
