#include "runtime/load/lazy_module.h"

#include <elf.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "isel/image/emission.h"
#include "jit/ir/sections.h"
#include "jit/support/bytes.h"
#include "jit/support/guarded.h"
#include "runtime/load/fork_gate.h"
#include "runtime/load/stubs.h"
#include "runtime/load/zero_result.h"

// Keeps the registers that may hold arguments or that coldcc preserves, calls the function's `enter`, and
// goes to the address that this gives. The stub has put r11 just below the stack pointer, and the address
// goes below that.
asm(R"(
  .macro trampoline name, move, kind
  .pushsection .text.\name, "ax", @progbits
  .type \name, @function
\name:
  .cfi_startproc
  sub $16, %rsp
  .cfi_adjust_cfa_offset 16
  .irp reg, rax, rdi, rsi, rdx, rcx, r8, r9, r10
  push %\reg
  .cfi_adjust_cfa_offset 8
  .endr
  sub $1032, %rsp
  .cfi_adjust_cfa_offset 1032
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  \move %\kind\n, 64 * \n(%rsp)
  .endr
  .ifnc \kind, xmm
  vzeroupper
  .endif
  mov %r11, %rdi
  call *8(%r11)
  mov %rax, %r11
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  \move 64 * \n(%rsp), %\kind\n
  .endr
  add $1032, %rsp
  .cfi_adjust_cfa_offset -1032
  .irp reg, r10, r9, r8, rcx, rdx, rsi, rdi, rax
  pop %\reg
  .cfi_adjust_cfa_offset -8
  .endr
  mov %r11, (%rsp)
  mov 8(%rsp), %r11
  add $16, %rsp
  .cfi_adjust_cfa_offset -16
  jmp *-16(%rsp)
  .cfi_endproc
  .size \name, . - \name
  .popsection
  .endm
  trampoline lockstep_first_call_sse, movups, xmm
  trampoline lockstep_first_call_avx, vmovups, ymm
  trampoline lockstep_first_call_avx512, vmovups, zmm
  .purgem trampoline
)");
[[gnu::visibility("hidden")]] extern const char firstCallSse[] asm("lockstep_first_call_sse");
[[gnu::visibility("hidden")]] extern const char firstCallAvx[] asm("lockstep_first_call_avx");
[[gnu::visibility("hidden")]] extern const char firstCallAvx512[] asm("lockstep_first_call_avx512");

