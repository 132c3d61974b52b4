#include "sim/cpu/guest/hosted_helpers.h"

#include <algorithm>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "sim/cpu/guest/request.h"
#include "sim/toolchains/llc/helpers.h"

namespace lockstep::sim::guest {

std::optional<std::string> HostedHelpers::run(const GuestMachine& machine, const std::string& name) {
  constexpr std::size_t kMaxSlots = 6;
  if (!helpers_.contains(name)) {
    const std::optional<llc::HostedHelper> source = llc::hostedHelper(name, machine.spec());
    if (!source) return "illegal instruction";
    Result<Module> module = Module::compile(source->text);
    const Result<void (*)(void*)> code = module ? module->function<void(void*)>("run") : module.error();
    if (!code) return cat(code.error().cause, ", in the helper ", name);
    helpers_.emplace(name, Helper{*std::move(module), *code, source->bytes});
  }
  const Helper& helper = helpers_.at(name);
  const auto copy = [&](const u8* from, u8* to, unsigned size) {
    machine.format().isBigEndian ? std::reverse_copy(from, from + size, to) : std::copy_n(from, size, to);
  };
  alignas(16) std::array<std::array<u8, llc::HostedHelper::kSlotBytes>, kMaxSlots> slots{};
  for (std::size_t i = 1; i < helper.bytes.size(); ++i) {
    copy(machine.at(slotAddress(i)), slots[i].data(), helper.bytes[i]);
    if (helper.bytes[i] != 0) continue;
    const u64 address = machine.get(slotAddress(i), machine.wordBytes());
    if (machine.accessibleBytes(address, false) == 0) return cat("bad address ", Hex{address}, " in @", name);
    storeNumber(slots[i].data(), std::bit_cast<u64>(machine.at(address)), 8, false);
  }
  helper.run(slots.data());
  copy(slots[0].data(), machine.at(slotAddress(0)), helper.bytes[0]);
  return std::nullopt;
}

}  // namespace lockstep::sim::guest
