// The compiler makes an object of the whole C file, and Lockstep's back end makes the thunks that call it.
#include "sim/toolchains/cc.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "isel/compile.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "sim/toolchains/excerpt.h"
#include "sim/toolchains/files.h"
#include "sim/toolchains/llc/linking.h"
#include "sim/toolchains/process.h"
#include "targets/backends.h"

namespace lockstep::cc {
namespace {

using targets::TargetSpec;

constexpr unsigned kUsualSeconds = 60;
/// Helpers take their arguments as the platform's ABI says, which is how today's llc passes them.
constexpr llc::HelperAbi kHelperAbi{.version = 22};

constexpr std::string_view kLanguageFlags[] = {"-D",
                                               "-U",
                                               "-I",
                                               "-std=",
                                               "-ansi",
                                               "-fwrapv",
                                               "-fsigned-",
                                               "-funsigned-",
                                               "-fshort-",
                                               "-fpack-struct",
                                               "-fno-strict-",
                                               "-fgnu89-inline",
                                               "-fms-extensions",
                                               "-march=x86",
                                               "-mavx",
                                               "-msse",
                                               "-mdsp"};
/// These let the compiler change results, or call a runtime that is not here.
constexpr std::string_view kRefusedFlags[] = {"-Ofast",
                                              "-ffast-math",
                                              "-funsafe-math",
                                              "-ffinite-math",
                                              "-fassociative-math",
                                              "-freciprocal-math",
                                              "-fno-signed-zeros",
                                              "-ffp-contract=fast",
                                              "-ffp-model=",
                                              "-mfpmath=387",
                                              "-msoft-float",
                                              "-fsingle-precision",
                                              "-fcx-",
                                              "-flto",
                                              "-fsanitize",
                                              "-fprofile",
                                              "--coverage",
                                              "-pg"};

struct Machine {
  u16 number;
  u8 wordClass;
  u8 byteOrder;
  std::string_view target;
  std::string_view flags;  // For code with fixed addresses.
};
constexpr Machine kMachines[] = {
    {EM_X86_64, ELFCLASS64, ELFDATA2LSB, "host", "-fPIE"},
    {EM_SPARC, ELFCLASS32, ELFDATA2MSB, "sparc", "-fno-pic"},
    {EM_SPARCV9, ELFCLASS64, ELFDATA2MSB, "sparcv9+popc", "-fno-pic"},
    {EM_MIPS, ELFCLASS32, ELFDATA2LSB, "mipsel+dspr2", "-fno-pic -mno-abicalls -G0"},
    {EM_MIPS, ELFCLASS32, ELFDATA2MSB, "mips+dspr2", "-fno-pic -mno-abicalls -G0"}};

bool startsWithAny(const std::string& word, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
}

std::string firstError(const sim::Finished& finished) {
  for (const std::string_view line : split(finished.messages, "\n")) {
    if (const std::size_t at = line.find("error: "); at != std::string::npos)
      return std::string(line.substr(at + 7));
  }
  return finished.ending;
}

/// An assembler cannot write to a pipe, so the output goes to a file that has no name.
Result<std::string> run(Command words, const std::vector<std::string>& more, unsigned seconds) {
  std::FILE* file = std::tmpfile();
  if (file == nullptr) return sim::fileError("a temporary file", "make", std::strerror(errno));
  words.insert(words.end(), more.begin(), more.end());
  words.insert(words.end(), {"-o", cat("/proc/", getpid(), "/fd/", fileno(file))});
  const Result<sim::Finished> finished = sim::runCommand(words, "", seconds != 0 ? seconds : kUsualSeconds);
  Result<std::string> output = sim::readAndClose(file, words[0]);
  if (!finished) return finished.error();
  if (!finished->succeeded) return Error(Error::Kind::Internal, cat(words[0], ": ", firstError(*finished)));
  return output;
}

const Machine* machineOf(std::string_view object) {
  if (object.size() < sizeof(Elf32_Ehdr) || !object.starts_with(ELFMAG)) return nullptr;
  const auto* bytes = reinterpret_cast<const u8*>(object.data());
  const u64 number = loadNumber(bytes + offsetof(Elf32_Ehdr, e_machine), 2, bytes[EI_DATA] == ELFDATA2MSB);
  const auto* found = std::ranges::find_if(kMachines, [&](const Machine& it) {
    return it.number == number && it.wordClass == bytes[EI_CLASS] && it.byteOrder == bytes[EI_DATA];
  });
  return found != std::end(kMachines) ? found : nullptr;
}

class Compiler {
 public:
  Compiler(Command command, unsigned seconds) : command_(std::move(command)), seconds_(seconds) {}

  Result<std::string> output(const ir::Module& module, const TargetSpec& target, const char* stage) const {
    std::vector<std::string> flags{"-ffp-contract=off", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-w",
                                   stage};
    for (const Machine& machine : kMachines) {
      if (targets::find(machine.target)->triple != target.triple) continue;
      for (const std::string_view flag : split(machine.flags, " ")) flags.emplace_back(flag);
    }
    flags.push_back(cat(module.fileName.starts_with('/') ? "" : "./", module.fileName));
    return run(command_, flags, seconds_);
  }

