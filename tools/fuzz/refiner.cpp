#include "tools/fuzz/refiner.h"

#include <algorithm>

#include "jit/support/failure.h"
#include "jit/text/reader.h"
#include "sim/toolchains/excerpt.h"
#include "sim/toolchains/llc/complaints.h"

namespace lockstep::fuzz {

Result<ir::Module> Refiner::optimise(const std::string& text) const {
  constexpr unsigned kUsualSeconds = 30;
  const sim::Finished finished =
      orThrow(sim::runCommand(command_, text, seconds_ != 0 ? seconds_ : kUsualSeconds));
  if (!finished.succeeded) {
    Error error = llc::complaintsOf(finished, {}, text)[0].error;
    error.cause.replace(0, error.cause.find(':'), "opt");
    return error;
  }
  Result<ir::Module> module = text::readModule(finished.output, "the optimiser's output");
  if (!module) return Error(Error::Kind::Unsupported, "in the optimiser's output: " + module.error().cause);
  return module;
}

std::vector<Verdict> Refiner::check(const compare::Source& source, bool wantsListings) const {
  const ir::Module& module = source.module;
  std::vector<ir::GlobalId> exported;
  for (const ir::Function& function : module.functions) {
    if (function.hasBody() && !module.globals[function.global].isLocal()) exported.push_back(function.global);
  }
  std::vector<Verdict> verdicts;
  const auto checkText = [&](const std::string& text, const std::string& only) -> std::optional<Error> {
    const Result<ir::Module> optimised = optimise(text);
    if (!optimised) return optimised.error();
    compare::Report report = compare::check({&source, 1}, {.targets = {nullptr},
                                                           .function = only,
                                                           .inputCount = inputCount_,
                                                           .wantsListings = wantsListings,
                                                           .against = &*optimised});
    if (!report.errors.empty()) throwError(report.errors[0]);
    std::ranges::copy_if(report.verdicts, std::back_inserter(verdicts), [&](const Verdict& verdict) {
      return std::ranges::count(exported, verdict.function) != 0;
    });
    return std::nullopt;
  };
  if (exported.size() > 1 && !checkText(source.text, "")) return verdicts;
  for (const ir::GlobalId id : exported) {
    const std::optional<Error> error = checkText(
        exported.size() == 1 ? source.text : sim::printExcerpt(module, {&id, 1}), module.globals[id].name);
    if (!error) continue;
    const bool isBlameless = error->kind == Error::Kind::Unsupported;
    verdicts.push_back({.kind = isBlameless ? Verdict::Kind::Unsupported : Verdict::Kind::CompileError,
                        .detail = error->cause,
                        .function = id});
  }
  return verdicts;
}

Verdict Refiner::checkOne(const Specimen& specimen, bool wantsListings) const {
  Result<ir::Module> module = text::readModule(specimen.text, "");
  if (!module) return {};
  const compare::Source source{specimen.text, *std::move(module)};
  for (Verdict& verdict : check(source, wantsListings)) {
    if (verdict.function == source.module.find(specimen.function)) return std::move(verdict);
  }
  return {};
}

// No `; run:` line can give poison, or less alignment, so the inputs are always invented.
std::optional<Witness> Refiner::examine(Specimen specimen, bool /*mayInvent*/) {
  Verdict verdict = checkOne(specimen, false);
  if (!verdict.isFailure()) return std::nullopt;
  specimen.arguments.reset();
  return Witness{std::move(specimen), "", std::move(verdict)};
}

void Refiner::illustrate(Witness& witness, bool /*bisects*/) {
  witness.verdict.ir = checkOne(witness.specimen, true).ir;
}

std::vector<Verdict> Refiner::screen(std::span<const Specimen> specimens, bool /*invents*/,
                                     bool /*needsRunLine*/) {
  std::vector<Verdict> verdicts(specimens.size());
  const std::string text = merged(specimens);
  Result<ir::Module> module = text::readModule(text, "");
  if (!module) {
    std::ranges::transform(specimens, verdicts.begin(),
                           [&](const Specimen& it) { return checkOne(it, false); });
    return verdicts;
  }
  const compare::Source source{text, *std::move(module)};
  for (Verdict& verdict : check(source)) {
    const auto specimen =
        std::ranges::find(specimens, source.module.globals[verdict.function].name, &Specimen::function);
    if (specimen != specimens.end()) verdicts[specimen - specimens.begin()] = std::move(verdict);
  }
  return verdicts;
}

}  // namespace lockstep::fuzz
