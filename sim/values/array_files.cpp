#include "sim/values/array_files.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <span>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"

namespace lockstep::values {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr u64 kMaxHeaderBytes = 65536;
constexpr std::size_t kMaxAxes = 64;  // As in NumPy.

/// Files with these names hold numbers, but not as raw bytes.
constexpr std::string_view kOtherFormats[] = {".csv",  ".tsv", ".txt", ".json", ".gz",  ".zip",        ".h5",
                                              ".hdf5", ".mat", ".pkl", ".pt",   ".pth", ".safetensors"};

std::string_view textOf(std::span<const u8> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A zip file whose first member is a NumPy file, as `numpy.savez` writes.
bool isNumPyArchive(std::span<const u8> bytes) {
  constexpr std::size_t kNameLengthAt = 26;
  constexpr std::size_t kNameAt = 30;
  return bytes.size() > kNameAt && textOf(bytes).starts_with("PK\3\4") &&
         textOf(bytes).substr(kNameAt, loadNumber(&bytes[kNameLengthAt], 2, false)).ends_with(".npy");
}

/// 0 unless it is a size that files can have.
u64 bytesOf(ir::Type element) {
  return element.bits() >= 8 && isPowerOfTwo(element.bits()) ? element.bits() / 8 : 0;
}

std::vector<u8> readBytes(const std::string& path, u64 maxBytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) badInput("cannot read: ", std::strerror(errno));
  std::error_code hasNoSize;
  const u64 expected = std::filesystem::file_size(path, hasNoSize);
  std::vector<u8> bytes;
  for (u64 chunk = hasNoSize ? 1 << 20 : expected + kSpareCapacity; std::feof(file.get()) == 0;) {
    const std::size_t done = bytes.size();
    if ((hasNoSize ? done : std::max(done, expected)) > maxBytes + kMaxHeaderBytes)
      badInput(bufferLimit(maxBytes));
    // Reserve the maximum at once, since regrowing would hold a long stream twice.
    if (done > maxBytes / 16) bytes.reserve(maxBytes + kMaxHeaderBytes + chunk);
    bytes.resize(done + chunk);
    bytes.resize(done + std::fread(&bytes[done], 1, chunk, file.get()));
    if (std::ferror(file.get()) != 0) badInput("cannot read: ", std::strerror(errno));
  }
  return bytes;
}

/// What follows the key in the header, which is a Python dictionary.
std::string_view valueOf(std::string_view header, std::string_view key) {
  const std::size_t start =
      header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (start == std::string_view::npos) badInput("its NumPy header lacks '", key, '\'');
  return header.substr(start);
}

std::vector<u64> shapeOf(std::string_view text) {
  std::vector<u64> shape;
  text = text.substr(0, text.find(')'));
  for (std::size_t at = text.find_first_not_of("(, L"); at != std::string_view::npos;
       at = text.find_first_not_of(", L", at)) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc() || shape.size() > kMaxAxes)
      badInput("its NumPy header has the shape ", text.substr(0, 80), ')');
    at = end - text.data();
  }
  return shape;
}

/// From an order where the first axis runs fastest. It works in place, around each cycle of the permutation.
void transpose(std::span<u8> bytes, const std::vector<u64>& shape, u64 size) {
  const auto placeOf = [&](u64 from) {
    u64 to = 0;
    for (const u64 extent : shape) {
      to = to * extent + from % extent;
      from /= extent;
    }
    return to;
  };
  std::vector<bool> isPlaced(bytes.size() / size);
  for (u64 first = 0; first < isPlaced.size(); ++first) {
    if (isPlaced[first]) continue;
    for (u64 to = placeOf(first); to != first; to = placeOf(to)) {
      std::ranges::swap_ranges(bytes.subspan(first * size, size), bytes.subspan(to * size, size));
      isPlaced[to] = true;
    }
  }
}

Array fromRaw(std::vector<u8> bytes, const std::string& path, ir::Type element) {
  const u64 size = bytesOf(element);
  if (size == 0) badInput("a file cannot hold elements of type ", spell(element));
  for (const std::string_view suffix : kOtherFormats) {
    if (size > 1 && hasSuffix(path, suffix))
      badInput("a ", suffix, " file does not hold raw ", spell(element),
               " elements; save them with numpy.save");
  }
  if (bytes.size() % size != 0)
    badInput("its ", bytes.size(), " bytes are not a whole number of ", spell(element), " elements");
  return {element, false, {bytes.size() / size}, std::move(bytes)};
}

}  // namespace

