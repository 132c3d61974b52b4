// Each matrix instruction, through clang's built-in for it. The places of the elements are written here from
// the formulas of AMD's manuals and its matrix calculator, and the products are of small integers, so they
// are exact.
#include <gtest/gtest.h>

#include <bit>
#include <numeric>
#include <random>
#include <regex>

#include "jit/support/strings.h"
#include "targets/gcn/isa/instruction_set.h"
#include "tests/amdgpu/objects.h"

namespace lockstep::test {
namespace {

namespace isa = targets::gcn;
using isa::Element;
using isa::MatrixStyle;

struct Subject {
  const char* gpu;
  u32 lanes = 64;
};

u32 widthOf(Element element) {
  using enum Element;
  return element == I4                                       ? 4
         : element == I8 || element == Fp8 || element == Bf8 ? 8
         : element == F16 || element == Bf16                 ? 16
         : element == F64                                    ? 64
                                                             : 32;
}

u64 codeOf(int value, Element element, bool isOcp) {
  const u32 single = std::bit_cast<u32>(static_cast<float>(value));
  const auto small = [&](u32 bits, u32 fraction, u32 bias) -> u64 {
    return value == 0 ? 0
                      : single >> 31 << (bits - 1) |
                            ((single & 0x7fffffff) - ((127 - bias) << 23)) >> (23 - fraction);
  };
  switch (element) {
    case Element::Fp8: return small(8, 3, isOcp ? 7 : 8);
    case Element::Bf8: return small(8, 2, isOcp ? 15 : 16);
    case Element::F16: return small(16, 10, 15);
    case Element::Bf16: return single >> 16;
    case Element::Xf32:
    case Element::F32: return single;
    case Element::F64: return std::bit_cast<u64>(static_cast<double>(value));
    default: return value & lowMask(widthOf(element));
  }
}

/// An element is the item with this number among those of its lane.
struct Place {
  u32 lane;
  u32 item;
};

/// An operand's registers, lane after lane.
struct Registers {
  Registers(u32 lanes, u32 items, u32 bits)
      : bits(bits), perLane(divideUp(items * bits, 32)), words(std::size_t{lanes} * perLane) {}

  void set(Place place, u64 code) {
    u32* first = &words.at(place.lane * perLane + place.item * bits / 32);
    *first |= code << place.item * bits % 32;
    if (bits == 64) first[1] = code >> 32;
  }
  std::string typeOf(Element element, bool packsLongs) const {
    const std::string name = element == Element::F16                               ? "half"
                             : element == Element::Bf16                            ? "short"
                             : element == Element::F64                             ? "double"
                             : element == Element::F32 || element == Element::Xf32 ? "float"
                                                                                   : "int";
    const u32 count = name == "int" ? perLane : perLane * 32 / widthOf(element);
    return name == "int" && count == 2 && packsLongs ? "long"
           : count == 1                              ? name
                        : cat(name, " __attribute__((ext_vector_type(", count, ")))");
  }

  u32 bits;
  u32 perLane;
  Words32 words;
};

class Case {
 public:
  Case(isa::Opcode opcode, const isa::InstructionSet& set, u32 lanes)
      : name(set.mnemonicOf(opcode).substr(2)),
        shape_(rowOf(opcode).matrix),
        set_(set),
        lanes_(lanes),
        isSparse_(rowOf(opcode).has(isa::kSparse)),
        isReplicated_(set.matrixStyle == MatrixStyle::Replicated),
        a(lanes, itemsOf(storedDepth()), widthOf(shape_.a)),
        b(lanes, itemsOf(shape_.depth), widthOf(shape_.a)),
        c(lanes, shape_.size * shape_.size * shape_.blocks / lanes,
          isReplicated_ ? 32 : widthOf(shape_.result)),
        d(c),
        indices(lanes, 16, 2) {
    for (u32 block = 0; block < shape_.blocks; ++block) fill(block);
  }

