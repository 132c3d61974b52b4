#pragma once

#include "jit/bitcode/metadata.h"
#include "jit/text/line_reader.h"

namespace lockstep::bitcode {

/// Lines and variables, when they are asked for. The debuggers read debug information in LLVM's notation, so
/// this spells the nodes that they look at, with the fields that they look at, for a `LineReader`.
class DebugInfo {
 public:
  /// A line, a column, a scope, and where it was inlined. The last two count from 1.
  using Location = std::array<u32, 4>;

  DebugInfo(Stream& stream, Metadata& metadata, ir::Module& module, text::DebugNodes* kept)
      : stream_(stream), metadata_(metadata), lines_({}, module, kept) {}

  bool keepsVariables() const { return lines_.keepsAll(); }
  /// Takes the module's nodes.
  void readModule() { spellNodes(0); }
  /// Takes the nodes of the function that was just read, and gives its location.
  u32 enterFunction(u64 subprogram);
  /// An index into the module's `sourceLines`.
  u32 locate(const Location& location);
  void declare(ir::GlobalId function, ir::Value pointer, u64 variable, u64 expression);

 private:
  /// Functions use the same numbers for their own nodes, so the one being read has its turn in the top half.
  u64 numberOf(u64 node) const {
    return node < metadata_.moduleSize() ? node : turn_ << 32 | static_cast<u32>(node);
  }
  void spellNodes(u32 first);
  void spell(std::string& out, Record node) const;
  void spellLocation(std::string& out, const Location& location) const;

  Stream& stream_;
  Metadata& metadata_;
  text::LineReader lines_;
  u64 turn_ = 0;
  std::map<Location, u32> locations_;  // Of this function.
};

}  // namespace lockstep::bitcode
