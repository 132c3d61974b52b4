// Shuffles are matched as patterns of bytes, so that a lane width never hides a cheaper instruction. In a
// pattern, 0 to 15 are the first source's bytes, 16 to 31 the second's, and a negative byte does not matter.
#include <algorithm>
#include <optional>
#include <tuple>

#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {
namespace {

constexpr i8 kAny = -1;
constexpr u8 kZeroByte = 0x80;

template <class Expected>
bool follows(std::span<const i8> pattern, Expected expected) {
  for (int i = 0; i < std::ssize(pattern); ++i) {
    if (pattern[i] >= 0 && pattern[i] != expected(i)) return false;
  }
  return true;
}

/// The pattern in lanes of `width` bytes, if it moves whole lanes.
std::optional<std::vector<int>> inLanes(std::span<const i8> pattern, int width) {
  std::vector<int> lanes(pattern.size() / width, kAny);
  for (int i = 0; i < std::ssize(pattern); ++i) {
    if (pattern[i] >= 0) lanes[i / width] = pattern[i] / width;
  }
  if (!follows(pattern, [&](int i) { return lanes[i / width] * width + i % width; })) return std::nullopt;
  return lanes;
}

/// Two bits for each of four lanes.
int selectorByte(const std::vector<int>& lanes) {
  int byte = 0;
  for (int i = 0; i < 4; ++i) byte |= (lanes[i] < 0 ? i : lanes[i] % 4) << 2 * i;
  return byte;
}

}  // namespace

/// The bytes that `pattern` takes from the first source, with zeros for the others.
VReg Selector::pickBytes(unsigned size, VReg source, const Bytes& pattern) {
  std::array<u8, 32> control{};
  for (unsigned i = 0; i < size; ++i)
    control[i] = pattern[i % 16] >= 0 && pattern[i % 16] < 16 ? pattern[i % 16] : kZeroByte;
  return make({Pshufb, size}, source, Address{machine().addToPool(std::span(control).first(size), size)});
}

/// With a size of 32, the pattern applies to each half.
VReg Selector::shuffleWithin(unsigned size, VReg first, VReg second, const Bytes& pattern) {
  Bytes mirrored = pattern;
  for (i8& byte : mirrored) byte ^= byte < 0 ? 0 : 16;
  const auto usesSecond = [](const Bytes& bytes) { return std::ranges::max(bytes) >= 16; };
  const std::optional<std::vector<int>> dwords = inLanes(pattern, 4);
  if (!usesSecond(pattern)) {
    if (follows(pattern, [](int i) { return i; })) return first;
    return dwords ? make({Pshufd, size}, first, selectorByte(*dwords)) : pickBytes(size, first, pattern);
  }
  if (!usesSecond(mirrored)) return shuffleWithin(size, second, first, mirrored);

  if (const auto words = inLanes(pattern, 2);
      words && follows(pattern, [&](int i) { return (pattern[i] & 16) + i; })) {
    int fromSecond = 0;
    for (int i = 0; i < 8; ++i) fromSecond |= (*words)[i] >= 8 ? 1 << i : 0;
    return make({Pblendw, size}, first, second, fromSecond);
  }
  for (const auto& [a, b, bytes] :
       {std::tuple(first, second, pattern), std::tuple(second, first, mirrored)}) {
    for (int row = 0; row < 8; ++row) {
      const int width = 1 << row % 4;
      if (follows(bytes, [&](int i) {
            return row / 4 * 8 + i / (2 * width) * width + i % width + i / width % 2 * 16;
          })) {
        return make({static_cast<Opcode>(Punpcklbw + row), size}, a, b);
      }
    }
    for (int shift = 1; shift < 16; ++shift) {
      if (follows(bytes, [&](int i) { return i + shift; })) return make({Palignr, size}, b, a, shift);
    }
    const auto lanes = inLanes(bytes, 4);
    if (lanes && follows(bytes, [&, &bytes = bytes](int i) { return bytes[i] % 16 + i / 8 * 16; }))
      return make({Shufps, size}, a, b, selectorByte(*lanes));
  }
  const VReg fromFirst = pickBytes(size, first, pattern);
  return make({Por, size}, fromFirst, pickBytes(size, second, mirrored));
}

