#include "jit/opt/graph/copying.h"

namespace lockstep::opt {
namespace {

class Writer {
 public:
  Writer(const Graph& graph, ir::Function& out)
      : g_(graph), out_(out), builder_(out), map_(graph.valueCount()) {}

  void write() {
    const bool hasLines = !g_.source().locations.empty();
    out_.blocks.resize(g_.order().size());
    for (const BlockId block : g_.order()) {
      builder_.setBlock(g_.cfg().position(block));
      for (const Value value : g_.insts(block)) {
        if (hasLines) out_.setLocation(g_.note(value).location);
        map_[index(value)] = writeInstruction(value);
        if (g_.note(value).tag != kNone)
          out_.attachments.push_back({map_[index(value)], ir::MetadataKind::Tbaa, g_.note(value).tag});
      }
    }
    for (const Value phi : phis_) {
      const std::size_t start = stack_.size();
      pushOperands(phi);
      builder_.setIncoming(map_[index(phi)], std::span(stack_).subspan(start),
                           renumbered(g_.body().incomingBlocks(g_[phi])));
      stack_.resize(start);
    }
    out_.seal();
  }

 private:
  Value get(Value value) {
    if (map_[index(value)] == kNoValue) map_[index(value)] = writeConstant(value);
    return map_[index(value)];
  }

  void pushOperands(Value value) {
    for (const Value operand : g_.operands(value)) stack_.push_back(get(operand));
  }

  std::span<const BlockId> renumbered(std::span<const BlockId> blocks) {
    blocks_.clear();
    for (const BlockId block : blocks) blocks_.push_back(g_.cfg().position(block));
    return blocks_;
  }

  Value writeConstant(Value value) {
    const Inst& inst = g_[value];
    if (inst.op == Op::WideConst) return builder_.wideConstant(inst.type, g_.body().words(inst));
    if (inst.op == Op::Bytes) return builder_.bytes(inst.type, g_.body().bytes(inst));
    return builder_.appendFloating(translated(value));
  }

  Inst translated(Value value) {
    Inst inst = g_[value];
    const std::size_t start = stack_.size();
    pushOperands(value);
    if (inst.op == Op::Add && inst.type.isPointer()) {
      inst = {.op = Op::Gep, .type = inst.type, .imm = ir::kI8.raw()};
    } else if (inst.op > Op::Unreachable) {
      if (inst.op == Op::Ctlz || inst.op == Op::Cttz || inst.op == Op::Abs)
        stack_.push_back(builder_.constant(ir::kI1, inst.aux));
      inst = {.op = Op::Intrinsic, .type = inst.type, .imm = static_cast<u32>(intrinsicFor(inst.op))};
    } else if (inst.op == Op::Shuffle) {
      const std::span<const i32> mask = g_.body().shuffleMask(inst);
      inst.imm = out_.laneLists.size();
      out_.laneLists.insert(out_.laneLists.end(), mask.begin(), mask.end());
    }
    if (info(inst.op).operands == ir::kList) {
      builder_.setOperandList(inst, std::span(stack_).subspan(start));
      if (inst.has(ir::kHasAttributes)) builder_.setAttributes(inst, g_.body().attributes(g_[value]));
    } else {
      std::copy(stack_.begin() + start, stack_.end(), inst.args.begin());
    }
    stack_.resize(start);
    return inst;
  }

  Value writeInstruction(Value value) {
    const Inst& inst = g_[value];
    if (inst.op == Op::Phi) {
      phis_.push_back(value);
      return builder_.phi(inst.type);
    }
    if (inst.op == Op::LandingPad || inst.op == Op::Resume) out_.personality = get(g_.personality);
    if (hasTrait(inst.op, ir::kTerminator)) {
      const Inst made = translated(value);
      return builder_.terminate(made, renumbered(g_.successors(inst.block)));
    }
    const Value made = builder_.append(translated(value));
    if (inst.op == Op::Param) out_.params[inst.imm].value = made;
    return made;
  }

  const Graph& g_;
  ir::Function& out_;
  ir::Builder builder_;
  std::vector<Value> map_;
  std::vector<Value> stack_;  // The operands of the instructions in progress.
  std::vector<Value> phis_;
  std::vector<BlockId> blocks_;
};

}  // namespace

ir::Function writeFunction(const Graph& g) {
  const ir::Function& source = g.source();
  ir::Function out;
  out.global = source.global;
  out.resultType = source.resultType;
  out.resultAttributes = source.resultAttributes;
  out.params = source.params;
  out.callConv = source.callConv;
  out.variadic = source.variadic;
  out.attrs = source.attrs;
  out.requiredGroupSize = source.requiredGroupSize;
  out.location = source.location;
  for (const ir::Attachment& attachment : source.attachments) {
    if (attachment.value == kNoValue) out.attachments.push_back(attachment);
  }
  Writer(g, out).write();
  return out;
}

}  // namespace lockstep::opt
