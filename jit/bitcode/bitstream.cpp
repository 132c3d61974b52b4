#include "jit/bitcode/bitstream.h"

#include <algorithm>
#include <cstring>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"

namespace lockstep::bitcode {
namespace {

using Encoding = Abbreviation::Encoding;

constexpr std::string_view kMagic = "BC\xc0\xde";
constexpr std::string_view kWrapperMagic = "\xde\xc0\x17\x0b";

/// What an entry starts with. Higher numbers are abbreviations.
enum : u8 { kEndBlock, kEnterBlock, kDefineAbbreviation, kPlainRecord, kFirstAbbreviation };

constexpr unsigned kMaxWidth = 32;
/// A literal takes no bits, so this bounds the work for each bit of a file.
constexpr u64 kMaxFields = 128;

constexpr u64 kBaseBudget = u64{1} << 22;
constexpr u64 kBudgetPerByte = 16;
constexpr u64 kMaxBudget = u64{1} << 30;

BlockKind kindOf(u64 number) {
  return static_cast<BlockKind>(std::min<u64>(number, static_cast<u32>(BlockKind::Other)));
}

}  // namespace

void damaged(u64 place, std::string cause) { badInputAt(place / 8, std::move(cause)); }

bool isBitcode(std::string_view bytes) {
  return bytes.starts_with(kMagic) || bytes.starts_with(kWrapperMagic);
}

void Record::failShort() const { fail(cat("a record with the code ", code, " has too few operands")); }

std::string Record::takeString(u64 length) {
  const std::span<const u64> characters = take(length);
  return {characters.begin(), characters.end()};
}

/// Beyond the file's end it gives zeros, so a caller checks the position once, after a whole entry.
class Block::Bits {
 public:
  Bits(std::string_view bytes, u64 position) : position(position), bytes_(bytes) {}

  [[gnu::always_inline]] u64 fixed(unsigned width) {
    const u64 value = peek() & ((u64{1} << width) - 1);
    position += width;
    return value;
  }

  /// In chunks of `width` bits, of which the top one says that another chunk follows.
  [[gnu::always_inline]] u64 variable(unsigned width) {
    const u64 more = u64{1} << (width - 1);
    u64 chunk = fixed(width);
    u64 value = chunk & (more - 1);
    for (unsigned shift = width - 1; (chunk & more) != 0; shift += width - 1) {
      if (shift >= 64) damaged(position, "a number has more than 64 bits");
      chunk = fixed(width);
      value |= (chunk & (more - 1)) << shift;
    }
    return value;
  }

  /// Most numbers are of this kind. Their lengths are hard to predict, so up to four chunks take no branch.
  [[gnu::always_inline]] u64 variable6() {
    u64 word = peek();
    return (~word & kFourEnds) != 0 ? takeFrom(word) : variable(6);
  }

  /// A load serves two numbers, which halves the chain of loads that wait for each other.
  [[gnu::always_inline]] void variables6(std::span<u64> values) {
    for (u64 *next = values.data(), *end = next + values.size(); next != end;) {
      u64 word = peek();
      if ((~word & kFourEnds) == 0) [[unlikely]] {
        *next++ = variable(6);
        continue;
      }
      *next++ = takeFrom(word);
      if (next != end && (~word & kFourEnds) != 0) *next++ = takeFrom(word);
    }
  }

  [[gnu::always_inline]] u64 field(const Abbreviation::Field& field) {
    if (field.encoding == Encoding::Fixed) return fixed(field.value);
    if (field.encoding == Encoding::Variable) return field.value == 6 ? variable6() : variable(field.value);
    return field.encoding == Encoding::Literal ? field.value : character();
  }

  u64 character() { return "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"[fixed(6)]; }
  void alignToWord() { position = alignUp(position, 32); }

  /// What follows `kEnterBlock`. Goes on to the block's end.
  Extent passBlock(u64 place, u64 limit) {
    Extent extent{kindOf(variable(8))};
    const u64 width = variable(4);
    if (width < 2 || width > kMaxWidth) damaged(place, "a block's header is malformed");
    alignToWord();
    const u64 words = fixed(32);
    extent.idWidth = width;
    extent.begin = position;
    extent.end = position += 32 * words;
    if (position > limit) {
      damaged(place, limit / 8 == bytes_.size()
                         ? cat("the file is cut short: this block needs ", position / 8, " bytes")
                         : "a block is longer than the one that holds it");
    }
    return extent;
  }

  u64 position;

