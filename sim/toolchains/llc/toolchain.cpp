// One run of llc compiles all of a file's thunks for a target. When it fails, the thunks that reach the
// function at fault are refused and the others go again; when it does not say where, halving finds them.
#include "sim/toolchains/llc/toolchain.h"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/cpu/foreign.h"
#include "sim/toolchains/cache.h"
#include "sim/toolchains/excerpt.h"
#include "sim/toolchains/llc/complaints.h"
#include "sim/toolchains/llc/dialect.h"
#include "sim/toolchains/llc/linking.h"
#include "sim/toolchains/llc/processors.h"

namespace lockstep::llc {
namespace {

using targets::TargetSpec;
using Ids = std::vector<ir::GlobalId>;
using Words = std::vector<std::string>;

constexpr unsigned kOldestVersion = 14;
constexpr std::string_view kVersionMarker = "LLVM version ";

struct Llc {
  /// Whether it is a `RUN:` line that has GlobalISel, with no way back to the other selector.
  bool insistsOnGlobalIsel() const {
    const auto has = [&](std::initializer_list<std::string_view> flags) {
      return std::ranges::find_first_of(options.arguments, flags) != options.arguments.end();
    };
    return options.isWholeCommand && has({"-global-isel", "-global-isel=1", "-global-isel=true"}) &&
           !has({"-global-isel-abort=0", "-global-isel-abort=2"});
  }

  Words command(const TargetSpec& target, const Words& more) const {
    Words words{options.program};
    if (version < 15 && std::ranges::count(options.arguments, "opaque-pointers", nameOfFlag) == 0)
      words.emplace_back("-opaque-pointers");
    for (const std::string& flag : options.isWholeCommand ? Words() : flagsFor(target)) {
      // Features add up.
      if (nameOfFlag(flag) == "mattr" ||
          std::ranges::count(options.arguments, nameOfFlag(flag), nameOfFlag) == 0)
        words.push_back(flag);
    }
    // The named MIPS targets turn off what position-independent code needs.
    const auto isPic = [](const std::string& flag) { return flag.ends_with("relocation-model=pic"); };
    if (target.family == targets::Family::Mips && !options.isWholeCommand &&
        std::ranges::any_of(options.arguments, isPic))
      words.emplace_back("-mattr=-noabicalls");
    words.insert(words.end(), options.arguments.begin(), options.arguments.end());
    // GlobalISel cannot make every call. On a GPU the thunk holds the function, so there it must.
    if (insistsOnGlobalIsel() && !target.isGpu()) {
      std::erase(words, "-global-isel-abort=1");
      words.emplace_back("-global-isel-abort=2");
    }
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  Finished run(const TargetSpec& target, std::string_view text, const Words& more) const {
    constexpr unsigned kBytesPerSecond = 20'000;
    const unsigned seconds = options.seconds != 0 ? options.seconds : 5 + text.size() / kBytesPerSecond;
    Result<Finished> finished = sim::runCommand(command(target, more), text, seconds);
    if (!finished) throwError(finished.error());
    return *std::move(finished);
  }

  Options options;
  unsigned version = 0;
};

class Compilation {
 public:
  Compilation(const Llc& llc, ir::Module module, const TargetSpec& target, const sim::Roots& roots)
      : llc_(llc),
        target_(target),
        flags_(variantOf(target, llc.options.arguments)),
        module_(std::move(module)),
        given_(roots.given),
        thunks_(roots.thunks) {
    if (roots.passLimit != kNone) objectFlags_.push_back(cat("-opt-bisect-limit=", roots.passLimit));
    if (!llc.options.isWholeCommand) addProcessorsToTarget(module_, target, flags_);
    settleWaveSize(module_, target, flags_);
    adapt(module_, target, thunks_);
    keepClearOfHelpers(module_, target, abi());
    for (const ir::GlobalId thunk : thunks_) reach_[thunk] = sim::reachedFrom(module_, {&thunk, 1});
  }

  std::string text(Ids thunks) const {
    thunks.insert(thunks.end(), given_.begin(), given_.end());
    return sim::printExcerpt(module_, thunks);
  }

