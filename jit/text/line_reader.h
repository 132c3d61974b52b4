#pragma once

#include <unordered_map>

#include "jit/ir/module.h"
#include "jit/text/token.h"

namespace lockstep::text {

/// Code that was inlined from such a file counts for the line that called it.
bool isSystemHeader(std::string_view path);

/// Fills a module's `sourceLines` from its debug information, of which it reads only files, lines and
/// columns. What it cannot follow has no line; that is never an error.
class LineReader {
 public:
  LineReader(std::string_view text, ir::Module& module);

  /// `definition` is what follows `!number` on its line.
  void noteNode(u64 number, std::string_view definition);
  /// Begins a body whose `brace` is on `line` of the text. Gives the function's location.
  u32 enterFunction(u64 subprogram, Place brace, u32 line);
  /// The location of the instruction at `place`, which has this `!dbg` node or kNoNumber.
  u32 locate(u64 node, Place place);

 private:
  std::string_view nodeIn(std::string_view fields, std::string_view name) const;
  u32 fileOf(std::string_view scope);
  ir::SourceLine usersLine(std::string_view location);
  u32 add(ir::SourceLine line);

  ir::Module& module_;
  std::unordered_map<u64, std::string_view> nodes_;
  std::unordered_map<u64, u32> locations_;
  std::unordered_map<Place, u32> files_;
  Place countedTo_;
  u32 line_ = 1;
};

}  // namespace lockstep::text
