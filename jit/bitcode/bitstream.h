#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/bits.h"

/// LLVM's bitstream container: nested blocks of records, each a code and a list of numbers. Places count bits
/// from the start of the file.
namespace lockstep::bitcode {

/// Throws a Failure whose position is the byte that holds this bit.
[[noreturn]] void damaged(u64 place, std::string cause);

enum class BlockKind : u8 {
  Info = 0,
  Module = 8,
  AttributeLists = 9,
  AttributeGroups = 10,
  Constants = 11,
  Function = 12,
  Identification = 13,
  Names = 14,
  Metadata = 15,
  Attachments = 16,
  Types = 17,
  BundleTags = 21,
  MetadataKinds = 22,
  Strings = 23,
  SyncScopes = 26,
  Other = 27,
};

/// Where a block is, so that it can be read later.
struct Extent {
  bool exists() const { return end != 0; }

  BlockKind kind = BlockKind::Other;
  unsigned idWidth = 0;  ///< Of the number that starts each entry.
  u64 begin = 0;
  u64 end = 0;
};

/// How the code and the operands of a record are packed.
struct Abbreviation {
  enum class Encoding : u8 { Literal, Fixed, Variable, Array, Char6, Blob };
  struct Field {
    Encoding encoding = Encoding::Literal;
    u64 value = 0;  ///< A literal, or a width.
  };

  std::vector<Field> scalars;         ///< The code comes first, so one without any cannot be used.
  Encoding tail = Encoding::Literal;  ///< Array or Blob, if one follows the scalars.
  Field element;
};

/// Its operands are taken in turn. It lasts until its block's next entry is read.
class Record {
 public:
  Record() = default;
  Record(u64 code, std::span<const u64> operands, u64 place)
      : code(code), place(place), next_(operands.data()), end_(next_ + operands.size()) {}

  std::size_t remaining() const { return end_ - next_; }
  bool hasMore() const { return next_ != end_; }
  u64 take() {
    if (!hasMore()) failShort();
    return *next_++;
  }
  /// For what a writer may leave out. Gives 0 then.
  u64 takeIfAny() { return hasMore() ? *next_++ : 0; }
  std::span<const u64> take(u64 count) {
    if (count > remaining()) failShort();
    next_ += count;
    return {next_ - count, count};
  }
  std::span<const u64> rest() const { return {next_, end_}; }
  /// One character from each operand.
  std::string takeString(u64 length);
  std::string takeString() { return takeString(remaining()); }
  [[noreturn]] void fail(std::string cause) const { damaged(place, std::move(cause)); }

  u64 code = 0;
  u64 place = 0;
  std::string_view blob;

 private:
  [[noreturn]] void failShort() const;

  const u64* next_ = nullptr;
  const u64* end_ = nullptr;
};

/// A signed operand has its sign in its lowest bit. Minus zero stands for the least number.
constexpr i64 decodeSigned(u64 operand) {
  if ((operand & 1) == 0) return static_cast<i64>(operand >> 1);
  return operand == 1 ? INT64_MIN : -static_cast<i64>(operand >> 1);
}

class Stream {
 public:
  explicit Stream(std::string_view bytes);

  /// The blocks at the top level, inside the wrapper if there is one.
  std::vector<Extent> topLevel() const;
  /// Reads the abbreviations that all blocks of a kind share.
  void readInfo(const Extent& extent);
  /// The lengths at the start of a blob of strings.
  static std::vector<u32> readLengths(std::string_view bytes, u64 count, u64 place);

  /// Bitcode names a constant, a string or a list once and may use it many times, where the IR has a copy for
  /// each use. Whatever makes such a copy pays here, in instructions, so that a short file cannot take all
  /// memory.
  void spend(u64 instructions, u64 place) {
    if (instructions > budget_) failOverspent(place);
    budget_ -= instructions;
  }
  void spendBytes(u64 bytes, u64 place) { spend(bytes / 32, place); }

 private:
  friend class Block;
  [[noreturn]] static void failOverspent(u64 place);

  std::string_view bytes_;
  u64 budget_;
  std::array<std::vector<Abbreviation>, static_cast<u32>(BlockKind::Other) + 1> shared_;
};

/// Goes through the entries of one block. An inner block is passed over, and has an `Extent` to be read by.
class Block {
 public:
  enum class Entry : u8 { End, Record, Block };

  Block(const Stream& stream, const Extent& extent);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  Entry next();
  /// The next record, after any inner blocks. False at the end.
  bool nextRecord() {
    Entry entry = next();
    while (entry == Entry::Block) entry = next();
    return entry == Entry::Record;
  }

  Record record;
  Extent inner;

 private:
  friend class Stream;
  class Bits;
  static constexpr std::size_t kUsualOperands = 160;

  u64* roomFor(u64 count, std::size_t kept);
  void readPlain(Bits& bits);
  void readAbbreviated(Bits& bits, u64 number);
  void define(Bits& bits);

  std::string_view bytes_;
  u64 position_;
  u64 end_;
  unsigned idWidth_;
  const std::vector<Abbreviation>& shared_;
  std::size_t sharedCount_;
  std::vector<Abbreviation> own_;
  std::vector<Abbreviation>* defined_ = &own_;  // Where a definition goes.
  std::array<u64, kUsualOperands> few_;
  std::vector<u64> many_;
};

/// Whether the bytes start as bitcode does, wrapped or not.
bool isBitcode(std::string_view bytes);

}  // namespace lockstep::bitcode
