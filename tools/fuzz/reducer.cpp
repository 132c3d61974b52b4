// A pass lists every edit of the current witness, the most effective first, and screens them by the batch in
// one run of the compiler. An edit counts only once its function has also failed in a module of its own, as a
// user will run it. The cost falls with each step, so the passes end.
#include "tools/fuzz/reducer.h"

#include <algorithm>
#include <cctype>
#include <deque>

#include "jit/ir/intrinsics.h"
#include "jit/support/strings.h"
#include "jit/text/printer.h"
#include "jit/text/reader.h"
#include "jit/text/spelling.h"
#include "sim/toolchains/excerpt.h"
#include "tools/fuzz/draft.h"

namespace lockstep::fuzz {
namespace {

using ir::Op;

bool failsAlike(const Verdict& a, const Verdict& b) {
  const auto letters = [](std::string text) {
    std::erase_if(text, [](unsigned char c) { return std::isalpha(c) == 0; });
    return text;
  };
  return a.kind == b.kind && (a.hasInput() || letters(a.detail) == letters(b.detail));
}

class Reducer {
 public:
  Reducer(Witness witness, Oracle& judge, const std::function<void(const Witness&)>& onProgress,
          Clock::time_point deadline)
      : best_(std::move(witness)),
        draft_(best_.specimen),
        judge_(judge),
        onProgress_(onProgress),
        deadline_(deadline) {}

  Witness run() {
    accept(draft_);
    while (pass(true) || pass(false)) continue;
    return std::move(best_);
  }

 private:
  static constexpr std::size_t kBatch = 12;

  struct Candidate {
    Edit edit;
    Draft draft;
  };

  bool isLate() const { return Clock::now() > deadline_; }

  bool pass(bool editsCode) {
    draft_ = Draft(best_.specimen);
    cost_ = print(draft_).cost;
    invents_ = editsCode;
    std::deque<Edit> queue =
        byEffect(editsCode ? codeEdits(draft_, judge_) : inputEdits(draft_.arguments.value_or(Arguments())));
    bool improved = false;
    while (!queue.empty() && !isLate()) improved |= tryBatch(queue);
    return improved;
  }

  std::deque<Edit> byEffect(std::vector<Edit> edits) const {
    // Ranking prints the whole draft for each edit.
    constexpr u64 kMostToRank = 400;
    if (cost_[0] > kMostToRank) return {edits.begin(), edits.end()};
    std::vector<std::pair<Cost, std::size_t>> ranks;
    for (std::size_t i = 0; i < edits.size() && !isLate(); ++i) {
      Draft draft = draft_;
      draft.arguments = invents_ ? std::nullopt : draft.arguments;
      edits[i](draft);
      ranks.emplace_back(print(std::move(draft)).cost, i);
    }
    std::ranges::sort(ranks);
    std::deque<Edit> queue;
    for (const auto& [cost, i] : ranks) queue.push_back(std::move(edits[i]));
    return queue;
  }

  bool tryBatch(std::deque<Edit>& queue) {
    std::vector<Candidate> candidates;
    std::vector<Specimen> specimens;
    for (; !queue.empty() && candidates.size() < kBatch; queue.pop_front()) {
      Draft draft = draft_;
      queue.front()(draft);
      const Printed printed = print(draft);
      if (printed.cost >= cost_ || refuted_.contains(keyOf(printed.specimen)) ||
          !text::readModule(printed.specimen.text, ""))
        continue;
      refuted_.insert(keyOf(printed.specimen));
      specimens.push_back(print(draft, cat(".try", candidates.size())).specimen);
      candidates.push_back({std::move(queue.front()), std::move(draft)});
    }
    if (candidates.empty()) return false;
    const std::vector<Verdict> verdicts = judge_.screen(specimens, invents_, !best_.runLine.empty());

    std::vector<Edit> promising;
    bool improved = false;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (!failsAlike(verdicts[i], best_.verdict)) continue;
      Candidate& candidate = candidates[i];
      if (improved) {
        promising.push_back(std::move(candidate.edit));
        continue;
      }
      if (invents_ && verdicts[i].hasInput()) candidate.draft.arguments = verdicts[i].arguments;
      improved = accept(std::move(candidate.draft));
    }
    // Edits that succeed alone usually succeed together, so try them first.
    queue.insert(queue.begin(), promising.begin(), promising.end());
    if (promising.size() > 1) {
      queue.emplace_front([promising](Draft& draft) {
        for (const Edit& edit : promising) edit(draft);
      });
    }
    return improved;
  }

  static std::size_t keyOf(const Specimen& specimen) {
    std::string all = specimen.text;
    for (const std::string& argument : specimen.arguments.value_or(Arguments())) append(all, argument, '\n');
    return std::hash<std::string>()(all);
  }

