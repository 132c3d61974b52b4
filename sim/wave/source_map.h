#pragma once

#include <map>

#include "sim/wave/debug_info.h"
#include "sim/wave/listing.h"

namespace lockstep::sim::wave {

class Family;
class LoadedImage;

/// Relative, if it lies below the current folder.
std::string shortenedPath(const std::string& file);

/// A line of source. Its strings last as long as its SourceMap.
struct SourceLine {
  explicit operator bool() const { return line != 0; }
  bool operator==(const SourceLine& other) const { return line == other.line && file == other.file; }

  std::string_view file;  ///< Relative, if it lies below the current folder.
  u32 line = 0;           ///< 0 if there is none.
  u32 column = 0;
  std::string_view text;    ///< With its indentation. Empty if the file cannot be read.
  bool isBorrowed = false;  ///< The compiler gave no line, so this is a neighbour's.
};

/// Tells what a global address in an image's code means: its function, instruction and source line.
/// It reads files and decodes functions when first asked, so one thread at a time may use it.
class SourceMap {
 public:
  struct Function {
    std::string name;
    u64 address = 0;
    u64 size = 0;
    u32 waveLanes = 0;
  };

  /// A call that has not returned, at the line where it stands.
  struct Frame {
    std::string_view function;  ///< A symbol, if there is no debug information.
    SourceLine line;
    u32 scope = kNone;
    u32 call = kNone;  ///< The location from which it was inlined.
    bool isSystem = false;
  };

  /// `loaded` is `image` in memory, and must outlive this, as must `debug`. A source file that has moved is
  /// looked for in `folder`.
  SourceMap(const LoadedImage& loaded, const isel::Image& image, std::string folder = {},
            const DebugInfo* debug = nullptr);

  /// Code from a system header has the line that called it. Each slot of a bundle has its own line.
  SourceLine lineOf(u64 address) const;
  /// The function at the address, and then those that it was inlined into. Empty outside the code.
  std::vector<Frame> framesAt(u64 address) const;
  const DebugInfo& debug() const { return debug_; }
  /// The instruction, or the slots of the bundle with ` | ` between them. Empty outside the code.
  std::string disassemble(u64 address) const;

  /// These two find what holds the address, or give null.
  const Function* functionAt(u64 address) const;
  const ListedStep* stepAt(u64 address) const;
  /// By address.
  std::span<const Function> functions() const { return functions_; }
  std::span<const ListedStep> stepsOf(const Function& function) const;

  /// All lines of a file that a SourceLine names.
  std::span<const std::string> textOf(std::string_view file) const;
  /// Gives the text of a file that cannot be read again.
  void provide(const std::string& file, std::string_view text);

  /// The lines are those of IR text, where one statement has many.
  bool hasLinesOfIr = false;

 private:
  std::vector<isel::LineEntry>::const_iterator entryFor(u64 address, bool& isBorrowed) const;
  SourceLine lineAt(u32 file, u32 line, u32 column) const;

  const DebugInfo& debug_;
  std::string folder_;
  const Family& family_;
  u64 textAddress_;
  std::span<const u8> text_;
  std::vector<Function> functions_;
  std::vector<isel::LineEntry> lines_;
  std::vector<std::string> files_;
  std::vector<bool> isSystem_;  ///< By file.
  mutable std::map<u64, std::vector<ListedStep>> listings_;
  mutable std::map<std::string, std::vector<std::string>, std::less<>> texts_;
};

}  // namespace lockstep::sim::wave