  Result<isel::Image> compile(const ir::Module& module, const TargetSpec& target,
                              const sim::Roots& roots) const {
    const Result<std::string> object = output(module, target, "-c");
    if (!object) return object.error();
    const isel::Image thunks = compileThunks(module, target, roots);
    Result<llc::Linked> linked = llc::linkObject(*object, module, target, kHelperAbi, {&thunks});
    if (!linked) return Error(Error::Kind::Unsupported, linked.error().cause);
    isel::Image& image = linked->image;
    // The compiler may have changed or dropped whatever is static, or moved a call into a copy of a function.
    for (isel::Symbol& symbol : image.symbols) {
      if (symbol.binding == isel::Symbol::Binding::Local && !hasSymbol(thunks, symbol.name))
        symbol.name += ".own";
    }
    image.refusals = thunks.refusals;
    for (const ir::GlobalId thunk : roots.thunks) {
      if (std::string why = obstacleTo(module, thunk, *linked); !why.empty())
        image.refusals.push_back({module.globals[thunk].name, {Error::Kind::Unsupported, std::move(why)}});
    }
    return std::move(image);
  }

 private:
  static bool hasSymbol(const isel::Image& image, const std::string& name) {
    return std::ranges::any_of(image.symbols, [&](const isel::Symbol& it) {
      return it.name == name && it.section != isel::SectionId::Undefined;
    });
  }

  static isel::Image compileThunks(ir::Module module, const TargetSpec& target, const sim::Roots& roots) {
    for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
      ir::Global& global = module.globals[id];
      if (std::ranges::count(roots.thunks, id) != 0 || global.kind == ir::Global::Kind::Alias) continue;
      if (global.function != kNone) module.functions[global.function].clear();
      global.defined = false;
      global.initializer = ir::kNoValue;
      global.linkage = ir::Linkage::External;
    }
    return isel::compile(module, **targets::createBackend(target), {.roots = roots.thunks});
  }

  static std::string obstacleTo(const ir::Module& module, ir::GlobalId thunk, const llc::Linked& linked) {
    for (const ir::Inst& inst : module.functionOf(thunk).insts) {
      if (inst.op != ir::Op::Global) continue;
      const ir::Global& used = module.globals[inst.imm];
      if (used.defined && (used.isLocal() || !hasSymbol(linked.image, used.name)))
        return cat('@', used.name, " is not exported, so it is tested only through its callers");
    }
    const std::vector<bool> reached = sim::reachedFrom(module, {&thunk, 1});
    for (const auto& [name, why] : linked.unsupported) {
      const ir::GlobalId id = module.find(name.substr(0, name.find('.')));
      if (id == kNone || reached[id]) return why;
    }
    return "";
  }

  Command command_;
  unsigned seconds_;
};

}  // namespace

Result<const TargetSpec*> targetOf(const Command& command) {
  const auto unusable = [](std::string cause) { return Error(Error::Kind::BadInput, std::move(cause)); };
  for (const std::string& word : command) {
    if (startsWithAny(word, kRefusedFlags))
      return unusable(cat("code that is compiled with ", word, " cannot be checked"));
  }
  const Result<std::string> object = run(command, {"-w", "-c", "-x", "c", "/dev/null"}, 0);
  if (!object) return unusable(object.error().cause);
  const Machine* machine = machineOf(*object);
  if (machine == nullptr)
    return unusable(cat(command[0], " writes no ELF object for a processor that Lockstep runs"));
  return targets::find(machine->target);
}

std::vector<std::string> languageFlags(const Command& command) {
  std::vector<std::string> flags;
  for (std::size_t i = 1; i < command.size(); ++i) {
    const bool takesNext = listsWord("-D -U -I -include -isystem", command[i]) && i + 1 < command.size();
    if (takesNext) flags.push_back(command[i++]);
    if (takesNext || startsWithAny(command[i], kLanguageFlags)) flags.push_back(command[i]);
  }
  return flags;
}

sim::Toolchain createToolchain(const Command& command, unsigned seconds) {
  const Compiler compiler(command, seconds);
  sim::Toolchain toolchain;
  toolchain.compile = [compiler](const ir::Module& module, const TargetSpec& target,
                                 const sim::Roots& roots) { return compiler.compile(module, target, roots); };
  toolchain.show = [compiler](const ir::Module& module, const TargetSpec& target, ir::GlobalId /*thunk*/) {
    const Result<std::string> assembly = compiler.output(module, target, "-S");
    return sim::Listing{.assembly = assembly ? *assembly : ""};
  };
  toolchain.mayExceedHost = [command](const ir::Module&, const TargetSpec&) {
    return std::ranges::any_of(command, [](const std::string& word) { return word.starts_with("-m"); });
  };
  if (const Result<sim::Finished> said = sim::runCommand({command[0], "--version"}, "", 10))
    toolchain.version = said->output.substr(0, said->output.find('\n'));
  return toolchain;
}

}  // namespace lockstep::cc