  bool accept(Draft draft) {
    std::optional<Witness> witness = judge_.examine(print(draft).specimen, best_.runLine.empty());
    if (!witness || !failsAlike(witness->verdict, best_.verdict)) return false;
    draft.arguments = witness->specimen.arguments;
    cost_ = print(draft).cost;
    draft_ = std::move(draft);
    best_ = std::move(*witness);
    onProgress_(best_);
    return true;
  }

  Witness best_;
  Draft draft_;
  Cost cost_{};
  bool invents_ = true;
  std::set<std::size_t> refuted_;  // Or accepted: either way not worth another try.
  Oracle& judge_;
  const std::function<void(const Witness&)>& onProgress_;
  Clock::time_point deadline_;
};

void forEachInstruction(const ir::Module& module, ir::GlobalId root,
                        const std::function<void(const ir::Function&, const ir::Inst&)>& visit) {
  const std::vector<bool> reached = sim::reachedFrom(module, {&root, 1});
  for (const ir::Function& function : module.functions) {
    if (!reached[function.global]) continue;
    for (const ir::Value value : function.order) {
      if (function[value].op != Op::Param) visit(function, function[value]);
    }
  }
}

std::string classOf(ir::Type type) {
  if (!type.isInt() && !type.isFloat()) return "";
  const unsigned bits = type.bits();
  return cat(type.isFloat() ? cat(" f", bits)
             : bits == 1    ? " i1"
             : bits < 32    ? " narrow"
             : bits == 32   ? " i32"
             : bits <= 64   ? " long"
                            : " wide",
             type.isVector() ? " vector" : "");
}

}  // namespace

Witness reduce(Witness witness, Oracle& judge, const std::function<void(const Witness&)>& onProgress,
               Clock::time_point deadline) {
  return Reducer(std::move(witness), judge, onProgress, deadline).run();
}

Result<Witness> findWitness(const compare::Source& source, compare::CheckOptions options, Oracle& judge) {
  using Inputs = compare::CheckOptions::Inputs;
  std::string why = "no function fails";
  for (const Inputs inputs : {Inputs::RunLines, Inputs::Invented}) {
    options.inputs = inputs;
    const compare::Report report = compare::check({&source, 1}, options);
    if (!report.errors.empty()) return report.errors[0];
    for (const bool hasInput : {true, false}) {
      for (const Verdict& verdict : report.verdicts) {
        if (!verdict.isFailure() || verdict.hasInput() != hasInput) continue;
        Specimen specimen{sim::printExcerpt(source.module, {&verdict.function, 1}),
                          source.module.globals[verdict.function].name};
        if (hasInput) specimen.arguments = verdict.arguments;
        if (std::optional<Witness> witness = judge.examine(specimen, true)) return *std::move(witness);
        specimen.text = text::printModule(source.module);
        if (std::optional<Witness> witness = judge.examine(specimen, true)) return *std::move(witness);
        why = cat(text::spellName('@', specimen.function),
                  " agrees with the reference when it is called alone");
      }
    }
  }
  Error error(Error::Kind::BadInput, cat("nothing to reduce: ", why, " on ", options.targets[0]->name));
  error.file = source.module.fileName;
  return error;
}

u64 instructionCount(const ir::Module& module, ir::GlobalId function) {
  u64 count = 0;
  forEachInstruction(module, function, [&](const ir::Function&, const ir::Inst&) { ++count; });
  return count;
}

Traits traitsOf(const ir::Module& module, ir::GlobalId function, bool essential) {
  constexpr Op kCarriers[] = {Op::Ret,     Op::Br,  Op::Trunc,        Op::ZExt,  Op::SExt,
                              Op::Bitcast, Op::Gep, Op::ExtractValue, Op::Alloca};
  Traits all;
  Traits working;
  forEachInstruction(module, function, [&](const ir::Function& body, const ir::Inst& inst) {
    const std::span<const ir::Value> operands = body.operands(inst);
    const bool takesItsType = inst.op == Op::Store || inst.op == Op::ICmp || inst.op == Op::FCmp ||
                              inst.op == Op::Ret || inst.type.isAggregate();
    const std::string_view name =
        inst.op == Op::Intrinsic ? info(intrinsicOf(inst)).spelling : spelling(inst.op);
    const std::string trait =
        cat(name, inst.op == Op::AtomicRmw ? cat(' ', spelling(static_cast<ir::AtomicOp>(inst.imm))) : "",
            classOf(takesItsType && !operands.empty() ? body.typeOf(operands.back()) : inst.type));
    all.insert(trait);
    if (std::ranges::count(kCarriers, inst.op) == 0) working.insert(trait);
  });
  return essential && !working.empty() ? working : all;
}

}  // namespace lockstep::fuzz
