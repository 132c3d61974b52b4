// A function is copied block by block, in reverse post-order, so each value is copied before its uses but for
// those in phis. A call is replaced by a copy of its callee, which ends in the block where the caller goes
// on.
#include "sim/device/flatten.h"

#include <algorithm>

#include "jit/ir/attributes.h"
#include "jit/ir/builder.h"
#include "jit/ir/cfg.h"
#include "jit/text/printer.h"
#include "sim/device/slots.h"

namespace lockstep::sim::device {
namespace {

using ir::BlockId;
using ir::Inst;
using ir::Op;
using ir::Value;
using Values = std::vector<Value>;

/// Past these limits, the back end inlines the rest.
constexpr std::size_t kMaxDepth = 128;
constexpr std::size_t kMaxInstructions = 1 << 20;

bool canBeCopied(const ir::Function& function) {
  return function.hasBody() && !function.variadic && function.personality == ir::kNoValue &&
         std::ranges::none_of(function.insts, [](const Inst& inst) {
           return inst.op == Op::IndirectBr || inst.op == Op::BlockAddress;
         });
}

/// What all bodies that are copied into one function share.
struct Output {
  const ir::Module& module;
  const ir::TypeLayout& layout;
  const std::vector<bool>& isInlined;
  wave::DebugInfo& info;
  ir::Function& function;
  ir::Builder builder;
  std::vector<ir::GlobalId> open;  ///< The bodies that are being copied.
};

class Copier {
 public:
  /// `call` is the location of the call, or kNone for the outermost body.
  Copier(Output& out, const ir::Function& from, u32 call)
      : out_(out),
        b_(out.builder),
        from_(from),
        call_(call),
        values_(from.insts.size()),
        entries_(from.blocks.size()),
        exits_(from.blocks.size()) {}

  /// Starts in the builder's block. An inlined body leaves it in a block that runs afterwards, and gives its
  /// result.
  Value run(std::span<const Value> arguments) {
    out_.open.push_back(from_.global);
    for (std::size_t i = 0; i < arguments.size(); ++i) values_[index(from_.params[i].value)] = arguments[i];
    const ir::Cfg cfg(from_);
    for (const BlockId block : cfg.order()) entries_[block] = block == 0 ? b_.currentBlock() : b_.addBlock();
    if (call_ != kNone) after_ = b_.addBlock();
    for (const BlockId block : cfg.order()) {
      b_.setBlock(entries_[block]);
      for (const Value value : from_.instsOf(block)) visit(value);
      exits_[block] = b_.currentBlock();
    }
    for (const Value phi : phis_) fill(phi, cfg);
    out_.open.pop_back();
    b_.setBlock(after_);
    if (call_ == kNone || from_.resultType.isVoid()) return ir::kNoValue;
    if (results_.size() <= 1) return results_.empty() ? b_.poison(from_.resultType) : results_[0];
    const Value result = b_.phi(from_.resultType);
    b_.setIncoming(result, results_, returns_);
    return result;
  }

 private:
  /// The code before a function's first statement, which stores the arguments, counts for the call.
  u32 locationOf(u32 own) {
    if (call_ == kNone) return own;
    if (call_ == 0 || own == 0 || own == from_.location) return call_;
    if (const auto known = locations_.find(own); known != locations_.end()) return known->second;
    wave::DebugInfo::Location location = out_.info.locations[own];
    location.caller = location.caller == kNone ? call_ : locationOf(location.caller);
    out_.info.locations.push_back(location);
    return locations_[own] = out_.info.locations.size() - 1;
  }

  Value valueOf(Value value) {
    if (value == ir::kNoValue || values_[index(value)] != ir::kNoValue) return values_[index(value)];
    return values_[index(value)] = b_.appendFloating(copyOf(from_[value]));
  }

  Values valuesOf(std::span<const Value> values) {
    Values copies(values.size());
    std::ranges::transform(values, copies.begin(), [&](Value value) { return valueOf(value); });
    return copies;
  }

  Inst copyOf(const Inst& inst) {
    const auto appended = [](auto& pool, const auto& items) {
      pool.insert(pool.end(), items.begin(), items.end());
      return pool.size() - items.size();
    };
    Inst copy = inst;
    const Values operands = valuesOf(from_.operands(inst));
    if (info(inst.op).operands == ir::kList) {
      b_.setOperandList(copy, operands);
    } else {
      std::ranges::copy(operands, copy.args.begin());
    }
    if (inst.has(ir::kHasAttributes)) b_.setAttributes(copy, from_.attributes(inst));
    if (inst.op == Op::Shuffle) copy.imm = appended(out_.function.laneLists, from_.shuffleMask(inst));
    if (inst.op == Op::WideConst) copy.imm = appended(out_.function.wordLists, from_.words(inst));
    if (inst.op == Op::Bytes) copy.imm = appended(out_.function.byteLists, from_.bytes(inst));
    if (inst.op == Op::Call) copy.flags &= ~(ir::kTailCall | ir::kMustTailCall);
    return copy;
  }

  void fill(Value phi, const ir::Cfg& cfg) {
    Values inputs;
    std::vector<BlockId> blocks;
    const std::span<const BlockId> sources = from_.incomingBlocks(from_[phi]);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (!cfg.reachable(sources[i])) continue;
      inputs.push_back(valueOf(from_.operands(from_[phi])[i]));
      blocks.push_back(exits_[sources[i]]);
    }
    b_.setIncoming(values_[index(phi)], inputs, blocks);
  }

