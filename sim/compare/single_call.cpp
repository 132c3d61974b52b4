#include "sim/compare/single_call.h"

#include "jit/support/strings.h"
#include "sim/compare/runner.h"
#include "sim/compare/trial.h"
#include "sim/compare/value_printer.h"

namespace lockstep::compare {

using reference::Execution;
using std::chrono::milliseconds;
using Kind = Verdict::Kind;

namespace {

enum Stage : u8 { kCompiling, kRunning };

std::string_view wordFor(Execution::Certainty certainty) {
  return certainty == Execution::Certainty::Poison ? "poison" : "undef";
}

CallResult describe(const Setting& setting, const ir::Function& function, const Call& call,
                    const Execution& seen) {
  ValuePrinter printer(setting, call);
  printer.abbreviate = false;
  printer.unspecified = wordFor(seen.resultCertainty);
  CallResult described{
      .result = function.resultType.isVoid() ? "" : printer.value(seen.result, function.resultType)};
  printer.unspecified = wordFor(seen.storedCertainty);
  for (std::size_t i = 0; i < call.buffers.size(); ++i) {
    const Buffer& given = call.buffers[i];
    described.buffers.emplace_back(seen.buffers[i].bytes.begin(), seen.buffers[i].bytes.end());
    std::string after = printer.buffer(seen.buffers[i], given);
    if (after != printer.buffer(given.contents, given))
      described.changedBuffers.emplace_back(given.name, std::move(after));
  }
  return described;
}

CallResult interpret(const Setting& setting, const ir::Function& function, const Call& call) {
  const Execution execution = reference::Interpreter(setting.module, setting.layout).run(function, call);
  switch (execution.status) {
    case Execution::Status::Returned: return describe(setting, function, call, execution);
    case Execution::Status::Undefined: return {Kind::Trap, "undefined behaviour: " + execution.detail};
    case Execution::Status::Indeterminate: return {Kind::Skipped, execution.detail};
    case Execution::Status::Unsupported: return {Kind::Unsupported, execution.detail};
    default: return {Kind::Trap, execution.detail};
  }
}

CallResult failed(const Error& error) {
  return {error.kind == Error::Kind::Internal ? Kind::CompileError : Kind::Unsupported, error.cause};
}

CallResult execute(const Setting& setting, const ir::Function& function, const Call& call,
                   const targets::TargetSpec& target, const Toolchain& toolchain, milliseconds limit,
                   const Worker& worker) {
  const Case only{.call = call};
  ThunkModule thunks(setting);
  const Thunk thunk =
      thunks.add(function, target.isGpu() ? Thunk::Kind::PerLane : Thunk::Kind::Plain, {&only, 1});
  Roots roots{{thunk.id}};
  appendGlobalsIn(call, roots.given);
  worker.mark({kCompiling}, compileLimit(thunks.module()));
  const Result<isel::Image> image = toolchain.compile(thunks.module(), target, roots);
  if (!image) return failed(image.error());
  const Result<std::unique_ptr<sim::Machine>> machine = toolchain.open(target);
  if (!machine) return failed(machine.error());
  Runner runner(setting, thunks.module(), target, *image, **machine);
  if (const std::optional<Error> refusal = runner.refusalOf(thunk.id)) return failed(*refusal);

  std::vector<Observation> observations;
  worker.mark({kRunning}, 2 * limit);
  const Result<sim::Outcome> outcome = runner.run(function, thunk, std::array{&only}, limit, observations);
  if (!outcome) return failed(outcome.error());
  if (outcome->kind != sim::Outcome::Kind::Returned)
    return {outcome->kind == sim::Outcome::Kind::Trap ? Kind::Trap : Kind::Timeout, outcome->detail};
  worker.mark({kRunning}, {});
  const Observation& raw = observations[0];
  const AddressMap addresses(setting, call, raw.bufferAddresses, runner.globals());
  Execution seen{.result = addresses.symbolic(raw.result, function.resultType, false)};
  for (std::size_t i = 0; i < raw.buffers.size(); ++i)
    seen.buffers.push_back(addresses.symbolic(raw.buffers[i], call.buffers[i].element, true));
  return describe(setting, function, call, seen);
}

}  // namespace

CallResult callOnce(const Setting& setting, const ir::Function& function, const Call& call,
                    const targets::TargetSpec* target, const Toolchain& toolchain, milliseconds limit) {
  CallResult result;
  const Ending ending = runIsolated(
      [&](const Worker& worker) {
        worker.mark({kRunning}, limit);
        const CallResult made = target ? execute(setting, function, call, *target, toolchain, limit, worker)
                                       : interpret(setting, function, call);
        Message message{cat(static_cast<u32>(made.kind)), made.detail, made.result, cat(made.buffers.size())};
        message.insert(message.end(), made.buffers.begin(), made.buffers.end());
        for (const auto& [name, contents] : made.changedBuffers)
          message.insert(message.end(), {name, contents});
        worker.send(message);
      },
      [&](Message message) {
        result = {static_cast<Kind>(std::stoul(message[0])), message[1], message[2]};
        result.buffers.assign(message.begin() + 4, message.begin() + 4 + std::stoul(message[3]));
        for (std::size_t i = 4 + result.buffers.size(); i < message.size(); i += 2)
          result.changedBuffers.emplace_back(message[i], message[i + 1]);
      });
  if (ending.kind == Ending::Kind::Finished) return result;
  const bool timedOut = ending.kind == Ending::Kind::TimedOut;
  if (ending.progress.stage == kCompiling)
    return {Kind::CompileError,
            timedOut ? "the compiler did not finish" : "the compiler crashed: " + ending.detail};
  return timedOut ? CallResult{Kind::Timeout, "no return in time"} : CallResult{Kind::Trap, ending.detail};
}

}  // namespace lockstep::compare
