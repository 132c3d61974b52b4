#include <algorithm>
#include <charconv>
#include <cmath>
#include <ostream>

#include "jit/support/failure.h"
#include "jit/support/guarded.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "lockstep/sim.h"
#include "sim/compare/check.h"
#include "sim/compare/constructors.h"
#include "sim/compare/inputs/element_types.h"
#include "sim/compare/single_call.h"
#include "sim/cpu/unicorn/unicorn.h"
#include "sim/device/build.h"
#include "sim/device/module.h"
#include "sim/device/public_types.h"
#include "sim/target_names.h"
#include "sim/values/launch_arguments.h"
#include "sim/values/parser.h"

namespace lockstep::sim {
namespace {

using compare::Verdict;
using device::limitOf;

/// Copies elements of `size` bytes between this machine and a target.
void copyElements(std::span<const u8> from, u8* to, unsigned size, bool isBigEndian) {
  std::ranges::copy(from, to);
  for (u8* element = to; isBigEndian && element != to + from.size(); element += size)
    std::reverse(element, element + size);
}

Outcome launchOn(const std::shared_ptr<const device::Binary>& binary, bool isOnReference, Launch& launch) {
  const device::Kernel& kernel = binary->kernel(binary->symbols[0]);
  if (isOnReference) return launchOnReference(*binary, kernel, launch).outcome;
  device::Device gpu(*binary->target);
  return device::Module(gpu, binary).launch(kernel, launch).outcome;
}

}  // namespace

struct [[gnu::visibility("hidden")]] Program::State {
  const ir::Function& find(std::string_view name) const {
    return source.module.functionOf(orThrow(values::findFunction(source.module, name)));
  }

  /// A buffer is written as zeros, and filled afterwards.
  static std::string wordFor(const Argument& argument) {
    const auto [kind, size] = argument.element_;
    if (kind == 'v') return argument.text_;
    if (kind == 'b' || size > 8) badInput("a buffer cannot hold bool or long double");
    return cat(kind, 8 * size, "[0; ", argument.bytes_.size() / size, ']');
  }

  static values::Call callFor(const values::Setting& setting, const ir::Function& function,
                              const std::vector<Argument>& arguments, u64 maxBufferBytes) {
    std::vector<std::string> words(arguments.size());
    std::ranges::transform(arguments, words.begin(), wordFor);
    values::BufferFiles files{.maxBytes = maxBufferBytes};
    values::Call call = orThrow(parseCall(setting, function, words, &files));
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Argument& given = arguments[i];
      if (given.element_.kind == 'v') continue;
      copyElements({reinterpret_cast<const u8*>(given.bytes_.data()), given.bytes_.size()},
                   call.buffers[call.arguments[i].addresses[0].place.index].contents.bytes.data(),
                   given.element_.bytes, setting.data.bigEndian());
    }
    const auto isArray = [&](u32 i) { return arguments[i].element_.kind != 'v'; };
    if (std::optional<Error> error =
            compare::checkElementTypes(setting, setting.module.functionOf(function.global), call, isArray))
      throwError(*std::move(error));
    return call;
  }

  compare::Source source;
};

std::string Argument::spell(double number) {
  if (std::isnan(number)) return "nan";
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number).ptr};
}

Result<Program> Program::read(std::string_view text, std::string_view fileName) {
  return guarded([&]() -> Result<Program> {
    return Program(
        std::make_shared<State>(State{{std::string(text), orThrow(text::readModule(text, fileName))}}));
  });
}

Result<Reply> Program::call(std::string_view target, std::string_view function,
                            const std::vector<Argument>& arguments, double seconds) const {
  return guarded([&]() -> Result<Reply> {
    const ir::Module& module = state_->source.module;
    const targets::TargetSpec* spec = sim::targetNamed(std::string(target));
    const values::Setting setting(module, spec ? spec->dataLayout() : values::referenceLayout(module));
    const ir::Function& callee = state_->find(function);
    if (std::string obstacle = setting.obstacleTo(callee); !obstacle.empty())
      return Error(Error::Kind::Unsupported, std::move(obstacle));
    values::Call call = State::callFor(setting, callee, arguments, values::kMaxBufferBytes);
    call.constructors = compare::Constructors(module).neededBy(callee.global, call);
    std::vector<const Argument*> owners(call.buffers.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].output_) owners[call.arguments[i].addresses[0].place.index] = &arguments[i];
    }
    const auto copyBack = [&](u32 buffer, std::string_view bytes) {
      if (const Argument* owner = owners[buffer])
        copyElements({reinterpret_cast<const u8*>(bytes.data()), bytes.size()},
                     static_cast<u8*>(owner->output_), owner->element_.bytes, setting.data.bigEndian());
    };
    const compare::CallResult made = compare::callOnce(
        setting, callee, std::move(call), spec, sim::ownToolchain(), limitOf(seconds), {.bytes = copyBack});
    switch (made.kind) {
      case Verdict::Kind::Ok: break;
      case Verdict::Kind::Trap: return Reply{Reply::Kind::Trap, made.detail};
      case Verdict::Kind::Timeout: return Reply{Reply::Kind::Timeout, made.detail};
      case Verdict::Kind::CompileError: return Error(Error::Kind::Internal, made.detail);
      default: return Error(Error::Kind::Unsupported, made.detail);
    }
    return Reply{.result = made.result};
  });
}

