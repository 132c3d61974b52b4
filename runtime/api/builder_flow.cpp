// The builder's blocks and branches, and its final check.
#include <algorithm>
#include <utility>

#include "jit/ir/attributes.h"
#include "jit/ir/cfg.h"
#include "jit/ir/verifier.h"
#include "jit/text/printer.h"
#include "runtime/api/builder_state.h"

namespace lockstep {
namespace {

/// A call carries these of its callee's attributes, which may be marked after it.
void noteCalleeAttributes(const ir::Module& module, ir::Function& function) {
  for (ir::Inst& inst : function.insts) {
    if (inst.op != ir::Op::Call) continue;
    const ir::Inst& callee = function[function.operands(inst)[0]];
    if (callee.op != ir::Op::Global || module.globals[callee.imm].function == kNone) continue;
    const ir::AttributeSet& attributes = module.functionOf(callee.imm).attrs;
    if (attributes.has(ir::Attr::ReturnsTwice)) inst.flags |= ir::kReturnsTwiceCall;
    if (attributes.has(ir::Attr::NoInline)) inst.flags |= ir::kNoInlineCall;
  }
}

}  // namespace

/// Once every block that can be reached has ended, no other can come to life.
void Builder::State::closeDeadBlocks() {
  std::vector<bool>& ended = draft().ended;
  if (std::ranges::count(ended, false) == 0) return;
  ir::Cfg cfg;
  cfg.compute(function());
  ir::Builder builder(function());
  for (ir::BlockId id = 0; id < ended.size(); ++id) {
    if (ended[id]) continue;
    if (cfg.reachable(id)) badInput("block ", id, " does not end with a jump, a branch or a return");
    builder.setBlock(id);
    builder.unreachable();
    ended[id] = true;
  }
}

Builder::Block Builder::block() {
  return state_->attempt([&] { return static_cast<Block>(state_->handleOf(state_->addBlock())); });
}

void Builder::enter(Block block) {
  state_->attempt([&] {
    const ir::GlobalId owner = state_->globalOf(static_cast<Value>(static_cast<u64>(block) >> 32));
    const u32 function = owner != kNone ? state_->module.globals[owner].function : kNone;
    if (function < state_->drafts.size() && !state_->drafts[function].ended.empty()) state_->current = owner;
    state_->block = state_->blockOf(block);
  });
}

Builder::Block Builder::currentBlock() {
  return state_->attempt([&] {
    state_->function();
    return static_cast<Block>(state_->handleOf(state_->block));
  });
}

void Builder::jump(Block target) {
  state_->end([&](ir::Builder& b) { b.br(state_->blockOf(target)); });
}

void Builder::branch(Value condition, Block ifTrue, Block ifFalse) {
  state_->end([&](ir::Builder& b) {
    b.condBr(state_->operand(condition), state_->blockOf(ifTrue), state_->blockOf(ifFalse));
  });
}

void Builder::branch(Value condition, Block ifTrue, Block ifFalse, bool expected) {
  state_->end([&](ir::Builder& b) {
    b.condBr(state_->operand(condition), state_->blockOf(ifTrue), state_->blockOf(ifFalse),
             expected ? ir::Likely::True : ir::Likely::False);
  });
}

void Builder::choose(Value subject, const std::vector<Case>& cases, Block otherwise) {
  state_->end([&](ir::Builder& b) {
    std::vector operands{state_->operand(subject)};
    std::vector targets{state_->blockOf(otherwise)};
    for (const Case& choice : cases) {
      operands.push_back(b.constant(b.body().typeOf(operands[0]), choice.number));
      targets.push_back(state_->blockOf(choice.target));
    }
    ir::Inst inst{.op = ir::Op::Switch};
    b.setOperandList(inst, operands);
    b.terminate(inst, targets);
  });
}

void Builder::ret(Value result) {
  state_->end([&](ir::Builder& b) { result == Value() ? b.ret() : b.ret(state_->operands({result})); });
}

void Builder::unreachable() {
  state_->end([&](ir::Builder& b) { b.unreachable(); });
}

void Builder::at(std::string_view file, unsigned line) {
  state_->attempt([&] {
    std::vector<std::string>& files = state_->module.sourceFiles;
    std::vector<ir::SourceLine>& lines = state_->module.sourceLines;
    const u32 number = std::ranges::find(files, file) - files.begin();
    if (number == files.size()) files.emplace_back(file);
    if (lines.empty()) lines.emplace_back();
    lines.push_back({number, line});
    state_->location = line != 0 ? lines.size() - 1 : 0;
  });
}

std::optional<Error> Builder::finish() {
  const ir::GlobalId current = std::exchange(state_->current, kNone);
  state_->attempt([&] {
    ir::Module& module = state_->module;
    for (const ir::Global& global : module.globals) {
      if (global.isLocal() && !global.defined) badInput('@', global.name, " is internal, but never defined");
    }
    ir::Verifier verifier(module);
    for (u32 i = 0; i < state_->drafts.size(); ++i) {
      if (state_->drafts[i].ended.empty()) continue;
      ir::Function& function = module.functions[i];
      state_->current = function.global;
      state_->closeDeadBlocks();
      noteCalleeAttributes(module, function);
      function.seal();
      const std::optional<ir::Complaint> complaint = verifier.checkFunction(function);
      if (!complaint) continue;
      const ir::Inst& inst = function[complaint->value];
      const std::string where =
          inst.block != kNone ? cat(spelling(inst.op), " in block ", inst.block, ": ") : "";
      state_->error = state_->placed({Error::Kind::BadInput, where + complaint->cause}, function.global,
                                     function.locationOf(complaint->value));
      return;
    }
  });
  state_->current = current;
  return state_->error;
}

Result<std::string> Builder::text() {
  if (std::optional<Error> error = finish()) return *error;
  return guarded([&]() -> Result<std::string> { return text::printModule(state_->module); });
}

}  // namespace lockstep
