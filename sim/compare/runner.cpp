#include "sim/compare/runner.h"

#include <algorithm>

#include "jit/support/strings.h"
#include "sim/values/printer.h"

namespace lockstep::compare {
namespace {

constexpr u64 kJunk = 0x5a5a'5a5a'5a5a'5a5b;

}  // namespace

void appendGlobalsIn(const Call& call, std::vector<ir::GlobalId>& globals) {
  const auto scan = [&](const Contents& contents) {
    for (const StoredAddress& address : contents.addresses) {
      const Place& place = address.place;
      if (place.kind == Place::Kind::Global && std::ranges::find(globals, place.index) == globals.end())
        globals.push_back(place.index);
    }
  };
  for (const Contents& argument : call.arguments) scan(argument);
  for (const Buffer& buffer : call.buffers) scan(buffer.contents);
}

Runner::Runner(const Setting& setting, const ir::Module& module, const targets::TargetSpec& target,
               const isel::Image& image, sim::Machine& machine)
    : setting_(setting), module_(module), target_(target), image_(image), machine_(machine) {
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    if (image.symbols[i].section != isel::SectionId::Undefined) symbols_.emplace(image.symbols[i].name, i);
  }
}

u32 Runner::symbolOf(ir::GlobalId id) const {
  const ir::Global& global = module_.globals[id];
  auto found = symbols_.find(global.name);
  if (found == symbols_.end() && global.linkage == ir::Linkage::Private)
    found = symbols_.find(".L" + global.name);
  if (found == symbols_.end() && global.name.starts_with('\1')) found = symbols_.find(global.name.substr(1));
  return found == symbols_.end() ? kNone : found->second;
}

std::optional<Error> Runner::refusalOf(ir::GlobalId id) const {
  const std::string& name = module_.globals[id].name;
  const auto refusal = std::ranges::find(image_.refusals, name, &isel::Refusal::name);
  if (refusal != image_.refusals.end()) return refusal->error;
  if (symbolOf(id) == kNone) return Error(Error::Kind::Internal, cat("the image lacks @", name));
  return {};
}

std::optional<Error> Runner::load() {
  if (std::optional<Error> error = machine_.load(image_)) return error;
  needsLoad_ = false;
  globals_.assign(setting_.module.globals.size(), std::nullopt);
  for (ir::GlobalId id = 0; id < globals_.size(); ++id) {
    const ir::Global& global = module_.globals[id];
    const bool livesInLaunch =
        target_.isGpu() && (global.addressSpace == kLocalSpace || global.addressSpace == kPrivateSpace);
    const u32 symbol = symbolOf(id);
    if (symbol != kNone && !global.threadLocal && !livesInLaunch) globals_[id] = machine_.addressOf(symbol);
  }
  // Each watched variable is read back after every call, so their size is limited.
  u64 room = u64{64} << 10;
  watched_.clear();
  for (ir::GlobalId id = 0; id < globals_.size(); ++id) {
    const ir::Global& global = module_.globals[id];
    const std::optional<u64>& address = globals_[id];
    if (!address || global.kind != ir::Global::Kind::Variable || global.constant || !global.defined) continue;
    const u64 size = setting_.layout.allocSize(global.valueType);
    const u64 cost = std::max<u64>(size, 256);
    if (cost > room) continue;
    room -= cost;
    watched_.push_back({id, *address, read(*address, size, global.addressSpace)});
  }
  return {};
}

/// A GPU's machine traps at the first byte outside a buffer. This one's guard page follows at the next
/// multiple of the alignment, where it also stops a load.
Result<Runner::Storage> Runner::allocate(u64 size, u64 alignment, unsigned space) {
  constexpr u64 kMargin = 64;
  Storage storage{.space = space};
  if (!target_.isGpu()) {
    storage.before = std::max(alignment, kMargin);
    storage.after = alignUp(size, alignment) - size + (target_.isNative() ? 0 : kMargin);
  }
  const Result<u64> start =
      machine_.allocate(std::max<u64>(storage.before + size + storage.after, 1), alignment, space);
  if (!start) return start.error();
  storage.address = *start + storage.before;
  if (storage.before != 0) machine_.write(*start, std::vector<u8>(storage.before, kPattern), space);
  if (storage.after != 0)
    machine_.write(storage.address + size, std::vector<u8>(storage.after, kPattern), space);
  return storage;
}

