#include "sim/wave/check/gcn_matrix_flow.h"

#include <algorithm>
#include <vector>

#include "targets/gcn/isa/matrix_layout.h"

namespace lockstep::sim::wave::check {
namespace {

namespace isa = gcn::isa;
using isa::MatrixLayout;

bool isPlain(const ShadowRow* rows, unsigned count) {
  return rows == nullptr ||
         std::all_of(rows, rows + count, [](const ShadowRow& row) { return row.shadowed() == 0; });
}

Shadow elementAt(const ShadowRow* rows, unsigned lane, unsigned bit, unsigned bits) {
  Shadow all;
  for (unsigned done = 0; rows != nullptr && done < bits; done += 32) {
    const Shadow word = rows[(bit + done) / 32][lane];
    all = joined(all, {static_cast<u32>(word.unknown >> bit % 32 & lowMask(bits)), word.tag});
  }
  return all;
}

}  // namespace

void flowThroughMatrices(const gcn::Step& step, isa::MatrixStyle style, const MatrixShadows& in,
                         std::span<ShadowRow> results) {
  const isa::MatrixShape& shape = step.row().matrix;
  const unsigned bits = isa::bitsOf(shape.result);
  const bool keepsHalves = style == isa::MatrixStyle::Replicated && bits == 16;
  if (isPlain(in.a, step.inputs[0].width) && isPlain(in.b, step.inputs[1].width) && isPlain(in.indices, 1) &&
      isPlain(in.accumulator, results.size()) && !keepsHalves) {
    for (ShadowRow& row : results) row.clear(kAllLanes);
    return;
  }
  const MatrixLayout layout(step.row(), style, step.lanes);
  std::vector<ShadowRow> next(results.begin(), results.end());
  for (unsigned block = 0; block < layout.blocks(); ++block) {
    std::array<std::array<Shadow, 32>, 2> lines{};
    for (const bool ofB : {false, true}) {
      for (unsigned k = 0; k < layout.depth(ofB); ++k) {
        const MatrixLayout::Place place = layout.factor(ofB, block, k);
        for (unsigned i = 0; i < shape.size; ++i) {
          Shadow& line = lines[ofB][i];
          line = joined(line, elementAt(ofB ? in.b : in.a, gcn::broadcastSource(step, ofB, place.lane + i),
                                        place.bit, isa::bitsOf(shape.a)));
          if (!ofB)
            line = joined(
                line, elementAt(in.indices, place.lane + i, gcn::sparseIndexBit(step, layout, place.bit), 2));
        }
      }
    }
    for (unsigned i = layout.firstRow(block); i < shape.size; i += layout.rowStep()) {
      MatrixLayout::Place place = layout.result(block, i);
      if (keepsHalves && (step.opSel & 4) != 0) place.bit += 16;
      const auto mask = static_cast<u32>(lowMask(bits) << place.shift());
      for (unsigned j = 0; j < shape.size; ++j) {
        const unsigned lane = place.lane + j;
        const Shadow sum =
            joined(joined(lines[0][i], lines[1][j]), elementAt(in.accumulator, lane, place.bit, bits));
        for (ShadowRow& row : std::span(next).subspan(place.word(), divideUp(bits, 32))) {
          const Shadow word =
              joined({row[lane].unknown & ~mask, row[lane].tag}, {sum.unknown != 0 ? mask : 0, sum.tag});
          row.set(lane, word.unknown != 0 ? word : Shadow());
        }
      }
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = next[i];
    results[i].clear(~lowMask(step.lanes));
  }
}

}  // namespace lockstep::sim::wave::check
