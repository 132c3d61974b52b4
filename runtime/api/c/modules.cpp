#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "runtime/api/c/handles.h"

using namespace lockstep;
using namespace lockstep::c_api;

namespace {

lockstep_error* outOfMemory() {
  static lockstep_error error{{Error::Kind::System, "out of memory"}, "out of memory", false};
  return &error;
}

template <class Source>
lockstep_module* compile(Source& source, const lockstep_options* options) {
  if (options && options->error) throwError(*options->error);
  return new lockstep_module{
      orThrow(options ? Module::compile(source, options->options) : Module::compile(source))};
}

std::string withoutSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

void checkSignature(const lockstep_module* module, const char* name, const char* signature) {
  const std::string actual = orThrow(given(module, "the module")->module.signature(given(name, "the name")));
  if (signature && withoutSpaces(signature) != withoutSpaces(actual))
    badInput('@', name, " is ", actual, ", not ", signature);
}

}  // namespace

lockstep_error* c_api::newError(const Error& error) noexcept {
  try {
    return new lockstep_error{error, error.toString()};
  } catch (const std::bad_alloc&) {
    return outOfMemory();
  }
}

const char* lockstep_version() { return LOCKSTEP_VERSION; }

lockstep_kind lockstep_error_kind(const lockstep_error* error) {
  return error ? static_cast<lockstep_kind>(error->error.kind) : LOCKSTEP_BAD_INPUT;
}
const char* lockstep_error_message(const lockstep_error* error) {
  return error ? error->message.c_str() : "";
}
unsigned lockstep_error_line(const lockstep_error* error) { return error ? error->error.line : 0; }
unsigned lockstep_error_column(const lockstep_error* error) { return error ? error->error.column : 0; }

void lockstep_error_free(lockstep_error* error) {
  if (error != nullptr && error->isOwned) delete error;
}

lockstep_options* lockstep_options_new() {
  return reporting(nullptr, [] { return new lockstep_options; });
}

void lockstep_options_free(lockstep_options* options) { delete options; }

void lockstep_options_file_name(lockstep_options* options, const char* name) {
  keeping(options, [&] { options->options.fileName(given(name, "the file name")); });
}

void lockstep_options_target(lockstep_options* options, const char* name) {
  keeping(options, [&] { options->options.target(given(name, "the target")); });
}

void lockstep_options_threads(lockstep_options* options, unsigned count) {
  keeping(options, [&] { options->options.threads(count); });
}

void lockstep_options_define_function(lockstep_options* options, const char* name,
                                      lockstep_function function) {
  lockstep_options_define_data(options, name, reinterpret_cast<void*>(function));
}

void lockstep_options_define_data(lockstep_options* options, const char* name, void* address) {
  keeping(options, [&] { options->options.define(given(name, "a symbol's name"), address); });
}

void lockstep_options_link(lockstep_options* options, const lockstep_module* module) {
  keeping(options, [&] { options->options.link(given(module, "a module to link")->module); });
}

void lockstep_options_resolver(lockstep_options* options, lockstep_resolver resolve, void* context) {
  keeping(options, [&] {
    options->options.resolver(
        [=](const std::string& name) { return resolve ? resolve(context, name.c_str()) : nullptr; });
  });
}

void lockstep_options_process_symbols(lockstep_options* options, bool enabled) {
  keeping(options, [&] { options->options.useProcessSymbols(enabled); });
}

void lockstep_options_optimise(lockstep_options* options, bool enabled) {
  keeping(options, [&] { options->options.optimise(enabled); });
}

void lockstep_options_lazy(lockstep_options* options, bool enabled) {
  keeping(options, [&] { options->options.lazy(enabled); });
}

void lockstep_options_on_lazy_error(lockstep_options* options, lockstep_error_handler handler,
                                    void* context) {
  keeping(options, [&] {
    options->options.onLazyError([=](const Error& error) {
      // The handler may leave by longjmp, so the thread keeps the error instead of this frame.
      static thread_local std::unique_ptr<lockstep_error, decltype(&lockstep_error_free)> latest(
          nullptr, lockstep_error_free);
      latest.reset(newError(error));
      if (handler) handler(context, latest.get());
    });
  });
}

void lockstep_options_cache_folder(lockstep_options* options, const char* path) {
  keeping(options, [&] { options->options.cacheFolder(given(path, "the cache's folder")); });
}

void lockstep_options_cache_limit(lockstep_options* options, uint64_t bytes) {
  keeping(options, [&] { options->options.cacheLimit(bytes); });
}

void lockstep_options_replaceable(lockstep_options* options, const char* name) {
  keeping(options, [&] { options->options.replaceable(given(name, "the name")); });
}

void lockstep_options_debugger(lockstep_options* options, bool enabled) {
  keeping(options, [&] { options->options.debugger(enabled); });
}

void lockstep_options_profiler(lockstep_options* options, bool enabled) {
  keeping(options, [&] { options->options.profiler(enabled); });
}

lockstep_module* lockstep_compile(const char* text, size_t size, const lockstep_options* options,
                                  lockstep_error** error) {
  return reporting(error, [&] {
    const std::string_view source(given(text, "the text"), size);
    return compile(source, options);
  });
}

lockstep_module* lockstep_compile_built(lockstep_builder* builder, const lockstep_options* options,
                                        lockstep_error** error) {
  return reporting(error, [&] {
    if (const std::optional<Error>& kept = given(builder, "the builder")->error) throwError(*kept);
    return compile(builder->builder, options);
  });
}

void lockstep_module_free(lockstep_module* module) { delete module; }

lockstep_function lockstep_module_function(const lockstep_module* module, const char* name,
                                           const char* signature, lockstep_error** error) {
  return reporting(error, [&] {
    checkSignature(module, name, signature);
    return reinterpret_cast<lockstep_function>(orThrow(module->module.address(name)));
  });
}

void* lockstep_module_address(const lockstep_module* module, const char* name, lockstep_error** error) {
  return reporting(
      error, [&] { return orThrow(given(module, "the module")->module.address(given(name, "the name"))); });
}

lockstep_function lockstep_module_replace(const lockstep_module* module, const char* name,
                                          const char* signature, lockstep_function code,
                                          lockstep_error** error) {
  return reporting(error, [&] {
    checkSignature(module, name, signature);
    return reinterpret_cast<lockstep_function>(
        orThrow(module->module.replace(name, reinterpret_cast<void*>(code))));
  });
}

const lockstep_symbol* lockstep_module_symbol(const lockstep_module* module, size_t index,
                                              lockstep_error** error) {
  return reporting(error, [&] {
    std::call_once(given(module, "the module")->isListed, [&] {
      module->exports = module->module.symbols();
      module->symbols.reserve(module->exports.size());
      for (const Module::Symbol& it : module->exports)
        module->symbols.push_back(
            {it.name.c_str(), it.type.c_str(), it.size, it.isFunction, it.isConstant, it.isThreadLocal});
    });
    return index < module->symbols.size() ? &module->symbols[index] : nullptr;
  });
}

bool lockstep_module_supports(const lockstep_module* module, const char* name, lockstep_error** error) {
  return reporting(error, [&] {
    if (auto reason = given(module, "the module")->module.check(given(name, "the name"))) throwError(*reason);
    return true;
  });
}

lockstep_error* lockstep_module_lazy_error(const lockstep_module* module) {
  lockstep_error* error = nullptr;
  reporting(&error, [&] {
    if (auto first = given(module, "the module")->module.lazyError()) throwError(*first);
    return true;
  });
  return error;
}
