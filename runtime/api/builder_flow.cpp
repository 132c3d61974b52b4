// The builder's blocks and branches, and its final check.
#include <algorithm>

#include "jit/ir/verifier.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "runtime/api/builder_state.h"

namespace lockstep {

void Builder::State::checkEnded() const {
  if (const auto open = std::ranges::find(ended, false); open != ended.end())
    badInput("block ", open - ended.begin(), " does not end with a jump, a branch or a return");
}

Builder::Block Builder::block() {
  return state_->attempt([&] {
    const ir::BlockId added = ir::Builder(state_->function()).addBlock();
    state_->ended.push_back(false);
    return static_cast<Block>(state_->handleOf(added));
  });
}

void Builder::enter(Block block) {
  state_->attempt([&] { state_->block = state_->blockOf(block); });
}

void Builder::jump(Block target) {
  state_->end([&](ir::Builder& b) { b.br(state_->blockOf(target)); });
}

void Builder::branch(Value condition, Block ifTrue, Block ifFalse) {
  state_->end([&](ir::Builder& b) {
    b.condBr(state_->operand(condition), state_->blockOf(ifTrue), state_->blockOf(ifFalse));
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
  state_->attempt([&] {
    state_->checkEnded();
    ir::Verifier verifier(state_->module);
    for (ir::Function& function : state_->module.functions) {
      if (!function.hasBody()) continue;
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
  return state_->error;
}

Result<std::string> Builder::text() {
  if (std::optional<Error> error = finish()) return *error;
  return guarded([&]() -> Result<std::string> { return text::printModule(state_->module); });
}

}  // namespace lockstep