 private:
  /// The top bits of four chunks of six.
  static constexpr u64 kFourEnds = 0x820820;

  /// For a number of at most four such chunks, with which `word` starts.
  [[gnu::always_inline]] u64 takeFrom(u64& word) {
    const u64 ends = ~word & kFourEnds;
    const unsigned length = std::countr_zero(ends) + 1;
    const u64 chunks = word & (ends ^ (ends - 1));
    const u64 pairs = (chunks & 0x1f01f) | (chunks >> 1 & 0x3e03e0);
    position += length;
    word >>= length;
    return (pairs & 0x3ff) | (pairs >> 2 & 0xffc00);
  }

  /// At least 57 bits.
  [[gnu::always_inline]] u64 peek() const {
    const u64 byte = position / 8;
    u64 word = 0;
    if (byte + sizeof word <= bytes_.size()) [[likely]] {
      std::memcpy(&word, bytes_.data() + byte, sizeof word);
    } else {
      word = lastBytes(bytes_, byte);
    }
    return word >> position % 8;
  }

  [[gnu::noinline, gnu::cold]] static u64 lastBytes(std::string_view bytes, u64 first) {
    if (first >= bytes.size()) return 0;
    return loadNumber(reinterpret_cast<const u8*>(bytes.data()) + first, bytes.size() - first, false);
  }

