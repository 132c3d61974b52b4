#pragma once

#include "sim/wave/gcn/step.h"

// What a memory instruction does with each piece that its address mode hands over. A piece is contiguous
// within each lane. `drop` handles the lanes that fail a buffer's range check, for the data register with the
// index `word`.
namespace lockstep::sim::wave::gcn {

inline constexpr Row kZeros{};

/// The columns of the row that a handler needs, packed into the step's `detail`.
struct Shape {
  using Part = targets::MemoryAccess::Part;

  u8 bytes = 0;
  AtomicOp update = AtomicOp::Swap;
  u8 stride = 0;  ///< MemoryAccess::pairStride.
  Part part : 2 = Part::Whole;
  bool isSigned : 1 = false;
  bool transposes : 1 = false;
  bool addsLane : 1 = false;
  u8 spare : 3 = 0;
};

class Load {
 public:
  Load(State& state, const Step& step, Shape shape) : state_(state), step_(step), shape_(shape) {}

  /// The result may replace the address, so until the last piece it is kept aside.
  void move(const Port& port, const Access& access) {
    if (access.bytes == 1 && shape_.bytes != 1) return moveByte(port, access);
    const unsigned word = access.position / 4;
    const bool isWhole = word == 0 && divideUp(access.bytes, 4) == step_.resultWidth &&
                         shape_.part == Shape::Part::Whole && !shape_.transposes;
    port.load(access, isWhole ? &state_.vgpr(step_.result) : &aside_[word], shape_.isSigned);
    if (!isWhole) lanesAside_ |= access.lanes;
  }
  void drop(Mask lanes, unsigned word) {
    kRows.blend(aside_[word], kZeros, lanes);
    lanesAside_ |= lanes;
  }
  void finish() {
    if (lanesAside_ == 0) return;
    if (shape_.transposes) return transpose();
    if (shape_.part != Shape::Part::Whole) keepOtherHalf();
    for (unsigned i = 0; i < step_.resultWidth; ++i)
      state_.rows->blend(state_.vgpr(step_.result + i), aside_[i], lanesAside_);
  }

 private:
  void moveByte(const Port& port, const Access& access) {
    Row bytes;
    port.load(access, &bytes, shape_.isSigned && access.position + 1 == shape_.bytes);
    Row& word = aside_[access.position / 4];
    const unsigned shift = 8 * (access.position % 4);
    forEachLane(access.lanes,
                [&](unsigned lane) { word[lane] = (word[lane] & lowMask(shift)) | bytes[lane] << shift; });
    lanesAside_ |= access.lanes;
  }

  void keepOtherHalf() {
    const unsigned shift = shape_.part == Shape::Part::HighHalf ? 16 : 0;
    const Row& old = state_.vgpr(step_.result);
    for (unsigned lane = 0; lane < kLanes; ++lane)
      aside_[0][lane] = (aside_[0][lane] & 0xffff) << shift | (old[lane] & 0xffff0000 >> shift);
  }

  void transpose() {
    const unsigned bits = shape_.bytes;  // Of each of a lane's eight elements.
    forEachLane(state_.exec(), [&](unsigned lane) {
      for (unsigned word = 0; word < step_.resultWidth; ++word) {
        u32 value = 0;
        for (unsigned shift = 0; shift < 32; shift += bits) {
          const auto [from, element] = transposedSource(lane, (32 * word + shift) / bits);
          value |= (aside_[element * bits / 32][from] >> element * bits % 32 & lowMask(bits)) << shift;
        }
        state_.vgpr(step_.result + word)[lane] = value;
      }
    });
  }

  std::array<Row, 4> aside_;
  State& state_;
  const Step& step_;
  Shape shape_;
  Mask lanesAside_ = 0;
};

struct Store {
  void move(const Port& port, const Access& access) const {
    const unsigned word = access.position / 4;
    const unsigned firstWidth = step.inputs[isa::kData].width;
    const Row& data = state.vgpr(word < firstWidth ? step.sources[isa::kData] + word
                                                   : step.sources[isa::kSecondData] + word - firstWidth);
    const unsigned shift = 8 * (access.position % 4) + (shape.part == Shape::Part::HighHalf ? 16 : 0);
    if (shift == 0) return port.store(access, &data);
    Row shifted;
    for (unsigned lane = 0; lane < kLanes; ++lane) shifted[lane] = data[lane] >> shift;
    port.store(access, &shifted);
  }
  static void drop(Mask /*lanes*/, unsigned /*word*/) {}
  static void finish() {}

  State& state;
  const Step& step;
  Shape shape;
};

class Atomic {
 public:
  Atomic(State& state, const Step& step, Shape shape) : state_(state), step_(step), shape_(shape) {}

  void move(const Port& port, const Access& access) {
    if (access.bytes != shape_.bytes) trap("a 64-bit or misaligned atomic access to private memory");
    const Row* first = &state_.vgpr(step_.sources[isa::kData]);
    const Row* second = nullptr;
    if (step_.format == isa::Format::Ds && step_.inputs[isa::kSecondData].width != 0) {
      second = &state_.vgpr(step_.sources[isa::kSecondData]);
      if (shape_.stride != 0 ? access.position != 0 : !step_.row().has(isa::kDataComesFirst))
        std::swap(first, second);
    } else if (comparesAtomically(shape_.update)) {
      second = first + shape_.bytes / 4;
    }
    port.update(access, shape_.update, first, second,
                step_.resultWidth != 0 ? &old_[access.position / 4] : nullptr);
  }
  void drop(Mask lanes, unsigned word) { kRows.blend(old_[word], kZeros, lanes); }
  void finish() {
    for (unsigned i = 0; i < step_.resultWidth; ++i)
      state_.rows->blend(state_.vgpr(step_.result + i), old_[i], state_.exec());
  }

 private:
  std::array<Row, 4> old_;
  State& state_;
  const Step& step_;
  Shape shape_;
};

}  // namespace lockstep::sim::wave::gcn
