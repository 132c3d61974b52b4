// The GPU intrinsics but for those on floats, from AMD's GCN3 manual.
#include "jit/ir/kernel_abi.h"
#include "jit/support/strings.h"
#include "sim/reference/arithmetic.h"
#include "sim/reference/cross_lane.h"
#include "sim/reference/evaluator.h"
#include "sim/reference/matrices.h"
#include "sim/reference/packed.h"

namespace lockstep::reference {
namespace {

using enum ir::Intrinsic;

constexpr unsigned kLocalSpace = 3;
constexpr unsigned kPrivateSpace = 5;

u64 sumOfDistances(u64 a, u64 b, unsigned bits, bool skipsZeros) {
  u64 sum = 0;
  for (unsigned first = 0; first < 32; first += bits) {
    const u64 left = a >> first & lowMask(bits);
    const u64 right = b >> first & lowMask(bits);
    if (right != 0 || !skipsZeros) sum += std::max(left, right) - std::min(left, right);
  }
  return sum;
}

u64 permutedByte(u64 bytes, u8 selector) {
  if (selector < 8) return bytes >> 8 * selector & 0xff;
  const bool isSet = selector < 12 ? (bytes >> (16 * (selector - 8) + 15) & 1) != 0 : selector > 12;
  return isSet ? 0xff : 0;
}

u64 compute(ir::Intrinsic id, u64 a, u64 b, u64 c, unsigned lane) {
  u64 joined = 0;
  switch (id) {
    case CountLowLanes: return std::popcount(a & lowMask(lane)) + b;
    case CountHighLanes: return std::popcount(a << 32 & lowMask(lane)) + b;
    case AlignByte: return (a << 32 | b) >> 8 * (c % 4);
    case PermuteBytes:
      for (unsigned at = 0; at < 32; at += 8) joined |= permutedByte(a << 32 | b, c >> at) << at;
      return joined;
    case AverageBytes:
      for (unsigned at = 0; at < 32; at += 8)
        joined |= ((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) / 2 << at;
      return joined;
    case SadBytes:
    case SadMasked: return sumOfDistances(a, b, 8, id == SadMasked) + c;
    case SadBytesHigh: return (sumOfDistances(a, b, 8, false) << 16) + c;
    case SadHalves: return sumOfDistances(a, b, 16, false) + c;
    case SadQuad:
    case SadQuadMasked:
      for (unsigned i = 0; i < 4; ++i)
        joined |= ((sumOfDistances(a >> 8 * i, b, 8, id == SadQuadMasked) + (c >> 16 * i)) & 0xffff)
                  << 16 * i;
      return joined;
    case MulI24: return signExtend(a, 24) * signExtend(b, 24);
    case MulU24: return (a & lowMask(24)) * (b & lowMask(24));
    default: {
      const unsigned run = std::max(std::countl_zero<u32>(a), std::countl_one<u32>(a));
      return run == 32 ? ~u64{0} : run;
    }
  }
}

}  // namespace

u32 Evaluator::geometry(ir::Intrinsic id) const {
  if (id == Dimensions) return grid_.dimensions;
  const unsigned axis = axisOf(id);
  switch (withoutAxis(id)) {
    case WorkItemX: return item_->id[axis];
    case WorkGroupX: return groupId_[axis];
    case LocalSizeX: return grid_.local[axis];
    case GroupCountX: return grid_.groups()[axis];
    case GlobalSizeX: return grid_.global[axis];
    default: return grid_.offset[axis];
  }
}

u64 Evaluator::workItemFunction(ir::Intrinsic id, ConstLanes in) const {
  const auto globalId = [&](unsigned axis) {
    return u64{groupId_[axis]} * grid_.local[axis] + item_->id[axis];
  };
  if (id == GetLocalLinearId)
    return (u64{item_->id[2]} * grid_.local[1] + item_->id[1]) * grid_.local[0] + item_->id[0];
  if (id == GetGlobalLinearId)
    return (globalId(2) * grid_.global[1] + globalId(1)) * grid_.global[0] + globalId(0);
  const ir::AxisQuery& query = *axisQueryOf(id);
  const u64 axis = definite(in[0], "a dimension").low();
  if (axis >= 3) return query.beyond;
  return id == GetGlobalId ? globalId(axis) + grid_.offset[axis] : geometry(onAxis(query.onX, axis));
}

Lane Evaluator::launchRecordAt(ir::Intrinsic pointer, unsigned space) {
  ObjectId& known = launchRecords_[{pointer, space}];
  if (known == kNoObject) {
    const ir::LaunchRecord record = launchRecord(pointer, kernelAbiOf(module_));
    std::vector cells(record.size, Cell{.doubt = Doubt::Choice});
    for (const auto& [offset, bytes, id] : record.fields) {
      const Lane value(Integer(8 * bytes, id ? geometry(*id) : 0));
      memory_.encode({&value, 1}, std::span(cells).subspan(offset, bytes));
    }
    known = memory_.add({.readOnly = true,
                         .space = static_cast<u16>(space),
                         .size = record.size,
                         .alignment = record.alignment,
                         .cells = std::move(cells)});
  }
  return Lane::address(known, space, Integer(layout_.data().pointerBits(space), 0));
}

void Evaluator::gpuIntrinsic(const ir::Inst& inst, ConstLanes in, Lanes out) {
  const ir::Intrinsic id = intrinsicOf(inst);
  const unsigned width = inst.type.bits();
  const bool isCrossLane = (info(id).traits & ir::kCrossLane) != 0;
  execution_.noticesOtherLanes |= id <= CountHighLanes || isCrossLane;
  if (isCrossLane || id == WaveBarrier) {
    item_->offered.clear();
    for (const Lane& lane : in)
      item_->offered.push_back(id == Ballot || isMatrixProduct(id) ? memory_.number(lane) : lane);
    return waitForWave(Wait::Wave);
  }
  if ((info(id).traits & ir::kNoBackEnd) != 0) {
    std::vector<Lane> numbers;
    for (const Lane& lane : in) numbers.push_back(memory_.number(lane));
    return runPackedIntrinsic(id, numbers, out, model_.hasOcpBytes, platform_.settlesChoices);
  }
  if (axisQueryOf(id) != nullptr || id == GetLocalLinearId || id == GetGlobalLinearId) {
    out[0] = Lane(Integer(width, workItemFunction(id, in)));
    return;
  }
  switch (id) {
    case DispatchPacket:
    case ImplicitArguments: out[0] = launchRecordAt(id, inst.type.addressSpace()); return;
    case KernelArguments: notSupported(cat("llvm.", info(id).spelling));
    case Barrier: item_->wait = Wait::Barrier; return;
    case WaveSize: out[0] = Lane(Integer(width, model_.lanes)); return;
    case Clock:
      out[0] = platform_.settlesChoices ? Lane(Integer(width, execution_.steps))
                                        : Lane::anything(width, Doubt::Choice);
      return;
    case IsLocal:
    case IsPrivate: {
      const Object& object = memory_[in[0].object];
      const bool isPrivate =
          object.space == kPrivateSpace || (object.kind == Object::Kind::Stack && object.space == 0);
      const bool isThere =
          in[0].object != kNoObject && (id == IsLocal ? object.space == kLocalSpace : isPrivate);
      // A pointer outside its object may lie in any address space.
      const bool isCertain = platform_.settlesChoices || memory_.inBounds(in[0], false);
      out[0] = in[0].poison ? Lane::poisonous(1, in[0].doubt)
               : isCertain  ? Lane::boolean(isThere)
                            : Lane::anything(1, Doubt::Choice);
      return;
    }
    default: break;
  }
  if (id <= Dimensions) {
    out[0] = Lane(Integer(width, geometry(id)));
    return;
  }

  std::array<u64, 3> numbers{};
  Doubt why = Doubt::None;
  bool poison = false;
  for (std::size_t i = 0; i < in.size(); ++i) {
    const Lane number = memory_.number(in[i]);
    numbers[i] = number.bits.low();
    why = worse(why, number.doubt);
    poison |= number.poison;
  }
  const Integer value(64, compute(id, numbers[0], numbers[1], numbers[2], item_->number % model_.lanes));
  out[0] = poison               ? Lane::poisonous(width, why)
           : why != Doubt::None ? Lane::anything(width, why)
                                : Lane(id == MulI24 ? value.sext(width) : value.zext(width));
}

}  // namespace lockstep::reference
