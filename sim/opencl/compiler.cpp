#include "sim/opencl/compiler.h"

#include <filesystem>
#include <fstream>
#include <ranges>

#include "sim/device/services.h"
#include "sim/opencl/device.h"
#include "sim/toolchains/clang.h"

namespace lockstep::sim::opencl {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Files for clang, in a folder that is made for the first and removed with the object.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
  }

  fs::path path(const fs::path& name) {
    if (folder_.empty()) {
      std::error_code ignored;
      std::string pattern = fs::temp_directory_path(ignored) / "lockstep-XXXXXX";
      if (!mkdtemp(pattern.data())) systemError(cat("make ", pattern));
      folder_ = pattern;
    }
    return folder_ / name;
  }

  /// `name` must stay inside the folder.
  std::string write(const fs::path& name, std::string_view bytes) {
    const fs::path file = path(name);
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush))
      systemError(cat("write ", file.string()));
    return file;
  }

 private:
  fs::path folder_;
};

void add(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// Makes the language's macros agree with what the device's queries say.
Words flagsOf(const Unit& unit) {
  const Device& device = Device::get();
  const Options options = unit.parsedOptions();
  if (options.isModern() && !device.isVersion3)
    badInput("-cl-std=", options.language, " needs a later GPU than ", device.target.name,
             ", which has OpenCL C 1.2");
  std::string extensions = "-cl-ext=-all,+cl_clang_storage_class_specifiers";
  for (const cl_name_version& extension : device.extensions()) append(extensions, ",+", extension.name);
  Words flags{cat("-D__OPENCL_VERSION__=", device.isVersion3 ? 300 : 120)};
  for (const cl_name_version& feature : device.features()) {
    append(extensions, ",+", feature.name);
    // clang leaves some of them to the driver.
    if (options.language == "CL3.0") flags.push_back(cat("-D", feature.name, "=1"));
  }
  add(flags, {"-Xclang", extensions});
  // The back end may store the fourth element on its own, and the checks could not tell that it is padding.
  if (runtime().settings().checks && device.target.hasBackEnd)
    add(flags, {"-Xclang", "-fpreserve-vec3-type"});
  if (unit.preprocessed.empty()) add(flags, options.forPreprocessor);
  add(flags, options.forCompiler);
  return flags;
}

std::string_view textOf(const Unit& unit) {
  return unit.preprocessed.empty() ? unit.source : unit.preprocessed;
}

std::string runClang(const Unit& unit, Words flags, std::string& log, FrontEndOptions options = {}) {
  options.target = &Device::get().target;
  options.prefersRocm = true;
  options.flags = std::move(flags);
  add(options.flags, flagsOf(unit));
  return orThrow(readInput({unit.name(), textOf(unit)}, options, log));
}

/// A name such as `../a.h` leads out of the folder that is searched, so that folder lies deep enough.
std::string writeHeaders(Scratch& scratch, const Headers& headers) {
  fs::path folder = "include";
  for (const auto& [name, text] : headers) {
    if (fs::path(name).is_absolute()) badInput("the header's name ", name, " is not a relative path");
    for (const fs::path& part : fs::path(name)) {
      if (part == "..") folder /= "include";
    }
  }
  std::error_code ignored;
  fs::create_directories(scratch.path(folder), ignored);
  // Of two with one name, the first counts.
  for (const auto& [name, text] : headers | std::views::reverse)
    scratch.write((folder / name).lexically_normal(), text);
  return scratch.path(folder) / "";
}

void eraseAll(std::string& text, std::string_view part) {
  std::string kept;
  for (const std::string_view piece : split(text, part)) kept += piece;
  text = std::move(kept);
}

std::shared_ptr<const device::Binary> build(const Code& code, bool isNew, std::string& log) {
  device::BuildOptions options = runtime().buildOptions();
  if (!code.object.empty()) return device::build({"program", code.object}, options, log);
  const Unit& first = code.units.front();
  options.flags = flagsOf(first);
  if (!isNew) options.flags.emplace_back("-w");
  // By C99's rule a function that is only `inline` has no code of its own, but programs expect to call it.
  if (code.units.size() == 1 && !first.parsedOptions().language.starts_with("CLC++"))
    options.flags.emplace_back("-fgnu89-inline");
  Scratch scratch;
  for (std::size_t i = 1; i < code.units.size(); ++i) {
    const std::string bitcode =
        runClang(code.units[i], {"-w", "-Xclang", "-emit-llvm-bc"}, log,
                 {.keepsLines = options.checks || options.keepsLines,
                  .keepsFaults = true,
                  .caches = true,
                  .serviceChannel = device::Services::channelAddress(*options.target)});
    add(options.flags, {"-Xclang", "-mlink-bitcode-file", "-Xclang", scratch.write(cat(i, ".bc"), bitcode)});
    options.caches = false;
  }
  return device::build({first.name(), textOf(first)}, options, log);
}

}  // namespace

void preprocess(Unit& unit, const Headers& headers, std::string& log) {
  if (!unit.preprocessed.empty() || unit.source.find("include") == std::string::npos) return;
  Scratch scratch;
  const std::string folder = headers.empty() ? "" : writeHeaders(scratch, headers);
  std::string text = runClang(unit, headers.empty() ? Words{"-E"} : Words{"-E", "-I" + folder}, log);
  // What comes before the source is clang's own header, which each compilation reads anew.
  text.erase(0, text.find(cat("# 1 \"", unit.name(), '"')));
  if (!folder.empty()) eraseAll(text, folder);
  unit.preprocessed = text + '\n';
}

void compile(Unit& unit, const Headers& headers, std::string& log) {
  preprocess(unit, headers, log);
  runClang(unit, {"-fsyntax-only"}, log, {.caches = true});
}

std::unique_ptr<device::Module> load(const Code& code, bool isNew, std::string& log) {
  const std::shared_ptr<const device::Binary> binary = build(code, isNew, log);
  for (const auto& [symbol, kernel] : binary->kernels) {
    if (kernel.refusal) throwError(*kernel.refusal);
  }
  std::unique_ptr<device::Module> module = runtime().load(binary);
  // The binary knows only the text that clang was given, of the first unit.
  if (binary->source) {
    for (const Unit& unit : code.units)
      const_cast<wave::SourceMap&>(module->source()).provide(unit.name(), unit.source);
  }
  return module;
}

}  // namespace lockstep::sim::opencl
