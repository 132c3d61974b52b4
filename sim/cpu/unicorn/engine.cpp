#include "sim/cpu/unicorn/engine.h"

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/cpu/guest/address_space.h"
#include "sim/cpu/unicorn/unicorn.h"

namespace lockstep::sim::unicorn {

using namespace guest;

/// Unicorn reserves this much for translated code, and exits the process if it cannot.
constexpr u64 kTranslatorBytes = u64{1} << 30;

std::optional<Error> checkRoom() {
  if (std::optional<Error> error = preload()) return error;
  return checkAddressSpace(kLeastMemory + kTranslatorBytes, "Unicorn");
}

void check(uc_err status) {
  if (status != UC_ERR_OK) internalError(cat("Unicorn failed: ", uc_strerror(status)));
}

Engine::Engine(const targets::TargetSpec& spec, uc_arch arch, int mode, std::optional<int> model)
    : GuestMachine(spec) {
  if (!hasAddressSpace(kTranslatorBytes)) shrink();
  uc_engine* opened = nullptr;
  check(uc_open(arch, static_cast<uc_mode>(mode | (format().isBigEndian ? UC_MODE_BIG_ENDIAN : 0)), &opened));
  engine_.reset(opened);
  if (model) check(uc_ctl_set_cpu_model(opened, *model));
  // Without this, Unicorn takes one address for the end of the run, and a jump there would not fault.
  check(uc_ctl_exits_enable(opened));
  map({kStack, kMailbox + kPageBytes}, UC_PROT_READ | UC_PROT_WRITE);
  map({kStubs, kImage}, UC_PROT_READ | UC_PROT_EXEC);
  map({kHeap, kHeapEnd}, UC_PROT_READ | UC_PROT_WRITE);

  addHook(UC_HOOK_INTR, +[](uc_engine*, u32 number, Engine* self) { self->handleTrap(number); });
  addHook(
      UC_HOOK_MEM_INVALID, +[](uc_engine*, uc_mem_type, u64 address, int, i64, Engine* self) {
        self->fail(Fault::Kind::BadAddress, address);
        return false;
      });
  // After a fault the program counter is stale or zero, so this is the only way to know the function.
  addHook(UC_HOOK_BLOCK, +[](uc_engine*, u64 address, u32, Engine* self) { self->lastBlock_ = address; });
}

template <class Callback>
void Engine::addHook(int type, Callback* callback) {
  uc_hook hook = 0;
  check(uc_hook_add(engine(), &hook, type, reinterpret_cast<void*>(callback), this, u64{1}, u64{0}));
}

void Engine::map(Range range, u32 permissions) {
  check(uc_mem_map_ptr(engine(), range.start, range.end - range.start, permissions, at(range.start)));
}

void Engine::detach() {
  if (!mapped_.empty())
    check(uc_ctl_remove_cache(engine(), mapped_[0].start, std::max(textEnd(), mapped_[0].start + 1)));
  for (const Range& range : mapped_) check(uc_mem_unmap(engine(), range.start, range.end - range.start));
  mapped_.clear();
}

std::optional<Error> Engine::attach() {
  using enum isel::SectionId;
  // Wrong code may have returned with any register changed.
  reset();
  const std::pair<Range, u32> parts[] = {{{startOf(Text), startOf(ReadOnly)}, UC_PROT_READ | UC_PROT_EXEC},
                                         {{startOf(ReadOnly), startOf(Data)}, UC_PROT_READ},
                                         {{startOf(Data), imageEnd()}, UC_PROT_READ | UC_PROT_WRITE}};
  for (const auto& [range, permissions] : parts) {
    if (range.start == range.end) continue;
    map(range, permissions);
    mapped_.push_back(range);
  }
  return std::nullopt;
}

void Engine::finish() {
  if (lastBlock_ >= kImage) return fail(Fault::Kind::IllegalInstruction);
  hasFinished_ = true;
  uc_emu_stop(engine());
}

void Engine::fail(Fault::Kind kind, std::optional<u64> address) {
  if (!fault_) fault_ = {kind, lastBlock_, address, stackPointer()};
  uc_emu_stop(engine());
}

std::optional<Fault> Engine::run(u64 start) {
  fault_.reset();
  hasFinished_ = false;
  const uc_err status = uc_emu_start(engine(), start, 0, 0, 0);
  if (fault_ || hasFinished_) return fault_;
  return Fault{status == UC_ERR_OK ? Fault::Kind::Timeout : Fault::Kind::IllegalInstruction, lastBlock_};
}

Outcome Engine::call(u32 symbol, u64 argument, unsigned /*lanes*/, std::chrono::milliseconds limit) {
  watchdog_.arm(limit);
  std::optional<Fault> fault = run(prepareCall(addressOf(symbol), argument));
  std::optional<Outcome> ended;
  while (!fault && !ended && lastBlock_ == kHostCall) {
    ended = serveRequest();
    // Unicorn drops a stop request that arrives during a host call, so check the watchdog here.
    if (watchdog_.hasExpired()) fault = {Fault::Kind::Timeout, returnAddress()};
    if (!fault && !ended) fault = run(kHostCall + 4);
  }
  watchdog_.disarm();
  if (!fault && !ended) return {};
  reset();
  return ended ? *std::move(ended) : report(*fault);
}

Result<std::unique_ptr<Machine>> openMachine(const targets::TargetSpec& target) {
  if (std::optional<Error> error = checkRoom()) return *std::move(error);
  try {
    return {target.isForeignCpu()    ? openForeign(target)
            : guest::isSparc(target) ? openSparc(target)
                                     : openMips(target)};
  } catch (Failure& failure) {
    return std::move(failure.error);
  }
}

}  // namespace lockstep::sim::unicorn