namespace lockstep::runtime {
namespace {

/// Ample for the code of so much input.
u64 codeBytesFor(u64 inputBytes) { return kPageSize + 8 * inputBytes; }

/// Touching the zmm registers slows some processors down for a while, so only a function that may take one
/// does.
const char* trampolineFor(const ir::Function& function) {
  const bool mayTakeVectors = std::ranges::any_of(function.params, [](const ir::Parameter& param) {
    return param.type.isVector() || param.type.isAggregate();
  });
  if (mayTakeVectors && __builtin_cpu_supports("avx512f")) return firstCallAvx512;
  return __builtin_cpu_supports("avx") ? firstCallAvx : firstCallSse;
}

}  // namespace

Result<std::unique_ptr<LazyModule>> LazyModule::load(std::unique_ptr<text::LazyReader> reader, u64 textBytes,
                                                     const std::string& target, Host host,
                                                     std::function<void(const Error&)> onError,
                                                     bool optimises) {
  ir::Module& module = reader->module();
  Result<std::unique_ptr<isel::Target>> backend = nativeTarget(target, module);
  if (!backend) return backend.error();
  auto lazy = std::make_unique<LazyModule>();
  lazy->reader_ = std::move(reader);
  lazy->target_ = *std::move(backend);
  lazy->host_ = host;
  lazy->onError_ = std::move(onError);
  lazy->functions_.resize(module.globals.size());
  if (optimises) {
    const auto readShortBody = [&source = *lazy->reader_](ir::GlobalId id) {
      return source.isShort(id) && !source.readBody(id);
    };
    lazy->optimiser_ = std::make_unique<opt::Optimiser>(
        module, isel::machineOf(*lazy->target_), opt::Optimiser::Options{.readShortBody = readShortBody});
  }

  // A breakpoint or a sample belongs to the body, which has the same name as its stub.
  host.observers = {};
  Result<LoadedModule> loaded = compileAndLoad(
      module, *lazy->target_, host,
      {.makeStandIn = [&](isel::Emission& emission) { lazy->makeStub(emission); }}, codeBytesFor(textBytes));
  if (!loaded) return loaded.error();
  lazy->loaded_ = *std::move(loaded);
  lazy->noteSymbols(lazy->loaded_.image,
                    [&](u32 symbol) { return std::bit_cast<u64>(lazy->loaded_.native->addressOf(symbol)); });
  return lazy;
}

void LazyModule::keepStub(ir::GlobalId function) { functions_[function].isReplaceable = true; }

// Destructors may still need compiling.
LazyModule::~LazyModule() {
  if (loaded_.native) loaded_.native->stop();
}

void LazyModule::makeStub(isel::Emission& emission) {
  Function& function = functions_[emission.function];
  function.trampoline = trampolineFor(reader_->module().functionOf(emission.function));
  function.enter = enter;
  function.owner = this;
  emission.code.alignment = 4;
  emission.code.bytes = {0xff, 0x25, 0,    0,    0,    0,              // jmp *destination(%rip)
                         0x4c, 0x89, 0x5c, 0x24, 0xf8,                 // mov %r11, -8(%rsp)
                         0x49, 0xbb, 0,    0,    0,    0, 0, 0, 0, 0,  // movabs $function, %r11
                         0x41, 0xff, 0x23};                            // jmp *(%r11)
  storeNumber(&emission.code.bytes[13], std::bit_cast<u64>(&function), 8, false);
  emission.code.references = {{2, R_X86_64_PC32, isel::Reference::kOwnPool, -4}};
  emission.pool = {std::vector<u8>(8), {{0, R_X86_64_64, emission.function, stubs::kJump.size()}}, 8};
}

void LazyModule::noteSymbols(const isel::Image& image, const std::function<u64(u32)>& addressOf) {
  const ir::Module& module = reader_->module();
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    const isel::Symbol& symbol = image.symbols[i];
    const ir::GlobalId id = findSymbol(module, symbol.name);
    const bool isRoutine = symbol.name.starts_with("lockstep.");
    if (symbol.section == isel::SectionId::Undefined || (id == kNone && !isRoutine)) continue;
    Function* function = id != kNone && functions_[id].owner ? &functions_[id] : nullptr;
    const bool isNew = known_.try_emplace(symbol.name, Known{addressOf(i), function}).second;
    if (function) (isNew ? function->stub : function->body) = addressOf(i);
  }
}

std::optional<Error> LazyModule::compileBody(ir::GlobalId id) {
  if (std::optional<Error> error = reader_->readBody(id)) return error;
  const ir::Module& module = reader_->module();
  const auto isElsewhere = [&](const isel::Globals& globals, ir::GlobalId other) {
    return other != id && known_.contains(globals.symbolName(other));
  };
  isel::Image image = compileFor(host_, module, *target_,
                                 {.roots = {id},
                                  .isElsewhere = isElsewhere,
                                  .optimises = optimiser_ != nullptr,
                                  .optimiser = optimiser_.get()});
  // A helper that lacks a symbol must fail only when it is called.
  if (optimiser_ && !image.refusals.empty())
    image = compileFor(host_, module, *target_, {.roots = {id}, .isElsewhere = isElsewhere});
  // The root comes first.
  if (!image.refusals.empty() && findSymbol(module, image.refusals[0].name) == id)
    return image.refusals[0].describe();

  const Result<std::vector<u64>> addresses =
      loaded_.native->extend(image, host_, [&](const isel::Symbol& symbol, bool isCall) -> u64 {
        const auto entry = known_.find(symbol.name);
        if (entry == known_.end()) return 0;
        const Function* function = entry->second.function;
        const bool isDirect = isCall && function && function->body != 0 && !function->isReplaceable;
        return isDirect ? function->body : entry->second.address;
      });
  if (!addresses) return addresses.error();
  noteSymbols(image, [&](u32 symbol) { return (*addresses)[symbol]; });
  Function& function = functions_[id];
  for (const isel::Symbol& symbol : image.symbols) {
    if (const ir::GlobalId used = findSymbol(module, symbol.name); used != kNone)
      function.uses.push_back(used);
  }
  // The application may have replaced it meanwhile.
  u64 toCompiler = function.stub + stubs::kJump.size();
  stubs::destinationOf(function.stub).compare_exchange_strong(toCompiler, function.body);
  return std::nullopt;
}

