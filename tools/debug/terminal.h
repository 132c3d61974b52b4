#pragma once

#include "tools/debug/subject.h"

namespace lockstep::debug {

struct Ending {
  bool hasFinding = false;
  bool hasBadScript = false;
};

/// Reads commands from standard input until it ends. A terminal gets line editing, completion and a history
/// that is kept in the user's state folder. A script is echoed, and goes on after a bad command.
Ending converse(const Subject& subject);

}  // namespace lockstep::debug
