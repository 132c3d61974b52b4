#include <utility>

#include "jit/ir/attributes.h"
#include "jit/support/strings.h"
#include "jit/text/spelling.h"
#include "sim/reference/evaluator.h"

namespace lockstep::reference {

using ir::Inst;
using ir::Op;
using ir::Value;
using Status = Execution::Status;

namespace {

bool callMatches(const ir::Body& body, const Inst& inst, const ir::Function& callee) {
  const std::span<const Value> arguments = body.arguments(inst);
  const std::size_t fixed = inst.has(ir::kVariadicCall) ? inst.imm : arguments.size();
  if (inst.type != callee.resultType || fixed != callee.params.size()) return false;
  if (static_cast<ir::CallConv>(inst.aux) != callee.callConv) return false;
  // A direct call inherits the callee's attributes.
  const bool direct = body[body.operands(inst)[0]].op == Op::Global;
  const auto agrees = [&](std::size_t position, const ir::Attributes& declared) {
    const u16 given =
        inst.has(ir::kHasAttributes) ? body.attributes(inst)[position].flags & ir::kAbiAttributes : 0;
    const u16 expected = declared.flags & ir::kAbiAttributes;
    if (position == 0) return (given & ~expected) == 0;
    return direct ? (given & ~expected & ir::kByVal) == 0
                  : (expected & ~given) == 0 && ((given ^ expected) & ir::kByVal) == 0;
  };
  for (std::size_t i = 0; i < fixed; ++i) {
    const ir::Parameter& param = callee.params[i];
    if (body.typeOf(arguments[i]) != param.type || !agrees(i + 1, param.attributes)) return false;
  }
  return agrees(0, callee.resultAttributes);
}

/// Whether the callee of a musttail call can take over its caller's frame with no check lost.
bool canReplace(const ir::Function& caller, const Inst& inst, const ir::Function& callee) {
  const auto isImplied = [&](const ir::Attributes& attributes) {
    const ir::Attributes& checked = callee.resultAttributes;
    return (attributes.flags & ~checked.flags) == 0 &&
           (attributes.detail == 0 || attributes.detail == checked.detail) &&
           (attributes.alignLog2 == ir::kNaturalAlign || attributes.alignLog2 == checked.alignLog2);
  };
  const auto isCopied = [](const ir::Parameter& param) { return param.attributes.has(ir::kByVal); };
  return (inst.flags & kValueFlags) == 0 && isImplied(caller.resultAttributes) &&
         (!inst.has(ir::kHasAttributes) || isImplied(caller.attributes(inst)[0])) &&
         std::ranges::none_of(callee.params, isCopied);
}

bool needsWave(const Inst& inst) {
  return inst.op == Op::Intrinsic && ((info(intrinsicOf(inst)).traits & ir::kCrossLane) != 0 ||
                                      intrinsicOf(inst) == ir::Intrinsic::WaveBarrier);
}

u64 workOf(const Inst& inst) {
  // In software, a remainder takes a step for each power of two between its operands.
  if (inst.type.isFloat())
    return u64{inst.type.totalBits()} * (inst.op == Op::FRem ? inst.type.bits() * 16 : 1);
  if (!inst.type.isInt()) return 1;
  const u64 words = divideUp(inst.type.bits(), 32);
  const bool divides = inst.op >= Op::UDiv && inst.op <= Op::SRem;
  return inst.type.lanes() * words * (divides ? inst.type.bits() : words);
}

}  // namespace

Interpreter::Interpreter(const ir::Module& module, const ir::TypeLayout& layout, Platform platform)
    : evaluator_(std::make_unique<Evaluator>(module, layout, platform)) {}

Interpreter::~Interpreter() = default;

Execution Interpreter::run(const ir::Function& function, const Call& call, const Limits& limits,
                           std::optional<Choices> choices) {
  return evaluator_->run(function, call, limits, choices);
}

std::optional<Contents> Interpreter::firstValueOf(ir::GlobalId variable) {
  return evaluator_->firstValueOf(variable);
}

Evaluator::Evaluator(const ir::Module& module, const ir::TypeLayout& layout, Platform platform)
    : module_(module),
      layout_(layout),
      memory_(layout.data(), [this](Object& object) { initialize(object); }),
      functions_(module.functions.size()),
      platform_(platform) {
  for (const ir::Function& function : module.functions)
    hasWaveOperations_ |= std::ranges::any_of(function.insts, needsWave);
  for (const ir::CompositeType& type : module.types.all()) {
    u64 lanes = 0;
    for (const ir::Type member : type.members) lanes += laneCount(member);
    if (type.kind == ir::Type::Kind::Array) lanes *= std::min(type.count, kMaxLanes + 1);
    compositeLanes_.push_back(std::min(lanes, kMaxLanes + 1));
  }
  moduleConstants_.body = &module.constants;
  moduleConstants_.constants.resize(module.constants.insts.size());
  addGlobals();
}

Execution Evaluator::run(const ir::Function& function, const Call& call, const Limits& limits,
                         std::optional<Choices> choices) {
  limits_ = limits;
  choices_ = choices;
  execution_ = {};
  floats_ = FloatUnit(platform_);
  grid_ = call.grid;
  model_ = WaveModel(function, platform_.processor);
  item_ = nullptr;
  nextPoll_ = 0;
  launchRecords_.clear();
  memory_.reset(firstBuffer_);
  try {
    codeOf(function);
    const std::vector<Lane> arguments = setUp(function, call);
    findLocalObjects(call);
    launch(function, arguments, call.constructors);
    collect(function, call);
  } catch (Stop& stop) {
    execution_.status = stop.status;
    execution_.detail = std::move(stop.detail);
    if (item_ && grid_.groupCount() * grid_.groupSize() > 1)
      append(execution_.detail, ", in work-item (", item_->id[0], ", ", item_->id[1], ", ", item_->id[2],
             ") of group (", groupId_[0], ", ", groupId_[1], ", ", groupId_[2], ')');
    if (item_ && item_->depth > 0 && (item_->depth > 1 || item_->top().function != &function))
      append(execution_.detail, " (in ", text::spellName('@', module_.nameOf(*item_->top().function)), ')');
  }
  return std::move(execution_);
}

Evaluator::Code& Evaluator::codeOf(const ir::Function& function) {
  const ir::Global& global = module_.globals[function.global];
  Code& code = functions_[global.function];
  if (code.body) return code;
  if (!global.unsupported.empty()) notSupported(global.unsupported);
  if (!function.hasBody()) notSupported(cat("the external function ", text::spellName('@', global.name)));

  code.slots.assign(1, 0);
  code.startsDead.resize(function.insts.size());
  for (const Inst& inst : function.insts) {
    code.slots.push_back(code.slots.back() + (inst.block == kNone ? 0 : laneCount(inst.type)));
    if (code.slots.back() > kMaxLanes) notSupported(cat("values of more than ", kMaxLanes, " elements"));
    if (inst.op != Op::Intrinsic || intrinsicOf(inst) != ir::Intrinsic::LifetimeStart) continue;
    Value marked = function.operands(inst).back();
    // Unreachable code may define a value by itself, so the walk only goes backwards.
    while (function[marked].op == Op::Bitcast || function[marked].op == Op::Gep) {
      const Value base = function.operands(function[marked])[0];
      if (base >= marked) break;
      marked = base;
    }
    code.startsDead[ir::index(marked)] = true;
  }
  code.constants.resize(function.insts.size());
  code.body = &function;
  return code;
}

void Evaluator::spend(u64 steps) {
  execution_.steps += steps;
  execution_.work += steps;
  if (execution_.steps > limits_.steps)
    throw Stop{Status::OverLimit, cat("no return within ", limits_.steps, " steps (the limit on steps)")};
  if (!limits_.goesOn || execution_.steps < nextPoll_) return;
  constexpr u64 kStepsPerPoll = 1 << 16;
  nextPoll_ = execution_.steps + kStepsPerPoll;
  if (!limits_.goesOn(groupsDone_)) throw Stop{Status::OverLimit, "no return in time"};
}

void Evaluator::settle(Lanes lanes) const {
  if (!platform_.settlesChoices) return;
  for (Lane& lane : lanes) {
    if (lane.doubt == Doubt::Choice && !lane.poison) lane = Lane(lane.bits);
  }
}

void Evaluator::execute() {
  while (item_->depth != 0 && item_->wait == Wait::No) {
    Frame& frame = item_->top();
    const ir::Function& function = *frame.function;
    const Scope scope{frame.code, frame.lanes.data()};
    const Value value = *frame.next++;
    const Inst& inst = function[value];
    const Lanes out = slotOf(scope, value);
    const auto operand = [&](std::size_t i) { return valueOf(scope, function.operands(inst)[i]); };
    const auto access = [&](ir::Type type, Memory::Access kind) {
      execution_.noticesOtherLanes |= static_cast<ir::Ordering>(inst.aux) != ir::Ordering::NotAtomic;
      return memory_.access(operand(0)[0], function.typeOf(inst.args[0]).addressSpace(),
                            layout_.storeSize(type), alignmentOf(inst.alignLog2, type), kind);
    };
    spend(1 + out.size() / 4);
    execution_.work += workOf(inst);

    switch (inst.op) {
      case Op::Param: break;
      case Op::Alloca: {
        const u64 count =
            std::min(definite(operand(0)[0], "an alloca's size").clamped(), kMaxObjectBytes + 1);
        const u64 size = count * std::min(layout_.allocSize(inst.immType()), kMaxObjectBytes + 1);
        out[0] = allocate(frame, size, alignmentOf(inst.alignLog2, inst.immType()), inst.type.addressSpace());
        if (frame.code->startsDead[ir::index(value)]) memory_[out[0].object].setLive(false);
        break;
      }
      case Op::Load:
        execution_.volatileAccesses += inst.has(ir::kVolatile) ? 1 : 0;
        decode(access(inst.type, Memory::Access::Read), inst.type, out);
        rejectListFields(out);
        applyResultAttributes(function, inst, out);
        break;
      case Op::Store: {
        execution_.volatileAccesses += inst.has(ir::kVolatile) ? 1 : 0;
        const ir::Type type = function.typeOf(inst.args[1]);
        encode(operand(1), type, access(type, Memory::Access::Write));
        break;
      }
      case Op::AtomicRmw:
      case Op::CmpXchg: readModifyWrite(scope, inst, out); [[fallthrough]];
      case Op::Fence: execution_.noticesOtherLanes = true; break;
      case Op::VaArg: nextArgument(operand(0)[0], inst.type, out); break;
      case Op::Call: call(frame, inst, out); break;
      case Op::Intrinsic:
        intrinsic(scope, inst, out);
        if (item_->wait != Wait::No) return;
        settle(out);
        applyResultAttributes(function, inst, out);
        break;
      case Op::Assembly: notSupported("inline assembly with instructions");
      case Op::Asm:
        if (inst.imm != kNone && function.typeOf(function.operands(inst)[inst.imm]) == inst.type) {
          std::ranges::copy(operand(inst.imm), out.begin());
        } else {
          evaluateLiteral(*frame.code, {.op = Op::Undef, .type = inst.type}, out);
        }
        break;
      case Op::Br:
      case Op::Invoke:  // Nothing that the reference can call throws.
      case Op::CondBr:
      case Op::Switch:
      case Op::IndirectBr: jump(frame, chooseSuccessor(frame, inst)); break;
      case Op::Ret: leave(function.operands(inst).empty() ? ConstLanes() : operand(0)); break;
      case Op::Resume: undefinedBehaviour("resume without an exception");
      case Op::Unreachable: undefinedBehaviour("control reaches unreachable");
      default:
        evaluate(scope, inst, out);
        settle(out);
        chooseZeroSigns(inst, out);
    }
  }
}

ir::BlockId Evaluator::chooseSuccessor(Frame& frame, const Inst& inst) {
  const std::span<const ir::BlockId> successors = frame.function->successors(frame.block);
  if (inst.op == Op::Br || inst.op == Op::Invoke) return successors[0];
  const Scope scope{frame.code, frame.lanes.data()};
  const std::span<const Value> operands = frame.function->operands(inst);
  const Lane& selector = valueOf(scope, operands[0])[0];
  if (inst.op == Op::IndirectBr) {
    for (const ir::BlockId target : successors) {
      const auto label = labels_.find({frame.function->global, target});
      if (label != labels_.end() && label->second == selector.object && selector.bits.isZero()) return target;
    }
    if (selector.object == kNoObject) definite(selector, "the target of indirectbr");
    undefinedBehaviour("indirectbr to none of its destinations");
  }
  const Integer& condition = definite(selector, "a branch condition");
  if (inst.op == Op::CondBr) return successors[condition.isZero() ? 1 : 0];
  spend(operands.size() / 8);
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (valueOf(scope, operands[i])[0].bits == condition) return successors[i];
  }
  return successors[0];
}