  std::string_view bytes_;
};

Stream::Stream(std::string_view bytes)
    : bytes_(bytes), budget_(std::min(kBaseBudget + kBudgetPerByte * bytes.size(), kMaxBudget)) {}

void Stream::failOverspent(u64 place) {
  damaged(place, "it repeats its constants or names too often for its size (the limit on expansion)");
}

std::vector<Extent> Stream::topLevel() const {
  Block::Bits bits(bytes_, 0);
  u64 end = bytes_.size();
  if (bytes_.starts_with(kWrapperMagic)) {
    bits.position = 64;
    const u64 offset = bits.fixed(32);
    end = offset + bits.fixed(32);
    if (end > bytes_.size()) damaged(64, cat("the file is cut short: its wrapper needs ", end, " bytes"));
    if (offset % 4 != 0 || !bytes_.substr(offset).starts_with(kMagic))
      damaged(64, "the wrapper holds no bitcode");
    bits.position = 8 * offset;
  }
  bits.position += 8 * kMagic.size();
  std::vector<Extent> blocks;
  // Archives and sections pad their members.
  const std::size_t last = bytes_.substr(0, end).find_last_not_of(std::string_view("\0\n", 2));
  while (last != std::string_view::npos && bits.position / 8 <= last) {
    const u64 place = bits.position;
    if (bits.fixed(2) != kEnterBlock) damaged(place, "no block starts here");
    blocks.push_back(bits.passBlock(place, 8 * end));
  }
  return blocks;
}

void Stream::readInfo(const Extent& extent) {
  constexpr u64 kSetKind = 1;
  Block block(*this, extent);
  while (block.nextRecord()) {
    if (block.record.code == kSetKind)
      block.defined_ = &shared_[static_cast<u32>(kindOf(block.record.take()))];
  }
}

std::vector<u32> Stream::readLengths(std::string_view bytes, u64 count, u64 place) {
  if (count > 8 * bytes.size() / 6) damaged(place, "a list of strings has too few lengths");
  Block::Bits bits(bytes, 0);
  std::vector<u32> lengths(count);
  for (u32& length : lengths) length = bits.variable6();
  return lengths;
}

Block::Block(const Stream& stream, const Extent& extent)
    : bytes_(stream.bytes_),
      position_(extent.begin),
      end_(extent.end),
      idWidth_(extent.idWidth),
      shared_(stream.shared_[static_cast<u32>(extent.kind)]),
      sharedCount_(shared_.size()) {}

inline u64* Block::roomFor(u64 count, std::size_t kept) {
  if (count <= few_.size()) return few_.data();
  if (many_.size() < count) many_.resize(count);
  std::copy_n(few_.begin(), kept, many_.begin());
  return many_.data();
}

[[gnu::always_inline]] inline void Block::readPlain(Bits& bits) {
  const u64 code = bits.variable6();
  const u64 count = bits.variable6();
  if (count > (end_ - position_) / 6) damaged(position_, "a record is longer than its block");
  u64* const operands = roomFor(count, 0);
  bits.variables6({operands, count});
  record = {code, {operands, count}, position_};
}

[[gnu::always_inline]] inline void Block::readAbbreviated(Bits& bits, u64 number) {
  static_assert(kMaxFields <= kUsualOperands);
  if (number >= sharedCount_ + own_.size()) damaged(position_, "a record's abbreviation is not defined");
  const Abbreviation& abbreviation = number < sharedCount_ ? shared_[number] : own_[number - sharedCount_];
  if (abbreviation.scalars.empty()) damaged(position_, "a record's abbreviation is malformed");
  u64* operands = few_.data();
  std::size_t count = 0;
  for (const Abbreviation::Field& field : abbreviation.scalars) operands[count++] = bits.field(field);
  std::string_view blob;
  if (abbreviation.tail != Encoding::Literal) {
    const u64 length = bits.variable6();
    const Abbreviation::Field element = abbreviation.element;
    if (length > end_ - position_ || length * element.value > end_ - position_)
      damaged(position_, "a record is longer than its block");
    if (abbreviation.tail == Encoding::Array) {
      operands = roomFor(count + length, count);
      const std::span<u64> elements(operands + count, length);
      count += length;
      if (element.encoding == Encoding::Variable && element.value == 6) {
        bits.variables6(elements);
      } else {
        for (u64& operand : elements) operand = bits.field(element);
      }
    } else {
      bits.alignToWord();
      blob = bytes_.substr(std::min(bits.position, end_) / 8, length);
      bits.position += 8 * length;
      bits.alignToWord();
    }
  }
  record = {operands[0], {operands + 1, count - 1}, position_};
  record.blob = blob;
}

void Block::define(Bits& bits) {
  const auto require = [&](bool holds) {
    if (!holds) damaged(position_, "an abbreviation is malformed");
  };
  const auto readField = [&]() -> Abbreviation::Field {
    if (bits.fixed(1) != 0) return {Encoding::Literal, bits.variable(8)};
    const auto encoding = static_cast<Encoding>(bits.fixed(3));
    require(encoding != Encoding::Literal && encoding <= Encoding::Blob);
    if (encoding > Encoding::Variable) return {encoding, encoding == Encoding::Char6 ? 6U : 8U};
    const u64 width = bits.variable(5);
    require(width <= kMaxWidth && (encoding == Encoding::Fixed || width != 1));
    return width == 0 ? Abbreviation::Field() : Abbreviation::Field{encoding, width};
  };
  const auto isScalar = [](const Abbreviation::Field& field) {
    return field.encoding != Encoding::Array && field.encoding != Encoding::Blob;
  };

  Abbreviation abbreviation;
  std::vector<Abbreviation::Field>& fields = abbreviation.scalars;
  const u64 count = bits.variable(5);
  require(count <= kMaxFields);
  fields.resize(count);
  std::ranges::generate(fields, readField);
  if (count >= 1 && fields.back().encoding == Encoding::Blob) {
    abbreviation.tail = Encoding::Blob;
    abbreviation.element = fields.back();
    fields.pop_back();
  } else if (count >= 2 && fields[count - 2].encoding == Encoding::Array && isScalar(fields.back()) &&
             fields.back().encoding != Encoding::Literal) {
    abbreviation.tail = Encoding::Array;
    abbreviation.element = fields.back();
    fields.resize(count - 2);
  }
  // Zig defines one with two arrays. As in LLVM, only its use is an error.
  if (!std::ranges::all_of(fields, isScalar)) fields.clear();
  defined_->push_back(std::move(abbreviation));
}

Block::Entry Block::next() {
  for (;;) {
    Bits bits(bytes_, position_);
    const u64 id = bits.fixed(idWidth_);
    if (id == kPlainRecord) {
      readPlain(bits);
    } else if (id >= kFirstAbbreviation) {
      readAbbreviated(bits, id - kFirstAbbreviation);
    } else {
      // A copy, so that the common paths can keep `bits` in registers.
      Bits rare = bits;
      if (id == kEndBlock) {
        rare.alignToWord();
        if (rare.position != end_) damaged(position_, "a block ends before its stated length");
        return Entry::End;
      }
      if (id == kEnterBlock) inner = rare.passBlock(position_, end_);
      if (id == kDefineAbbreviation) define(rare);
      bits.position = rare.position;
    }
    if (bits.position >= end_) damaged(position_, "an entry runs past the end of its block");
    position_ = bits.position;
    if (id != kDefineAbbreviation) return id == kEnterBlock ? Entry::Block : Entry::Record;
  }
}

}  // namespace lockstep::bitcode
