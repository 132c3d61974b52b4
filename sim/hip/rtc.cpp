// hiprtc. A program's code is an object from clang and llc, so it can be saved and loaded by a later run.
#include <hip/hiprtc.h>

#include <filesystem>
#include <fstream>

#include "sim/hip/handles.h"
#include "sim/toolchains/clang.h"
#include "sim/toolchains/rocm.h"

namespace lockstep::sim::hip {
namespace {

namespace fs = std::filesystem;

struct Program : Object {
  std::string name;
  std::string source;
  std::vector<std::pair<std::string, std::string>> headers;  ///< Each one's name and text.
  std::map<std::string, std::string> symbols;                ///< By the expression that names each.
  std::string log;
  std::string code;  ///< Empty until it has been compiled.
};

/// Gives clang the headers under their names, which never become those of real files.
class HeaderFiles {
 public:
  HeaderFiles() = default;
  HeaderFiles(const HeaderFiles&) = delete;
  HeaderFiles& operator=(const HeaderFiles&) = delete;
  ~HeaderFiles() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
  }

  void add(const std::string& name, const std::string& text, FrontEndOptions& options) {
    if (folder_.empty()) {
      std::error_code ignored;
      std::string pattern = fs::temp_directory_path(ignored) / "lockstep-XXXXXX";
      if (!mkdtemp(pattern.data())) systemError("make a folder for headers");
      folder_ = pattern;
      options.includes.push_back(folder_);
    }
    const fs::path file = folder_ / cat(".header", options.flags.size());
    if (!(std::ofstream(file) << text << std::flush)) systemError("write a header");
    options.flags.insert(options.flags.end(), {"-Xclang", "-remap-file", "-Xclang",
                                               cat((folder_ / name).string(), ';', file.string())});
  }

 private:
  fs::path folder_;
};

std::string variableFor(std::size_t expression) { return cat("__lockstep_name_", expression); }

/// Each expression initialises a variable, which instantiates its template and shows its symbol.
std::string sourceOf(const Program& program) {
  std::string source = program.source + "\n\n";
  std::size_t count = 0;
  for (const auto& [expression, symbol] : program.symbols)
    append(source, "extern \"C\" { __device__ auto ", variableFor(count++), " = ", expression, "; }\n");
  return source;
}

void findSymbols(Program& program, const ir::Module& module) {
  std::size_t count = 0;
  for (auto& [expression, symbol] : program.symbols) {
    const ir::GlobalId variable = module.find(variableFor(count++));
    ir::Value value = variable == kNone ? ir::kNoValue : module.globals[variable].initializer;
    while (value != ir::kNoValue && module.constants[value].op != ir::Op::Global) {
      const auto operands = module.constants.operands(module.constants[value]);
      value = operands.empty() ? ir::kNoValue : operands[0];
    }
    if (value == ir::kNoValue) badInput(expression, " is not the address of a kernel or a variable");
    symbol = module.globals[module.constants[value].imm].name;
  }
}

/// False if they name a GPU that is not simulated.
bool readOptions(std::span<const char* const> words, FrontEndOptions& options, std::string& log) {
  for (const std::string_view word : words) {
    if (word.starts_with("--gpu-architecture=") || word.starts_with("--offload-arch=")) {
      const std::string_view name = word.substr(word.find('=') + 1);
      options.target = targets::findGpu(name);
      if (options.target) continue;
      log = cat("error: Lockstep does not simulate ", name, '\n');
      return false;
    }
    // The others are hiprtc's own, and change nothing here.
    if (!word.empty() && !listsWord("-hip-pch --hip-pch -save-temps --save-temps", word))
      options.flags.emplace_back(word);
  }
  return true;
}

hiprtcResult compile(Program& program, std::span<const char* const> words) try {
  const host::Settings& settings = Runtime::get().settings();
  FrontEndOptions options{.keepsLines = settings.checks || settings.debugs || settings.profiles,
                          .flags = {"-std=c++17"},
                          .caches = program.headers.empty()};
  program.log.clear();
  program.code.clear();
  if (!readOptions(words, options, program.log)) return HIPRTC_ERROR_INVALID_OPTION;
  if (!options.target) options.target = &runtime().device().target();
  HeaderFiles files;
  for (const auto& [name, text] : program.headers) files.add(name, text, options);
  const std::string path = isHip(program.name) ? program.name : program.name + ".hip";
  const std::string source = sourceOf(program);
  const std::string text = orThrow(readInput({path, source}, options, program.log));
  if (!program.symbols.empty()) findSymbols(program, orThrow(parseInput(text, path, {})));
  program.code = orThrow(llc::compileToObject({.program = rocmFor(*options.target).llc, .caches = true}, text,
                                              "amdgcn-amd-amdhsa", *options.target));
  return HIPRTC_SUCCESS;
} catch (const Failure& failure) {
  append(program.log, failure.error.toString(), '\n');
  return HIPRTC_ERROR_COMPILATION;
}

/// The body of an entry point. `isComplete` says that no pointer which it needs is null.
template <class Work>
hiprtcResult with(hiprtcProgram handle, bool isComplete, const Work& work,
                  const char* function = __builtin_FUNCTION()) try {
  const host::Call call(function);
  auto* program = find<Program>(handle);
  return !program ? HIPRTC_ERROR_INVALID_PROGRAM : !isComplete ? HIPRTC_ERROR_INVALID_INPUT : work(*program);
} catch (const std::bad_alloc&) {
  return HIPRTC_ERROR_OUT_OF_MEMORY;
}

}  // namespace