  const ir::Function* inlinedBy(const Inst& call) const {
    const Inst& target = from_[from_.operands(call)[0]];
    if (target.op != Op::Global || !out_.isInlined[target.imm] ||
        std::ranges::count(out_.open, target.imm) != 0 || out_.open.size() == kMaxDepth ||
        out_.function.insts.size() > kMaxInstructions)
      return nullptr;
    const ir::Function& callee = out_.module.functionOf(target.imm);
    const auto typeOf = [&](Value value) { return from_.typeOf(value); };
    const bool matches =
        call.type == callee.resultType &&
        std::ranges::equal(callee.params, from_.arguments(call), {}, &ir::Parameter::type, typeOf);
    return matches ? &callee : nullptr;
  }

  /// A slot of a fixed size goes to the entry block, since anywhere else it would grow the stack.
  Value addSlot(Inst slot) {
    slot.block = 0;
    return b_.appendFloating(slot);
  }

  Value inlineCall(const Inst& call, const ir::Function& callee, u32 location) {
    Values arguments = valuesOf(from_.arguments(call));
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ir::Parameter& param = callee.params[i];
      if (!param.attributes.has(ir::kByVal)) continue;
      const ir::Type type = out_.module.attributeDetails[param.attributes.detail].pointee;
      const Value copy = addSlot({.op = Op::Alloca,
                                  .alignLog2 = param.attributes.alignLog2,
                                  .type = param.type,
                                  .args = {b_.constant(ir::kI32, 1)},
                                  .imm = type.raw()});
      const Value size = b_.constant(ir::kI32, static_cast<i64>(out_.layout.allocSize(type)));
      b_.intrinsic(ir::Intrinsic::Memcpy, ir::kVoid,
                   std::array{copy, arguments[i], size, b_.constant(ir::kI1, 0)});
      arguments[i] = copy;
    }
    return Copier(out_, callee, location).run(arguments);
  }

  void visit(Value value) {
    const Inst& inst = from_[value];
    if (inst.op == Op::Param) return;
    const u32 location = locationOf(from_.locationOf(value));
    out_.function.setLocation(location);
    Value& copy = values_[index(value)];
    if (inst.op == Op::Phi) {
      copy = b_.phi(inst.type);
      phis_.push_back(value);
    } else if (inst.op == Op::Alloca && inst.block == 0 && from_[inst.args[0]].op == Op::Const) {
      copy = addSlot(copyOf(inst));
      if (from_.location == 0) out_.function[copy].flags |= kTrusted;
      if (!from_.nameOf(value).empty()) out_.function.variableNames.emplace_back(copy, from_.nameOf(value));
    } else if (const ir::Function* callee = inst.op == Op::Call ? inlinedBy(inst) : nullptr) {
      copy = inlineCall(inst, *callee, location);
    } else if (inst.op == Op::Ret && call_ != kNone) {
      for (const Value result : from_.operands(inst)) results_.push_back(valueOf(result));
      returns_.push_back(b_.currentBlock());
      b_.br(after_);
    } else if (hasTrait(inst.op, ir::kTerminator)) {
      std::vector<BlockId> targets;
      for (const BlockId target : from_.successors(inst.block)) targets.push_back(entries_[target]);
      b_.terminate(copyOf(inst), targets);
    } else {
      copy = b_.append(copyOf(inst));
    }
  }

  Output& out_;
  ir::Builder& b_;
  const ir::Function& from_;
  u32 call_;
  Values values_;
  std::vector<BlockId> entries_;
  std::vector<BlockId> exits_;
  BlockId after_ = kNone;
  Values phis_;
  Values results_;
  std::vector<BlockId> returns_;
  std::map<u32, u32> locations_;
};

ir::Function flattened(const ir::Module& module, const ir::TypeLayout& layout, const ir::Function& from,
                       const std::vector<bool>& isInlined, wave::DebugInfo& info) {
  ir::Function to = from;
  to.clear();
  to.params.clear();
  to.variableNames.clear();
  std::erase_if(to.attachments, [](const ir::Attachment& it) { return it.value != ir::kNoValue; });
  Output out{module, layout, isInlined, info, to, ir::Builder(to)};
  out.builder.setBlock(out.builder.addBlock());
  Values arguments;
  for (const ir::Parameter& param : from.params)
    arguments.push_back(addParameter(to, param.type, param.attributes, param.name));
  Copier(out, from, kNone).run(arguments);
  to.seal();
  return to;
}

}  // namespace

std::vector<ir::GlobalId> flatten(ir::Module& module, const ir::TypeLayout& layout,
                                  std::span<const ir::GlobalId> roots, wave::DebugInfo& info,
                                  bool keepsCalls) {
  std::vector<bool> isInlined(module.globals.size());
  for (const ir::Function& function : module.functions) {
    isInlined[function.global] = text::hasLocations(function) && canBeCopied(function) &&
                                 !(keepsCalls && function.attrs.has(ir::Attr::NoInline)) &&
                                 !module.globals[function.global].isInterposable();
  }
  // What is still called afterwards, or has its address taken, is flattened in its turn.
  std::map<ir::GlobalId, ir::Function> done;
  for (std::vector<ir::GlobalId> work(roots.begin(), roots.end()); !work.empty();) {
    const ir::GlobalId id = work.back();
    work.pop_back();
    if (module.globals[id].function == kNone || done.contains(id)) continue;
    const ir::Function& from = module.functionOf(id);
    if (!text::hasLocations(from) || !canBeCopied(from)) continue;
    for (const Inst& inst : (done[id] = flattened(module, layout, from, isInlined, info)).insts) {
      if (inst.op == Op::Global) work.push_back(inst.imm);
    }
  }
  std::vector<ir::GlobalId> left;
  for (auto& [id, function] : done)
    module.functions[module.globals[left.emplace_back(id)].function] = std::move(function);
  return left;
}

}  // namespace lockstep::sim::device
