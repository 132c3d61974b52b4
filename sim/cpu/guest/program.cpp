#include "sim/cpu/guest/program.h"

#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/cpu/guest/library.h"

namespace lockstep::sim::guest {
namespace {

Result<u64> putWords(GuestMachine& machine, std::span<const u64> words) {
  const unsigned size = machine.wordBytes();
  const Result<u64> address = machine.allocate(size * words.size(), size, 0);
  for (std::size_t i = 0; address && i < words.size(); ++i) machine.put(*address + i * size, words[i], size);
  return address;
}

/// A list like `argv`.
Result<u64> putTexts(GuestMachine& machine, std::span<const std::string> texts) {
  std::vector<u64> addresses;
  for (const std::string& text : texts) {
    const Result<u64> address = machine.allocate(text.size() + 1, 1, 0);
    if (!address) return address;
    std::ranges::copy(text, machine.at(*address));
    addresses.push_back(*address);
  }
  addresses.push_back(0);
  return putWords(machine, addresses);
}

}  // namespace

std::optional<Error> checkLayout(const ir::Module& module, const targets::TargetSpec& guest) {
  const std::optional<ir::DataLayout> stated = ir::DataLayout::parse(module.dataLayout);
  if (module.dataLayout.empty() || !stated) return std::nullopt;
  const auto describe = [](const ir::DataLayout& layout) {
    return cat(layout.bigEndian() ? "big" : "little", "-endian with ", layout.pointerBits(0),
               "-bit pointers");
  };
  if (describe(*stated) == describe(guest.dataLayout())) return std::nullopt;
  return Error(Error::Kind::Unsupported,
               cat("its datalayout is ", describe(*stated), ", and ", guest.name, " is ",
                   describe(guest.dataLayout()), "; make the IR for this target"));
}

Result<ProgramEnd> runProgram(GuestMachine& machine, isel::Image image, bool returnsStatus,
                              std::span<const std::string> words, std::chrono::milliseconds limit) {
  const u32 main = std::ranges::find(image.symbols, "main", &isel::Symbol::name) - image.symbols.begin();
  if (main == image.symbols.size()) return Error(Error::Kind::BadInput, "the module does not define @main");
  const u32 start = image.symbols.size();
  image.symbols.push_back({.name = std::string(kStartSymbol)});
  if (std::optional<Error> error = machine.load(image)) return *std::move(error);

  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  const Result<u64> argv = putTexts(machine, words);
  const Result<u64> environment = argv ? putTexts(machine, variables) : argv;
  if (!environment) return environment.error();

  std::vector<u64> plan{machine.addressOf(main), words.size(), *argv, *environment,
                        returnsStatus ? 0xffU : 0};
  for (const isel::Hooks* hooks : {&image.destructors, &image.constructors}) {
    for (const isel::Hooks::Entry& entry : hooks->entries) plan.push_back(machine.addressOf(entry.symbol));
    plan.push_back(0);
  }
  const Result<u64> argument = putWords(machine, plan);
  if (!argument) return argument.error();
  Outcome outcome = machine.call(start, *argument, 1, limit);
  // `exit` has flushed the streams by now, and `_exit` must not.
  if (machine.exitStatus()) std::ranges::for_each(std::array{stdout, stderr}, __fpurge);
  return ProgramEnd{machine.exitStatus(), std::move(outcome)};
}

}  // namespace lockstep::sim::guest
