#include "tests/parsers/parsers.h"

#include <algorithm>
#include <cstring>

#include "isel/compile.h"
#include "jit/bitcode/bitstream.h"
#include "jit/ir/verifier.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "jit/text/debug_nodes.h"
#include "jit/text/printer.h"
#include "jit/text/reader.h"
#include "sim/compare/run_lines.h"
#include "sim/objects/amdgpu.h"
#include "sim/toolchains/llc/linking.h"
#include "sim/values/array_files.h"
#include "sim/values/parser.h"
#include "sim/values/printer.h"
#include "sim/wave/source_map.h"
#include "sim/wave/wave_machine.h"
#include "targets/backends.h"
#include "targets/gcn/isa/instruction.h"
#include "targets/r600/instruction.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

using Given = sim::LaunchArgument::Kind;

template <class... Pieces>
void require(bool holds, const Pieces&... why) {
  if (!holds) throw std::logic_error(cat(why...));
}

bool refused(const Error& error, bool needsPlace) {
  const std::string message = error.toString();
  require(error.kind != Error::Kind::Internal && !error.cause.empty(), "not a user's error: ", message);
  const bool hasPlace = (error.line != 0 && error.column != 0) || error.cause.starts_with("at byte ") ||
                        error.cause.starts_with("a bitcode file with several");
  require(!needsPlace || hasPlace, "an error without a place: ", message);
  return false;
}

void readLazily(std::string_view text, bool isSound) {
  text::DebugNodes nodes;
  const Result<std::unique_ptr<text::LazyReader>> reader =
      text::LazyReader::open(text, "t.ll", {true, &nodes});
  std::optional<Error> error = reader ? std::nullopt : std::optional(reader.error());
  for (std::size_t i = 0; reader && i < (*reader)->module().functions.size(); ++i) {
    if (std::optional<Error> late = (*reader)->readBody((*reader)->module().functions[i].global))
      error = late;
  }
  if (error)
    require(!isSound && !refused(*error, true), "only the lazy reader refuses it: ", error->toString());
}

bool checkIr(std::string_view text) {
  const Result<ir::Module> module = text::readModule(text, "t.ll");
  readLazily(text, static_cast<bool>(module));
  if (!module) return refused(module.error(), true);
  if (const std::optional<Error> error = ir::verify(*module)) require(false, "unsound: ", error->cause);

  const auto reprint = [](const std::string& printed) {
    const Result<ir::Module> again = text::readModule(printed, "t.ll");
    if (!again) require(false, "its print cannot be read: ", again.error().toString());
    return text::printModule(*again);
  };
  const std::string first = text::printModule(*module);
  const std::string second = reprint(first);
  // An unsupported definition prints as a declaration, which is then read as one.
  const bool isWhole = std::ranges::all_of(module->globals, &std::string::empty, &ir::Global::unsupported);
  require(second == (isWhole ? first : reprint(second)), "it prints as\n", first, "and then as\n", second);
  return true;
}

/// Bitcode can name things as no text may, so its print need not read back.
bool checkBitcode(std::string_view bytes) {
  if (!bitcode::isBitcode(bytes)) return false;
  const Result<ir::Module> module = text::readModule(bytes, "t.bc");
  // With lines, more of the file is read, and may be at fault.
  readLazily(bytes, module && text::readModule(bytes, "t.bc", {true}));
  if (!module) return refused(module.error(), true);
  if (const std::optional<Error> error = ir::verify(*module)) require(false, "unsound: ", error->cause);
  require(!text::printModule(*module).empty() || module->globals.empty(), "it prints as nothing");
  return true;
}

constexpr std::string_view kSignatures = R"(
@table = global [4 x i32] zeroinitializer
define i32 @i(i1 %a, i8 %b, i64 %c, i129 %d) { ret i32 0 }
define double @f(half %a, float %b, x86_fp80 %c, fp128 %d) { ret double 0.0 }
define <3 x i7> @v(<2 x float> %a, { i8, [2 x i16], {} } %b, <2 x ptr> %c) { ret <3 x i7> poison }
define ptr @p(ptr %p, ptr %q) { ret ptr %p }
define void @"l m"(ptr addrspace(3) %l, ptr addrspace(1) %g) { ret void }
)";

/// Files for values to name, and no others that they could reach.
struct ValueFolder {
  ValueFolder() {
    folder.write("x.bin", "12345678");
    folder.write("x.npy", *values::numPyHeader({ir::kI16, false, {2}}) + "abcd");
  }

  TempDir folder;
  ir::Module module = *text::readModule(kSignatures, folder.path("t.ll"));
};

