#include "sim/compare/thunks.h"

#include <algorithm>
#include <set>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/support/strings.h"

namespace lockstep::compare {

using ir::Type;
using ir::Value;

namespace {

constexpr i64 kEveryDspField = 63;

bool isDsp(const ir::Inst& inst) {
  return inst.op == ir::Op::Intrinsic && (info(intrinsicOf(inst)).traits & ir::kDsp) != 0;
}

/// Possible where the argument has a buffer to itself in each case, and points to the same place in it.
Staging stagingOf(std::size_t argument, std::span<const Case> cases) {
  Staging staging;
  for (const Case& each : cases) {
    const std::vector<StoredAddress>& addresses = each.call.arguments[argument].addresses;
    if (addresses.empty() || addresses[0].place.kind != Place::Kind::Buffer ||
        each.call.countAddressesOf(addresses[0].place) != 1)
      return {};
    if (staging.size != 0 && staging.displacement != addresses[0].displacement) return {};
    const u64 size = each.call.buffers[addresses[0].place.index].contents.bytes.size();
    staging = {std::max(staging.size, alignUp(size + 1, 4)), addresses[0].displacement};
  }
  return staging;
}

}  // namespace

ThunkModule::ThunkModule(const Setting& setting) : setting_(setting), module_(setting.module) {
  for (const ir::Function& function : module_.functions)
    usesDsp_ |= std::ranges::any_of(function.insts, isDsp);
}

bool ThunkModule::isFoldable(const ir::Function& function, const Call& call) {
  const auto isTiedToItsBlocks = [](const ir::Inst& inst) {
    return inst.op == ir::Op::IndirectBr || inst.op == ir::Op::BlockAddress;
  };
  return !function.variadic && std::ranges::none_of(function.insts, isTiedToItsBlocks) &&
         std::ranges::any_of(call.arguments,
                             [](const Contents& argument) { return argument.addresses.empty(); });
}

Thunk ThunkModule::add(const ir::Function& function, Thunk::Kind kind, std::span<const Case> cases) {
  return build(function.global, kind, cases, std::vector<bool>(function.params.size()));
}

Thunk ThunkModule::addFolded(const ir::Function& function, Thunk::Kind kind, const Case& only,
                             const std::vector<bool>& folded) {
  // llc inlines nothing for a CPU, so the constants go into the copy too.
  ir::Function copy = function;
  makeAlwaysInline(copy.attrs);
  for (std::size_t i = 0; i < folded.size(); ++i) {
    const Contents& argument = only.call.arguments[i];
    if (!folded[i] || !argument.addresses.empty()) continue;
    const ir::Parameter& param = function.params[i];
    const Value known = constant(copy, argument, param.type, 0);
    for (ir::Inst& inst : copy.insts) std::ranges::replace(copy.operands(inst), param.value, known);
  }
  const ir::GlobalId id =
      addFunction(setting_.module.nameOf(function) + ".inlined", std::move(copy), ir::Linkage::Internal);
  return build(id, kind, {&only, 1}, folded);
}

ir::GlobalId ThunkModule::addFunction(std::string name, ir::Function function, ir::Linkage linkage) {
  while (module_.find(name) != kNone) append(name, '.', module_.globals.size());
  return module_.addFunction(std::move(name), std::move(function), linkage);
}

Thunk ThunkModule::layOut(const ir::Function& function, Thunk::Kind kind, std::span<const Case> cases) const {
  Thunk thunk{.kind = kind, .alignment = 16};
  const auto place = [&](Type type) {
    const u64 alignment = std::max<u64>(setting_.layout.alignment(type), 4);
    const u64 offset = alignUp(thunk.size, alignment);
    thunk.size = offset + setting_.layout.allocSize(type);
    thunk.alignment = std::max(thunk.alignment, alignment);
    return offset;
  };
  const Type word = Type::integer(setting_.data.pointerBits());
  for (std::size_t i = 0; i < function.params.size(); ++i) {
    const Type type = function.params[i].type;
    const bool isPrivate = kind != Thunk::Kind::Plain && type == Type::pointer(kPrivateSpace);
    thunk.staging.push_back(isPrivate ? stagingOf(i, cases) : Staging());
    const bool isNarrow =
        kind == Thunk::Kind::Plain && type.isInt() && !type.isVector() && type.bits() < word.bits();
    thunk.slotTypes.push_back(thunk.staging[i].size != 0 ? Type::pointer(kGlobalSpace)
                              : isNarrow                 ? word
                                                         : type);
    thunk.offsets.push_back(place(thunk.slotTypes[i]));
  }
  if (!function.resultType.isVoid())
    thunk.resultOffset =
        place(kind == Thunk::Kind::Uniform ? Type::pointer(kGlobalSpace) : function.resultType);
  std::set<ir::GlobalId> written;
  for (const Case& each : cases) written.insert(each.writtenGlobals.begin(), each.writtenGlobals.end());
  for (const ir::GlobalId id : written) {
    const ir::Global& variable = module_.globals[id];
    // A kernel's local memory ends with it, but a function's caller sees what it left there.
    const bool isLocal = kind == Thunk::Kind::PerLane && variable.addressSpace == kLocalSpace &&
                         variable.defined && function.callConv != ir::CallConv::Kernel;
    if (isLocal || (variable.threadLocal && kind != Thunk::Kind::Uniform))
      thunk.copiedVariables.emplace_back(id, place(variable.valueType));
  }
  thunk.size = alignUp(std::max<u64>(thunk.size, 1), thunk.alignment);
  return thunk;
}

Value ThunkModule::constant(ir::Body& body, const Contents& contents, Type type, u64 offset) const {
  ir::Builder builder(body);
  const auto scalar = [&](unsigned lane) {
    const Integer bits = setting_.read(contents.bytes, setting_.leafOf(type, offset, lane));
    if (type.isPointer()) return builder.constant(type.element(), static_cast<i64>(bits.low()));
    std::vector<u64> words;
    for (unsigned at = 0; at < bits.width(); at += 64) words.push_back(bits.lshr(at).low());
    return builder.wideConstant(type.element(), words);
  };
  if (!type.isVector() && !type.isAggregate()) return scalar(0);
  if (setting_.layout.storeSize(type) == 0) return builder.zero(type);
  std::vector<Value> members(type.isVector() ? type.lanes() : module_.types[type].count);
  for (u64 i = 0; i < members.size(); ++i) {
    members[i] = type.isVector() ? scalar(i)
                                 : constant(body, contents, module_.types[type].member(i),
                                            offset + setting_.layout.memberOffset(type, i));
  }
  // Write a splat as one constant, as the reader does.
  const auto isFirst = [&](Value member) {
    return body[member].op == ir::Op::Const && body[member].constant() == body[members[0]].constant();
  };
  if (type.isVector() && std::ranges::all_of(members, isFirst))
    return builder.constant(type, body[members[0]].constant());
  return builder.constantAggregate(type, members);
}

Thunk ThunkModule::build(ir::GlobalId callee, Thunk::Kind kind, std::span<const Case> cases,
                         const std::vector<bool>& folded) {
  const ir::Function& function = module_.functionOf(callee);
  Thunk thunk = layOut(function, kind, cases);
  ir::Function body;
  body.callConv = kind == Thunk::Kind::Plain ? ir::CallConv::C : ir::CallConv::Kernel;
  if (flushesDenormals(function.attrs))
    body.attrs.add(ir::Attr::DenormalFpMathF32, function.attrs.value(ir::Attr::DenormalFpMathF32));
  // These decide how vectors are passed, so both sides of the call need them.
  for (const ir::Attr attribute :
       {ir::Attr::TargetCpu, ir::Attr::TargetFeatures, ir::Attr::MinLegalVectorWidth,
        ir::Attr::PreferVectorWidth, ir::Attr::TuneCpu}) {
    if (kind == Thunk::Kind::Plain && function.attrs.has(attribute))
      body.attrs.add(attribute, function.attrs.value(attribute));
  }
  if (kind != Thunk::Kind::Plain) {
    // On a GPU, the function may end up inside the thunk.
    for (const auto& [attribute, value] : function.attrs.entries()) {
      if (isHint(attribute)) body.attrs.add(attribute, value);
    }
    if (function.attrs.has(ir::Attr::OptNone)) body.attrs.add(ir::Attr::NoInline);
  }
  ir::Builder builder(body);
  builder.setBlock(builder.addBlock());

  const Type pointer = kind == Thunk::Kind::Plain ? ir::kPtr : Type::pointer(kGlobalSpace);
  const ir::Attributes attributes{
      .flags = static_cast<u16>(kind == Thunk::Kind::Uniform ? ir::kNoAlias | ir::kReadOnly : 0)};
  Value block = addParameter(body, pointer, attributes, "block");
  const auto word = [&](u64 value) { return builder.constant(ir::kI32, static_cast<i64>(value)); };
  const auto advance = [&](Value bytes) {
    return builder.gep(pointer, ir::kI8, std::array{block, bytes}, ir::kInBounds);
  };
  const auto slotAlignment = [&](Type type) {
    return static_cast<u8>(floorLog2(std::max<u64>(setting_.layout.alignment(type), 4)));
  };
  const auto load = [&](Type type, u64 offset, u16 flags = 0) {
    return builder.load(type, advance(word(offset)), slotAlignment(type), flags);
  };
  if (kind == Thunk::Kind::PerLane) {
    const Value lane = builder.intrinsic(ir::Intrinsic::WorkItemX, ir::kI32, {});
    block = advance(builder.binary(ir::Op::Mul, lane, word(thunk.size)));
  }
  if (usesDsp_)
    builder.intrinsic(ir::Intrinsic::MipsWrdsp, ir::kVoid, std::array{word(0), word(kEveryDspField)});

  for (const ir::GlobalId id : cases.empty() ? std::span<const ir::GlobalId>() : cases[0].call.constructors) {
    const ir::Function& constructor = module_.functionOf(id);
    std::vector<Value> zeros(constructor.params.size());
    std::ranges::transform(constructor.params, zeros.begin(),
                           [&](const ir::Parameter& param) { return builder.zero(param.type); });
    builder.call(constructor, zeros);
  }

  const auto copy = [&](Value to, Value from, Value size) {
    builder.intrinsic(ir::Intrinsic::Memcpy, ir::kVoid, std::array{to, from, size, builder.zero(ir::kI1)});
  };
  std::vector<Value> arguments;
  std::vector<std::array<Value, 3>> copiesBack;
  for (std::size_t i = 0; i < function.params.size(); ++i) {
    const Type type = function.params[i].type;
    if (const auto [size, displacement] = thunk.staging[i]; size != 0) {
      const Value outside = load(pointer, thunk.offsets[i]);
      const Value inside = builder.allocate(ir::kI8, word(size), floorLog2(setting_.bufferAlignment), type);
      copy(inside, outside, word(size));
      copiesBack.push_back({outside, inside, word(size)});
      arguments.push_back(builder.gep(type, ir::kI8, std::array{inside, word(displacement)}));
    } else if (folded[i] && cases[0].call.arguments[i].addresses.empty()) {
      arguments.push_back(constant(body, cases[0].call.arguments[i], type, 0));
    } else if (thunk.slotTypes[i] != type) {
      // Only a volatile load keeps its width.
      arguments.push_back(
          builder.unary(ir::Op::Trunc, type, load(thunk.slotTypes[i], thunk.offsets[i], ir::kVolatile)));
    } else {
      arguments.push_back(load(type, thunk.offsets[i]));
    }
  }
  const bool returns = !function.resultType.isVoid();
  const Value destination = !returns                       ? ir::kNoValue
                            : kind == Thunk::Kind::Uniform ? load(pointer, thunk.resultOffset)
                                                           : advance(word(thunk.resultOffset));
  const Value result = builder.call(function, arguments);
  if (returns) builder.store(destination, result, slotAlignment(function.resultType));
  for (const auto& [to, from, size] : copiesBack) copy(to, from, size);
  for (const auto& [id, offset] : thunk.copiedVariables) {
    const ir::Global& variable = module_.globals[id];
    copy(advance(word(offset)), builder.global(id, Type::pointer(variable.addressSpace)),
         word(setting_.layout.allocSize(variable.valueType)));
  }
  builder.ret();
  body.seal();

  const std::string_view suffix = kind == Thunk::Kind::Uniform ? ".uniform" : ".thunk";
  // LLVM would leave a name with one of these starts out of the object's symbols.
  const std::string& name = module_.globals[callee].name;
  const bool isHidden = name.starts_with('\1') || name.starts_with(".L") || name.starts_with('$');
  thunk.id = addFunction(cat(isHidden ? "call" : "", name, suffix), std::move(body), ir::Linkage::External);
  return thunk;
}

}  // namespace lockstep::compare