std::optional<Difference> Runner::strayWriteAround(const Call& call, const Buffer& buffer,
                                                   const Storage& storage) {
  for (const bool isAfter : {true, false}) {
    const Contents found =
        isAfter ? read(storage.address + buffer.contents.bytes.size(), storage.after, storage.space)
                : read(storage.address - storage.before, storage.before, storage.space);
    const Contents wanted{std::vector<u8>(found.bytes.size(), kPattern)};
    if (found.bytes == wanted.bytes) continue;
    ValuePrinter printer(setting_, call);
    const Buffer raw{.element = ir::kI8};
    return Difference{cat("the memory ", isAfter ? "after " : "before ", buffer.name),
                      printer.buffer(wanted, raw), printer.buffer(found, raw)};
  }
  return {};
}

std::optional<Difference> Runner::strayWriteToVariables(const Case& ran) {
  for (const auto& [id, address, first] : watched_) {
    const ir::Global& global = module_.globals[id];
    const Contents found = read(address, first.bytes.size(), global.addressSpace);
    if (found.bytes == first.bytes) continue;
    ValuePrinter printer(setting_, ran.call);
    return Difference{'@' + global.name, printer.value(first, global.valueType),
                      printer.value(found, global.valueType)};
  }
  return {};
}

Contents Runner::read(u64 address, u64 size, unsigned space) {
  Contents contents{.bytes = std::vector<u8>(size)};
  if (size != 0) machine_.read(address, contents.bytes, space);
  return contents;
}

std::optional<Error> Runner::placeCall(const ir::Function& function, const Call& call, const Thunk& thunk,
                                       std::span<u8> block, Observation& observation,
                                       std::vector<Storage>& storage) {
  std::vector<ir::GlobalId> named;
  appendGlobalsIn(call, named);
  for (const ir::GlobalId id : named) {
    if (!globals_[id])
      return Error(Error::Kind::Unsupported,
                   cat("the address of @", module_.globals[id].name, " as an argument"));
  }
  std::vector<u64> stagedSizes(call.buffers.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (thunk.staging[i].size != 0)
      stagedSizes[call.arguments[i].addresses[0].place.index] = thunk.staging[i].size;
  }
  for (std::size_t i = 0; i < call.buffers.size(); ++i) {
    const bool isStaged = stagedSizes[i] != 0;
    const unsigned space = isStaged ? kGlobalSpace : call.buffers[i].addressSpace;
    const Result<Storage> place = allocate(
        std::max<u64>(call.buffers[i].contents.bytes.size(), stagedSizes[i]), call.bufferAlignment, space);
    if (!place) return place.error();
    storage.push_back(*place);
    observation.bufferAddresses.push_back(isStaged ? std::nullopt : std::optional(place->address));
  }
  const AddressMap addresses(setting_, call, observation.bufferAddresses, globals_);
  for (std::size_t i = 0; i < call.buffers.size(); ++i) {
    const Contents& contents = call.buffers[i].contents;
    if (!contents.addresses.empty()) {
      machine_.write(storage[i].address, addresses.numeric(contents).bytes, storage[i].space);
    } else if (!contents.bytes.empty()) {
      machine_.write(storage[i].address, contents.bytes, storage[i].space);
    }
  }
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Contents& argument = call.arguments[i];
    const ir::Type type = function.params[i].type;
    if (thunk.staging[i].size != 0) {
      writeGlobalPointer(block, thunk.offsets[i], storage[argument.addresses[0].place.index].address);
    } else if (thunk.slotTypes[i] != type) {
      const Leaf slot = setting_.leafOf(thunk.slotTypes[i], thunk.offsets[i]);
      const u64 value = setting_.read(addresses.numeric(argument).bytes, setting_.leafOf(type, 0)).low();
      setting_.write(block, slot, Integer(slot.bits, value | kJunk << type.bits()));
    } else {
      std::ranges::copy(addresses.numeric(argument).bytes, block.begin() + thunk.offsets[i]);
    }
  }
  return {};
}

