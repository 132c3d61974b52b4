#include "isel/gpu/access_groups.h"

#include <algorithm>

#include "isel/gpu/local_memory.h"
#include "jit/opt/uses.h"

namespace lockstep::isel {
namespace {

using ir::Inst;
using ir::Op;
using ir::Value;

/// These bound the registers that hoisting and grouping tie up.
constexpr unsigned kMaxClusterLoads = 16;
constexpr std::size_t kMaxReach = 96;
constexpr std::size_t kMaxOpenRuns = 16;

bool isAccess(const Inst& inst) { return inst.op == Op::Load || inst.op == Op::Store; }

/// Reorders the start of `values`, and returns its length.
std::size_t clusterFront(const ir::Function& function, std::span<Value> values, std::vector<u8>& marks) {
  enum Mark : u8 { kOther, kAddress, kLoad, kUser };
  const auto operandsOf = [&](Value value) { return function.operands(function[value]); };
  std::size_t end = 0;
  for (unsigned loads = 0; end < std::min(values.size(), kMaxReach * kMaxClusterLoads / 4); ++end) {
    const Inst& inst = function[values[end]];
    const bool waits =
        std::ranges::any_of(operandsOf(values[end]), [&](Value v) { return marks[index(v)] >= kLoad; });
    if ((opt::mustRun(inst) && inst.op != Op::Param) || inst.op == Op::Phi ||
        (inst.op == Op::Load && (waits || ++loads > kMaxClusterLoads)))
      break;
    marks[index(values[end])] = inst.op == Op::Load ? kLoad : waits ? kUser : kOther;
  }
  values = values.first(end);
  std::vector<Value> touched(values.begin(), values.end());
  for (std::size_t i = end; i-- > 0;) {
    if (marks[index(values[i])] != kLoad && marks[index(values[i])] != kAddress) continue;
    for (const Value operand : operandsOf(values[i])) marks[index(touched.emplace_back(operand))] = kAddress;
  }
  Value* next = values.data();
  for (const Mark wanted : {kAddress, kLoad, kOther}) {
    for (const Value value : std::span(touched).first(end)) {
      if (marks[index(value)] % kUser == wanted) *next++ = value;
    }
  }
  for (const Value value : touched) marks[index(value)] = kOther;
  return end;
}

/// Whether the two may not change places. `member` is a load or a store.
bool conflicts(const Inst& member, const Inst& other) {
  if (!isAccess(other)) return opt::mustRun(other) && other.op != Op::Param;
  if (member.has(ir::kVolatile) || other.has(ir::kVolatile)) return true;
  const bool mayOverlap = (member.space == kLocalSpace) == (other.space == kLocalSpace) &&
                          member.space != kConstantSpace && other.space != kConstantSpace;
  return mayOverlap && (member.op == Op::Store || other.op == Op::Store);
}

}  // namespace

void clusterLoads(ir::Function& function) {
  std::vector<u8> marks(function.insts.size());
  for (const ir::Block& block : function.blocks) {
    for (std::span values = std::span(function.order).subspan(block.firstInst, block.instCount);
         !values.empty();)
      values = values.subspan(std::max<std::size_t>(clusterFront(function, values, marks), 1));
  }
}

std::size_t countNeighbours(const ir::Function& function, std::span<const Value> accesses) {
  std::size_t count = 1;
  while (count < accesses.size() &&
         function[accesses[count]].offset() == function[accesses[count - 1]].offset() + 4)
    ++count;
  return count;
}

void AccessGroups::find(const ir::Function& function, const Rule& rule) {
  struct Run {
    std::size_t start;
    std::vector<Value> members;
  };
  groupOf_.assign(function.insts.size(), kNone);
  groups_.clear();
  std::vector<Run> open;
  // A terminator closes every run.
  for (std::size_t position = 0; position < function.order.size(); ++position) {
    const Value value = function.order[position];
    const Inst& inst = function[value];
    const bool isWord = isAccess(inst) && inst.memoryBits == 0 && function[inst.args[0]].op != Op::Slot;
    bool joined = false;
    std::erase_if(open, [&](Run& run) {
      const Inst& last = function[run.members.back()];
      const auto overlaps = [&](Value member) {
        return std::abs(function[member].offset() - inst.offset()) < 4;
      };
      // The halves of a volatile access stay one, which keeps an atomic one whole.
      const bool keepsOrder =
          !inst.has(ir::kVolatile) || (last.alignLog2 >= 3 && inst.offset() == last.offset() + 4);
      const bool isNear = position - run.start < kMaxReach;
      // Overlapping loads open several runs on one base, and each access belongs to one only.
      if (isWord && !joined && isNear && inst.op == last.op && inst.args[0] == last.args[0] &&
          inst.space == last.space && inst.flags == last.flags && keepsOrder &&
          std::ranges::none_of(run.members, overlaps)) {
        run.members.push_back(value);
        joined = true;
        return false;
      }
      if (isNear && !conflicts(last, inst)) return false;
      divide(function, run.members, rule);
      return true;
    });
    if (isWord && !joined && open.size() < kMaxOpenRuns) open.push_back({position, {value}});
  }
}

void AccessGroups::divide(const ir::Function& function, const std::vector<Value>& run, const Rule& rule) {
  std::vector<Value> sorted = run;
  std::ranges::sort(sorted, {}, [&](Value member) { return function[member].offset(); });
  for (std::span<const Value> rest = sorted; rest.size() > 1;) {
    const std::span<const Value> members = rest.first(rule(rest));
    rest = rest.subspan(members.size());
    if (members.size() == 1) continue;
    for (const Value member : members) groupOf_[index(member)] = groups_.size();
    Group group{ir::kNoValue, {members.begin(), members.end()}};
    for (const Value member : run) {
      const bool leads = group.leader == ir::kNoValue || function[member].op == Op::Store;
      if (leads && groupOf_[index(member)] == groups_.size()) group.leader = member;
    }
    groups_.push_back(std::move(group));
  }
}

}  // namespace lockstep::isel
