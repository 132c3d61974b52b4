#include "sim/cpu/guest/guest_machine.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/cpu/guest/error_numbers.h"
#include "sim/cpu/guest/hosted_helpers.h"
#include "sim/cpu/guest/library.h"
#include "sim/cpu/guest/long_jumps.h"
#include "sim/cpu/guest/request.h"
#include "sim/toolchains/llc/helpers.h"
#include "targets/object_formats.h"
#include "targets/sparc/instructions.h"

namespace lockstep::sim::guest {
namespace {

constexpr u64 kMissingSymbolBytes = 256;
constexpr u64 kFirstFrameBytes = 256;

}  // namespace

bool isSparc(const targets::TargetSpec& guest) { return guest.family == targets::Family::Sparc; }

GuestMachine::GuestMachine(const targets::TargetSpec& spec, int file)
    : spec_(spec), format_(targets::objectFormatOf(spec)), isShared_(file >= 0) {
  void* memory = mmap(nullptr, kHeapEnd, PROT_READ | PROT_WRITE,
                      MAP_NORESERVE | (isShared_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS), file, 0);
  if (memory == MAP_FAILED)
    throwError(Error(Error::Kind::System, "the address space is too small for a guest's memory"));
  memory_ = static_cast<u8*>(memory);
  if (spec.hasBackEnd) {
    writeLongJumps(*this);
  } else {
    hosted_ = std::make_unique<HostedHelpers>();
  }
}

GuestMachine::~GuestMachine() {
  munmap(memory_, programEnd_);
  munmap(at(kHeap), kHeapEnd - kHeap);
}

void GuestMachine::shrink() {
  programEnd_ = kEarlyEnd;
  munmap(at(kEarlyEnd), kHeap - kEarlyEnd);
}

u64 GuestMachine::resolve(const isel::Symbol& symbol) {
  const std::string name = hosted_                   ? (symbol.name == kHostSymbol ? symbol.name : "")
                           : symbol.refusal == kNone ? library_->plainName(symbol.name)
                                                     : "";
  const std::pair<std::string_view, u64> own[] = {{kHostSymbol, kHostCall},
                                                  {"setjmp", kSetJump},
                                                  {"longjmp", kLongJump},
                                                  {kHeapSymbol, imageEnd_},
                                                  {kHeapEndSymbol, programEnd_}};
  for (const auto& [known, address] : own) {
    if (name == known) return address;
  }
  if (symbol.binding == isel::Symbol::Binding::Weak) return 0;
  const u64 address = nextMissing_;
  nextMissing_ = std::min(address + kMissingSymbolBytes, kStackGuard - kMissingSymbolBytes);
  return address;
}

std::optional<Error> GuestMachine::load(const isel::Image& image) try {
  detach();
  madvise(at(kImage), imageEnd_ - kImage, isShared_ ? MADV_REMOVE : MADV_DONTNEED);
  release();
  imageEnd_ = kImage;
  nextMissing_ = kMissingSymbols;
  extents_.clear();
  state_ = std::make_unique<LibraryState>();
  state_->startTime = processorTime();
  put(kErrno, 0, 4);
  put(kDialect, 0, 4);
  if (hosted_ || std::ranges::count(image.symbols, isel::SectionId::Undefined, &isel::Symbol::section) == 0)
    return place(image);
  if (!library_) library_ = std::make_unique<Library>(spec_);
  isel::Image whole = image;
  library_->complete(whole);
  return place(whole);
} catch (Failure& failure) {
  return std::move(failure.error);
}

std::optional<Error> GuestMachine::place(const isel::Image& image) {
  const u64 end = runtime::placeSections(image, kImage, kPageBytes, sections_);
  if (end > programEnd_)
    return Error(Error::Kind::Unsupported, cat("code and variables of more than ", programEnd_ - kImage,
                                               " bytes (a guest's limit on global size)"));
  imageEnd_ = end;
  textEnd_ = startOf(isel::SectionId::Text) + image[isel::SectionId::Text].size;
  addresses_ = runtime::symbolAddresses(image, sections_,
                                        [this](const isel::Symbol& symbol) { return resolve(symbol); });
  for (const isel::Symbol& symbol : image.symbols) {
    const bool isRoutine =
        library_ && (symbol.name.starts_with("guest.") || symbol.name.starts_with("lockstep.c."));
    extents_.push_back({isRoutine ? library_->plainName(symbol.name) : symbol.name, symbol.size,
                        symbol.refusal != kNone ? image.refusals[symbol.refusal].describe().cause : ""});
    if (symbol.name == kHeapSymbol) imageEnd_ = programEnd_;
  }
  if (std::optional<Error> error =
          runtime::link(image, format_, sections_, addresses_, kImage, {at(kImage), at(end)}))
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

void GuestMachine::release() {
  heapTop_ = kHeap;
  state_->keptTexts.clear();
}

Result<u64> GuestMachine::keepText(const std::string& text) {
  if (const auto known = state_->keptTexts.find(text); known != state_->keptTexts.end()) return known->second;
  Result<u64> address = allocate(text.size() + 1, 1, 0);
  if (!address) return address;
  std::ranges::copy(text, at(*address));
  return state_->keptTexts[text] = *address;
}

std::chrono::nanoseconds GuestMachine::processorTime() const {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void GuestMachine::write(u64 address, std::span<const u8> bytes, unsigned /*addressSpace*/) {
  std::ranges::copy(bytes, at(address));
}

void GuestMachine::read(u64 address, std::span<u8> bytes, unsigned /*addressSpace*/) {
  std::copy_n(at(address), bytes.size(), bytes.begin());
}

u64 GuestMachine::get(u64 address, unsigned size) const {
  return loadNumber(at(address), size, format_.isBigEndian);
}

void GuestMachine::put(u64 address, u64 value, unsigned size) const {
  storeNumber(at(address), value, size, format_.isBigEndian);
}

u64 GuestMachine::initialStackPointer() const {
  return kStackEnd - kFirstFrameBytes - (spec_.has(targets::kSparc64) ? targets::sparc::kStackBias : 0);
}

u64 GuestMachine::accessibleBytes(u64 address, bool writes) const {
  const std::pair<u64, u64> ranges[] = {
      {kStack, kMailbox + kPageBytes},
      {startOf(writes ? isel::SectionId::Data : isel::SectionId::Text), imageEnd_},
      {kHeap, kHeapEnd}};
  for (const auto& [start, end] : ranges) {
    if (address >= start && address < end) return end - address;
  }
  return 0;
}

std::optional<Outcome> GuestMachine::serveRequest() {
  if (hosted_) {
    const Extent* helper = extentAt(get(kRequestNumber, wordBytes()));
    if (!helper || !helper->name.starts_with(llc::kHostedPrefix)) return report({Fault::Kind::Trap});
    const std::optional<std::string> fault =
        hosted_->run(*this, helper->name.substr(llc::kHostedPrefix.size()));
    return fault ? std::optional(Outcome{Outcome::Kind::Trap, *fault}) : std::nullopt;
  }
  const u64 number = get(kRequestNumber, 4);
  if (number >= hostFunctions().size()) return report({Fault::Kind::IllegalInstruction});
  const HostFunction& function = hostFunctions()[number];
  Request request(*this, *state_);
  try {
    errno = 0;
    function.run(request);
    if (errno != 0) put(kErrno, toGuestError(errno, spec_), 4);
    showStreamFlags(request);
    return std::nullopt;
  } catch (const Stop& stop) {
    return Outcome{Outcome::Kind::Trap,
                   stop.namesFunction ? cat(stop.detail, " in @", function.name) : stop.detail};
  }
}

const GuestMachine::Extent* GuestMachine::extentAt(u64 address) const {
  for (std::size_t i = 0; i < extents_.size(); ++i) {
    const bool isMissing = addresses_[i] >= kMissingSymbols && addresses_[i] < kStackGuard;
    if (address - addresses_[i] < (isMissing ? kMissingSymbolBytes : extents_[i].size)) return &extents_[i];
  }
  return nullptr;
}

Outcome GuestMachine::report(const Fault& fault) const {
  constexpr std::string_view kNames[] = {
      "bad address", "misaligned access", "illegal instruction", "division by zero", "trap", "out of time"};
  std::string detail(kNames[static_cast<u8>(fault.kind)]);
  const Extent* missing = fault.address && *fault.address < kStackGuard ? extentAt(*fault.address) : nullptr;
  // A large frame can skip the guard page, so judge by the stack pointer too.
  const u64 top =
      fault.stackPointer.value_or(kStack) + (kStackEnd - kFirstFrameBytes - initialStackPointer());
  const bool isOverflow =
      top < kStack || top > kStubs || (fault.address >= kStackGuard && fault.address < kStack);
  if (missing) {
    detail = missing->refusal.empty() ? cat("use of the undefined ", text::spellName('@', missing->name))
                                      : missing->refusal;
  } else if (fault.kind == Fault::Kind::BadAddress && isOverflow) {
    detail = "stack overflow";
  } else if (fault.address) {
    append(detail, ' ', Hex{*fault.address});
  }
  // If the program counter is outside the code, blame the function that made the call.
  const bool isLost = fault.pc < kStubs || fault.pc >= textEnd_;
  const u64 place = isLost && fault.kind != Fault::Kind::Timeout ? fault.returnAddress : fault.pc;
  if (const Extent* function = place >= kImage && place < textEnd_ ? extentAt(place) : nullptr)
    append(detail, missing && !missing->refusal.empty() ? ", called" : "", " in ",
           text::spellName('@', function->name));
  return {fault.kind == Fault::Kind::Timeout ? Outcome::Kind::Timeout : Outcome::Kind::Trap, detail};
}

}  // namespace lockstep::sim::guest
