#include "tools/fuzz/judge.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "jit/text/spelling.h"
#include "sim/compare/check.h"
#include "sim/compare/trial.h"
#include "sim/values/parser.h"
#include "sim/values/printer.h"

namespace lockstep::fuzz {

using compare::Plan;
using reference::Execution;

// Each line outside the functions stands once.
std::string merged(std::span<const Specimen> specimens) {
  std::string text;
  std::set<std::string> seen;
  for (const Specimen& specimen : specimens) {
    std::istringstream lines(specimen.text);
    bool inBody = false;
    for (std::string line; std::getline(lines, line);) {
      inBody |= line.starts_with("define ");
      if (inBody || seen.insert(line).second) append(text, line, '\n');
      inBody &= line != "}";
    }
  }
  return text;
}

namespace {

/// A NaN is certain enough for a `; run:` line, whatever its bits.
bool isCertain(const std::string& value) { return value.find('?') == std::string::npos; }

}  // namespace

/// One module, as the reference and as the compiler see it.
class Judge::Bench {
 public:
  struct Run {
    std::string line;
    std::string result;
    u64 steps = 0;
    bool isEndless = false;
  };

  Bench(const Judge& judge, const ir::Module& module)
      : judge_(judge),
        loosened_(loosen(module)),
        reference_(loosened_, judge.toolchain_.layoutOf(judge.target_), compare::platformOf(&judge.target_)),
        compiled_(module, reference_.data, reference_.platform) {}

  /// The line is empty if the call is malformed or undefined.
  Run run(const Specimen& specimen) const {
    if (!specimen.arguments) return {};
    const ir::Function& function = loosened_.functionOf(loosened_.find(specimen.function));
    if (!reference_.obstacleTo(function).empty()) return {};
    const Result<reference::Call> call = values::parseCall(reference_, function, *specimen.arguments);
    if (!call) return {};
    const Execution execution = reference::Interpreter(loosened_, reference_.layout, reference_.platform)
                                    .run(function, *call, {.steps = judge_.stepLimit_});
    if (execution.status != Execution::Status::Returned)
      return {.isEndless = execution.status == Execution::Status::OverLimit};

    values::ValuePrinter printer(reference_, *call);
    printer.unspecified = "?";
    Run made{cat("; run: ", text::spellName('@', specimen.function), '('), {}, execution.steps};
    for (const std::string& argument : *specimen.arguments)
      append(made.line, &argument == specimen.arguments->data() ? "" : ", ", argument);
    made.line += ')';
    if (!function.resultType.isVoid()) made.result = printer.value(execution.result, function.resultType);
    if (!isCertain(made.result)) made.result.clear();
    if (!made.result.empty()) append(made.line, " == ", made.result);
    for (std::size_t i = 0; i < call->buffers.size(); ++i) {
      const reference::Buffer& buffer = call->buffers[i];
      const std::string contents = printer.buffer(execution.buffers[i], buffer);
      if (isCertain(contents) &&
          std::ranges::count(function.params, buffer.name.substr(1), &ir::Parameter::name) != 0)
        append(made.line, ", ", text::spellName('%', buffer.name.substr(1)), " == ", contents);
    }
    return made;
  }

  Plan plan(const Specimen& specimen, const std::string& runLine) const {
    Result<std::vector<Plan>> plans = compare::planRunLines(reference_, runLine, kNone);
    if (!plans || plans->empty() || plans->front().reference.kind != Verdict::Kind::Ok)
      return {loosened_.find(specimen.function), {}, {Verdict::Kind::Skipped}};
    return std::move(plans->front());
  }

  Plan invent(const Specimen& specimen, u32 count) const {
    return std::move(compare::planInputs(reference_, count, 0, loosened_.find(specimen.function)).front());
  }

  Arguments spell(const ir::Function& function, const reference::Call& call) const {
    return values::ValuePrinter(reference_, call).arguments(function);
  }

