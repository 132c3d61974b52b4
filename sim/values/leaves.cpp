#include "sim/values/leaves.h"

#include <algorithm>

#include "jit/ir/intrinsics.h"
#include "jit/support/strings.h"
#include "targets/targets.h"

namespace lockstep::values {

using ir::Type;

namespace {

u64 strictestAlignment(const ir::Module& module, const ir::TypeLayout& layout) {
  constexpr u64 kLeast = 16;
  constexpr u64 kMost = 4096;
  u64 alignment = kLeast;
  const auto note = [&](u8 alignLog2, Type type) {
    if (alignLog2 != ir::kNaturalAlign) {
      alignment = std::max(alignment, u64{1} << alignLog2);
    } else if (!type.isVoid()) {
      alignment = std::max(alignment, layout.alignment(type));
    }
  };
  for (const ir::Function& function : module.functions) {
    for (const ir::Parameter& param : function.params) {
      note(param.attributes.alignLog2, module.attributeDetails[param.attributes.detail].pointee);
    }
    for (const ir::Attributes& attributes : function.attributeLists) note(attributes.alignLog2, ir::kVoid);
    for (const ir::Inst& inst : function.insts) {
      if (inst.op == ir::Op::Load) note(inst.alignLog2, inst.type);
      if (inst.op == ir::Op::Store) note(inst.alignLog2, function.typeOf(inst.args[1]));
      const bool isMasked = inst.op == ir::Op::Intrinsic && (intrinsicOf(inst) == ir::Intrinsic::MaskedLoad ||
                                                             intrinsicOf(inst) == ir::Intrinsic::MaskedStore);
      if (isMasked)
        note(ir::kNaturalAlign, inst.type.isVoid() ? function.typeOf(function.operands(inst)[0]) : inst.type);
    }
  }
  return std::min(alignment, kMost);
}

}  // namespace

Setting::Setting(const ir::Module& module, ir::DataLayout data, reference::Platform platform)
    : module(module),
      data(std::move(data)),
      layout(this->data, module.types),
      bufferAlignment(strictestAlignment(module, layout)),
      platform(platform) {}

Leaf Setting::leafOf(Type scalarOrVector, u64 offset, unsigned lane) const {
  const u32 bits = data.scalarBits(scalarOrVector);
  const u32 lanes = scalarOrVector.lanes();
  const u32 first = (data.bigEndian() ? lanes - 1 - lane : lane) * bits;
  const u32 size = divideUp(first % 8 + bits, 8);
  const u64 start = data.bigEndian() ? divideUp(lanes * bits, 8) - first / 8 - size : first / 8;
  return {scalarOrVector.element(), offset + start, size, first % 8, bits};
}

void Setting::forEachLeaf(Type type, u64 offset, const std::function<void(const Leaf&)>& visit) const {
  if (type.isVoid() || layout.storeSize(type) == 0) return;
  if (!type.isAggregate()) {
    for (unsigned lane = 0; lane < type.lanes(); ++lane) visit(leafOf(type, offset, lane));
    return;
  }
  const ir::CompositeType& composite = module.types[type];
  for (u64 i = 0; i < composite.count; ++i)
    forEachLeaf(composite.member(i), offset + layout.memberOffset(type, i), visit);
}

void Setting::forEachElement(Type element, u64 size, const std::function<void(const Leaf&)>& visit) const {
  const u64 stride = layout.allocSize(element);
  for (Leaf leaf = leafOf(element, 0); leaf.offset + leaf.size <= size; leaf.offset += stride) visit(leaf);
}

Integer Setting::read(std::span<const u8> bytes, const Leaf& leaf) const {
  Integer value(leaf.size * 8, 0);
  for (u32 i = 0; i < leaf.size; ++i) {
    value = value.shl(8) | value.with(bytes[leaf.offset + (data.bigEndian() ? i : leaf.size - 1 - i)]);
  }
  return value.lshr(leaf.shift).zext(leaf.bits);
}

void Setting::write(std::span<u8> bytes, const Leaf& leaf, const Integer& value) const {
  Integer whole = value.zext(leaf.size * 8).shl(leaf.shift);
  if (leaf.bits != leaf.size * 8) {
    const Integer mask = Integer::ones(leaf.bits).zext(leaf.size * 8).shl(leaf.shift);
    whole = whole | (read(bytes, {leaf.type, leaf.offset, leaf.size, 0, leaf.size * 8}) & ~mask);
  }
  u64 word = 0;
  for (u32 i = 0; i < leaf.size; ++i, word >>= 8) {
    if (i % 8 == 0) word = whole.lshr(i * 8).low();
    bytes[leaf.offset + (data.bigEndian() ? leaf.size - 1 - i : i)] = word;
  }
}

void Setting::open(Contents& contents, const Leaf& leaf, Openness why) const {
  std::erase_if(contents.addresses, [&](const StoredAddress& address) {
    return address.offset < leaf.offset + leaf.size && leaf.offset < address.offset + address.size;
  });
  std::vector<u8> bits(leaf.size);
  write(bits, {leaf.type, 0, leaf.size, leaf.shift, leaf.bits}, Integer::ones(leaf.bits));
  for (u32 i = 0; i < leaf.size; ++i) contents.open(leaf.offset + i, bits[i], why);
}

Contents Setting::blank(Type type) const {
  return {.bytes = std::vector<u8>(type.isVoid() ? 0 : layout.storeSize(type))};
}

unsigned Setting::spaceOf(const Call& call, Place place) const {
  return place.kind == Place::Kind::Buffer ? call.buffers[place.index].addressSpace
                                           : module.globals[place.index].addressSpace;
}

std::string Setting::obstacleTo(const ir::Function& function) const {
  const std::string& reason = module.globals[function.global].unsupported;
  if (!reason.empty()) return reason;
  u64 bytes = function.resultType.isVoid() ? 0 : layout.storeSize(function.resultType);
  for (const ir::Parameter& param : function.params)
    bytes = std::min(bytes + layout.storeSize(param.type), ir::TypeLayout::kHugeSize);
  return bytes > kMaxValueBytes ? cat("arguments and a result of more than ", kMaxValueBytes, " bytes") : "";
}

ir::DataLayout referenceLayout(const ir::Module& module) {
  const std::optional<ir::DataLayout> own =
      module.dataLayout.empty() ? std::nullopt : ir::DataLayout::parse(module.dataLayout);
  return own ? *own : targets::host().dataLayout();
}

}  // namespace lockstep::values