std::string bufferLimit(u64 maxBytes) {
  return cat("a buffer may have at most ", maxBytes, " bytes (the limit on buffer size)");
}

bool hasSuffix(std::string_view path, std::string_view suffix) {
  return std::ranges::equal(path.substr(path.size() - std::min(path.size(), suffix.size())), suffix, {},
                            [](unsigned char c) { return std::tolower(c); });
}

Array fromNumPy(std::vector<u8> bytes) {
  const std::string_view text = textOf(bytes);
  if (text.empty()) badInput("it is empty");
  if (text.starts_with("PK")) badInput("it is an archive; save one array with numpy.save");
  if (!text.starts_with(kMagic) || text.size() < 12)
    badInput("it is not a NumPy file; give a raw file a type, as in f32[@x.bin]");
  const unsigned lengthBytes = bytes[6] == 1 ? 2 : 4;
  const u64 start = 8 + lengthBytes + loadNumber(&bytes[8], lengthBytes, false);
  if (start > bytes.size()) badInput("it ends inside its NumPy header");
  const std::string_view header = text.substr(0, start);

  const std::string_view described = valueOf(header, "descr");
  const std::string_view type = described.substr(0, described.find_first_of("'\""));
  constexpr std::string_view kKnown[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                         "u4", "u8", "f2", "f4", "f8", "c8", "c16"};
  if (type.empty() || std::ranges::find(kKnown, type.substr(1)) == std::end(kKnown))
    badInput("its elements are ", type.starts_with('[') ? "records" : type,
             ", which are not integers or floats of up to 64 bits");
  const u64 size = type.ends_with("16") ? 16 : type[2] - '0';
  const bool isComplex = type[1] == 'c';
  const bool isBigEndian = type[0] == '>';
  Array array{isComplex || type[1] == 'f' ? ir::Type::floating((isComplex ? 4 : 8) * size)
                                          : ir::Type::integer(8 * size),
              type[1] == 'u' || type[1] == 'b', shapeOf(valueOf(header, "shape"))};
  u64 expected = size;
  for (const u64 extent : array.shape) {
    if (__builtin_mul_overflow(expected, extent, &expected)) badInput("its shape is too large");
  }
  if (expected != bytes.size() - start)
    badInput("its header promises ", expected, " bytes of data, and it has ", bytes.size() - start);
  const bool isTransposed = valueOf(header, "fortran_order").starts_with("True");
  bytes.erase(bytes.begin(), bytes.begin() + static_cast<i64>(start));
  if (isTransposed) transpose(bytes, array.shape, size);
  array.bytes = std::move(bytes);
  array.isNumPy = true;
  if (isComplex) array.shape.push_back(2);
  if (isBigEndian) reverseElements(array);
  return array;
}

void reverseElements(Array& array) {
  const auto size = static_cast<i64>(bytesOf(array.element));
  for (auto element = array.bytes.begin(); element != array.bytes.end(); element += size)
    std::reverse(element, element + size);
}

Result<Array> readArray(const std::string& path, ir::Type element, u64 maxBytes) {
  try {
    std::vector<u8> bytes = readBytes(path, maxBytes);
    const bool isNumPy = element.isVoid() || hasSuffix(path, ".npy") || hasSuffix(path, ".npz") ||
                         textOf(bytes).starts_with(kMagic) || isNumPyArchive(bytes);
    Array array = isNumPy ? fromNumPy(std::move(bytes)) : fromRaw(std::move(bytes), path, element);
    if (array.bytes.size() > maxBytes) badInput(bufferLimit(maxBytes));
    if (!element.isVoid() && element != array.element)
      badInput("its elements are ", spell(array.element), ", not ", spell(element));
    return array;
  } catch (const Failure& failure) {
    return failure.error;
  }
}

Result<std::string> numPyHeader(const Array& array) {
  const u64 size = array.element.isPointer() ? 0 : bytesOf(array.element);
  if (size == 0 || size > 8) return Error(Error::Kind::BadInput, "NumPy has no type for its elements");
  std::string header = cat("{'descr': '", size == 1 ? '|' : '<',
                           array.element.isFloat() ? 'f'
                           : array.isUnsigned      ? 'u'
                                                   : 'i',
                           size, "', 'fortran_order': False, 'shape': (");
  for (const u64 extent : array.shape) append(header, extent, ", ");
  header += "), }";
  header.resize(alignUp(header.size() + 11, 64) - 11, ' ');
  header += '\n';
  return cat(kMagic, '\1', '\0', static_cast<char>(header.size()), static_cast<char>(header.size() >> 8),
             header);
}

}  // namespace lockstep::values
