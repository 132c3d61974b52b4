#include "sim/compare/cases.h"

#include <algorithm>

#include "sim/reference/bfloats.h"
#include "sim/reference/ieee.h"
#include "sim/values/printer.h"

namespace lockstep::compare {

using ir::Type;
using reference::ieee::isNan;

namespace {

void visitLeaves(const Setting& setting, Type type, bool repeats, u64 size,
                 const std::function<void(const Leaf&)>& visit) {
  if (repeats) {
    setting.forEachElement(type, size, visit);
  } else {
    setting.forEachLeaf(type, 0, visit);
  }
}

/// Compares one value or buffer. `like` is null for a value of `type`.
std::optional<Difference> differ(const Setting& setting, const Call& call, const AddressMap& addresses,
                                 const Contents& wanted, const Contents& found, Type type,
                                 const Buffer* like) {
  if (wanted == found && found.unspecified.empty()) return {};
  Contents expected = addresses.numeric(wanted);
  Contents actual = addresses.numeric(found);
  // Copy the unspecified bits from the observation, so that they compare equal.
  for (std::size_t i = 0; i < expected.bytes.size(); ++i) {
    const u8 open = expected.openBitsAt(i);
    expected.bytes[i] = (expected.bytes[i] & ~open) | (actual.bytes[i] & open);
    if (!actual.unspecified.empty()) actual.unspecified[i] &= ~open;
  }
  expected.unspecified.clear();
  const auto isOpen = [&] { return std::ranges::any_of(actual.unspecified, std::identity()); };
  if (expected.bytes == actual.bytes && !isOpen()) return {};

  const bool repeats = like != nullptr;
  visitLeaves(setting, type, repeats, expected.bytes.size(), [&](const Leaf& leaf) {
    if (!leaf.type.isFloat()) return;
    const Integer got = setting.read(actual.bytes, leaf);
    if (!isNan(reference::inFormat(leaf.type, got)) ||
        !isNan(reference::inFormat(leaf.type, setting.read(expected.bytes, leaf))))
      return;
    setting.write(expected.bytes, leaf, got);
    if (!actual.unspecified.empty()) setting.write(actual.unspecified, leaf, got.with(0));
  });
  const bool unspecified = isOpen();
  if (expected.bytes == actual.bytes && !unspecified) return {};

  ValuePrinter printer(setting, call);
  const auto print = [&](const Contents& contents, const Buffer* as) {
    return as ? printer.buffer(addresses.symbolic(contents, as->element, true), *as)
              : printer.value(addresses.symbolic(contents, type, false), type);
  };
  Difference difference{{}, print(expected, like), print(actual, like), unspecified};
  if (difference.expected == difference.actual) {
    // The difference lies in the padding between elements, so show bytes.
    const Buffer raw{.element = ir::kI8};
    difference = {{}, print(expected, &raw), print(actual, &raw), unspecified};
  }
  return difference;
}

}  // namespace

Case Case::of(Call call, reference::Execution execution) {
  Case made{.call = std::move(call), .result = std::move(execution.result)};
  made.learnFrom(execution);
  for (u32 i = 0; i < execution.buffers.size(); ++i) {
    const Buffer& given = made.call.buffers[i];
    made.buffers.emplace_back(i, Buffer{std::move(execution.buffers[i]), given.addressSpace, given.element,
                                        given.isUnsigned, given.name});
  }
  made.globals = std::move(execution.writtenGlobals);
  return made;
}

void Case::learnFrom(const reference::Execution& execution) {
  work = execution.work;
  volatileAccesses = execution.volatileAccesses;
  effectsKnown = execution.status == reference::Execution::Status::Returned;
  if (!effectsKnown) return;
  for (const auto& [id, contents] : execution.writtenGlobals) writtenGlobals.push_back(id);
  writesMemory = execution.wroteBuffer || !writtenGlobals.empty();
  needsOwnLaunch = execution.noticesOtherLanes || isLaunch() || !writtenGlobals.empty();
}

Contents AddressMap::numeric(Contents contents) const {
  for (const StoredAddress& stored : contents.addresses) {
    const u32 index = stored.place.index;
    const std::optional<u64> base =
        stored.place.kind == Place::Kind::Buffer ? buffers_[index] : globals_[index];
    if (base) {
      const Leaf leaf = setting_.leafOf(Type::integer(stored.size * 8), stored.offset);
      setting_.write(contents.bytes, leaf, Integer(leaf.bits, *base + stored.displacement));
    } else {
      contents.unspecified.resize(contents.bytes.size());
      std::fill_n(&contents.unspecified[stored.offset], stored.size, 0xff);
    }
  }
  contents.addresses.clear();
  return contents;
}

std::optional<StoredAddress> AddressMap::identify(const Leaf& leaf, u64 address) const {
  std::optional<StoredAddress> best;
  const auto consider = [&](Place place, u64 base, u64 size) {
    const i64 displacement = static_cast<i64>(address - base);
    if (address - base > size || (best && best->displacement <= displacement)) return;
    best = StoredAddress{leaf.offset, leaf.size, place, displacement};
  };
  for (u32 i = 0; i < buffers_.size(); ++i) {
    if (const std::optional<u64>& base = buffers_[i])
      consider({Place::Kind::Buffer, i}, *base, call_.buffers[i].contents.bytes.size());
  }
  for (u32 i = 0; i < globals_.size(); ++i) {
    const Type type = setting_.module.globals[i].valueType;
    if (const std::optional<u64>& base = globals_[i])
      consider({Place::Kind::Global, i}, *base, type.isVoid() ? 0 : setting_.layout.allocSize(type));
  }
  return best;
}

Contents AddressMap::symbolic(Contents contents, Type type, bool repeats) const {
  if (repeats && !type.isPointer()) return contents;
  visitLeaves(setting_, type, repeats, contents.bytes.size(), [&](const Leaf& leaf) {
    const u64 address = leaf.type.isPointer() ? setting_.read(contents.bytes, leaf).low() : 0;
    if (address == 0) return;
    if (const std::optional<StoredAddress> stored = identify(leaf, address))
      contents.addresses.push_back(*stored);
  });
  return contents;
}

std::optional<Difference> findDifference(const Setting& setting, const ir::Function& function,
                                         const Case& expected, const Observation& actual,
                                         const Addresses& globals) {
  const AddressMap addresses(setting, expected.call, actual.bufferAddresses, globals);
  std::optional<Difference> difference;
  const auto check = [&](std::string_view what, const Contents& wanted, const Contents& found, Type type,
                         const Buffer* like) {
    if (difference) return;
    difference = differ(setting, expected.call, addresses, wanted, found, type, like);
    if (difference) difference->what = what;
  };
  if (expected.result) check("the result", *expected.result, actual.result, function.resultType, nullptr);
  for (const auto& [index, buffer] : expected.buffers)
    check(buffer.name, buffer.contents, actual.buffers[index], buffer.element, &buffer);
  for (const auto& [id, wanted] : expected.globals) {
    const ir::Global& global = setting.module.globals[id];
    for (const auto& [seen, found] : actual.globals) {
      if (seen == id) check('@' + global.name, wanted, found, global.valueType, nullptr);
    }
  }
  return difference ? difference : actual.strayWrite;
}

}  // namespace lockstep::compare
