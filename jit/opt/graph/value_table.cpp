#include "jit/opt/graph/value_table.h"

#include <algorithm>
#include <utility>

namespace lockstep::opt {
namespace {

using ir::Inst;
using ir::Op;

u32 hashOf(const ir::Body& body, const Inst& inst) {
  u64 hash = static_cast<u64>(inst.op) | inst.aux << 8 | u64{inst.type.raw()} << 32;
  const auto mix = [&](u64 word) { hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15; };
  mix(inst.op == Op::Shuffle ? 0 : inst.imm);
  if (info(inst.op).operands == ir::kList) {
    for (const ir::Value operand : body.operands(inst)) mix(index(operand));
  } else {
    mix(inst.constant());
    mix(index(inst.args[2]));
  }
  return hash >> 32;
}

}  // namespace

bool isSameOperation(const ir::Body& body, const Inst& a, const Inst& b) {
  if (a.op != b.op || a.type != b.type || a.aux != b.aux || a.flags != b.flags) return false;
  if (a.op == Op::Shuffle)
    return a.args == b.args && std::ranges::equal(body.shuffleMask(a), body.shuffleMask(b));
  if (a.imm != b.imm) return false;
  return info(a.op).operands == ir::kList ? std::ranges::equal(body.operands(a), body.operands(b))
                                          : a.args == b.args;
}

void ValueTable::reset(std::size_t expected) {
  entries_.assign(std::bit_ceil(2 * expected + 16), {});
  used_ = 0;
}

ir::Value& ValueTable::operator[](const Inst& inst) {
  if (2 * used_ > entries_.size()) {
    const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    for (const Entry& entry : old) {
      if (entry.value == ir::kNoValue) continue;
      std::size_t i = entry.hash;
      while (entries_[i & (entries_.size() - 1)].value != ir::kNoValue) ++i;
      entries_[i & (entries_.size() - 1)] = entry;
    }
  }
  const u32 hash = hashOf(body_, inst);
  for (std::size_t i = hash;; ++i) {
    Entry& entry = entries_[i & (entries_.size() - 1)];
    if (entry.value == ir::kNoValue) {
      ++used_;
      entry.hash = hash;
      return entry.value;
    }
    if (entry.hash == hash && isSameOperation(body_, body_[entry.value], inst)) return entry.value;
  }
}

}  // namespace lockstep::opt
