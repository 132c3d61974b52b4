#include <utility>
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/reference/evaluator.h"

namespace lockstep::reference {

using ir::Op;
using ir::Type;
using Certainty = Execution::Certainty;

namespace {

/// A dynamic alloca moves the stack pointer by a whole number of its own alignment.
u64 footprint(u64 size, u64 alignment) { return alignUp(size, std::max<u64>(alignment, 16)); }

Openness opennessOf(const Cell& cell) {
  if (certainty(cell.poison, cell.doubt) == Certainty::Poison) return Openness::Poison;
  if (cell.poison) return Openness::MaybePoison;
  return cell.doubt == Doubt::Undef     ? Openness::Undef
         : cell.doubt == Doubt::Padding ? Openness::Padding
                                        : Openness::Chosen;
}

}  // namespace

void Contents::open(u64 byte, u8 bits, Openness why) {
  unspecified.resize(bytes.size());
  openness.resize(bytes.size());
  bytes[byte] &= ~bits;
  unspecified[byte] |= bits;
  openness[byte] = std::max(openness[byte], why);
}

std::size_t Call::countAddressesOf(Place place) const {
  std::size_t count = 0;
  for (const Contents& argument : arguments)
    count += std::ranges::count(argument.addresses, place, &StoredAddress::place);
  for (const Buffer& buffer : buffers)
    count += std::ranges::count(buffer.contents.addresses, place, &StoredAddress::place);
  return count;
}

void Evaluator::addGlobals() {
  for (u32 id = 0; id < module_.globals.size(); ++id) {
    const ir::Global& global = module_.globals[id];
    Object object{
        .kind = Object::Kind::External, .space = static_cast<u16>(global.addressSpace), .index = id};
    // A copy of another module's mutable variable says nothing of its present value.
    const bool isMutable = global.kind == ir::Global::Kind::Variable && !global.constant;
    const bool isHere = global.defined && (!isMutable || global.linkage != ir::Linkage::AvailableExternally);
    if (global.kind == ir::Global::Kind::Function && isHere) {
      object.kind = Object::Kind::Function;
      object.readOnly = true;
      object.size = 1;
    } else if (global.kind == ir::Global::Kind::Variable && isHere && global.unsupported.empty()) {
      object.kind = Object::Kind::Variable;
      object.readOnly = global.constant;
      object.size = layout_.allocSize(global.valueType);
      // A GPU's local memory is packed by the ABI's alignments.
      object.alignment = global.alignLog2 == ir::kNaturalAlign && global.addressSpace != 3
                             ? layout_.variableAlignment(global.valueType)
                             : alignmentOf(global.alignLog2, global.valueType);
    }
    if (isDynamicLocal(global) && dynamicLocal_ == kNoObject) {
      dynamicLocal_ = id + 1;
      object.kind = Object::Kind::Variable;
      object.alignment = 16;
    }
    memory_.add(std::move(object));
  }
  const auto addLabels = [&](const ir::Body& body) {
    for (const ir::Inst& inst : body.insts) {
      if (inst.op != Op::BlockAddress || labels_.contains({inst.imm, inst.constant()})) continue;
      labels_[{inst.imm, inst.constant()}] = memory_.add({.kind = Object::Kind::Function, .index = kNone});
    }
  };
  addLabels(module_.constants);
  for (const ir::Function& function : module_.functions) addLabels(function);
  firstBuffer_ = memory_.count();
}

void Evaluator::initialize(Object& object) {
  const ir::Global& global = module_.globals[object.index];
  if (!global.unsupported.empty()) notSupported(global.unsupported);
  if (object.kind == Object::Kind::External)
    notSupported(cat("the external variable ", text::spellName('@', global.name)));
  if (object.size > kMaxObjectBytes)
    notSupported(
        cat("a variable of more than ", kMaxObjectBytes, " bytes (the reference's limit on global size)"));
  std::vector<Cell> cells(object.size);
  if (global.defined) writeConstant(global.initializer, cells);
  for (Cell& cell : cells) cell.written = false;
  object.cells = std::move(cells);
}

void Evaluator::writeConstant(ir::Value value, std::span<Cell> cells) {
  const ir::Body& body = module_.constants;
  const ir::Inst& inst = body[value];
  cells = cells.first(layout_.storeSize(inst.type));
  if (inst.op == Op::Zero) {
    std::ranges::fill(cells, Cell::of(0));
  } else if (inst.op == Op::Undef || inst.op == Op::Poison) {
    std::ranges::fill(cells, Cell{.poison = inst.op == Op::Poison});
  } else if (inst.op == Op::Bytes) {
    std::ranges::transform(body.bytes(inst), cells.begin(), Cell::of);
  } else if (inst.op == Op::Aggregate && inst.type.isAggregate()) {
    u64 member = 0;
    for (const ir::Value part : body.operands(inst)) {
      writeConstant(part, cells.subspan(layout_.memberOffset(inst.type, member++)));
    }
  } else {
    encode(constantOf(moduleConstants_, value), inst.type, cells);
  }
}

Lane Evaluator::allocate(Frame& frame, u64 size, u64 alignment, unsigned space) {
  item_->stackBytes += footprint(size, alignment);
  if (item_->stackBytes > limits_.stackBytes) {
    throw Stop{Execution::Status::OverLimit, cat("more than ", limits_.stackBytes,
                                                 " bytes of stack (the reference's limit on stack size)")};
  }
  spend(size / 64);
  frame.objects.push_back(memory_.add({.space = static_cast<u16>(space),
                                       .size = size,
                                       .alignment = alignment,
                                       .cells = std::vector<Cell>(size)}));
  return Lane::address(frame.objects.back(), space, Integer(layout_.data().pointerBits(space), 0));
}

void Evaluator::release(Frame& frame, std::size_t kept) {
  for (; frame.objects.size() > kept; frame.objects.pop_back()) {
    Object& object = memory_[frame.objects.back()];
    item_->stackBytes -= footprint(object.size, object.alignment);
    object.live = object.isDormant = false;
    object.cells = std::vector<Cell>();
  }
}

/// What stacksave gives is an empty object, which marks a place among the frame's.
void Evaluator::restoreStack(const Lane& saved) {
  Frame& frame = item_->top();
  const auto mark = std::find(frame.objects.rbegin(), frame.objects.rend(), saved.object);
  if (mark == frame.objects.rend() || memory_[saved.object].size != 0 || !saved.bits.isZero())
    undefinedBehaviour("stackrestore of something that stacksave did not give in this call");
  release(frame, frame.objects.rend() - mark);
}

u64 Evaluator::alignmentOf(u8 alignLog2, Type type) const {
  return alignLog2 == ir::kNaturalAlign ? layout_.alignment(type) : u64{1} << alignLog2;
}

void Evaluator::decode(std::span<const Cell> cells, Type type, Lanes out) const {
  forEachPart(type, 0, [&](Type part, u64 offset) {
    memory_.decode(cells.subspan(offset, layout_.storeSize(part)), part, out.first(part.lanes()));
    out = out.subspan(part.lanes());
  });
}

void Evaluator::encode(ConstLanes lanes, Type type, std::span<Cell> cells) const {
  // Storing an aggregate leaves its padding undef.
  if (type.isAggregate()) std::ranges::fill(cells, Cell{});
  forEachPart(type, 0, [&](Type part, u64 offset) {
    memory_.encode(lanes.first(part.lanes()), cells.subspan(offset, layout_.storeSize(part)));
    lanes = lanes.subspan(part.lanes());
  });
}

std::vector<Cell> Evaluator::cellsOf(const Contents& contents) {
  std::vector<Cell> cells(contents.bytes.size());
  std::ranges::transform(contents.bytes, cells.begin(), Cell::of);
  for (std::size_t at = 0; at < contents.unspecified.size(); ++at) {
    if (contents.unspecified[at] == 0) continue;
    cells[at] = contents.opennessAt(at) == Openness::Poison
                    ? Cell{.unknown = 0, .doubt = Doubt::None, .poison = true}
                    : Cell{.value = contents.bytes[at], .unknown = contents.unspecified[at]};
  }
  for (const StoredAddress& address : contents.addresses) {
    const bool isBuffer = address.place.kind == Place::Kind::Buffer;
    const ObjectId buffer = firstBuffer_ + address.place.index;
    Lane lane = isBuffer ? Lane::address(buffer, memory_[buffer].space, Integer(64, 0))
                         : addressOfGlobal(address.place.index);
    lane = Lane::address(lane.object, lane.space,
                         Integer(address.size * 8, lane.bits.low() + address.displacement));
    const std::span<Cell> target = std::span(cells).subspan(address.offset, address.size);
    memory_.encode({&lane, 1}, target);
    for (Cell& cell : target) cell.written = false;
  }
  return cells;
}

Contents Evaluator::contentsOf(std::span<const Cell> cells) const {
  Contents contents{.bytes = std::vector<u8>(cells.size())};
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const Cell& cell = cells[at];
    if (cell.object != kNoObject && cell.parts <= cells.size() - at &&
        holdsAddress(cells.subspan(at, cell.parts))) {
      const Object& object = memory_[cell.object];
      const bool isNamed = object.kind != Object::Kind::Stack && object.index != kNone;
      if (isNamed && memory_.sharesAddresses(object, object.space, cell.space)) {
        Lane lane;
        memory_.decode(cells.subspan(at, cell.parts), Type::integer(cell.parts * 8), {&lane, 1});
        const Place place{object.kind == Object::Kind::Buffer ? Place::Kind::Buffer : Place::Kind::Global,
                          object.index};
        contents.addresses.push_back({at, cell.parts, place, signExtend(lane.bits.low(), lane.width())});
        at += cell.parts - 1;
        continue;
      }
    }
    const u8 open = cell.poison || cell.object != kNoObject ? 0xff : cell.unknown;
    contents.bytes[at] = cell.value;
    if (open != 0) contents.open(at, open, opennessOf(cell));
  }
  return contents;
}

