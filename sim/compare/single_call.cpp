#include "sim/compare/single_call.h"

#include "jit/support/strings.h"
#include "sim/compare/runner.h"
#include "sim/compare/trial.h"
#include "sim/values/printer.h"

namespace lockstep::compare {

using reference::Execution;
using std::chrono::milliseconds;
using Kind = Verdict::Kind;

namespace {

enum Stage : u8 { kCompiling, kRunning };

enum Tag : char { kOutcome = 'o', kText = 't', kBytes = 'b' };

/// The worker's side.
struct Sender {
  void outcome(const CallResult& made) const {
    worker.send({{kOutcome}, cat(static_cast<u32>(made.kind)), made.detail, made.result});
  }

  void returned(const Setting& setting, const ir::Function& function, const Call& call,
                const Execution& seen) const {
    worker.mark({kRunning}, {});
    ValuePrinter printer(setting, call);
    printer.abbreviate = false;
    outcome({.result = function.resultType.isVoid() ? "" : printer.value(seen.result, function.resultType)});
    for (std::size_t i = 0; i < call.buffers.size(); ++i) {
      const Buffer& given = call.buffers[i];
      const Contents& after = seen.buffers[i];
      if (sinks.bytes) worker.send({{kBytes}, cat(i), {after.bytes.begin(), after.bytes.end()}});
      if (!sinks.text || after == given.contents) continue;
      // A machine returns numbers for the call's symbolic addresses, so compare those buffers as text.
      if (!given.contents.addresses.empty() &&
          printer.buffer(after, given) == printer.buffer(given.contents, given))
        continue;
      printer.buffer(after.bytes, after, given,
                     [&](std::string_view piece) { worker.send({{kText}, given.name, std::string(piece)}); });
    }
  }

  const Worker& worker;
  const CallSinks& sinks;
};

/// Gives the failure, if there is one.
std::optional<CallResult> interpret(const Setting& setting, const ir::Function& function, const Call& call,
                                    const Sender& sender) {
  const Execution execution = reference::Interpreter(setting.module, setting.layout).run(function, call);
  switch (execution.status) {
    case Execution::Status::Returned: sender.returned(setting, function, call, execution); return {};
    case Execution::Status::Undefined: return {{Kind::Trap, "undefined behaviour: " + execution.detail}};
    case Execution::Status::Indeterminate: return {{Kind::Skipped, execution.detail}};
    case Execution::Status::Unsupported: return {{Kind::Unsupported, execution.detail}};
    default: return {{Kind::Trap, execution.detail}};
  }
}

CallResult failed(const Error& error) {
  return {error.kind == Error::Kind::Internal ? Kind::CompileError : Kind::Unsupported, error.cause};
}

std::optional<CallResult> execute(const Setting& setting, const ir::Function& function, const Case& only,
                                  const targets::TargetSpec& target, const sim::Toolchain& toolchain,
                                  milliseconds limit, const Sender& sender) {
  const Call& call = only.call;
  const Worker& worker = sender.worker;
  ThunkModule thunks(setting);
  const Thunk thunk =
      thunks.add(function, target.isGpu() ? Thunk::Kind::PerLane : Thunk::Kind::Plain, {&only, 1});
  sim::Roots roots{{thunk.id}};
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
    return {{outcome->kind == sim::Outcome::Kind::Trap ? Kind::Trap : Kind::Timeout, outcome->detail}};
  worker.mark({kRunning}, {});
  Observation& raw = observations[0];
  if (raw.strayWrite) return {{Kind::Trap, "it wrote to " + raw.strayWrite->what}};
  const AddressMap addresses(setting, call, raw.bufferAddresses, runner.globals());
  Execution seen{.result = addresses.symbolic(raw.result, function.resultType, false)};
  for (std::size_t i = 0; i < raw.buffers.size(); ++i)
    seen.buffers.push_back(addresses.symbolic(std::move(raw.buffers[i]), call.buffers[i].element, true));
  sender.returned(setting, function, call, seen);
  return {};
}

}  // namespace

CallResult callOnce(const Setting& setting, const ir::Function& function, Call call,
                    const targets::TargetSpec* target, const sim::Toolchain& toolchain, milliseconds limit,
                    const CallSinks& sinks) {
  const Case only{.call = std::move(call)};
  CallResult result;
  const Ending ending = runIsolated(
      [&](const Worker& worker) {
        worker.mark({kRunning}, limit);
        const Sender sender{worker, sinks};
        const std::optional<CallResult> failure =
            target ? execute(setting, function, only, *target, toolchain, limit, sender)
                   : interpret(setting, function, only.call, sender);
        if (failure) sender.outcome(*failure);
      },
      [&](Message message) {
        if (message[0][0] == kText) return sinks.text(message[1], message[2]);
        if (message[0][0] == kBytes) return sinks.bytes(std::stoul(message[1]), message[2]);
        result = {static_cast<Kind>(std::stoul(message[1])), message[2], message[3]};
        if (sinks.result && result.kind == Kind::Ok) sinks.result(result.result);
      });
  if (ending.kind == Ending::Kind::Finished) return result;
  const bool timedOut = ending.kind == Ending::Kind::TimedOut;
  if (ending.progress.stage == kCompiling)
    return {Kind::CompileError,
            timedOut ? "the compiler did not finish" : "the compiler crashed: " + ending.detail};
  return timedOut ? CallResult{Kind::Timeout, "no return in time"} : CallResult{Kind::Trap, ending.detail};
}

}  // namespace lockstep::compare
