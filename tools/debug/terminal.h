#pragma once

#include "tools/debug/subject.h"

namespace lockstep::debug {

struct Ending {
  bool hasFinding = false;
  bool hasBadScript = false;
};

/// What lasts from one launch of a program to the next.
struct Conversation {
  bool hasBegun = false;
  bool isOver = false;  ///< The user has quit, or the commands have run out.
  std::vector<std::string> breakpoints;
};

/// Reads commands from standard input until it ends. A terminal gets line editing, completion and a history
/// that is kept in the user's state folder. A script is echoed, and goes on after a bad command.
Ending converse(const Subject& subject);
/// The same for a program's first launch. A later one talks only if it comes to a breakpoint, or if
/// `hasFinding` and it comes to that.
void converse(const Subject& subject, Conversation& conversation, bool hasFinding);

}  // namespace lockstep::debug
