// SPARC and MIPS beside llc and a bare Unicorn; docs/reference/performance.md has the method.
#include <unicorn/unicorn.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include "isel/compile.h"
#include "isel/target.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "sim/machine.h"
#include "targets/backends.h"
#include "tests/bench/bench.h"
#include "tests/support/programs.h"

namespace lockstep::bench {
namespace {

namespace fs = std::filesystem;

struct Guest {
  const char* target;
  const char* triple;
  const char* llcProcessor;
  const char* llcOption;  ///< For the same kind of addresses as Lockstep's.
  uc_arch arch;
  int mode;
  u32 trap;
};

constexpr Guest kGuests[] = {{"sparc", "sparc-linux-gnu", "-mcpu=v8", "-code-model=small", UC_ARCH_SPARC,
                              UC_MODE_SPARC32 | UC_MODE_BIG_ENDIAN, 0x91d02010},
                             {"sparcv9", "sparcv9-linux-gnu", "-mcpu=v9", "-code-model=small", UC_ARCH_SPARC,
                              UC_MODE_SPARC64 | UC_MODE_BIG_ENDIAN, 0x91d02010},
                             {"mipsel+dspr2", "mipsel-linux-gnu", "-mcpu=mips32r2",
                              "-mattr=+dspr2,+noabicalls", UC_ARCH_MIPS, UC_MODE_MIPS32, 0xc}};

Words llcFor(const Guest& guest, const std::string& input) {
  return {"llc-19",
          "-O2",
          cat("-mtriple=", guest.triple),
          guest.llcProcessor,
          guest.llcOption,
          "-relocation-model=static",
          "-filetype=obj",
          input};
}

std::string irFor(const test::WholeProgram& program, const Guest& guest) {
  std::string path = keptPath(cat(program.name, '.', guest.target, ".ll"));
  Words command{"clang-19",   "-O2",           cat("--target=", guest.triple), "-fno-pic", "-w", "-S",
                "-emit-llvm", program.source()};
  if (guest.arch == UC_ARCH_MIPS) command.insert(command.end(), {"-mdspr2", "-mno-abicalls"});
  update(path, {program.source(), cat(test::kProgramFolder, "common.h")}, command);
  return path;
}

/// The bytes of each function that llc makes of the file: none if it fails.
std::map<std::string, u64> llcSizes(const Guest& guest, const std::string& input) {
  const std::string list =
      keptPath(cat("sizes-", guest.target, '-', std::hash<std::string>()(test::readFile(input))));
  if (!fs::exists(list)) {
    const std::string object = keptPath("scratch.o");
    Words command = withOutput(llcFor(guest, input), object);
    command.insert(command.begin(), {"env", "LLVM_DISABLE_SYMBOLIZATION=1", "prlimit", "--cpu=30"});
    const bool compiles = test::runProgram(command).status == 0;
    std::ofstream(list) << (compiles
                                ? test::outputOf({"llvm-nm-19", "--format=posix", "--defined-only", object})
                                : "");
  }
  std::map<std::string, u64> sizes;
  std::ifstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    char type = 0;
    u64 offset = 0;
    u64 size = 0;
    if (std::istringstream(line) >> name >> type >> std::hex >> offset >> size) sizes[name] = size;
  }
  return sizes;
}

void compareCounts(const Guest& guest, const char* title, const Words& inputs) {
  const std::unique_ptr<isel::Target> target = orThrow(targets::createBackend(*targets::find(guest.target)));
  unsigned long functions = 0;
  unsigned long ours = 0;
  unsigned long theirs = 0;
  for (const std::string& input : inputs) {
    const Result<ir::Module> module = text::readModule(test::readFile(input), input);
    if (!module) continue;
    const std::map<std::string, u64> sizes = llcSizes(guest, input);
    for (const isel::Symbol& symbol : isel::compile(*module, *target).symbols) {
      const auto found = sizes.find(symbol.name);
      if (symbol.section != isel::SectionId::Text || found == sizes.end()) continue;
      ++functions;
      ours += symbol.size / 4;
      theirs += found->second / 4;
    }
  }
  std::printf("  %-8s %5lu functions: %7lu instructions, llc %7lu: %.2f times as many\n", title, functions,
              ours, theirs, static_cast<double>(ours) / static_cast<double>(theirs));
}

void compareCompiles(const Guest& guest, const std::string& input) {
  const std::string output = keptPath("scratch.o");
  const Cost ours =
      leastCosts({process(withOutput(lockstepCommand(input, {.target = guest.target}), output))}, 3)[0];
  const Cost theirs = process(withOutput(llcFor(guest, input), output))();
  std::printf("  compile  %.1f ms, llc %.1f ms: %.1f times faster\n", 1e3 * ours.seconds,
              1e3 * theirs.seconds, theirs.seconds / ours.seconds);
}

void compareCalls(const Guest& guest) {
  constexpr int kCalls = 2000;
  constexpr u64 kStart = 0x10000;
  const targets::TargetSpec& spec = *targets::find(guest.target);
  const std::unique_ptr<sim::Machine> machine = orThrow(sim::openMachine(spec));
  const ir::Module module = orThrow(text::readModule("define void @f(ptr %p) { ret void }", "empty.ll"));
  if (machine->load(isel::compile(module, *orThrow(targets::createBackend(spec)))))
    throw std::runtime_error("cannot load");

  uc_engine* engine = nullptr;
  if (uc_open(guest.arch, static_cast<uc_mode>(guest.mode), &engine) != UC_ERR_OK)
    throw std::runtime_error("cannot open Unicorn");
  const std::unique_ptr<uc_engine, uc_err (*)(uc_engine*)> owner(engine, uc_close);
  std::vector<u8> code;
  appendNumber(code, guest.trap, 4, spec.dataLayout().bigEndian());
  uc_mem_map(engine, kStart, kStart, UC_PROT_ALL);
  uc_mem_write(engine, kStart, code.data(), code.size());
  uc_hook hook = 0;
  const auto stop = +[](uc_engine* running, u32, void*) { uc_emu_stop(running); };
  uc_hook_add(engine, &hook, UC_HOOK_INTR, reinterpret_cast<void*>(stop), nullptr, u64{1}, u64{0});

  const auto repeated = [](auto succeeds) {
    return timed([succeeds] {
      for (int i = 0; i < kCalls; ++i) {
        if (!succeeds()) throw std::runtime_error("a call failed");
      }
    });
  };
  const std::vector<Cost> costs = leastCosts(
      {repeated([&] {
         return machine->call(0, 0, 1, std::chrono::seconds(9)).kind == sim::Outcome::Kind::Returned;
       }),
       repeated([&] { return uc_emu_start(engine, kStart, 0, 0, 0) == UC_ERR_OK; })},
      50);
  std::printf("  call     %.2f us, a bare uc_emu_start %.2f us: %.1f times as long\n",
              1e6 * costs[0].seconds / kCalls, 1e6 * costs[1].seconds / kCalls,
              costs[0].seconds / costs[1].seconds);
}

}  // namespace

void compareGuests(const Selection& selection) {
  const Words corpus = corpusFiles();
  for (const Guest& guest : kGuests) {
    std::printf("%s beside llc -O2\n", guest.target);
    Words programs;
    programs.reserve(selection.programs.size());
    for (const test::WholeProgram& program : selection.programs) programs.push_back(irFor(program, guest));
    compareCounts(guest, "programs", programs);
    if (!corpus.empty()) compareCounts(guest, "corpus", corpus);
    compareCompiles(guest, irFor({"images"}, guest));
    compareCalls(guest);
  }
  std::puts("");
}

}  // namespace lockstep::bench
