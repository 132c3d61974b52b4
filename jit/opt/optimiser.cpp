// Functions are simplified bottom-up: a depth-first walk over what each one names, through tables of
// functions too. A callee that is still on the walk's stack is part of a cycle, and stays a call.
#include "jit/opt/optimiser.h"

#include <algorithm>
#include <ranges>

#include "jit/ir/attributes.h"
#include "jit/ir/sections.h"
#include "jit/opt/analysis/effects.h"
#include "jit/opt/analysis/triage.h"
#include "jit/opt/graph/copying.h"
#include "jit/opt/schedule.h"
#include "jit/support/failure.h"

namespace lockstep::opt {
namespace {

/// Inlining may copy so many instructions, and so many for each one that is read.
constexpr i64 kFirstBudget = 20'000;
constexpr i64 kBudgetPerInstruction = 1;
/// How many bodies a lazy module reads for the sake of one function.
constexpr unsigned kMaxLazyReads = 64;
/// A body that is optimised already is only looked at if it could be inlined.
constexpr std::size_t kMaxSummarised = 400;
constexpr std::size_t kMaxKeptValues = 10'000;

/// After a longjmp, a variable must hold what was last stored in it.
bool mustStayAsRead(const ir::Function& function) {
  return function.attrs.has(ir::Attr::OptNone) || std::ranges::any_of(function.insts, [](const Inst& inst) {
           return inst.op == Op::Intrinsic ? intrinsicOf(inst) == ir::Intrinsic::SetJump
                                           : inst.op == Op::Call && inst.has(ir::kReturnsTwiceCall);
         });
}

bool needsWork(const ir::Module& module, const ir::Function& function) {
  return function.hasBody() && looksUnoptimised(module, function) && !mustStayAsRead(function);
}

std::vector<bool> findSingleUses(const ir::Module& module) {
  std::vector<u8> uses(module.globals.size());
  const auto count = [&](const ir::Body& body) {
    for (const Inst& inst : body.insts) {
      if (inst.op == Op::Global && uses[inst.imm] < 2) ++uses[inst.imm];
    }
  };
  for (const ir::Function& function : module.functions) count(function);
  count(module.constants);
  std::vector<bool> hasOneUse(uses.size());
  for (ir::GlobalId id = 0; id < uses.size(); ++id)
    hasOneUse[id] = uses[id] == 1 && module.globals[id].isLocal();
  return hasOneUse;
}

}  // namespace

class Optimiser::Work {
 public:
  struct Entry {
    std::unique_ptr<ir::Function> body;
    std::unique_ptr<Error> error;
    bool hasLoops = false;
    bool isVisited = false;
  };

  Work(const ir::Module& module, const Machine& machine, const Options& options)
      : context(module, machine), entries(module.globals.size()), module_(module), options_(options) {
    inlining_.budget = kFirstBudget;
    if (!options.readShortBody) inlining_.hasOneUse = findSingleUses(module);
  }

  void visit(ir::GlobalId root) {
    lazyReads_ = 0;
    enter(root, true);
    while (!stack_.empty()) {
      Frame& frame = stack_.back();
      if (frame.named.empty()) {
        const Frame done = std::move(frame);
        stack_.pop_back();
        leave(done);
        continue;
      }
      const ir::GlobalId next = frame.named.back();
      frame.named.pop_back();
      if (!entries[next].isVisited) enter(next, false);
    }
  }

  Context context;
  std::vector<Entry> entries;  // By global.

 private:
  struct Frame {
    ir::GlobalId id;
    bool needsWork;
    std::vector<ir::GlobalId> named;
  };