const Error* LazyModule::ensureCompiled(ir::GlobalId id) {
  Function& function = functions_[id];
  if (function.body == 0 && !function.error) {
    if (std::optional<Error> error = guarded([&] { return compileBody(id); }))
      function.error = std::make_unique<Error>(*std::move(error));
  }
  return function.error.get();
}

u64 LazyModule::enter(Function* function) {
  const int callersErrno = errno;
  LazyModule& lazy = *function->owner;
  const Error* error = nullptr;
  {
    const ForkGate gate;
    const std::lock_guard lock(lazy.mutex_);
    error = lazy.ensureCompiled(function - lazy.functions_.data());
    if (lazy.firstError_ == nullptr) lazy.firstError_ = error;
  }
  if (error && lazy.onError_) lazy.onError_(*error);
  const u64 destination = !error ? function->body : lazy.onError_ ? lazy.zeroResult(*function) : 0;
  // Without a handler, trap rather than return a made-up result.
  if (destination == 0) __builtin_trap();
  errno = callersErrno;
  return destination;
}

u64 LazyModule::zeroResult(Function& function) {
  const ForkGate gate;
  const std::lock_guard lock(mutex_);
  if (function.zeroResult != 0) return function.zeroResult;
  const isel::Image image =
      isel::compile(zeroResultFor(reader_->module(), &function - functions_.data()), *target_);
  if (!image.refusals.empty()) return 0;
  const auto symbol = std::ranges::find(image.symbols, "zero", &isel::Symbol::name);
  const Result<std::vector<u64>> addresses =
      loaded_.native->extend(image, {.resolve = [](const std::string&) { return nullptr; }}, {});
  return function.zeroResult = addresses ? (*addresses)[symbol - image.symbols.begin()] : 0;
}

std::optional<Error> LazyModule::compileAllFrom(std::string_view name, std::vector<std::string>& imports) {
  const ForkGate gate;
  const std::lock_guard lock(mutex_);
  const ir::Module& module = reader_->module();
  std::vector<bool> seen(functions_.size());
  for (std::vector work{findSymbol(module, name)}; !work.empty();) {
    const ir::GlobalId id = work.back();
    work.pop_back();
    if (id == kNone || seen[id]) continue;
    seen[id] = true;
    if (!module.globals[id].defined) imports.push_back(module.globals[id].name);
    if (const ir::Global& bound = module.globals[id]; bound.bound != ir::Global::Bound::None) {
      for (const ir::Global& member : module.globals) {
        if (member.section == bound.section) work.push_back(&member - module.globals.data());
      }
    } else if (functions_[id].owner == nullptr) {
      appendGlobalsIn(module.constants, module.globals[id].initializer, work);
    } else if (const Error* error = ensureCompiled(id)) {
      return *error;
    }
    work.insert(work.end(), functions_[id].uses.begin(), functions_[id].uses.end());
  }
  return std::nullopt;
}

std::optional<Error> LazyModule::firstError() const {
  const ForkGate gate;
  const std::lock_guard lock(mutex_);
  return firstError_ ? std::optional(*firstError_) : std::nullopt;
}

}  // namespace lockstep::runtime