  std::vector<Verdict> judge(std::span<const Plan> plans, bool wantsListings = false,
                             bool bisects = false) const {
    std::vector<Verdict> verdicts(plans.size());
    const compare::Trial trial(compiled_, plans, judge_.target_.isGpu(), false);
    trial.run(judge_.target_, judge_.toolchain_, [&](Verdict verdict) {
      if (wantsListings) trial.illustrate(verdict, judge_.target_, judge_.toolchain_);
      if (bisects) trial.bisect(verdict, judge_.target_, judge_.toolchain_);
      const auto place = std::ranges::find(plans, verdict.function, &Plan::function) - plans.begin();
      verdicts[place] = std::move(verdict);
    });
    return verdicts;
  }

 private:
  ir::Module loosen(ir::Module module) const {
    if (judge_.toolchain_.loosen) judge_.toolchain_.loosen(module, judge_.target_);
    return module;
  }

  const Judge& judge_;
  const ir::Module loosened_;
  const values::Setting reference_;
  const values::Setting compiled_;
};

std::optional<Witness> Judge::examine(Specimen specimen, bool mayInvent) {
  constexpr u64 kLeastSteps = 50'000;
  const Result<ir::Module> module = text::readModule(specimen.text, "");
  if (!module) return {};
  const Bench bench(*this, *module);
  const auto call = [&]() -> std::optional<Witness> {
    const Bench::Run run = bench.run(specimen);
    if (run.line.empty()) return {};
    Verdict verdict = bench.judge(std::array{bench.plan(specimen, run.line)})[0];
    if (!verdict.isFailure()) return {};
    stepLimit_ = std::max(kLeastSteps, 2 * run.steps);
    return Witness{specimen, run.line, std::move(verdict)};
  };
  if (std::optional<Witness> witness = call(); witness || !mayInvent) return witness;

  const Plan invented = bench.invent(specimen, inputCount_);
  Verdict verdict = bench.judge({&invented, 1})[0];
  if (!verdict.isFailure()) return {};
  if (verdict.hasInput()) {
    specimen.arguments = verdict.arguments;
  } else if (const ir::Function& function = module->functionOf(invented.function); !invented.cases.empty()) {
    specimen.arguments = bench.spell(function, invented.cases[0].call);
  }
  if (std::optional<Witness> witness = call()) return witness;
  specimen.arguments.reset();
  return Witness{std::move(specimen), "", std::move(verdict)};
}

void Judge::illustrate(Witness& witness, bool bisects) {
  const Specimen& specimen = witness.specimen;
  const Result<ir::Module> module = text::readModule(specimen.text, "");
  const Bench bench(*this, *module);
  const Plan plan =
      witness.runLine.empty() ? bench.invent(specimen, inputCount_) : bench.plan(specimen, witness.runLine);
  Verdict again = bench.judge({&plan, 1}, true, bisects)[0];
  witness.verdict.pass = std::move(again.pass);
  witness.verdict.ir = std::move(again.ir);
  witness.verdict.assembly = std::move(again.assembly);
}

std::vector<Verdict> Judge::screen(std::span<const Specimen> specimens, bool invents, bool needsRunLine) {
  constexpr u32 kFurtherInputs = 16;
  const Result<ir::Module> module = text::readModule(merged(specimens), "");
  if (!module) {
    std::vector<Verdict> verdicts(specimens.size());
    for (std::size_t i = 0; specimens.size() > 1 && i < specimens.size(); ++i)
      verdicts[i] = screen(specimens.subspan(i, 1), invents, needsRunLine)[0];
    return verdicts;
  }
  const Bench bench(*this, *module);
  std::vector<Plan> plans;
  for (const Specimen& specimen : specimens) {
    const Bench::Run run = bench.run(specimen);
    Plan& plan = plans.emplace_back(bench.plan(specimen, run.line));
    if (run.isEndless || !invents) continue;
    for (compare::Case& each : bench.invent(specimen, needsRunLine ? kFurtherInputs : inputCount_).cases) {
      if (needsRunLine) each.globals.clear();
      if (!needsRunLine || !each.isLaunch()) plan.cases.push_back(std::move(each));
    }
  }
  return bench.judge(plans);
}

std::optional<std::string> Judge::resultOf(const Specimen& specimen) const {
  const Result<ir::Module> module = text::readModule(specimen.text, "");
  std::string result = module ? Bench(*this, *module).run(specimen).result : "";
  return result.empty() ? std::nullopt : std::optional(std::move(result));
}

}  // namespace lockstep::fuzz