  Result<isel::Image> run() {
    for (ir::GlobalId id = 0; id < module_.globals.size(); ++id) {
      if (std::string why = obstacleTo(module_, id, target_); !why.empty())
        refuseUsersOf(id, {Error::Kind::Unsupported, why});
    }
    bool hasExtensions = flags_.mayExceedHost;
    for (const ir::Function& function : module_.functions) {
      Variant own = function.hasBody() ? variantOf(target_, function) : Variant();
      if (own.hasSoftFloat && !flags_.hasSoftFloat)
        own.obstacle = "soft-float in a function's attributes; give it in --llc-args too";
      hasExtensions |= own.mayExceedHost;
      if (usesX87(function, own)) own.obstacle = "without SSE2, floats keep the x87 unit's extra precision";
      if (!own.obstacle.empty()) refuseUsersOf(function.global, {Error::Kind::Unsupported, own.obstacle});
    }
    std::optional<std::string> object;
    for (std::size_t before = 0; !object && !thunks_.empty() && thunks_.size() != before;) {
      before = thunks_.size();
      object = tryAll(thunks_);
    }
    if (!object && !thunks_.empty()) return lastError_;
    const auto compileHelpers = [&](const std::string& helpers) -> Result<std::string> {
      Finished finished = llc_.run(target_, cat("target triple = \"", module_.triple, "\"\n", helpers),
                                   {"-filetype=obj", "-o", "-"});
      if (finished.succeeded) return std::move(finished.output);
      return Error(Error::Kind::Unsupported,
                   complaintsOf(finished, {}, helpers)[0].error.cause + ", in Lockstep's helper routines");
    };
    Result<Linked> linked =
        object ? linkObject(*object, module_, target_, abi(), {.compileHelpers = compileHelpers}) : Linked();
    if (!linked) {
      const std::string& cause = linked.error().cause;
      return cause.starts_with("the object file is damaged") ? Error(Error::Kind::Internal, "llc: " + cause)
                                                             : Error(Error::Kind::Unsupported, cause);
    }
    for (const auto& [name, why] : linked->unsupported)
      refuseUsersOf(module_.find(name), {Error::Kind::Unsupported, why});
    if (hasExtensions && target_.isForeignCpu())
      linked->image.symbols.push_back(
          {.name = std::string(sim::kExtensionsSymbol), .binding = isel::Symbol::Binding::Weak});
    linked->image.refusals = std::move(refusals_);
    return std::move(linked->image);
  }

 private:
  bool usesX87(const ir::Function& function, const Variant& own) const {
    if (target_.family != targets::Family::X86 || target_.isNative() || flags_.hasSoftFloat || own.hasSse2)
      return false;
    if (!own.namesProcessor && variantOf(target_, llc_.command(target_, {})).hasSse2) return false;
    return std::ranges::any_of(function.insts,
                               [](const ir::Inst& it) { return it.type.isFloat() && it.type.bits() <= 64; });
  }

  HelperAbi abi() const { return {llc_.version, flags_.hasSoftFloat}; }

  /// A GlobalISel failure in Lockstep's own thunk must not be blamed on the `RUN:` line.
  Error errorFor(const Complaint& complaint) const {
    if (!llc_.insistsOnGlobalIsel() || !reach_.contains(complaint.function)) return complaint.error;
    return {Error::Kind::Unsupported, complaint.error.cause + ", in the thunk that makes the call"};
  }

  /// Only thunks may fall back from GlobalISel; a function under test that does has failed.
  void refuseFallbacks(const Finished& finished) {
    for (const ir::GlobalId id : fallbacksOf(finished, module_)) {
      if (!reach_.contains(id))
        refuseUsersOf(id, {Error::Kind::Internal, "llc: GlobalISel cannot compile the function"});
    }
  }

  void refuse(ir::GlobalId thunk, const Error& error) {
    if (std::erase(thunks_, thunk) != 0) refusals_.push_back({module_.globals[thunk].name, error});
  }

  void refuseUsersOf(ir::GlobalId id, const Error& error) {
    if (id == kNone) return;
    for (const auto& [thunk, reached] : reach_) {
      if (reached[id]) refuse(thunk, error);
    }
    // An argument that points to it is then refused by itself.
    std::erase_if(given_, [&](ir::GlobalId root) { return sim::reachedFrom(module_, {&root, 1})[id]; });
  }

