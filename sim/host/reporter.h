#pragma once

#include <set>

#include "sim/device/suppressions.h"
#include "sim/host/call.h"
#include "sim/host/settings.h"

namespace lockstep::sim::host {

/// Writes to standard error, past the program's own buffers.
void writeError(std::string_view text);

/// Tells the user and the command of findings, each once.
class Reporter {
 public:
  explicit Reporter(const Settings& settings);

  /// Whether no finding of this kind has been noted at these places, which it then is. Naming a host's frames
  /// is slow, so this comes first.
  bool isNew(Finding::Kind kind, std::string_view places);
  void report(const Finding& finding);
  /// Writes `lockstep: TEXT`, once for each text.
  void say(const std::string& text);

 private:
  const Settings& settings_;
  device::Suppressions suppressions_;
  std::set<std::string> seen_;
};

/// These two stand for a place in `isNew`.
std::string placeOf(const Site& site);
std::string placeOf(const Finding::Side& side);

}  // namespace lockstep::sim::host