std::optional<Contents> Evaluator::firstValueOf(ir::GlobalId variable) try {
  Object object = memory_[variable + 1];
  initialize(object);
  return contentsOf(object.cells);
} catch (const Stop&) {
  return std::nullopt;
}

/// In memory poison takes whole bytes. An argument is no memory, so lanes that share a byte stay apart.
void Evaluator::decodeArgument(const Contents& argument, Type type, Lanes out) {
  Contents rest = argument;
  Contents poison{.bytes = std::vector<u8>(argument.bytes.size())};
  for (std::size_t at = 0; at < argument.openness.size(); ++at) {
    if (argument.openness[at] == Openness::Poison) poison.bytes[at] = std::exchange(rest.unspecified[at], 0);
  }
  decode(cellsOf(rest), type, out);
  std::vector<Lane> isPoison(out.size());
  decode(cellsOf(poison), type, isPoison);
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (isPoison[i].poison || !isPoison[i].bits.isZero()) out[i] = Lane::poisonous(out[i].width());
  }
}

std::vector<Lane> Evaluator::setUp(const ir::Function& function, const Call& call) {
  for (u32 i = 0; i < call.buffers.size(); ++i) {
    const Buffer& buffer = call.buffers[i];
    memory_.add({.kind = Object::Kind::Buffer,
                 .space = static_cast<u16>(buffer.addressSpace),
                 .index = i,
                 .size = buffer.contents.bytes.size(),
                 .alignment = call.bufferAlignment});
  }
  for (u32 i = 0; i < call.buffers.size(); ++i)
    memory_[firstBuffer_ + i].cells = cellsOf(call.buffers[i].contents);
  for (const auto& [id, contents] : call.globals) memory_.preset(id + 1, cellsOf(contents));

  std::vector<Lane> arguments;
  for (std::size_t i = 0; i < function.params.size(); ++i) {
    const Type type = function.params[i].type;
    arguments.resize(arguments.size() + laneCount(type));
    const Lanes lanes = Lanes(arguments).last(laneCount(type));
    call.arguments[i].openness.empty() ? decode(cellsOf(call.arguments[i]), type, lanes)
                                       : decodeArgument(call.arguments[i], type, lanes);
    for (Lane& lane : lanes) holdToPromises(function.params[i].attributes, call, lane);
  }
  return arguments;
}