void Evaluator::jump(Frame& frame, ir::BlockId target) {
  const ir::Function& function = *frame.function;
  const Scope scope{frame.code, frame.lanes.data()};
  // Phis take their values all at once.
  const Value* const first = function.instsOf(target).data();
  incoming_.clear();
  for (frame.next = first; function[*frame.next].op == Op::Phi; ++frame.next) {
    const Inst& phi = function[*frame.next];
    const std::span<const ir::BlockId> sources = function.incomingBlocks(phi);
    const Value chosen = function.operands(phi)[std::ranges::find(sources, frame.block) - sources.begin()];
    for (const Lane& lane : valueOf(scope, chosen)) incoming_.push_back(underFastMath(phi.flags, lane));
  }
  auto source = incoming_.begin();
  for (const Value* phi = first; phi != frame.next; ++phi) {
    for (Lane& lane : slotOf(scope, *phi)) lane = std::move(*source++);
    chooseZeroSigns(function[*phi], slotOf(scope, *phi));
  }
  const ir::BlockId from = std::exchange(frame.block, target);
  if (hasWaveOperations_ && grid_.groupSize() > 1) noteJump(frame, from);
}

std::vector<Lane> Evaluator::argumentsOf(Scope scope, const Inst& inst) {
  const ir::Body& body = *scope.code->body;
  std::vector<Lane> lanes;
  lanes.reserve(body.arguments(inst).size());
  std::size_t position = 0;
  for (const Value argument : body.arguments(inst)) {
    const ConstLanes given = valueOf(scope, argument);
    lanes.insert(lanes.end(), given.begin(), given.end());
    if (inst.op == Op::Call && body.typeOf(argument).isFloat()) {
      for (Lane& lane : Lanes(lanes).last(given.size())) lane = underFastMath(inst.flags, lane);
    }
    if (!inst.has(ir::kHasAttributes)) continue;
    applyAttributes(body.attributes(inst)[++position], Lanes(lanes).last(given.size()), "a noundef argument");
  }
  return lanes;
}