void Runner::writeGlobalPointer(std::span<u8> block, u64 offset, u64 address) const {
  const Leaf slot = setting_.leafOf(ir::Type::pointer(kGlobalSpace), offset);
  setting_.write(block, slot, Integer(slot.bits, address));
}

Result<sim::Outcome> Runner::run(const ir::Function& function, const Thunk& thunk,
                                 std::span<const Case* const> cases, std::chrono::milliseconds limit,
                                 std::vector<Observation>& observations) {
  if (std::optional<Error> error = needsLoad_ ? load() : std::nullopt) return *error;
  machine_.release();
  observations.assign(cases.size(), {});
  const Case& first = *cases[0];
  const unsigned space = thunk.kind == Thunk::Kind::Plain ? 0 : kGlobalSpace;
  std::vector<u8> blocks(thunk.size * cases.size(), kPattern);
  const Result<u64> base = machine_.allocate(blocks.size(), thunk.alignment, space);
  if (!base) return base.error();
  std::vector<std::vector<Storage>> storage(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (std::optional<Error> error =
            placeCall(function, cases[i]->call, thunk, std::span(blocks).subspan(i * thunk.size),
                      observations[i], storage[i]))
      return *error;
  }

  const u64 resultSize = function.resultType.isVoid() ? 0 : setting_.layout.storeSize(function.resultType);
  u64 resultAddress = *base + thunk.resultOffset;
  unsigned lanes = cases.size();
  if (thunk.kind == Thunk::Kind::Uniform) {
    lanes = first.writesMemory || first.needsOwnLaunch ? 1 : kWaveLanes;
    if (!function.resultType.isVoid()) {
      const u64 alignment = std::max(thunk.alignment, setting_.layout.alignment(function.resultType));
      const std::vector<u8> unwritten(alignUp(resultSize + 1, alignment), kPattern);
      const Result<u64> address = machine_.allocate(unwritten.size(), alignment, space);
      if (!address) return address.error();
      resultAddress = *address;
      machine_.write(resultAddress, unwritten, space);
      writeGlobalPointer(blocks, thunk.resultOffset, resultAddress);
    }
  }
  machine_.write(*base, blocks, space);

  std::vector<Saved> saved;
  bool restorable = first.effectsKnown;
  for (const ir::GlobalId id : first.writtenGlobals) {
    const ir::Global& global = module_.globals[id];
    const std::optional<u64>& address = globals_[id];
    if (address)
      saved.push_back(
          {id, *address, read(*address, setting_.layout.allocSize(global.valueType), global.addressSpace)});
    restorable = restorable && (address || (target_.isGpu() && global.addressSpace == kLocalSpace));
  }

  sim::Outcome outcome = first.isLaunch()
                             ? machine_.callOnGrid(symbolOf(thunk.id), *base, first.call.grid, limit)
                             : machine_.call(symbolOf(thunk.id), *base, lanes, limit);
  const bool returned = outcome.kind == sim::Outcome::Kind::Returned;
  for (std::size_t i = 0; returned && i < cases.size(); ++i) {
    Observation& observation = observations[i];
    observation.result = read(resultAddress + i * thunk.size, resultSize, space);
    for (std::size_t j = 0; j < observation.bufferAddresses.size(); ++j) {
      const Buffer& buffer = cases[i]->call.buffers[j];
      observation.buffers.push_back(
          read(storage[i][j].address, buffer.contents.bytes.size(), storage[i][j].space));
      if (!observation.strayWrite)
        observation.strayWrite = strayWriteAround(cases[i]->call, buffer, storage[i][j]);
    }
  }
  for (const auto& [id, offset] : thunk.copiedVariables) {
    observations[0].globals.emplace_back(
        id, read(*base + offset, setting_.layout.allocSize(module_.globals[id].valueType), space));
  }
  for (const auto& [id, address, contents] : saved) {
    const unsigned home = module_.globals[id].addressSpace;
    observations[0].globals.emplace_back(id, read(address, contents.bytes.size(), home));
    machine_.write(address, contents.bytes, home);
  }
  // The variables that the call may write were just restored, so any other change is stray.
  if (returned && first.effectsKnown && !observations[0].strayWrite)
    observations[0].strayWrite = strayWriteToVariables(first);
  if (!returned || !restorable) needsLoad_ = true;
  return outcome;
}

}  // namespace lockstep::compare
