#include "sim/guest/program.h"

#include <algorithm>

#include "sim/guest/library.h"

namespace lockstep::sim::guest {
namespace {

Result<u64> putWords(GuestMachine& machine, std::span<const u64> words) {
  const unsigned size = machine.wordBytes();
  const Result<u64> address = machine.allocate(size * words.size(), size, 0);
  for (std::size_t i = 0; address && i < words.size(); ++i) machine.put(*address + i * size, words[i], size);
  return address;
}

}  // namespace

Result<ProgramEnd> runProgram(GuestMachine& machine, isel::Image image, bool returnsStatus,
                              std::span<const std::string> words, std::chrono::milliseconds limit) {
  const u32 main = std::ranges::find(image.symbols, "main", &isel::Symbol::name) - image.symbols.begin();
  if (main == image.symbols.size()) return Error(Error::Kind::BadInput, "the module does not define @main");
  const u32 start = image.symbols.size();
  image.symbols.push_back({.name = std::string(kStartSymbol)});
  if (std::optional<Error> error = machine.load(image)) return *std::move(error);

  std::vector<u64> argv;
  for (const std::string& word : words) {
    const Result<u64> address = machine.allocate(word.size() + 1, 1, 0);
    if (!address) return address.error();
    std::ranges::copy(word, machine.at(*address));
    argv.push_back(*address);
  }
  argv.push_back(0);
  const Result<u64> list = putWords(machine, argv);
  if (!list) return list.error();

  const u64 emptyList = *list + words.size() * machine.wordBytes();
  std::vector<u64> plan{machine.addressOf(main), words.size(), *list, emptyList, returnsStatus ? 0xffU : 0};
  for (const isel::Hooks* hooks : {&image.destructors, &image.constructors}) {
    for (const isel::Hooks::Entry& entry : hooks->entries) plan.push_back(machine.addressOf(entry.symbol));
    plan.push_back(0);
  }
  const Result<u64> argument = putWords(machine, plan);
  if (!argument) return argument.error();
  Outcome outcome = machine.call(start, *argument, 1, limit);
  return ProgramEnd{machine.exitStatus(), std::move(outcome)};
}

}  // namespace lockstep::sim::guest