void Evaluator::resolve(Frame& frame, const ir::Global& ifunc) {
  const ir::GlobalId id = constantOf(moduleConstants_, ifunc.initializer)[0].object - 1;
  const ir::Function* resolver = id < module_.globals.size() && module_.globals[id].function != kNone
                                     ? &module_.functionOf(id)
                                     : nullptr;
  if (!resolver || !resolver->hasBody() || !resolver->params.empty() || resolver->resultType != ir::kPtr)
    notSupported("an ifunc with this resolver");
  frame.isResolving = true;
  --frame.next;
  enter(*resolver, {});
}

void Evaluator::call(Frame& frame, const Inst& inst, Lanes out) {
  const ir::Function& caller = *frame.function;
  const Scope scope{frame.code, frame.lanes.data()};
  const std::optional<Lane> resolved = std::exchange(frame.resolved, std::nullopt);
  const Lane& target = resolved ? *resolved : valueOf(scope, caller.operands(inst)[0])[0];
  if (target.object == kNoObject) definite(target, "a callee");
  const ir::GlobalId id = target.object - 1;
  if (id < module_.globals.size() && module_.globals[id].isIfunc) return resolve(frame, module_.globals[id]);
  if (id >= module_.globals.size() || module_.globals[id].kind != ir::Global::Kind::Function ||
      !target.bits.isZero()) {
    undefinedBehaviour("a call of something that is no function");
  }
  const ir::Function& callee = module_.functionOf(id);
  const std::vector<Lane> arguments = argumentsOf(scope, inst);
  if (!callee.hasBody() && module_.globals[id].unsupported.empty()) {
    cRoutine(module_.globals[id].name, caller, inst, arguments, out);
    return applyResultAttributes(caller, inst, out);
  }
  codeOf(callee);
  if (inst.has(ir::kVariadicCall) != callee.variadic)
    notSupported(cat("a call that disagrees with ", text::spellName('@', module_.globals[id].name),
                     " on being variadic"));
  if (!callMatches(caller, inst, callee)) {
    undefinedBehaviour(
        cat("a call of ", text::spellName('@', module_.globals[id].name), " does not match its signature"));
  }
  std::vector<Argument> variadic;
  if (callee.variadic) variadic = variadicArguments(caller, inst, arguments);
  const bool replaces = inst.has(ir::kMustTailCall) && canReplace(caller, inst, callee);
  if (replaces) popFrame();
  enter(callee, arguments, std::move(variadic));
  if (replaces) return;
  if (!inst.has(ir::kTailCall) && !inst.has(ir::kMustTailCall)) return;
  for (const ObjectId object : frame.objects) {
    if (std::exchange(memory_[object].live, false)) frame.hidden.push_back(object);
  }
}