  void enter(ir::GlobalId id, bool isRoot) {
    const ir::Global& global = module_.globals[id];
    Frame frame{id, isRoot};
    if (global.kind == ir::Global::Kind::Function) {
      const ir::Function& function = module_.functionOf(id);
      // What a definition promises is not checked, and its body says more.
      context.summaries[global.function].effects =
          global.defined ? Effects{.mayUnwind = !function.attrs.has(ir::Attr::Nounwind)}
                         : promisedEffects(module_, function);
      const bool isUnread = global.defined && global.unsupported.empty() && !function.hasBody();
      if (isUnread && (!options_.readShortBody || lazyReads_ == kMaxLazyReads || !options_.readShortBody(id)))
        return;
      lazyReads_ += isUnread ? 1 : 0;
      frame.needsWork = isRoot || needsWork(module_, function);
      // The walk ends at a function that is optimised already.
      for (const Inst& inst : std::views::reverse(function.insts)) {
        if (inst.op == Op::Global && (frame.needsWork || !module_.globals[inst.imm].defined))
          frame.named.push_back(inst.imm);
      }
    } else if (global.initializer != kNoValue &&
               (global.kind == ir::Global::Kind::Alias || (global.constant && !options_.readShortBody))) {
      appendGlobalsIn(module_.constants, global.initializer, frame.named);
    }
    entries[id].isVisited = true;
    stack_.push_back(std::move(frame));
  }

  void leave(const Frame& frame) {
    const ir::Global& global = module_.globals[frame.id];
    if (global.kind != ir::Global::Kind::Function) return;
    const ir::Function& function = module_.functionOf(frame.id);
    if (!function.hasBody() || !global.unsupported.empty()) return;
    if (!frame.needsWork && (function.insts.size() > kMaxSummarised || mustStayAsRead(function))) return;
    Entry& entry = entries[frame.id];
    // A lazy module's types grow as its bodies are read.
    context.layout.addNewTypes();
    try {
      readFunction(*graph_, function);
      if (frame.needsWork) {
        inlining_.budget += kBudgetPerInstruction * static_cast<i64>(function.insts.size());
        simplifyFunction(*graph_, inlining_, options_.verifies);
        entry.body = std::make_unique<ir::Function>(writeFunction(*graph_));
        entry.hasLoops = hasLoopsToTune(*graph_);
      }
      if (!context.mayBeReplaced(global)) publish(global, entry.body ? *entry.body : function);
    } catch (Failure& failure) {
      entry.error = std::make_unique<Error>(std::move(failure.error));
    }
    // The back end can use a large graph's memory.
    if (graph_->valueCount() > kMaxKeptValues) graph_ = std::make_unique<Graph>(context);
  }

  void publish(const ir::Global& global, const ir::Function& body) {
    Summary summary = summarise(*graph_);
    if (isInlinable(*graph_)) summary.inlinable = &body;
    // Another copy does the same, but may not have been optimised in the same way.
    const bool mayBeAnotherCopy = (context.machine.usesSystemLinker && global.isWeak()) ||
                                  global.linkage == ir::Linkage::AvailableExternally;
    if (mayBeAnotherCopy) summary.effects = {.mayUnwind = summary.effects.mayUnwind};
    context.summaries[global.function] = summary;
  }

  const ir::Module& module_;
  const Options& options_;
  std::unique_ptr<Graph> graph_ = std::make_unique<Graph>(context);
  InliningState inlining_;
  std::vector<Frame> stack_;
  unsigned lazyReads_ = 0;
};

Optimiser::Optimiser(const ir::Module& module, const Machine& machine, Options options)
    : module_(module), machine_(machine), options_(std::move(options)) {}
Optimiser::~Optimiser() = default;

void Optimiser::prepare(ir::GlobalId function) {
  if ((work_ && work_->entries[function].isVisited) || !needsWork(module_, module_.functionOf(function)))
    return;
  if (!work_) work_ = std::make_unique<Work>(module_, machine_, options_);
  work_->visit(function);
}

const ir::Function& Optimiser::bodyOf(ir::GlobalId function) const {
  return work_ && work_->entries[function].body ? *work_->entries[function].body
                                                : module_.functionOf(function);
}

const ir::Function& Optimiser::finish(ir::GlobalId function, ir::Function& storage) const {
  if (work_ && work_->entries[function].error) throwError(*work_->entries[function].error);
  if (!work_ || !work_->entries[function].hasLoops) return bodyOf(function);
  Graph graph(work_->context);
  readFunction(graph, bodyOf(function));
  tuneLoops(graph, options_.verifies);
  return storage = writeFunction(graph);
}

}  // namespace lockstep::opt