Result<Reply> Program::launch(std::string_view target, std::string_view kernel, const LaunchSize& size,
                              const std::vector<Argument>& arguments, double seconds) const {
  return guarded([&]() -> Result<Reply> {
    const ir::Module& module = state_->source.module;
    const targets::TargetSpec* spec = sim::targetNamed(std::string(target));
    const ir::Function& function = state_->find(kernel);
    if (spec && !spec->isGpu())
      return Error(Error::Kind::BadInput, cat("a launch needs a GPU or ref, not ", target));
    if (function.callConv != ir::CallConv::Kernel)
      return Error(Error::Kind::BadInput, cat('@', kernel, " is not a kernel"));
    Launch launch = device::launchFor(size, {.seconds = seconds});
    const char* likeness = module.triple.starts_with("r600") ? "redwood" : "tonga";
    const device::BuildOptions options{.target = spec ? spec : targets::find(likeness),
                                       .kernel = module.nameOf(function),
                                       .isForReference = spec == nullptr};
    const values::Setting setting(module, options.target->dataLayout());
    const ir::Function signature = values::launchSignature(module, function.global);
    values::Call call = State::callFor(setting, signature, arguments, values::kMaxLaunchBufferBytes);
    launch.arguments = launchArguments(setting, signature, call);
    const Outcome outcome = launchOn(device::build(module, "", options), spec == nullptr, launch);
    if (outcome.kind != Outcome::Kind::Returned) return Reply{device::endingOf(outcome), outcome.detail};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].output_)
        std::ranges::copy(launch.arguments[i].bytes, static_cast<u8*>(arguments[i].output_));
    }
    return Reply();
  });
}

Result<Comparison> Program::compare(std::string_view function, const std::vector<std::string>& targets,
                                    unsigned inputs, std::uint64_t seed) const {
  return guarded([&]() -> Result<Comparison> {
    const compare::CheckOptions options{.targets = sim::targetsNamed(targets),
                                        .function = state_->source.module.nameOf(state_->find(function)),
                                        .inputCount = std::max(inputs, 1U),
                                        .seed = seed};
    for (const targets::TargetSpec* target : options.targets) {
      const bool isGuest = target && target->isGuest();
      if (std::optional<Error> error = isGuest ? unicorn::preload() : std::nullopt) return *error;
    }
    compare::Report report = compare::check({&state_->source, 1}, options);
    if (!report.errors.empty()) return report.errors[0];
    Comparison comparison;
    for (const Verdict& verdict : report.verdicts) {
      comparison.entries.push_back({std::string(sim::nameOf(options.targets[verdict.target])),
                                    std::string(spelling(verdict.kind)), verdict.compared, verdict.detail,
                                    verdict.arguments, verdict.expected, verdict.actual});
    }
    return comparison;
  });
}

Comparison::operator bool() const {
  return !entries.empty() &&
         std::ranges::all_of(entries, [](const Entry& entry) { return entry.verdict == "ok"; });
}

std::ostream& operator<<(std::ostream& out, const Comparison& comparison) {
  for (const Comparison::Entry& entry : comparison.entries) {
    if (entry.verdict == "ok") continue;
    out << entry.target << ": " << entry.verdict << ": " << entry.detail;
    for (const std::string& argument : entry.input)
      out << (&argument == entry.input.data() ? "; input " : ", ") << argument;
    if (!entry.expected.empty()) out << "; expected " << entry.expected << ", got " << entry.actual;
    out << '\n';
  }
  return out;
}

}  // namespace lockstep::sim
