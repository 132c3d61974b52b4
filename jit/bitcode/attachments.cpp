// What follows a body's instructions and describes them: names, metadata and lines.

#include <algorithm>

#include "jit/bitcode/body_reader.h"

namespace lockstep::bitcode {

using namespace ir;

void BodyReader::readNames(const Extent& extent, Function& function) {
  constexpr u64 kValueName = 1;
  std::vector<bool> isNamed(function.params.size());
  tables_.stream.spendBytes(isNamed.size(), extent.begin);
  for (Block block(tables_.stream, extent); block.nextRecord();) {
    Record& record = block.record;
    if (record.code != kValueName) continue;
    const u64 named = record.take();
    if (skipsInstructions_ && named >= slots_.size()) continue;
    const Slot& slot = tables_.values.at(named, record);
    if (slot.kind != Slot::Kind::Instruction || !record.hasMore()) continue;
    const auto value = static_cast<Value>(slot.payload);
    const Inst& inst = scratch_[value];
    if (inst.op == Op::Alloca) scratch_.variableNames.emplace_back(value, record.takeString());
    if (inst.op == Op::Param) {
      function.params[inst.imm].name = record.takeString();
      isNamed[inst.imm] = true;
    }
  }
  std::ranges::sort(scratch_.variableNames);
  u32 number = 0;
  for (std::size_t i = 0; i < isNamed.size(); ++i) {
    if (!isNamed[i]) function.params[i].name = cat(number++);
  }
}

void BodyReader::readAttachments(const Extent& extent, Function& function) {
  constexpr u64 kAttachment = 11;
  for (Block block(tables_.stream, extent); block.nextRecord();) {
    Record& record = block.record;
    if (record.code != kAttachment) continue;
    // Pairs of a kind and a node, after the instruction's number unless they are the function's own.
    const bool isOwn = record.remaining() % 2 == 0;
    if (skipsInstructions_ && !isOwn) continue;
    const u64 number = isOwn ? 0 : record.take();
    if (!isOwn && number >= written_.size()) record.fail(cat("the instruction ", number, " is not defined"));
    while (record.hasMore()) {
      const Metadata::Kind kind = tables_.metadata.kind(record.take());
      if (isOwn) {
        attachToFunction(function, kind, record.take(), record);
      } else {
        attach(written_[number].value, kind.annotation, record.take(), record);
      }
    }
  }
}

void BodyReader::attach(Value value, const read::Annotation& annotation, u64 node, const Record& record) {
  using enum read::Annotation::Kind;
  Metadata& metadata = tables_.metadata;
  Inst& inst = scratch_[value];
  switch (const read::Annotation::Kind kind = annotation.kindOn(inst)) {
    case None: return;
    case BranchWeights: inst.aux = static_cast<u8>(metadata.branchWeights(node)); return;
    case Accuracy: inst.flags |= read::flagsOfAccuracy(metadata.firstFloat(node)); return;
    case Range: resultAttributes(value).detail = metadata.ranges(node, record); return;
    case NoUndef:
    case NonNull:
    case Align:
    case Dereferenceable:
    case DereferenceableOrNull: return addPromise(value, kind, metadata.firstInteger(node));
    case Node: return scratch_.attachments.push_back({value, annotation.node, metadata.keep(node, record)});
  }
}

void BodyReader::attachToFunction(Function& function, const Metadata::Kind& kind, u64 node,
                                  const Record& record) {
  Metadata& metadata = tables_.metadata;
  if (kind.isDebug) subprogram_ = node;
  if (kind.annotation.kind == read::Annotation::Kind::Node)
    scratch_.attachments.push_back({kNoValue, kind.annotation.node, metadata.keep(node, record)});
  if (!kind.isGroupSize) return;
  const std::span<const u64> sizes = metadata.entriesOf(node);
  for (std::size_t i = 0; i < function.requiredGroupSize.size(); ++i) {
    const std::optional<i64> size = sizes.size() == 3 ? metadata.integerOf(sizes[i] - 1) : std::nullopt;
    if (!size || !fitsUnsigned(*size, 32)) record.fail("a work-group's size is three numbers");
    function.requiredGroupSize[i] = *size;
  }
}

void BodyReader::noteDeclaration(u64 pointer, u64 variable, u64 expression) {
  if (!tables_.debug || !tables_.debug->keepsVariables()) return;
  const Slot* slot = tables_.metadata.valueOf(pointer);
  if (slot && slot->kind == Slot::Kind::Instruction && slot->type.isPointer())
    declarations_.push_back({static_cast<Value>(slot->payload), variable, expression});
}

void BodyReader::addDebugInfo(const Function& function) {
  DebugInfo& debug = *tables_.debug;
  scratch_.location = debug.enterFunction(subprogram_);
  for (std::size_t i = 0; i < written_.size(); ++i)
    scratch_.locations.push_back({written_[i].firstInst, debug.locate(locations_[i])});
  for (const Declaration& it : declarations_)
    debug.declare(function.global, it.pointer, it.variable, it.expression);
}

}  // namespace lockstep::bitcode