extern "C" {

const char* hiprtcGetErrorString(hiprtcResult result) {
  static constexpr const char* kNames[] = {"HIPRTC_SUCCESS",
                                           "HIPRTC_ERROR_OUT_OF_MEMORY",
                                           "HIPRTC_ERROR_PROGRAM_CREATION_FAILURE",
                                           "HIPRTC_ERROR_INVALID_INPUT",
                                           "HIPRTC_ERROR_INVALID_PROGRAM",
                                           "HIPRTC_ERROR_INVALID_OPTION",
                                           "HIPRTC_ERROR_COMPILATION",
                                           "HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE",
                                           "HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION",
                                           "HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION",
                                           "HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID",
                                           "HIPRTC_ERROR_INTERNAL_ERROR"};
  return static_cast<u32>(result) < std::size(kNames) ? kNames[result] : "Invalid HIPRTC error code";
}

// AMD's library gives this version in every release.
hiprtcResult hiprtcVersion(int* major, int* minor) {
  if (!major || !minor) return HIPRTC_ERROR_INVALID_INPUT;
  *major = 9;
  *minor = 0;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* handle, const char* source, const char* name, int headerCount,
                                 const char** texts, const char** names) {
  const host::Call call(__func__);
  if (!handle) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (!source || headerCount < 0) return HIPRTC_ERROR_INVALID_INPUT;
  const auto program = std::make_shared<Program>();
  program->name = name && *name ? name : "program";
  program->source = source;
  for (int i = 0; i < headerCount; ++i) {
    if (!names || !texts || !names[i] || !texts[i]) return HIPRTC_ERROR_INVALID_INPUT;
    program->headers.emplace_back(names[i], texts[i]);
  }
  program->keep();
  *handle = program->handle();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* handle) {
  if (!handle) return HIPRTC_ERROR_INVALID_INPUT;
  return with(*handle, true, [](Program& program) {
    program.destroy();
    return HIPRTC_SUCCESS;
  });
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram handle, const char* expression) {
  return with(handle, expression && *expression, [&](Program& program) {
    if (!program.code.empty()) return HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
    program.symbols.try_emplace(expression);
    return HIPRTC_SUCCESS;
  });
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram handle, int count, const char** options) {
  const std::span<const char* const> words(options, options && count > 0 ? count : 0);
  return with(handle, std::cmp_equal(words.size(), count) && std::ranges::count(words, nullptr) == 0,
              [&](Program& program) { return compile(program, words); });
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram handle, const char* expression, const char** symbol) {
  return with(handle, expression && symbol, [&](const Program& program) {
    if (program.code.empty()) return HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
    const auto found = program.symbols.find(expression);
    if (found == program.symbols.end()) return HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
    *symbol = found->second.c_str();
    return HIPRTC_SUCCESS;
  });
}

// An empty log has no bytes, and any other ends in a zero.
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram handle, std::size_t* size) {
  return with(handle, size != nullptr, [&](const Program& program) {
    *size = program.log.empty() ? 0 : program.log.size() + 1;
    return HIPRTC_SUCCESS;
  });
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram handle, char* log) {
  return with(handle, log != nullptr, [&](const Program& program) {
    if (!program.log.empty()) std::copy_n(program.log.c_str(), program.log.size() + 1, log);
    return HIPRTC_SUCCESS;
  });
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram handle, std::size_t* size) {
  return with(handle, size != nullptr, [&](const Program& program) {
    *size = program.code.size();
    return HIPRTC_SUCCESS;
  });
}

hiprtcResult hiprtcGetCode(hiprtcProgram handle, char* code) {
  return with(handle, code != nullptr, [&](const Program& program) {
    std::ranges::copy(program.code, code);
    return program.code.empty() ? HIPRTC_ERROR_INVALID_PROGRAM : HIPRTC_SUCCESS;
  });
}
}

}  // namespace lockstep::sim::hip
