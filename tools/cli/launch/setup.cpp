#include "tools/cli/launch/setup.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/device/finding_json.h"
#include "tools/cli/io.h"
#include "tools/cli/json.h"
#include "tools/cli/launch/variables.h"

namespace lockstep::cli {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr seconds kGroupLimit{10};
constexpr seconds kReferenceLimit{60};
constexpr milliseconds kForever = std::chrono::hours(24 * 365);

sim::Grid gridOf(const LaunchArguments& arguments) {
  sim::Grid grid;
  grid.dimensions = readExtent("--global", arguments.global, grid.global);
  const u32 localAxes = arguments.local.empty() ? 0 : readExtent("--local", arguments.local, grid.local);
  if (const std::optional<Error> error = checkGrid(grid))
    badInput("--global ", arguments.global, localAxes == 0 ? "" : " --local ", arguments.local, ": ",
             error->cause);
  grid.dimensions = std::max(grid.dimensions, localAxes);
  return grid;
}

using Save = LaunchSetup::Save;

std::vector<Save> savesOf(const LaunchArguments& arguments, const LaunchValues& values,
                          const sim::Launch& launch) {
  std::vector<Save> saves;
  for (const std::string& word : arguments.saves) {
    const std::size_t equals = word.find('=');
    const std::optional<u32> index = numberIn(std::string_view(word).substr(0, equals));
    if (!index || equals == std::string::npos || equals + 1 == word.size())
      badInput("--save takes ARG_INDEX=FILE, as in 0=out.npy, not '", word, '\'');
    if (*index >= launch.arguments.size())
      badInput("--save ", word, ": the kernel has ", launch.arguments.size(),
               " arguments, which count from 0");
    if (launch.arguments[*index].kind != sim::LaunchArgument::Kind::Buffer && !values.isOnHeap(*index))
      badInput("--save ", word, ": ", launch.arguments[*index].name, " is not a buffer in global memory");
    const Save& save = saves.emplace_back(Save{*index, word.substr(equals + 1)});
    protectInput(arguments.file, save.path);
    requireWritable(save.path);
    values.headerOf(save.index, {}, save.path);  // Fails now, rather than after a long launch.
  }
  return saves;
}

void setLimits(sim::Launch& launch, const LaunchArguments& arguments, bool isReference) {
  launch.limit =
      arguments.timeout > 0 ? milliseconds(static_cast<i64>(std::ceil(arguments.timeout * 1000))) : kForever;
  if (arguments.timeout < 0)
    (isReference ? launch.limit : launch.groupLimit) = isReference ? kReferenceLimit : kGroupLimit;
}

LoadedKernel loadFor(sim::Grid& grid, const LaunchArguments& arguments) {
  LoadedKernel loaded(arguments);
  if (arguments.local.empty()) grid.local = loaded.binary->groupSizeFor(loaded.kernel, grid.global);
  loaded.binary->checkGrid(loaded.kernel, grid);
  return loaded;
}

}  // namespace

std::optional<u32> numberIn(std::string_view text) {
  u32 number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

u32 readExtent(std::string_view flag, std::string_view text, sim::Extent& extent) {
  u32 count = 0;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::optional<u32> number = numberIn(text.substr(start, end - start));
    if (!number || count == extent.size())
      badInput(flag, " takes one to three numbers below 2^32, as in 256,256, not '", text, '\'');
    extent[count++] = *number;
    start = end + 1;
  }
  return count;
}

LaunchSetup::LaunchSetup(const LaunchArguments& arguments)
    : arguments(arguments),
      launch{.grid = gridOf(arguments), .dynamicLocalBytes = arguments.shared, .threads = arguments.jobs},
      loaded(loadFor(launch.grid, arguments)),
      values(*loaded.binary, loaded.kernel, arguments.words) {
  launch.kernel = loaded.kernel.symbol;
  launch.arguments = values.takeArguments(loaded.device.get());
  for (const std::string& word : arguments.sets) setVariable(loaded, word);
  launch.print = [this](std::string_view text, bool isError) {
    isError || this->arguments.json || savesToOutput() ? printError(text) : print(text);
  };
  setLimits(launch, arguments, loaded.isOnReference);
  saves = savesOf(arguments, values, launch);
}

int LaunchSetup::report(std::string_view verdict, const std::string& detail) const {
  if (arguments.json)
    print(findingLine(detail.starts_with("out-of-bounds") ? "out-of-bounds" : verdict, detail));
  printError(cat(displayName(arguments.file), ": ", verdict, ": @", launch.kernel, " on ",
                 nameOf(loaded.target()), ": ", detail, '\n'));
  return kExitFinding;
}

int LaunchSetup::report(const Error& refusal) const {
  return report(refusal.kind == Error::Kind::Internal ? "compile-error" : "unsupported", refusal.cause);
}

int LaunchSetup::report(const sim::Outcome& outcome) const {
  return report(outcome.kind == sim::Outcome::Kind::Trap ? "trap" : "timeout", outcome.detail);
}

std::string LaunchSetup::describe(const sim::Finding& finding) const {
  return arguments.json ? jsonLine(finding) : finding.toString();
}

bool LaunchSetup::savesToOutput() const { return std::ranges::count(saves, "-", &Save::path) != 0; }

void LaunchSetup::deliver(std::span<const sim::LaunchArgument> results) const {
  for (const Save& save : saves) values.save(save.index, results[save.index], save.path);
  if (arguments.json || savesToOutput()) return;
  for (u32 i = 0; i < results.size(); ++i) {
    if (std::ranges::count(saves, i, &Save::index) == 0)
      values.printChange(i, results[i], isatty(STDOUT_FILENO) != 0);
  }
  values.printInnerChanges(isatty(STDOUT_FILENO) != 0);
}

}  // namespace lockstep::cli
