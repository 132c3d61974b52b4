#pragma once

#include "jit/text/debug_nodes.h"
#include "jit/text/token.h"

namespace lockstep::text {

/// Code that was inlined from such a file counts for the line that called it.
bool isSystemHeader(std::string_view path);

/// Fills a module's `sourceLines` from its debug information, of which it reads only files, lines and
/// columns. What it cannot follow has no line; that is never an error.
class LineReader {
 public:
  /// If `kept` is given, it gets all of the debug information. Bitcode has no `text`, and no lines of its
  /// own.
  LineReader(std::string_view text, ir::Module& module, DebugNodes* kept);

  bool keepsAll() const { return &nodes_ != &own_; }
  void declare(const DebugNodes::Declaration& declaration) { nodes_.declarations.push_back(declaration); }

  /// For definitions that are not part of the text.
  std::string_view keep(std::string definitions) {
    return nodes_.spelled.emplace_front(std::move(definitions));
  }
  /// `definition` is what follows `!number` on its line.
  void noteNode(u64 number, std::string_view definition);
  /// Begins a body whose `brace` is on `line` of the text. Gives the function's location.
  u32 enterFunction(u64 subprogram, Place brace, u32 line);
  /// The location of the instruction at `place`, which has this `!dbg` node or kNoNumber.
  u32 locate(u64 node, Place place);

 private:
  u32 fileOf(std::string_view scope);
  ir::SourceLine usersLine(std::string_view location);
  u32 add(ir::SourceLine line, std::string_view node);

  ir::Module& module_;
  DebugNodes own_;
  DebugNodes& nodes_;
  bool hasLines_;
  std::unordered_map<u64, u32> locations_;
  std::unordered_map<Place, u32> files_;
  Place countedTo_;
  u32 line_ = 1;
};

}  // namespace lockstep::text