bool checkValues(std::string_view text) {
  static const ValueFolder values;
  if (text.find('/') != std::string_view::npos || text.find("\\2") != std::string_view::npos) return false;
  const values::Setting setting(values.module,
                                targets::find(text.size() % 2 == 0 ? "sparc" : "tonga")->dataLayout());
  values::BufferFiles files{values.folder.path(""), 4096};
  const std::vector<std::string> words{"null", std::string(text)};
  const Result<values::Call> alone =
      parseCall(setting, values.module.functionOf(values.module.find("p")), words, &files);
  if (!alone) refused(alone.error(), false);

  compare::idleChecks(text);
  const Result<std::vector<compare::RunLine>> lines = compare::parseRunLines(setting, text);
  if (!lines) return refused(lines.error(), true);
  for (const compare::RunLine& line : *lines) {
    const values::Call& call = line.expected.call;
    const auto isLong = [](const values::Buffer& buffer) { return buffer.contents.bytes.size() > 1024; };
    if (std::ranges::any_of(call.buffers, isLong)) continue;
    const ir::Function& function = values.module.functionOf(line.function);
    const std::vector<std::string> printed = values::ValuePrinter(setting, call).arguments(function);
    const Result<values::Call> again = parseCall(setting, function, printed);
    if (!again) require(false, "its print cannot be read: ", again.error().toString());
    require(values::ValuePrinter(setting, *again).arguments(function) == printed,
            "it changes when read again");
  }
  return !lines->empty();
}

/// Runs each kernel briefly, with arguments that suit it as far as it lists them.
void launchKernels(const isel::Image& image, const targets::TargetSpec& gpu) {
  sim::wave::WaveMachine machine(gpu);
  if (machine.load(image)) return;
  const sim::wave::SourceMap source(machine.image(), image);
  for (const sim::wave::SourceMap::Function& function : source.functions()) {
    if (function.size <= 4096) source.disassemble(function.address);
  }
  unsigned launches = 0;
  for (const isel::Symbol& symbol : image.symbols) {
    if (symbol.kernel == kNone || ++launches > 2) continue;
    const isel::KernelInfo& kernel = image.kernels[symbol.kernel];
    if (kernel.privateBytes > 65536) continue;
    sim::Launch launch{
        .kernel = symbol.name, .grid = {1, {70, 1, 1}, {70, 1, 1}}, .limit = std::chrono::milliseconds(1)};
    const sim::LaunchArgument buffer{Given::Buffer, "%p", std::vector<u8>(1024, 1)};
    if (!kernel.listsArguments) launch.arguments = {buffer, {Given::Local, "%l", {}, 512}};
    for (const isel::KernelArgument& place : kernel.arguments) {
      using Kind = isel::KernelArgument::Kind;
      if (place.kind == Kind::GlobalPointer) launch.arguments.push_back(buffer);
      if (place.kind == Kind::LocalPointer) launch.arguments.push_back({Given::Local, "%l", {}, 512});
      if (place.kind == Kind::Value)
        launch.arguments.push_back({Given::Value, "%v", std::vector<u8>(place.size % 256, 1)});
    }
    const Result<sim::LaunchResult> result = machine.launch(launch);
    if (!result) refused(result.error(), false);
    for (const sim::LaunchArgument& argument : launch.arguments)
      require(argument.kind != Given::Buffer || argument.bytes.size() == buffer.bytes.size(),
              "a buffer was lost");
  }
}

bool checkObject(std::string_view bytes) {
  const Result<sim::objects::GpuObject> read = sim::objects::readGpuObject(bytes, "t.o", nullptr, true);
  if (read) {
    // Gigabytes of zeroed variables are valid, and only slow.
    const auto isSmall = [](const isel::Section& section) {
      return section.size + section.linkedAddress + section.alignment < 1 << 20;
    };
    if (std::ranges::all_of(read->object.image.sections, isSmall))
      launchKernels(read->object.image, *read->target);
    return true;
  }
  refused(read.error(), false);
  const Result<sim::objects::Object> object = sim::objects::readObject(bytes, "t.o");
  if (!object) return refused(object.error(), false);
  const char* target = object->isBigEndian ? "sparcv9+vis3" : object->is64Bit ? "x86-64+avx2" : "mipsel";
  return static_cast<bool>(llc::linkObject(bytes, {}, *targets::find(target), {.version = 19}, {}));
}

