#include <algorithm>

#include "jit/opt/graph/copying.h"

namespace lockstep::opt {
namespace {

using ir::Intrinsic;

/// An array or struct with more scalars than this is loaded and stored whole.
constexpr u64 kMaxSplitLeaves = 16;

u64 leafCount(const ir::TypeTable& types, Type type) {
  if (!type.isAggregate()) return 1;
  u64 count = std::min(types[type].count, kMaxSplitLeaves + 1);
  for (u64 i = 0; i < types[type].count && count <= kMaxSplitLeaves; ++i) {
    if (types[type].member(i).isAggregate()) count += leafCount(types, types[type].member(i));
  }
  return count;
}

/// Copies instructions, each after its operands. Constants are copied on their first use.
class Reader {
 public:
  Reader(Graph& graph, const ir::Body& source) : g_(graph), f_(graph.f), source_(source) {}

  void readBlocks(const ir::Function& function, std::span<const Value> arguments) {
    map_.resize(source_.insts.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) map_[index(function.params[i].value)] = arguments[i];
    tags_.assign(function.attachments.empty() ? 0 : source_.insts.size(), kNone);
    for (const ir::Attachment& attachment : function.attachments) {
      if (attachment.kind == ir::MetadataKind::Tbaa) tags_[index(attachment.value)] = attachment.node;
    }
    firstBlock_ = g_.blockCount();
    for (std::size_t i = 0; i < source_.blocks.size(); ++i) g_.addBlock();
    const ir::Cfg cfg(source_);
    for (const BlockId block : cfg.order()) {
      g_.moveToEnd(firstBlock_ + block);
      for (const Value value : source_.instsOf(block)) {
        if (!source_.locations.empty()) g_.setLocation(source_.locationOf(value));
        if (source_[value].op != Op::Param) map_[index(value)] = read(value, source_[value]);
      }
    }
    for (const Value phi : phis_) {
      const Inst& inst = source_[phi];
      for (std::size_t i = 0; i < source_.operands(inst).size(); ++i) {
        const BlockId from = source_.incomingBlocks(inst)[i];
        if (cfg.reachable(from))
          g_.addIncoming(map_[index(phi)], get(source_.operands(inst)[i]), firstBlock_ + from);
      }
    }
    if (function.personality != kNoValue) g_.personality = get(function.personality);
  }

  Value get(Value value) {
    if (!map_.empty() && map_[index(value)] != kNoValue) return map_[index(value)];
    const Graph::Cursor cursor = g_.cursor();
    g_.moveOutside();
    const Value made = readConstant(source_[value]);
    g_.restore(cursor);
    if (!map_.empty()) map_[index(value)] = made;
    return made;
  }

 private:
  Value readConstant(const Inst& inst) {
    switch (inst.op) {
      case Op::Const:
      case Op::Zero:
      case Op::Global: return f_.keep(inst);
      case Op::Undef:
      case Op::Poison: return f_.undef(inst.type);
      case Op::WideConst: return f_.wideConstant(inst.type, source_.words(inst));
      case Op::Bytes: {
        Inst copy = inst;
        copy.imm = g_.body().byteLists.size();
        g_.body().byteLists += source_.bytes(inst);
        return f_.keep(copy);
      }
      case Op::BlockAddress:
        return f_.cast(Op::IntToPtr, inst.type,
                       f_.constant(g_.context.indexType(inst.type), ir::numberOfBlock(inst.constant())));
      case Op::Aggregate: {
        const std::vector<Value> members = operandsOf(inst);
        if (inst.type.isInt() || inst.type.isFloat()) return f_.vector(inst.type, members);
        Inst copy = inst;
        f_.builder().setOperandList(copy, members);
        return f_.keep(copy);
      }
      default: return read(kNoValue, inst);
    }
  }

  std::vector<Value> operandsOf(const Inst& inst) {
    std::vector<Value> operands;
    operands.reserve(source_.operands(inst).size());
    for (const Value operand : source_.operands(inst)) operands.push_back(get(operand));
    return operands;
  }

  Inst translated(const Inst& inst) {
    Inst copy = inst;
    if (info(inst.op).operands == ir::kList) {
      f_.builder().setOperandList(copy, source_.operands(inst));
      for (std::size_t i = 0; i < source_.operands(inst).size(); ++i) {
        const Value operand = get(source_.operands(inst)[i]);
        g_.body().operands(copy)[i] = operand;
      }
      if (inst.has(ir::kHasAttributes)) f_.builder().setAttributes(copy, source_.attributes(inst));
    } else {
      for (unsigned i = 0; i < info(inst.op).operands; ++i) copy.args[i] = get(inst.args[i]);
    }
    return copy;
  }