  std::string source() const {
    const bool isMfma = set_.matrixStyle == MatrixStyle::Blocks;
    const bool hasSigns = !isMfma && shape_.result == Element::I32;
    const std::string factors = hasSigns ? "true, a[ITEM], true, b[ITEM]" : "a[ITEM], b[ITEM]";
    const std::string last = isMfma ? isSparse_ ? ", 0, 0" : ", 0, 0, 0"
                             : hasSigns || (isReplicated_ && widthOf(shape_.result) == 16) ? ", false"
                                                                                           : "";
    return cat("typedef ", a.typeOf(shape_.a, isMfma && !isSparse_), ' ', name, "A; typedef ",
               b.typeOf(shape_.b, isMfma && !isSparse_), ' ', name, "B; typedef ",
               c.typeOf(shape_.result, false), ' ', name, "C;\nkernel void ", name, "(global ", name,
               "A* a, global ", name, "B* b, global ", name,
               "C* c, global int* k) { c[ITEM] = __builtin_amdgcn_", builtIn(), '(', factors, ", c[ITEM]",
               isSparse_ ? ", k[ITEM]" : "", last, "); }\n");
  }

  std::string name;

 private:
  /// The built-ins keep the first names of the MFMAs.
  std::string builtIn() const {
    if (set_.matrixStyle != MatrixStyle::Blocks)
      return cat(name, "_w", lanes_, isReplicated_ || isSparse_ ? "" : "_gfx12");
    const bool isRenamed = set_.hasFastMatrices && !isSparse_ && shape_.a != Element::Xf32 &&
                           widthOf(shape_.a) * itemsOf(shape_.depth) != (widthOf(shape_.a) == 8 ? 64U : 0U);
    return isRenamed ? std::regex_replace(name, std::regex("(_[0-9]+b)?_([a-z]+[0-9]+)$"),
                                          shape_.a == Element::Bf16 ? "$2_1k" : "$2")
                     : name;
  }

  u32 storedDepth() const { return shape_.depth / (isSparse_ ? 2 : 1); }
  u32 itemsOf(u32 depth) const {
    return isReplicated_ ? depth : depth * shape_.size * shape_.blocks / lanes_;
  }

  /// For line `i` of a factor, which holds `depth` elements.
  Place factorPlace(u32 block, u32 i, u32 k, u32 depth) const {
    const u32 items = itemsOf(depth);
    if (set_.matrixStyle != MatrixStyle::Divided)
      return {i + shape_.size * (block + shape_.blocks * (k / items)), k % items};
    const u32 bits = widthOf(shape_.a);
    if (bits == 16) {
      const u32 run = depth / 4;
      return lanes_ == 32 ? Place{i + 16 * (k / run % 2), k / (2 * run) * run + k % run}
                          : Place{i + 16 * (k / run), k % run};
    }
    if (lanes_ == 32 || bits * depth == 64) return {i + 16 * (k / (depth / 2)), k % (depth / 2)};
    return {i + 32 * (k / items % 2) + 16 * (k / (2 * items)), k % items};
  }

  Place resultPlace(u32 block, u32 i, u32 j) const {
    const u32 n = shape_.size;
    if (isReplicated_) return {(16 * i + j) % lanes_, i / (lanes_ / 16)};
    if (set_.matrixStyle == MatrixStyle::Divided)
      return lanes_ == 32 ? Place{16 * (i / 8) + j, i % 8}
                          : Place{32 * (i / 4 % 2) + 16 * (i / 8) + j, i % 4};
    if (shape_.result == Element::F64)
      return n == 4 ? Place{16 * i + 4 * block + j, 0} : Place{16 * (i % 4) + j, i / 4};
    const u32 blocksInItem = divideUp(64, n * n / 4);
    const u32 rowsInItem = 64 / blocksInItem / n;
    const u32 groups = n / (4 * rowsInItem);
    return {j + n * (i / 4 % rowsInItem + rowsInItem * (block % blocksInItem)),
            i % 4 + 4 * (i / (4 * rowsInItem) + groups * (block / blocksInItem))};
  }

  int setFactor(Registers& to, Element element, Place place) {
    // Sums of bfloats must stay below 256.
    const int most = shape_.result == Element::Bf16 ? 2 : 4;
    const int value = static_cast<int>(random_() % (2 * most + 1)) - most;
    for (; place.lane < lanes_; place.lane += isReplicated_ ? 16 : lanes_)
      to.set(place, codeOf(value, element, set_.hasOcpBytes));
    return value;
  }