VReg Selector::broadcast(const Inst& inst) {
  const unsigned laneBytes = inst.type.bits() / 8;
  const auto opcode = static_cast<Opcode>(Vpbroadcastb + floorLog2(laneBytes));
  const Value scalar = opt::splatSource(body(), root());
  if (scalar != ir::kNoValue && useCount(inst.args[0]) <= 2 && isFoldableLoad(scalar, laneBytes))
    return make({opcode, 0, laneBytes}, accessed(def(scalar)));
  return make({opcode, 0, 16}, inst.args[0]);
}

/// `bytes` counts in halves of 16: two for the first source, then two for the second.
VReg Selector::shuffleAcrossHalves(const Inst& inst, std::span<const i8> bytes) {
  const std::array sources = {reg(inst.args[0]), reg(inst.args[1])};
  if (classFor(typeOf(inst.args[0])) == kYmm && bytes.size() == 32) {
    Bytes shared;
    for (int i = 0; i < 16; ++i) {
      const int byte = std::max<int>(bytes[i], bytes[i + 16] - 16);
      shared[i] = byte < 0 ? kAny : byte / 32 * 16 + byte % 16;
    }
    if (follows(bytes, [&](int i) {
          return shared[i % 16] < 0 ? kAny : shared[i % 16] / 16 * 32 + i / 16 * 16 + shared[i % 16] % 16;
        })) {
      return shuffleWithin(32, sources[0], sources[1], shared);
    }
    const auto dwords = inLanes(bytes, 4);
    if (dwords && follows(bytes, [&](int i) { return (bytes[i] & 32) + i; })) {
      int fromSecond = 0;
      for (int i = 0; i < 8; ++i) fromSecond |= (*dwords)[i] >= 8 ? 1 << i : 0;
      return make(Vpblendd, sources[0], sources[1], fromSecond);
    }
    if (dwords && sources[0] == sources[1]) {
      if (const auto qwords = inLanes(bytes, 8)) return make(Vpermq, sources[0], selectorByte(*qwords));
      std::array<u8, 32> control{};
      for (int i = 0; i < 8; ++i) control[4 * i] = (*dwords)[i] & 7;
      return make(Vpermd,
                  constantReg(VectorConstant, machine().addToPool(control, 32), kYmm, Details{32}.packed()),
                  sources[0]);
    }
  }

  std::array<VReg, 4> halves{};
  const auto buildHalf = [&](std::span<const i8> wanted) {
    std::vector<int> used;
    for (const i8 byte : wanted) {
      if (byte >= 0 && std::ranges::count(used, byte / 16) == 0) used.push_back(byte / 16);
    }
    if (used.empty()) return sources[0];
    for (const int which : used)
      halves[which] = halves[which] != isel::kNoVReg ? halves[which] : half(sources[which / 2], which % 2);
    // Each further half is shuffled into what the earlier ones gave.
    VReg built = halves[used[0]];
    for (std::size_t step = 1; step < std::max<std::size_t>(used.size(), 2); ++step) {
      Bytes pattern;
      for (int i = 0; i < 16; ++i) {
        const std::size_t rank =
            wanted[i] < 0 ? used.size() + 1 : std::ranges::find(used, wanted[i] / 16) - used.begin();
        pattern[i] = rank > step ? kAny : rank == step ? 16 + wanted[i] % 16 : step == 1 ? wanted[i] % 16 : i;
      }
      built = shuffleWithin(16, built, halves[used[std::min(step, used.size() - 1)]], pattern);
    }
    return built;
  };
  const VReg low = buildHalf(bytes.first(16));
  if (bytes.size() == 16) return low;
  const VReg high = buildHalf(bytes.last(16));
  return make(Vinserti128, low, high, 1);
}

VReg Selector::shuffle(const Inst& inst) {
  const std::span<const i32> mask = body().shuffleMask(inst);
  if (hasAvx && std::ranges::max(mask) == 0) return broadcast(inst);
  const int width = inst.type.bits() / 8;
  const int sourceLanes = typeOf(inst.args[0]).lanes();
  std::vector<i8> bytes(operationSize(inst.type), kAny);
  for (int i = 0; i < width * std::ssize(mask); ++i) {
    const int lane = mask[i / width];
    if (lane >= 0) bytes[i] = lane / sourceLanes * 32 + lane % sourceLanes * width + i % width;
  }
  const VReg made = shuffleAcrossHalves(inst, bytes);
  return isel::Selector::classOf(made) == classFor(inst.type) ? made : make(Recast, made);
}

}  // namespace lockstep::targets::x86
