#include "jit/opt/inliner.h"

#include <algorithm>
#include <utility>

#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::opt {
namespace {

bool matches(const ir::Function& callee, const ir::Body& caller, std::span<const Value> arguments,
             std::span<const Type> results) {
  const auto typeInCaller = [&](Value value) { return caller.typeOf(value); };
  const auto typeInCallee = [&](Value value) { return callee.typeOf(value); };
  if (!std::ranges::equal(callee.params, arguments, {}, &ir::Parameter::type, typeInCaller)) return false;
  return results.empty() || std::ranges::all_of(callee.insts, [&](const Inst& inst) {
           return inst.op != Op::Ret || std::ranges::equal(callee.operands(inst), results, {}, typeInCallee);
         });
}

/// How often a body may be inlined within itself where a call through a pointer leads there, as when a
/// callback uses the function that called it.
constexpr unsigned kMaxReentries = 16;

}  // namespace

/// Replays one body, and pauses at each call that is to be inlined.
class Inliner::Level final : public Rewriter {
 public:
  struct Site {
    const ir::Function* callee = nullptr;
    Values arguments;
    std::vector<Type> resultTypes;
    bool isThroughPointer = false;  ///< This call, or one of those that led to it.
  };

  Level(Inliner& inliner, const Site* caller)
      : Rewriter(inliner.folder_), inliner_(inliner), caller_(caller) {}

  /// The call at which it has paused.
  const Site& site() const { return site_; }

  void receive(Values results) {
    results_ = std::move(results);
    results_.resize(site_.resultTypes.size());
    std::ranges::reverse(results_);
  }

 private:
  void enterFunction() override { results_.clear(); }

  void visit(Value value, const Inst& inst) override {
    if (inst.op == Op::CallResult && !results_.empty()) {
      define(value, results_.back());
      return results_.pop_back();
    }
    inst.op == Op::Call&& choosesToInline(inst) ? pause() : Rewriter::visit(value, inst);
  }

  bool choosesToInline(const Inst& call) {
    if (inliner_.metRecursion_) return false;
    const Value target = source().operands(call)[0];
    site_.callee = inliner_.bodyFor(call, f_.def(get(target)), inliner_.depth_);
    site_.isThroughPointer = source()[target].op != Op::Global || (caller_ && caller_->isThroughPointer);
    if (!site_.callee || !inliner_.mayEnter(site_.callee, site_.isThroughPointer)) return false;

    site_.resultTypes.clear();
    for (const Value next : following()) {
      if (source()[next].op == Op::Call || source()[next].op == Op::Assembly) break;
      if (source()[next].op == Op::CallResult) site_.resultTypes.push_back(source().typeOf(next));
    }
    if (!matches(*site_.callee, source(), source().arguments(call), site_.resultTypes))
      unsupported("a call whose signature differs from its callee's");
    if (f_.body().insts.size() + site_.callee->insts.size() > kMaxInlinedSize)
      unsupported(cat("more than ", kMaxInlinedSize, " instructions after inlining"));
    site_.arguments.clear();
    for (const Value argument : source().arguments(call)) site_.arguments.push_back(get(argument));
    return true;
  }

  Inliner& inliner_;
  const Site* caller_;
  Site site_;
  Values results_;  // Of the latest call, in reverse, if it was inlined.
};

Inliner::Inliner(Folder& folder, Bodies bodies) : folder_(folder), bodies_(std::move(bodies)) {}
Inliner::~Inliner() = default;

const ir::Function* Inliner::bodyFor(const Inst& call, Inst target, std::size_t depth) const {
  const bool isDirect = target.op == Op::Global && target.constant() == 0;
  return isDirect && !call.has(ir::kInvoked) ? bodies_(target.imm, depth) : nullptr;
}

bool Inliner::hasWork(const ir::Function& caller) const {
  return std::ranges::any_of(caller.insts, [&](const Inst& inst) {
    return inst.op == Op::Call && bodyFor(inst, caller[caller.operands(inst)[0]], 0) != nullptr;
  });
}

bool Inliner::mayEnter(const ir::Function* callee, bool isThroughPointer) {
  metRecursion_ = inProgress_[callee] > (isThroughPointer ? kMaxReentries : 0);
  return !metRecursion_;
}

unsigned Inliner::run(const ir::Function& from, ir::Function& to) {
  if (levels_.empty()) levels_.push_back(std::make_unique<Level>(*this, nullptr));
  if (std::exchange(depth_, 0) != 0) inProgress_.clear();  // The last run failed.
  metRecursion_ = false;
  levels_[0]->begin(from, to);
  // Calls can multiply without adding an instruction, so they count against the limit too.
  for (std::size_t calls = 0; calls <= kMaxInlinedSize;) {
    Level& level = *levels_[depth_];
    if (!level.proceed()) {
      const Level::Site& site = level.site();
      ++calls;
      ++inProgress_[site.callee];
      if (++depth_ == levels_.size()) levels_.push_back(std::make_unique<Level>(*this, &site));
      levels_[depth_]->beginInline(*site.callee, site.arguments);
    } else if (depth_ != 0) {
      Level& caller = *levels_[--depth_];
      --inProgress_[caller.site().callee];
      caller.receive(level.finishInline(caller.site().resultTypes));
    } else {
      return level.finish();
    }
  }
  unsupported(cat("more than ", kMaxInlinedSize, " calls to inline"));
}

}  // namespace lockstep::opt
