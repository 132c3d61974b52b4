#pragma once

#include <map>

#include "jit/support/failure.h"
#include "sim/values/leaves.h"
#include "sim/values/suggestions.h"

namespace lockstep::values {

/// How buffers come from files.
struct BufferFiles {
  std::string folder;  ///< Where relative paths start. Empty for the current one.
  u64 maxBytes = kMaxBufferBytes;
  std::map<std::string, std::vector<u64>> shapes;  ///< Of the buffers that NumPy files gave, by name.
};

/// Reads the value syntax into one call's arguments and buffers.
class ValueParser {
 public:
  ValueParser(const Setting& setting, Call& call) : setting_(setting), call_(call) {
    call.bufferAlignment = setting.bufferAlignment;
  }

  void start(std::string_view text) {
    text_ = text;
    at_ = 0;
  }
  /// Appends an argument to the call.
  void argument(const ir::Parameter& param);
  /// Checks that each `&%p` found its buffer. From here on, values may name buffers but not add any.
  void endArguments();
  Contents value(ir::Type type);
  /// As in `i32[1, 2]`, `f32[@x.bin]` or `@x.npy`.
  Buffer bufferLiteral(const std::string& name);
  /// The buffer that `%p` names.
  u32 knownBuffer();
  ir::GlobalId global();

  std::size_t position();
  bool atEnd() { return position() == text_.size(); }
  bool at(std::string_view token) { return text_.substr(position()).starts_with(token); }
  bool take(std::string_view token);
  void expect(std::string_view token);
  [[noreturn]] void fail(std::string cause) { badInputAt(position(), std::move(cause)); }

  BufferFiles files;

 private:
  std::string_view peekWord();
  std::string name(char sigil);
  u64 count();
  u32 bufferNamed(const std::string& name, std::size_t place);
  void read(ir::Type type, u64 offset, Contents& out, const std::string& name);
  void readLeaf(const Leaf& leaf, Contents& out, const std::string& name);
  bool readOpenValue(const Leaf& leaf, Contents& out);
  bool readAddress(const Leaf& leaf, Contents& out, const std::string& name);
  Integer readInteger(unsigned width);
  ir::Type elementType(bool& isUnsigned);
  void readFile(Buffer& buffer, std::string_view ends);

  const Setting& setting_;
  Call& call_;
  std::string_view text_;
  std::size_t at_ = 0;
  unsigned depth_ = 0;
  bool addsBuffers_ = true;
  std::vector<std::size_t> firstMention_;  // Of each buffer.
};

/// A call from command-line words, one for each argument.
Result<Call> parseCall(const Setting& setting, const ir::Function& function,
                       std::span<const std::string> words, BufferFiles* files = nullptr);

}  // namespace lockstep::values