void Evaluator::collect(const ir::Function& function, const Call& call) {
  forgetDeadStores(function, call);
  const Type type = function.resultType;
  std::vector<Cell> cells(type.isVoid() ? 0 : layout_.storeSize(type));
  encode(result_, type, cells);
  execution_.result = contentsOf(cells);
  for (const Lane& lane : result_) {
    const bool dangles = lane.object != kNoObject && memory_[lane.object].kind == Object::Kind::Stack;
    const Certainty level = dangles ? Certainty::Unspecified : certainty(lane.poison, lane.doubt);
    execution_.resultCertainty = std::max(execution_.resultCertainty, level);
    execution_.anyResultFixed |= !dangles && !lane.poison && !(~lane.unknown).isZero();
  }

  for (u32 i = 0; i < call.buffers.size(); ++i) {
    const Object& buffer = memory_[firstBuffer_ + i];
    execution_.buffers.push_back(buffer.written ? contentsOf(buffer.cells) : call.buffers[i].contents);
    execution_.wroteBuffer |= buffer.written;
  }
  for (const ObjectId id : memory_.written()) {
    const Object& object = memory_[id];
    if (object.kind == Object::Kind::Variable)
      execution_.writtenGlobals.emplace_back(object.index, contentsOf(object.cells));
    for (const Cell& cell : object.cells) {
      if (!cell.written) continue;
      const Doubt doubt = cell.doubt == Doubt::Padding ? Doubt::None : cell.doubt;
      execution_.storedCertainty = std::max(execution_.storedCertainty, certainty(cell.poison, doubt));
      execution_.anyStoreFixed |= !cell.poison && cell.unknown != 0xff;
    }
  }
}

}  // namespace lockstep::reference