void Evaluator::enter(const ir::Function& function, ConstLanes arguments, std::vector<Argument> variadic) {
  Code& code = codeOf(function);
  item_->stackLanes += code.slots.back();
  if (item_->depth >= limits_.depth || item_->stackLanes > kMaxLanes)
    throw Stop{Status::OverLimit, cat("calls nest more than ", item_->depth, " deep")};
  if (item_->depth == item_->frames.size()) item_->frames.push_back(std::make_unique<Frame>());
  Frame& frame = *item_->frames[item_->depth++];
  if (flushesDenormals(function.attrs)) floats_.allowFlushing();
  if (mayFlushDenormals(function.attrs)) floats_.allowAnyFlushing();
  frame.function = &function;
  frame.code = &code;
  frame.lanes.resize(code.slots.back());
  frame.objects.clear();
  frame.hidden.clear();
  frame.block = 0;
  frame.isResolving = false;
  frame.resolved.reset();
  frame.next = function.instsOf(0).data();
  frame.variadic = std::move(variadic);
  if (function.variadic)
    frame.objects.push_back(memory_.add({.holdsArguments = true, .index = item_->depth - 1}));

  for (const ir::Parameter& param : function.params) {
    const Lanes slot = slotOf({&code, frame.lanes.data()}, param.value);
    std::ranges::copy(arguments.first(slot.size()), slot.begin());
    arguments = arguments.subspan(slot.size());
    applyAttributes(param.attributes, slot, "a noundef parameter");
    if (!param.attributes.has(ir::kByVal)) continue;
    const ir::Type pointee = module_.attributeDetails[param.attributes.detail].pointee;
    const u64 size = layout_.allocSize(pointee);
    const u64 alignment = alignmentOf(param.attributes.alignLog2, pointee);
    const Lane copy = allocate(frame, size, alignment, param.type.addressSpace());
    std::ranges::copy(memory_.access(slot[0], copy.space, size, alignment, Memory::Access::Read),
                      memory_[copy.object].cells.begin());
    slot[0] = copy;
  }
}

void Evaluator::popFrame() {
  Frame& frame = *item_->frames[--item_->depth];
  release(frame, 0);
  item_->stackLanes -= frame.lanes.size();
}

void Evaluator::leave(ConstLanes result) {
  const Frame& frame = item_->top();
  result_.assign(result.begin(), result.end());
  applyAttributes(frame.function->resultAttributes, result_, "a noundef result");
  popFrame();
  if (item_->depth == 0) return;

  Frame& caller = item_->top();
  if (std::exchange(caller.isResolving, false)) {
    caller.resolved = result_[0];
    return;
  }
  for (const ObjectId id : caller.hidden) memory_[id].live = true;
  caller.hidden.clear();
  const Value site = caller.next[-1];
  const Lanes out = slotOf({caller.code, caller.lanes.data()}, site);
  std::ranges::move(result_, out.begin());
  applyResultAttributes(*caller.function, (*caller.function)[site], out);
}

}  // namespace lockstep::reference