bool checkNumPy(std::string_view bytes) {
  values::Array array;
  try {
    array = values::fromNumPy({bytes.begin(), bytes.end()});
  } catch (const Failure& failure) {
    return refused(failure.error, false);
  }
  const std::string saved = *values::numPyHeader(array) + std::string(array.bytes.begin(), array.bytes.end());
  const values::Array again = values::fromNumPy({saved.begin(), saved.end()});
  require(again.element == array.element && again.isUnsigned == array.isUnsigned &&
              again.shape == array.shape && again.bytes == array.bytes,
          "it changes when saved");
  return true;
}

/// How many of the words start an instruction.
unsigned recodeGcn(std::span<const u8> code, const targets::gcn::InstructionSet& isa) {
  unsigned count = 0;
  std::string text;
  for (; code.size() >= 4; code = code.subspan(4)) {
    const std::optional<targets::gcn::Decoded> decoded = targets::gcn::decode(code, isa);
    if (!decoded) continue;
    print(text.erase(), decoded->instruction, isa);
    const auto again = targets::gcn::decode(encode(decoded->instruction, isa).view(), isa);
    require(again && again->instruction == decoded->instruction && again->size == decoded->size, text,
            " changes when encoded");
    ++count;
  }
  return count;
}

unsigned recodeR600(std::span<const u8> code) {
  unsigned count = 0;
  const auto recode = [&](const auto& decoded, const auto& words) {
    if (!decoded) return;
    std::string text;
    print(text, *decoded);
    require(encode(*decoded) == words, text, " changes when encoded");
    ++count;
  };
  for (; code.size() >= 8; code = code.subspan(8)) {
    targets::r600::FetchWords words{};
    std::memcpy(words.data(), code.data(), std::min(code.size(), sizeof words));
    recode(targets::r600::decodeAlu(words[0]), words[0]);
    recode(targets::r600::decodeControl(words[0]), words[0]);
    recode(targets::r600::decodeFetch(words), words);
  }
  return count;
}

/// A kernel with room for any code: many registers, and private memory.
isel::Image roomyKernel(const targets::TargetSpec& gpu) {
  return compiled(
      "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(3) %l) {\n"
      "%own = alloca [64 x i32], addrspace(5)\n"
      "%all = load volatile <32 x i32>, ptr addrspace(1) %p\n"
      "%i = load volatile i32, ptr addrspace(3) %l\n"
      "%at = getelementptr i32, ptr addrspace(5) %own, i32 %i\n"
      "store volatile i32 %i, ptr addrspace(5) %at\n"
      "store volatile <32 x i32> %all, ptr addrspace(1) %p\nret void }",
      gpu);
}

bool checkInstructions(std::string_view bytes) {
  if (bytes.size() < 9) return false;
  const std::size_t choice = static_cast<u8>(bytes[0]) % std::size(kGpus);
  const targets::TargetSpec& gpu = *targets::find(kGpus[choice]);
  const std::vector<u8> code(bytes.begin() + 1, bytes.end());
  const unsigned count = gpu.family == targets::Family::Gcn
                             ? recodeGcn(code, targets::gcn::instructionSetOf(gpu))
                             : recodeR600(code);

  static std::array<std::optional<isel::Image>, std::size(kGpus)> kernels;
  std::optional<isel::Image>& kernel = kernels[choice];
  if (!kernel) kernel = roomyKernel(gpu);
  isel::Image image = *kernel;
  image[isel::SectionId::Text] = {code, code.size(), 256};
  for (isel::Symbol& symbol : image.symbols) {
    if (symbol.section == isel::SectionId::Text)
      std::tie(symbol.offset, symbol.size) = std::pair(0, code.size());
  }
  launchKernels(image, gpu);
  return count != 0;
}

}  // namespace

isel::Image compiled(std::string_view text, const targets::TargetSpec& target) {
  const Result<ir::Module> module = text::readModule(text, "t.ll");
  if (!module) throw std::runtime_error(module.error().toString());
  isel::Image image = isel::compile(*module, **targets::createBackend(target));
  if (!image.refusals.empty()) throw std::runtime_error(image.refusals[0].describe().cause);
  return image;
}

std::span<const Parser> parsers() {
  static constexpr Parser kParsers[] = {{"ir", checkIr, irSeeds, 4096},
                                        {"bitcode", checkBitcode, bitcodeSeeds, 16384},
                                        {"values", checkValues, valueSeeds, 512},
                                        {"objects", checkObject, objectSeeds, 16384},
                                        {"numpy", checkNumPy, numPySeeds, 1024},
                                        {"instructions", checkInstructions, instructionSeeds, 1024},
                                        {"assembly", checkAssembly, assemblySeeds, 512}};
  return kParsers;
}

}  // namespace lockstep::test
