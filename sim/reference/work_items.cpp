// A launch runs its groups one after another, and each work-item until it must wait for others.
//
// Where the module has operations on whole waves, the lanes that hardware would have active must arrive at
// each together. So work-items also wait at the end of each round of a loop, and in each wave those that are
// least far along go first. With loops laid out whole, that is the order in which a GPU's masks reconverge.
#include <utility>

#include "sim/reference/cross_lane.h"
#include "sim/reference/evaluator.h"
#include "sim/reference/matrices.h"

namespace lockstep::reference {
namespace {

constexpr unsigned kLocalSpace = 3;

sim::Extent coordinatesOf(u64 number, const sim::Extent& sizes) {
  return {static_cast<u32>(number % sizes[0]), static_cast<u32>(number / sizes[0] % sizes[1]),
          static_cast<u32>(number / sizes[0] / sizes[1])};
}

}  // namespace

void Evaluator::launch(const ir::Function& function, ConstLanes arguments,
                       std::span<const ir::GlobalId> constructors) {
  const bool isAlone = grid_.groupCount() * grid_.groupSize() == 1;
  races_.reset();
  if (!isAlone && !platform_.settlesChoices) races_.emplace();
  memory_.watch(races_ ? &*races_ : nullptr);
  if (items_.size() < grid_.groupSize()) items_.resize(grid_.groupSize());
  const std::span group = std::span(items_).first(grid_.groupSize());
  for (groupsDone_ = 0; groupsDone_ < grid_.groupCount(); ++groupsDone_) {
    groupId_ = coordinatesOf(groupsDone_, grid_.groups());
    if (groupsDone_ != 0 || platform_.settlesChoices) clearLocalMemory();
    if (races_) races_->startGroup();
    for (u32 i = 0; i < group.size(); ++i) {
      item_ = &group[i];
      *item_ = {.number = i, .id = coordinatesOf(i, grid_.local), .frames = std::move(item_->frames)};
      if (races_) races_->setWorkItem(i);
      for (const ir::GlobalId id : constructors) construct(module_.functionOf(id));
      enter(function, arguments);
    }
    runGroup(group);
  }
}

void Evaluator::construct(const ir::Function& constructor) {
  std::vector<Lane> zeros;
  for (const ir::Parameter& param : constructor.params) {
    zeros.resize(zeros.size() + laneCount(param.type));
    evaluateLiteral(moduleConstants_, {.op = ir::Op::Zero, .type = param.type},
                    Lanes(zeros).last(laneCount(param.type)));
  }
  enter(constructor, zeros);
  runGroup({item_, 1});
}

void Evaluator::clearLocalMemory() {
  for (const ObjectId id : localObjects_) {
    Object& object = memory_[id];
    if (object.kind == Object::Kind::Buffer) {
      std::ranges::fill(object.cells, Cell{});
    } else if (object.written) {
      initialize(object);
    }
    if (races_) races_->forget(id);
  }
}

void Evaluator::findLocalObjects(const Call& call) {
  localObjects_.clear();
  for (ObjectId id = 1; id < memory_.count(); ++id) {
    if (memory_[id].space == kLocalSpace) localObjects_.push_back(id);
  }
  if (dynamicLocal_ == kNoObject) return;
  memory_[dynamicLocal_].size = call.dynamicLocalBytes;
  memory_[dynamicLocal_].cells.clear();
}

void Evaluator::runGroup(std::span<WorkItem> group) {
  const auto isDone = [](const WorkItem& item) { return item.depth == 0; };
  while (true) {
    for (std::size_t first = 0; first < group.size(); first += model_.lanes)
      runWave(group.subspan(first, std::min<std::size_t>(model_.lanes, group.size() - first)));
    const auto waiting = std::ranges::find_if_not(group, isDone);
    if (waiting == group.end()) return;
    // Hardware lets a barrier pass without those that have returned, and HIP programs count on that.
    const auto siteOf = [](const WorkItem& item) { return item.depth == 0 ? nullptr : item.top().next; };
    for (WorkItem& item : group) {
      if (!platform_.settlesChoices && siteOf(item) != siteOf(*waiting))
        undefinedBehaviour("not all work-items of a group reach the same barrier");
      item.wait = Wait::No;
    }
    if (races_) races_->passBarrier();
  }
}

void Evaluator::runWave(std::span<WorkItem> wave) {
  while (true) {
    const WorkItem* least = nullptr;
    for (WorkItem& item : wave) {
      if (item.depth != 0 && item.wait == Wait::No) {
        item_ = &item;
        if (races_) races_->setWorkItem(item.number);
        execute();
      }
      if (item.wait > Wait::Barrier && (!least || item.progress < least->progress)) least = &item;
    }
    if (!least) return;

    const bool meets = least->wait == Wait::Wave;
    std::array<Participant, kWaveLanes> participants{};
    for (WorkItem& item : wave) {
      if (item.wait <= Wait::Barrier || item.progress != least->progress) continue;
      item.wait = Wait::No;
      Frame& frame = item.top();
      if (meets)
        participants[item.number % model_.lanes] = {item.offered,
                                                    slotOf({frame.code, frame.lanes.data()}, frame.next[-1])};
    }
    if (!meets) continue;
    const ir::Inst& inst = (*least->top().function)[least->top().next[-1]];
    if (isMatrixProduct(intrinsicOf(inst))) {
      multiplyMatrices(*least->top().function, inst, std::span(participants).first(model_.lanes),
                       platform_.settlesChoices);
    } else if (!inst.type.isVoid()) {
      runCrossLane(intrinsicOf(inst), layout_.data().scalarBits(inst.type), participants, model_);
    }
    for (const Participant& participant : participants) settle(participant.result);
  }
}

const BlockOrder& Evaluator::orderOf(const Frame& frame) {
  if (frame.code->order.numbers.empty()) frame.code->order = BlockOrder(*frame.function);
  return frame.code->order;
}

void Evaluator::waitForWave(Wait wait, ir::BlockId cameFrom) {
  item_->wait = wait;
  std::vector<u64>& progress = item_->progress;
  progress.clear();
  for (const std::unique_ptr<Frame>& frame : std::span(item_->frames).first(item_->depth)) {
    const BlockOrder& order = orderOf(*frame);
    const u32 block = order.numbers[frame->block];
    progress.push_back(frame->function->global);
    if (wait == Wait::Round && frame.get() == &item_->top()) {
      // Just after the loop's last block, and inner loops first.
      const u64 end = std::max(order.loopEnds[block], order.numbers[cameFrom] + 1);
      progress.push_back((2 * end - 1) << 32 | ~block);
    } else {
      progress.push_back(u64{2} * block << 32);
      progress.push_back(frame->next - frame->function->instsOf(frame->block).data());
    }
  }
}

void Evaluator::noteJump(const Frame& frame, ir::BlockId from) {
  const BlockOrder& order = orderOf(frame);
  if (order.numbers[frame.block] <= order.numbers[from]) waitForWave(Wait::Round, from);
}

}  // namespace lockstep::reference