  Value add(const Inst& inst) { return g_.cursor().block == kNone ? f_.emit(inst) : g_.insert(inst); }

  Value read(Value value, const Inst& inst) {
    if (hasTrait(inst.op, ir::kTerminator)) return readTerminator(inst);
    switch (inst.op) {
      case Op::Phi: phis_.push_back(value); return g_.insert({.op = Op::Phi, .type = inst.type});
      case Op::Gep: return inst.type.isVector() ? add(translated(inst)) : readGep(inst);
      case Op::Load:
      case Op::Store: return readAccess(value, inst);
      case Op::Intrinsic: return readIntrinsic(inst);
      case Op::Shuffle: {
        const Value first = get(inst.args[0]);
        return f_.shuffle(first, get(inst.args[1]), source_.shuffleMask(inst));
      }
      case Op::Bitcast:
        if (inst.type == source_.typeOf(inst.args[0])) return get(inst.args[0]);
        return add(translated(inst));
      case Op::ICmp:
      case Op::Trunc:
      case Op::ZExt: {
        // Their flags would only keep equal instructions apart.
        Inst copy = translated(inst);
        copy.flags = 0;
        return add(copy);
      }
      default: return add(translated(inst));
    }
  }

  Value readGep(const Inst& inst) {
    const ir::TypeTable& types = g_.context.module.types;
    const ir::TypeLayout& layout = g_.context.layout;
    const std::span<const Value> operands = source_.operands(inst);
    Value address = get(operands[0]);
    u64 offset = 0;
    Type indexed = inst.immType();
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const Inst& step = source_[operands[i]];
      if (i > 1 && indexed.kind() == Type::Kind::Struct) {
        offset += layout.memberOffset(indexed, step.constant());
        indexed = types[indexed].members[step.constant()];
        continue;
      }
      if (i > 1) indexed = indexed.isVector() ? indexed.element() : types[indexed].members[0];
      if (step.op == Op::Const) {
        offset += step.constant() * layout.allocSize(indexed);
      } else {
        const Value count = f_.resize(get(operands[i]), g_.context.indexType(inst.type), true);
        address = g_.offset(address, f_.mul(count, layout.allocSize(indexed)));
      }
    }
    return offset == 0 ? address : g_.offset(address, offset);
  }

  Value readAccess(Value value, const Inst& inst) {
    const Type type = inst.op == Op::Load ? inst.type : source_.typeOf(inst.args[1]);
    Inst access = translated(inst);
    // What is promised of a loaded value might not hold where the load is moved to.
    access.flags &= ir::kVolatile;
    access.args[2] = kNoValue;
    if (access.alignLog2 == ir::kNaturalAlign)
      access.alignLog2 = floorLog2(g_.context.layout.alignment(type));
    if (type.isAggregate() && access.flags == 0 &&
        leafCount(g_.context.module.types, type) <= kMaxSplitLeaves)
      return accessMembers(access, type);
    const Value made = g_.insert(access);
    if (!tags_.empty()) g_.note(made).tag = tags_[index(value)];
    return made;
  }

  Value accessMembers(const Inst& whole, Type type) {
    if (!type.isAggregate()) return g_.insert(whole);
    const ir::CompositeType& composite = g_.context.module.types[type];
    Value loaded = f_.undef(type);
    for (u32 i = 0; i < composite.count; ++i) {
      const u64 offset = g_.context.layout.memberOffset(type, i);
      Inst part = whole;
      part.args[0] = g_.offset(whole.args[0], offset);
      part.alignLog2 = std::min<int>(whole.alignLog2, std::countr_zero(offset));
      if (whole.op == Op::Store) {
        part.args[1] =
            f_.emit({.op = Op::ExtractValue, .type = composite.member(i), .args = {whole.args[1]}, .imm = i});
        accessMembers(part, composite.member(i));
      } else {
        part.type = composite.member(i);
        const Value member = accessMembers(part, part.type);
        loaded = g_.insert({.op = Op::InsertValue, .type = type, .args = {loaded, member}, .imm = i});
      }
    }
    return loaded;
  }