  void fill(u32 block) {
    std::array<std::array<int, 64>, 32> left{};
    std::array<std::array<int, 64>, 32> right{};
    for (u32 i = 0; i < shape_.size; ++i) {
      for (u32 k = 0; k < shape_.depth; ++k)
        right[i][k] = setFactor(b, shape_.b, factorPlace(block, i, k, shape_.depth));
      for (u32 k = 0; k < storedDepth(); ++k) {
        const Place place = factorPlace(block, i, k, storedDepth());
        const u32 index = 2 * (k % 2) + random_() % 2;
        if (isSparse_) indices.set(place, index);
        left[i][isSparse_ ? k / 2 * 4 + index : k] = setFactor(a, shape_.a, place);
      }
    }
    for (u32 i = 0; i < shape_.size; ++i) {
      for (u32 j = 0; j < shape_.size; ++j) {
        const int old = static_cast<int>(random_() % 64) + 1;
        int sum = std::inner_product(left[i].begin(), left[i].end(), right[j].begin(), old);
        c.set(resultPlace(block, i, j), codeOf(old, shape_.result, false));
        d.set(resultPlace(block, i, j), codeOf(sum, shape_.result, false));
      }
    }
  }

  isa::MatrixShape shape_;
  const isa::InstructionSet& set_;
  u32 lanes_;
  bool isSparse_;
  bool isReplicated_;
  std::mt19937 random_{1};

 public:
  Registers a, b, c, d, indices;
};

/// RDNA 3 adds a little error even to sums of integers.
void expectNear(const Words32& actual, const Words32& expected, const Case& test) {
  const bool isFloat = test.name.starts_with("wmma_f32");
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto valueOf = [&](u32 bits) -> float {
      if (isFloat) return std::bit_cast<float>(bits);
      return test.name.starts_with("wmma_f16")
                 ? static_cast<float>(std::bit_cast<_Float16>(static_cast<u16>(bits)))
                 : std::bit_cast<float>(bits << 16);
    };
    // It also cuts a bfloat off after each of eight steps.
    ASSERT_NEAR(valueOf(actual[i]), valueOf(expected[i]), test.name.starts_with("wmma_bf16") ? 4 : 0.01)
        << test.name << ", word " << i;
  }
}

class Matrices : public testing::TestWithParam<Subject> {};

TEST_P(Matrices, EachInstructionHasItsLayoutAndRaisesNoFinding) {
  const auto [gpu, lanes] = GetParam();
  const isa::InstructionSet& set = isa::instructionSetOf(*targets::find(gpu));
  std::vector<Case> cases;
  std::string source;
  for (std::size_t i = 0; i < isa::rows().size(); ++i) {
    const auto opcode = static_cast<isa::Opcode>(i);
    if (rowOf(opcode).group == isa::Group::Matrix && set.has(opcode))
      source += cases.emplace_back(opcode, set, lanes).source();
  }
  ASSERT_GE(cases.size(), 6);
  LoadedObject object = compiled(gpu, lanes, source);
  for (const Case& test : cases) {
    const LoadedObject::Run run =
        object.launch(test.name, lanes, {test.a.words, test.b.words, test.c.words, test.indices.words}, true);
    ASSERT_EQ(run.result.outcome.detail, "") << test.name;
    EXPECT_TRUE(run.findings.empty()) << test.name << ": " << run.findings[0].message;
    if (set.matrixStyle == MatrixStyle::Replicated && !test.name.starts_with("wmma_i32")) {
      expectNear(run.buffers[2], test.d.words, test);
    } else {
      EXPECT_EQ(run.buffers[2], test.d.words) << test.name;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Gpus, Matrices,
    testing::ValuesIn(std::initializer_list<Subject>{
        {"gfx908"}, {"gfx90a"}, {"gfx942"}, {"gfx1100", 32}, {"gfx1100"}, {"gfx1201", 32}, {"gfx1201"}}),
    [](const auto& info) { return cat(info.param.gpu, "_wave", info.param.lanes); });

}  // namespace
}  // namespace lockstep::test
