#include "sim/host/reporter.h"

#include <fcntl.h>
#include <unistd.h>

#include "jit/support/failure.h"
#include "sim/device/finding_json.h"

namespace lockstep::sim::host {
namespace {

bool writeAll(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(file, text.data(), text.size());
    if (count < 0 && errno != EINTR) return false;
    text.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

/// Several processes may append at once, and a program may close any descriptor that it did not open.
void appendTo(const std::string& path, std::string_view text) {
  if (path.empty()) return;
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0 || !writeAll(file, text)) writeError(cat("lockstep: cannot write to ", path, '\n'));
  close(file);
}

}  // namespace

void writeError(std::string_view text) { writeAll(STDERR_FILENO, text); }

std::string placeOf(const Site& site) {
  std::string place = site->function;
  for (void* frame : site->frames) append(place, ' ', reinterpret_cast<std::uintptr_t>(frame));
  return place;
}

std::string placeOf(const Finding::Side& side) {
  return side.line != 0 ? cat(side.file, ':', side.line, ' ') : side.address + ' ';
}

Reporter::Reporter(const Settings& settings) : settings_(settings) {
  try {
    if (!settings.suppressions.empty()) suppressions_ = device::Suppressions(settings.suppressions);
  } catch (const Failure& failure) {
    say(failure.error.toString());
  }
}

bool Reporter::isNew(Finding::Kind kind, std::string_view places) {
  return seen_.insert(cat(nameOf(kind), '\0', places)).second;
}

void Reporter::report(const Finding& finding) {
  if (suppressions_.hides(finding)) return appendTo(settings_.tally, {&Settings::kSuppressed, 1});
  writeError(finding.toString());
  appendTo(settings_.findings, jsonLine(finding));
  appendTo(settings_.tally, {&Settings::kReported, 1});
}

void Reporter::say(const std::string& text) {
  if (seen_.insert(text).second) writeError(cat("lockstep: ", text, text.ends_with('\n') ? "" : "\n"));
}

}  // namespace lockstep::sim::host