  Value readIntrinsic(const Inst& inst) {
    const Intrinsic id = intrinsicOf(inst);
    const std::span<const Value> arguments = source_.operands(inst);
    switch (id) {
      case Intrinsic::LifetimeStart:
      case Intrinsic::LifetimeEnd:
      case Intrinsic::Assume: return kNoValue;
      case Intrinsic::Expect:
      case Intrinsic::ThreadLocalAddress: return get(arguments[0]);
      case Intrinsic::IsConstant:
        // A number may yet turn constant, here or in a caller. Lowering decides the rest.
        if (source_.typeOf(arguments[0]).isPointer())
          return f_.constant(ir::kI1, f_.isZero(get(arguments[0])) ? 1 : 0);
        break;
      case Intrinsic::ObjectSize: return f_.constant(inst.type, f_.isZero(get(arguments[1])) ? -1 : 0);
      default: break;
    }
    const Op op = operationOf(id);
    if (op == Op::None || !hasTrait(op, ir::kLanewise) || isReduction(id)) {
      Inst copy = inst;
      if ((info(id).traits & ir::kHasEffect) == 0) copy.flags &= ~ir::kHasAttributes;
      return g_.insert(translated(copy));
    }
    Inst operation{.op = op, .type = inst.type};
    for (unsigned i = 0; i < info(op).operands; ++i) operation.args[i] = get(arguments[i]);
    if (op == Op::Ctlz || op == Op::Cttz) operation.aux = f_.isZero(get(arguments[1])) ? 0 : 1;
    return g_.insert(operation);
  }

  /// What `llvm.expect` says of a condition.
  ir::Likely expectation(Value condition) const {
    const Inst& test = source_[condition];
    const bool compares =
        test.op == Op::ICmp && isEquality(test.cond()) && source_[test.args[1]].op == Op::Const;
    const Inst& hint = compares ? source_[test.args[0]] : test;
    if (hint.op != Op::Intrinsic || intrinsicOf(hint) != Intrinsic::Expect) return ir::Likely::Unknown;
    const Inst& expected = source_[source_.operands(hint)[1]];
    if (expected.op != Op::Const) return ir::Likely::Unknown;
    const bool holds =
        compares ? (expected.constant() == source_[test.args[1]].constant()) == (test.cond() == Cond::Eq)
                 : expected.constant() != 0;
    return holds ? ir::Likely::True : ir::Likely::False;
  }

  Value readTerminator(const Inst& inst) {
    Inst copy = translated(inst);
    targets_.assign(source_.successors(inst.block).begin(), source_.successors(inst.block).end());
    if (inst.op == Op::CondBr && inst.aux == 0) copy.aux = static_cast<u8>(expectation(inst.args[0]));
    if (inst.op == Op::IndirectBr) copy = switchOnAddress(copy.args[0]);
    for (BlockId& target : targets_) target += firstBlock_;
    g_.terminate(firstBlock_ + inst.block, copy, targets_);
    return kNoValue;
  }

  /// As a switch, an indirect branch no longer ties its targets to their numbers.
  Inst switchOnAddress(Value address) {
    std::ranges::sort(targets_);
    targets_.erase(std::unique(targets_.begin(), targets_.end()), targets_.end());
    const Type number = g_.context.indexType(g_.typeOf(address));
    std::vector<Value> operands{f_.cast(Op::PtrToInt, number, address)};
    for (const BlockId target : targets_) operands.push_back(f_.constant(number, ir::numberOfBlock(target)));
    const BlockId never = g_.addBlock();
    g_.terminate(never, {.op = Op::Unreachable}, {});
    targets_.insert(targets_.begin(), never - firstBlock_);
    Inst made{.op = Op::Switch, .aux = 1};
    f_.builder().setOperandList(made, operands);
    return made;
  }

  Graph& g_;
  Folder& f_;
  const ir::Body& source_;
  std::vector<Value> map_;  // Empty for a lone constant.
  std::vector<u32> tags_;
  std::vector<Value> phis_;
  std::vector<BlockId> targets_;
  BlockId firstBlock_ = 0;
};

}  // namespace

void appendBody(Graph& g, const ir::Function& source, std::span<const Value> arguments) {
  Reader(g, source).readBlocks(source, arguments);
}

Value copyConstant(Graph& g, const ir::Body& body, Value constant) { return Reader(g, body).get(constant); }

void readFunction(Graph& g, const ir::Function& source) {
  g.start(source);
  g.moveToEnd(g.addBlock());
  g.setLocation(source.location);
  std::vector<Value> parameters;
  parameters.reserve(source.params.size());
  for (const ir::Parameter& param : source.params)
    parameters.push_back(
        g.insert({.op = Op::Param, .type = param.type, .imm = static_cast<u32>(parameters.size())}));
  appendBody(g, source, parameters);
  g.moveTail(g.first(1), 0);
  g.settle();
}

}  // namespace lockstep::opt
