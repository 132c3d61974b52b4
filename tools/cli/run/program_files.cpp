#include "tools/cli/run/program_files.h"

#include <algorithm>

#include "jit/ir/builder.h"
#include "jit/ir/linker.h"
#include "jit/ir/sections.h"
#include "jit/text/whole_module.h"

namespace lockstep::cli {
namespace {

ir::Global byteNamed(ir::Module& module, std::string name, i64 value) {
  return {.name = std::move(name),
          .linkage = ir::Linkage::Private,
          .defined = true,
          .valueType = ir::kI8,
          .initializer = ir::Builder(module.constants).constant(ir::kI8, value)};
}

}  // namespace

ProgramFiles::ProgramFiles(const RunArguments& arguments, const targets::TargetSpec* target)
    : files_{{arguments.file}}, reading_{.keepsLines = arguments.gdb} {
  for (const std::string& path : arguments.otherFiles) files_.push_back({path});
  for (File& file : files_) {
    FrontEndOptions options{.target = target,
                            .defines = arguments.defines,
                            .includes = arguments.includes,
                            .keepsLines = arguments.gdb,
                            .flags = arguments.clangArguments};
    // clang refuses one language's standard for a file in the other.
    std::erase_if(options.flags, [&](const std::string& flag) {
      return flag.starts_with("-std=") && (flag.find("++") != std::string::npos) != sim::isCpp(file.path);
    });
    file.code = orThrow(readInput(file.path, options));
  }
}

ir::Module ProgramFiles::read() const {
  std::vector<ir::Module> parts;
  parts.reserve(files_.size());
  for (const File& file : files_) parts.push_back(orThrow(sim::parseInput(file.code, file.path, reading_)));
  return parts.size() == 1 ? std::move(parts[0]) : ir::link(std::move(parts));
}

std::unique_ptr<text::LazyReader> ProgramFiles::open() const {
  if (files_.size() > 1) return std::make_unique<text::WholeModule>(read());
  return orThrow(text::LazyReader::open(files_[0].code, displayName(files_[0].path), reading_));
}

u64 ProgramFiles::size() const {
  u64 total = 0;
  for (const File& file : files_) total += file.code.size();
  return total;
}

// Only a named section has bounds, so the variables move into two.
void defineDataBounds(ir::Module& module) {
  using enum ir::Global::Bound;
  constexpr std::tuple<std::string_view, std::string_view, ir::Global::Bound> kSymbols[] = {
      {"data_start", ".data", Start}, {"__data_start", ".data", Start}, {"edata", ".data", Stop},
      {"_edata", ".data", Stop},      {"__bss_start", ".bss", Start},   {"end", ".bss", Stop},
      {"_end", ".bss", Stop}};
  // Constants lie between the code and the data.
  for (const std::string_view name : {"etext", "_etext", "__etext"}) {
    const ir::GlobalId id = module.find(name);
    if (id == kNone || module.globals[id].defined || module.globals[id].function != kNone) continue;
    module.globals[id] = byteNamed(module, std::string(name), 1);
    module.globals[id].constant = true;
  }
  bool isUsed = false;
  for (const auto& [name, section, bound] : kSymbols) {
    const ir::GlobalId id = module.find(name);
    if (id == kNone || module.globals[id].defined || module.globals[id].function != kNone) continue;
    module.globals[id].section = section;
    module.globals[id].bound = bound;
    isUsed = true;
  }
  if (!isUsed) return;
  // Neither may be empty.
  for (const i64 value : {1, 0}) {
    std::string name = ".filler";
    while (module.find(name) != kNone) name += '_';
    module.addGlobal(byteNamed(module, name, value));
  }
  for (ir::Global& global : module.globals) {
    const bool isOwn = global.defined && global.linkage != ir::Linkage::AvailableExternally &&
                       global.linkage != ir::Linkage::Appending && global.unsupported.empty();
    if (isOwn && global.kind == ir::Global::Kind::Variable && !global.constant && !global.threadLocal &&
        global.section.empty())
      global.section = isZeroInitialized(module, global) ? ".bss" : ".data";
  }
}

}  // namespace lockstep::cli