  /// The object, or else nothing, once the thunks at fault are refused.
  std::optional<std::string> tryAll(Ids group) {
    const std::string input = text(group);
    Finished finished = llc_.run(target_, input, objectFlags_);
    if (finished.succeeded && finished.output.starts_with(ELFMAG)) {
      if (llc_.insistsOnGlobalIsel()) refuseFallbacks(finished);
      return std::move(finished.output);
    }
    if (finished.succeeded) finished.ending = "its output is not an ELF object";
    const std::vector<Complaint> complaints = complaintsOf(finished, module_, input);
    lastError_ = complaints[0].error;
    const std::size_t before = thunks_.size();
    for (const Complaint& complaint : complaints) refuseUsersOf(complaint.function, errorFor(complaint));
    if (thunks_.size() != before) return std::nullopt;
    if (group.size() == 1) {
      refuse(group[0], lastError_);
    } else {
      const auto middle = group.begin() + std::ssize(group) / 2;
      for (Ids half : {Ids(group.begin(), middle), Ids(middle, group.end())}) {
        std::erase_if(half, [&](ir::GlobalId id) { return std::ranges::count(thunks_, id) == 0; });
        if (!half.empty()) tryAll(std::move(half));
      }
    }
    return std::nullopt;
  }

  const Llc& llc_;
  const TargetSpec& target_;
  Variant flags_;
  Words objectFlags_{"-filetype=obj", "-o", "-"};
  ir::Module module_;
  Ids given_;
  Ids thunks_;  // Those that are not refused.
  std::map<ir::GlobalId, std::vector<bool>> reach_;
  std::vector<isel::Refusal> refusals_;
  Error lastError_{Error::Kind::Internal, ""};
};

/// Leaves out a kernel's descriptor and metadata, and the lines that hold only a comment or a count.
std::string withoutBookkeeping(const std::string& assembly) {
  std::string kept;
  std::istringstream lines(assembly.substr(0, assembly.find("\t.amdgpu_metadata")));
  for (std::string line; std::getline(lines, line);) {
    const std::string_view text =
        std::string_view(line).substr(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!text.empty() && !line.starts_with("\t\t") && !text.starts_with(';') && !text.starts_with(".set ") &&
        !text.starts_with(".cfi_") && text.find("amd_kernel_code_t") == std::string_view::npos)
      append(kept, line, '\n');
  }
  return kept;
}

Error unusable(std::string cause) { return {Error::Kind::BadInput, std::move(cause)}; }

struct Setup {
  ir::DataLayout layout;
  std::string obstacle;  ///< Why nothing can be checked on the target, if so.
  bool rejectsFlags = false;
};

/// Versions differ in how they align wide integers, and the reference must lay structs out as this one does.
Setup setUp(const Llc& llc, const TargetSpec& target) {
  Setup setup{target.dataLayout(), variantOf(target, llc.options.arguments).obstacle};
  if (!setup.obstacle.empty()) return setup;
  ir::Module empty;
  adapt(empty, target, {});
  const Finished finished = llc.run(target, sim::printExcerpt(empty, {}), {"-stop-after=verify", "-o", "-"});
  const std::string complaint = finished.messages.substr(0, finished.messages.find('\n'));
  const auto says = [&](std::string_view words) { return complaint.find(words) != std::string::npos; };
  if (says("unable to get target") || says("No available targets")) {
    setup.obstacle = "this llc was built without the target";
  } else if (says("is not a recognized") && !llc.options.arguments.empty()) {
    // llc only warns of an unknown processor or feature, and its code is then not what was asked for.
    setup.obstacle = cat(llc.options.program, ": ", complaint.substr(0, complaint.find(" (ignoring")));
    setup.rejectsFlags = true;
  } else if (!finished.succeeded && !llc.options.arguments.empty() && !complaint.empty()) {
    setup.obstacle = cat(llc.options.program, " fails on an empty module for ", target.name, ": ", complaint);
    setup.rejectsFlags = true;
  }
  // An llc that fails for reasons of its own gets that verdict on each function.
  constexpr std::string_view kMarker = "target datalayout = \"";
  const std::string& said = finished.output;
  if (const std::size_t at = said.find(kMarker); at != std::string::npos) {
    const std::size_t start = at + kMarker.size();
    setup.layout =
        ir::DataLayout::parse(said.substr(start, said.find('"', start) - start)).value_or(setup.layout);
  }
  return setup;
}

}  // namespace

Result<std::string> versionTextOf(const std::string& program) {
  // Each RUN line has a toolchain, and starting llc is slow.
  static thread_local std::map<std::string, std::string> known;
  if (const auto entry = known.find(program); entry != known.end()) return entry->second;
  const Result<Finished> finished = sim::runCommand({program, "--version"}, "", 10);
  if (!finished) return finished.error();
  const std::string& said = finished->output;
  const std::size_t at = said.find(kVersionMarker);
  if (at == std::string::npos)
    return unusable(cat(program, " is not llc: its --version names no version of LLVM"));
  return known[program] = said.substr(at, said.find('\n', at) - at);
}

Result<unsigned> versionOf(const std::string& program) {
  const Result<std::string> text = versionTextOf(program);
  if (!text) return text.error();
  unsigned version = 0;
  std::from_chars(text->data() + kVersionMarker.size(), text->data() + text->size(), version);
  if (version < kOldestVersion)
    return unusable(cat(program, " is of LLVM ", version, ", and the oldest that works is ", kOldestVersion));
  return version;
}

Result<std::string> compileToObject(const Options& options, std::string_view text, const std::string& triple,
                                    const TargetSpec& target) {
  const Result<unsigned> version = options.version != 0 ? options.version : versionOf(options.program);
  if (!version) return version.error();
  Words flags{"-filetype=obj", "-o", "-"};
  if (triple.empty()) flags.push_back(cat("-mtriple=", target.triple));
  const Words command = Llc{options, *version}.command(target, flags);
  Result<Finished> finished =
      options.caches ? sim::runCached(command, text) : sim::runCommand(command, text, 0);
  if (!finished) return finished.error();
  if (finished->succeeded) return std::move(finished->output);
  const std::string complaint = finished->messages.substr(0, finished->messages.find('\n'));
  return Error(Error::Kind::Unsupported,
               cat(options.program, " fails: ", complaint.empty() ? finished->ending : complaint));
}

Result<sim::Toolchain> createToolchain(const Options& options,
                                       std::span<const TargetSpec* const> targets) try {
  const Result<unsigned> version = options.version != 0 ? options.version : versionOf(options.program);
  if (!version) return version.error();
  const Llc llc{options, *version};
  std::map<std::string_view, Setup> setups;
  sim::Toolchain toolchain;
  for (const TargetSpec* target : targets) {
    if (target) setups.emplace(target->name, setUp(llc, *target));
  }
  if (!setups.empty() &&
      std::ranges::all_of(setups, [](const auto& entry) { return entry.second.rejectsFlags; }))
    return unusable(setups.begin()->second.obstacle);
  toolchain.compile = [llc, setups](const ir::Module& module, const TargetSpec& target,
                                    const sim::Roots& roots) -> Result<isel::Image> {
    const std::string& obstacle = setups.at(target.name).obstacle;
    if (!obstacle.empty()) return Error(Error::Kind::Unsupported, obstacle);
    return Compilation(llc, module, target, roots).run();
  };
  toolchain.show = [llc](const ir::Module& module, const TargetSpec& target, ir::GlobalId thunk) {
    const std::string text = Compilation(llc, module, target, {{thunk}}).text({thunk});
    std::string command;
    for (const std::string& word : llc.command(target, {})) append(command, command.empty() ? "" : " ", word);
    return sim::Listing{cat("; RUN: ", command, " < %s\n", text),
                        withoutBookkeeping(llc.run(target, text, {"-o", "-"}).output)};
  };
  toolchain.passesFor = [llc](const ir::Module& module, const TargetSpec& target, const sim::Roots& roots) {
    const std::string text = Compilation(llc, module, target, roots).text(roots.thunks);
    // With no limit, newer versions list nothing.
    return passesOf(llc.run(target, text, {"-filetype=obj", "-o", "-", "-opt-bisect-limit=1000000000"}));
  };
  toolchain.llcFlags = [llc](const TargetSpec& target) {
    const Words words = llc.command(target, {});
    std::string flags =
        std::ranges::count(words, "mtriple", nameOfFlag) != 0 ? "" : cat(" -mtriple=", target.triple);
    for (const std::string& word : std::span(words).subspan(1)) append(flags, ' ', word);
    return flags.substr(1);
  };
  if (const Result<std::string> text = versionTextOf(options.program)) toolchain.version = *text;
  toolchain.mayExceedHost = [llc](const ir::Module& module, const TargetSpec& target) {
    return variantOf(target, llc.options.arguments).mayExceedHost ||
           std::ranges::any_of(module.functions, [&](const ir::Function& function) {
             return variantOf(target, function).mayExceedHost;
           });
  };
  toolchain.layoutOf = [setups](const TargetSpec& target) { return setups.at(target.name).layout; };
  toolchain.loosen = [llc](ir::Module& module, const TargetSpec& target) {
    settleWaveSize(module, target, variantOf(target, llc.options.arguments));
    markApproximations(module, target, llc.version);
  };
  return toolchain;
} catch (const Failure& failure) {
  return failure.error;
}

}  // namespace lockstep::llc
