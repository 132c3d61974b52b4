#include "sim/device/module.h"

#include <filesystem>

#include "sim/device/build.h"
#include "sim/device/source_names.h"
#include "sim/reference/launcher.h"
#include "sim/wave/arguments.h"

namespace lockstep::sim::device {
namespace {

/// Gives each argument what its parameter tells of it, unless the caller has.
void completeArguments(const Kernel& kernel, Launch& launch) {
  const Parameter unknown;
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    LaunchArgument& argument = launch.arguments[i];
    const Parameter& parameter =
        kernel.parameters && i < kernel.parameters->size() ? (*kernel.parameters)[i] : unknown;
    if (argument.name.empty())
      argument.name = parameter.place.name.empty() ? cat("argument ", i) : '%' + parameter.place.name;
    if (argument.alignment == 0) argument.alignment = parameter.alignment;
    if (argument.kind == LaunchArgument::Kind::Address)
      argument.hasPadding = !parameter.sourceType.ends_with('*') || pointsToPadding(parameter.sourceType);
  }
}

std::string unindented(std::string_view line) {
  return std::string(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
}

}  // namespace

Module::Module(Device& device, std::shared_ptr<const Binary> binary)
    : device_(device), binary_(std::move(binary)) {
  blaming(binary_->path, [&] {
    if (binary_->target->name != device.target().name)
      badInput("it holds code for ", binary_->target->name, ", not for ", device.target().name);
    image_ = std::make_unique<wave::LoadedImage>(device.gpu(), binary_->image, binary_->instrumentation);
    if (!image_->firstUnresolved().empty())
      badInput("it uses ", image_->firstUnresolved(), ", which it does not define");
  });
}

const isel::KernelInfo& Module::infoOf(const Kernel& kernel) const {
  if (kernel.refusal) throwError(*kernel.refusal);
  return binary_->image.kernels.at(kernel.info);
}

Module::Variable Module::variable(std::string_view name) const {
  const std::span<const isel::Symbol> symbols = image_->symbols();
  const auto isVariable = [&](u32 i) {
    return !symbols[i].isFunction && symbols[i].section != isel::SectionId::Undefined && symbols[i].size != 0;
  };
  u32 found = image_->findSymbol(name);
  for (u32 i = 0; found == kNone && i < symbols.size(); ++i) {
    if (isVariable(i) && demangled(symbols[i].name) == name) found = i;
  }
  if (found == kNone || !isVariable(found)) badInput("there is no variable '", name, '\'');
  return {image_->addressOf(found), symbols[found].size};
}

const wave::SourceMap& Module::source() const {
  if (source_) return *source_;
  source_ = std::make_unique<wave::SourceMap>(
      *image_, binary_->image, std::filesystem::path(binary_->path).parent_path(), &binary_->debug);
  source_->hasLinesOfIr = binary_->hasLinesOfIr();
  if (const std::optional<std::string>& text = binary_->source)
    source_->provide(displayName(binary_->path), *text);
  return *source_;
}

void Module::prepare(const Kernel& kernel, Launch& launch) const {
  binary_->checkGrid(kernel, launch.grid);
  const isel::KernelInfo& info = infoOf(kernel);
  launch.kernel = kernel.symbol;
  completeArguments(kernel, launch);
  device_.services().start(info, launch);
  if (info.listsArguments || !kernel.parameters) return;
  // llc's object does not list them, but its IR did.
  std::vector<isel::KernelArgument> places;
  for (const Parameter& parameter : *kernel.parameters) places.push_back(parameter.place);
  wave::checkArguments(places, launch);
}

std::unique_ptr<wave::Session> Module::start(const Kernel& kernel, Launch& launch,
                                             const LaunchOptions& options) {
  if (launch.isCooperative) unsupported("a cooperative launch cannot be checked or stepped");
  prepare(kernel, launch);
  return std::make_unique<wave::Session>(
      *image_, launch, wave::SessionOptions{options.checks, options.seed, options.observer, &source()});
}

LaunchReport Module::launch(const Kernel& kernel, Launch& launch, const LaunchOptions& options) {
  if (!options.checks && !options.seed && !options.observer && !options.drive) {
    prepare(kernel, launch);
    wave::Dispatch dispatch(*image_, image_->findKernel(kernel.symbol), launch);
    LaunchReport report{runGroups(dispatch)};
    finish(kernel, dispatch, report);
    return report;
  }
  const std::unique_ptr<wave::Session> session = start(kernel, launch, options);
  if (!options.drive) session->run();
  LaunchReport report{{options.drive ? options.drive(*session) : session->result().outcome}};
  report.instructions = session->result().instructions;
  session->dispatch().group(0).takeApproximations(report.approximations);
  for (const wave::Finding& finding : session->findings())
    report.findings.push_back(describe(finding, launch.grid));
  if (options.listsFootprint) report.footprint = session->footprint();
  finish(kernel, session->dispatch(), report);
  return report;
}

/// A failed assertion is a finding with or without the checks.
void Module::finish(const Kernel& kernel, const wave::Dispatch& dispatch, LaunchReport& report) const {
  device_.services().finish(infoOf(kernel));
  if (report.outcome.kind == Outcome::Kind::Trap) report.fault = describeStop(dispatch);
  if (!report.fault || report.fault->kind != Finding::Kind::Assertion) return;
  report.findings.push_back(*report.fault);
  report.fault.reset();
  report.outcome.detail.clear();
}

std::optional<Finding> Module::describeStop(const wave::Dispatch& dispatch) const {
  const std::optional<wave::Dispatch::Stop>& stop = dispatch.stop();
  if (!stop) return std::nullopt;
  const wave::Fault& fault = stop->fault;
  const u32 dimensions = dispatch.launch().grid.dimensions;
  Finding finding{.message = fault.what,
                  .sides = {describe({.address = stop->address, .workItem = stop->workItem})},
                  .count = 1,
                  .dimensions = dimensions};
  switch (fault.kind) {
    case wave::Fault::Kind::Other: return std::nullopt;
    case wave::Fault::Kind::OutOfBounds: finding.kind = Finding::Kind::OutOfBounds; break;
    case wave::Fault::Kind::Hazard: finding.kind = Finding::Kind::Hazard; break;
    case wave::Fault::Kind::UseAfterFree: finding.kind = Finding::Kind::UseAfterFree; break;
    case wave::Fault::Kind::Assertion: {
      finding.kind = Finding::Kind::Assertion;
      append(finding.message, ", work-item ", spell(stop->workItem, dimensions));
      const std::span<const std::string> lines = source().textOf(fault.file);
      const std::string& name = dispatch.launch().kernel;
      finding.sides[0] = {.file = fault.file,
                          .line = fault.line,
                          .text = fault.line - 1 < lines.size() ? unindented(lines[fault.line - 1]) : "",
                          .address = name,
                          .workItem = stop->workItem,
                          .stack = {{plainName(name), fault.file, fault.line}}};
    }
  }
  return finding;
}

Finding::Side Module::describe(const wave::Finding::Side& side) const {
  const wave::SourceLine line = source().lineOf(side.address);
  const wave::SourceMap::Function* function = source().functionAt(side.address);
  const auto fileOf = [&](const wave::SourceLine& it) {
    return it ? std::string(it.file) : displayName(binary_->path);
  };
  std::vector<Finding::Frame> stack;
  for (std::size_t i = side.calls.size() + 1; i-- > 0;) {
    for (const wave::SourceMap::Frame& frame :
         source().framesAt(i == side.calls.size() ? side.address : side.calls[i]))
      stack.push_back(
          {plainName(std::string(frame.function)), fileOf(frame.line), frame.line.line, frame.line.column});
  }
  return {.file = fileOf(line),
          .line = line.line,
          .column = line.column,
          .text = unindented(line.text),
          .address = function ? cat(function->name, '+', Hex{side.address - function->address})
                              : cat(Hex{side.address}),
          .instruction = source().disassemble(side.address),
          .action = side.action,
          .workItem = side.workItem,
          .buffer = side.buffer,
          .offset = side.offset,
          .stack = std::move(stack),
          .allocation = side.allocation};
}

Finding Module::describe(const wave::Finding& finding, const Grid& grid) const {
  Finding described{.kind = finding.kind,
                    .message = finding.message,
                    .count = finding.count,
                    .dimensions = grid.dimensions};
  for (const wave::Finding::Side& side : finding.sides) described.sides.push_back(describe(side));
  return described;
}

LaunchReport launchOnReference(const Binary& binary, const Kernel& kernel, Launch& launch) {
  if (!binary.module) badInput("ref runs IR, and this is machine code");
  binary.checkGrid(kernel, launch.grid);
  launch.kernel = kernel.symbol;
  return {orThrow(reference::createLauncher(*binary.module, binary.target->dataLayout())->launch(launch))};
}

}  // namespace lockstep::sim::device
