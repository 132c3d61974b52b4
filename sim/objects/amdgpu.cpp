#include "sim/objects/amdgpu.h"

#include <elf.h>

#include <algorithm>
#include <map>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "sim/objects/amdgpu_metadata.h"
#include "sim/objects/amdgpu_relocations.h"
#include "sim/objects/bundles.h"
#include "sim/objects/dwarf_lines.h"
#include "targets/gcn/code_object_format.h"
#include "targets/gcn/kernel_config.h"
#include "targets/r600/instruction.h"

namespace lockstep::sim::objects {
namespace {

using namespace targets::gcn::format;
using isel::KernelInfo;
using isel::SectionId;
using targets::gcn::KernelConfig;

/// Fields of the bytes at a symbol.
class Record {
 public:
  Record(const isel::Image& image, const isel::Symbol& symbol, u32 size) {
    if (symbol.section >= SectionId::Zeroed || symbol.offset > image[symbol.section].size ||
        size > image[symbol.section].size - symbol.offset)
      damaged(cat("the description of ", symbol.name, " lies outside its section"));
    bytes_ = &image[symbol.section].bytes[symbol.offset];
  }
  u32 at(u32 offset, u32 size = 4) const { return loadNumber(bytes_ + offset, size, false); }

 private:
  const u8* bytes_;
};

bool isMesaKernel(const Object& object, std::size_t symbol) {
  return object.rawSymbols[symbol].type == kKernelSymbolType;
}

/// Null if the file does not say, as when llc runs without -mcpu.
const targets::TargetSpec* namedTarget(const Object& object) {
  if (const targets::TargetSpec* named = targets::findGpu(object.flags)) return named;
  if (const std::string_view missing = targets::missingGpu(object.flags); !missing.empty())
    badInput("it is for ", missing,
             ", which Lockstep does not simulate; 'lockstep targets' lists the GPUs that it does");
  if (static_cast<u8>(object.flags) != 0)
    badInput("it is for the AMD processor ", Hex{object.flags & 255}, ", which Lockstep does not know");
  if (!object.is64Bit) return targets::find("redwood");
  for (std::size_t i = 0; i < object.rawSymbols.size(); ++i) {
    if (!isMesaKernel(object, i)) continue;
    const Record header(object.image, object.image.symbols[i], kMesaHeaderBytes);
    const u32 major = header.at(10, 2);
    // The processor with the whole version, or else the first of its generation.
    const auto named = std::ranges::max_element(targets::gpus(), {}, [&](const targets::TargetSpec* row) {
      return std::pair(row->gpu.major == major,
                       row->gpu.minor == header.at(12, 2) && row->gpu.stepping == header.at(14, 2));
    });
    if (major == 0 || (*named)->gpu.major != major)
      badInput("it is for gfx", major, ", which Lockstep does not know");
    return *named;
  }
  return nullptr;
}

const targets::TargetSpec* chooseTarget(const Object& object, const targets::TargetSpec* wanted) {
  if (object.machine != EM_AMDGPU || object.isBigEndian) badInput("it is not an object for an AMD GPU");
  const targets::TargetSpec* named = namedTarget(object);
  if (wanted && (named ? !runsCodeOf(*wanted, *named) : !wanted->hasCodeObjects))
    badInput("it holds code for ", named ? named->name : "GCN", ", not for ", wanted->name);
  if (!named && !wanted) badInput("it does not name its processor; choose one with -t");
  return targets::find((wanted ? wanted : named)->name);
}

void addKernel(isel::Image& image, isel::Symbol& symbol, KernelInfo kernel) {
  if (symbol.section != SectionId::Text) damaged(cat("kernel ", symbol.name, " is not in the code"));
  symbol.isFunction = true;
  symbol.kernel = image.kernels.size();
  image.kernels.push_back(std::move(kernel));
}

/// The descriptors of both ABIs have these fields in the same places.
KernelInfo describedKernel(const Record& record, KernelInfo::Abi abi,
                           const targets::gcn::InstructionSet& isa) {
  KernelInfo kernel{
      .config = {{KernelConfig::kResources1, record.at(48)}, {KernelConfig::kResources2, record.at(52)}},
      .abi = abi};
  if (isa.hasNarrowWaves && (record.at(56) >> 10 & 1) != 0) kernel.waveLanes = 32;
  if (isa.hasOneRegisterFile && abi == KernelInfo::Abi::Hsa)
    kernel.config.push_back({KernelConfig::kResources3, record.at(44)});
  const KernelConfig config = KernelConfig::unpack(kernel.config, isa, kernel.waveLanes);
  kernel.scalarRegisters = config.sgprs;
  kernel.vectorRegisters = config.vgprs;
  kernel.userRegisters = record.at(56) & 127;
  return kernel;
}

void readHsaKernels(Object& object, const targets::gcn::InstructionSet& isa) {
  const unsigned version = object.abiVersion + 2;
  if (version < 4 || version > 6)
    badInput("it is a code object of version ", version, "; Lockstep reads 4 to 6");
  isel::Image& image = object.image;
  std::map<std::string, u32, std::less<>> symbols;
  for (u32 i = 0; i < image.symbols.size(); ++i) {
    if (image.symbols[i].section != SectionId::Undefined) symbols.try_emplace(image.symbols[i].name, i);
  }
  std::map<std::string, KernelInfo*, std::less<>> byDescriptor;
  image.kernels.reserve(symbols.size());
  for (const auto& [name, index] : symbols) {
    const auto code = name.ends_with(".kd") ? symbols.find(name.substr(0, name.size() - 3)) : symbols.end();
    if (code == symbols.end()) continue;
    const Record record(image, image.symbols[index], kDescriptorBytes);
    KernelInfo kernel = describedKernel(record, KernelInfo::Abi::Hsa, isa);
    kernel.localBytes = record.at(0);
    kernel.privateBytes = record.at(4);
    kernel.argumentBytes = record.at(8);
    kernel.hasDynamicStack = (record.at(56) >> 11 & 1) != 0;
    if (isa.preloadsArguments) {
      kernel.preloadedWords = record.at(58, 2) & 127;
      kernel.firstPreloadedWord = record.at(58, 2) >> 7;
      if (kernel.preloadedWords > 32)
        damaged(cat("kernel ", code->first, " preloads more words than a wave can start with"));
    }
    addKernel(image, image.symbols[code->second], std::move(kernel));
    byDescriptor[name] = &image.kernels.back();
  }
  for (const Object::Note& note : object.notes) {
    if (note.owner == "AMDGPU" && note.type == kMetadataNote) readMetadata(note.bytes, byDescriptor);
  }
}

void readMesaKernels(Object& object, const targets::gcn::InstructionSet& isa) {
  isel::Image& image = object.image;
  std::map<std::string, KernelInfo*, std::less<>> byDescriptor;
  image.kernels.reserve(image.symbols.size());
  for (std::size_t i = 0; i < image.symbols.size(); ++i) {
    if (!isMesaKernel(object, i)) continue;
    isel::Symbol& symbol = image.symbols[i];
    const Record record(image, symbol, kMesaHeaderBytes);
    KernelInfo kernel = describedKernel(record, KernelInfo::Abi::Mesa, isa);
    kernel.hasDynamicStack = (record.at(56) >> 20 & 1) != 0;
    kernel.privateBytes = record.at(60);
    kernel.localBytes = record.at(64);
    kernel.argumentBytes = record.at(72);
    const u32 entry = record.at(16);
    if (entry >= symbol.size) damaged(cat("kernel ", symbol.name, " starts beyond its end"));
    symbol.offset += entry;
    symbol.size -= entry;
    addKernel(image, symbol, std::move(kernel));
    byDescriptor[symbol.name + ".kd"] = &image.kernels.back();
  }
  for (const Object::Note& note : object.notes) {
    if (note.owner == kOwnNoteOwner && note.type == kMetadataNote) readMetadata(note.bytes, byDescriptor);
  }
}

/// Bare objects and debug information have one form for GCN and one for R600.
bool hasGcnForm(const targets::TargetSpec& target) {
  switch (target.family) {
    case targets::Family::Gcn: return true;
    case targets::Family::R600: return false;
    case targets::Family::X86:
    case targets::Family::Aarch64:
    case targets::Family::RiscV:
    case targets::Family::Sparc:
    case targets::Family::Mips: break;
  }
  internalError(cat(target.name, " has no AMDGPU objects"));
}

std::vector<KernelInfo> readConfigurations(const Object& object, const targets::TargetSpec& target) {
  const bool isGcn = hasGcnForm(target);
  const isel::Section* section = object.extra(".AMDGPU.config");
  std::vector<KernelInfo> kernels;
  for (std::size_t at = 0; section && at + 8 <= section->size; at += 8) {
    const auto address = static_cast<u32>(loadNumber(&section->bytes[at], 4, false));
    const auto value = static_cast<u32>(loadNumber(&section->bytes[at + 4], 4, false));
    if (address == (isGcn ? KernelConfig::kResources1 : targets::r600::kResourcesRegister))
      kernels.emplace_back();
    if (kernels.empty()) badInput("its .AMDGPU.config does not start with a compute kernel's registers");
    kernels.back().config.push_back({address, value});
    if (address == targets::r600::kLocalWordsRegister) kernels.back().localBytes = 4 * value;
    if (address == targets::r600::kFrameBytesRegister) kernels.back().privateBytes = value;
  }
  for (KernelInfo& kernel : kernels) {
    kernel.waveLanes = target.gpu.waveLanes;  // A bare object does not say.
    if (isGcn)
      kernel.localBytes =
          KernelConfig::unpack(kernel.config, targets::gcn::instructionSetOf(target)).localBytes;
  }
  return kernels;
}

/// Only their order ties configurations to functions. llc gives every function one, which is empty on GCN
/// unless it is a kernel; Lockstep gives them only to kernels, whose symbols it makes protected.
void readBareKernels(Object& object, const targets::TargetSpec& target) {
  isel::Image& image = object.image;
  std::map<u64, isel::Symbol*> functions;
  for (isel::Symbol& symbol : image.symbols) {
    if (symbol.isFunction && symbol.section == SectionId::Text) functions[symbol.offset] = &symbol;
  }
  std::vector<KernelInfo> kernels = readConfigurations(object, target);
  const auto isEmpty = [](const KernelInfo& kernel) { return kernel.config[0][1] == 0; };
  if (kernels.size() != functions.size()) {
    std::erase_if(kernels, isEmpty);
    std::erase_if(functions, [](const auto& function) { return function.first % kKernelAlignment != 0; });
  }
  if (kernels.size() != functions.size()) {
    functions.clear();
    for (std::size_t i = 0; i < object.rawSymbols.size(); ++i) {
      isel::Symbol& symbol = image.symbols[i];
      if (symbol.isFunction && object.rawSymbols[i].isProtected) functions[symbol.offset] = &symbol;
    }
  }
  if (kernels.size() != functions.size() && !kernels.empty())
    badInput("its .AMDGPU.config describes ", kernels.size(), " kernels, and ", functions.size(),
             " functions could be kernels");
  auto function = functions.begin();
  for (KernelInfo& kernel : kernels) {
    isel::Symbol& symbol = *(function++)->second;
    if (!isEmpty(kernel)) addKernel(image, symbol, std::move(kernel));
  }
}

}  // namespace

bool isGpuObject(std::string_view bytes) { return isElf(bytes) || isBundle(bytes); }

Result<GpuObject> readGpuObject(std::string_view bytes, const std::string& file,
                                const targets::TargetSpec* wanted, bool keepsLines) {
  if (holdsBundles(bytes)) {
    Result<std::vector<GpuObject>> objects = readBundles(bytes, file, wanted, keepsLines);
    return objects ? Result(std::move(objects->front())) : objects.error();
  }
  Result<Object> read = readObject(bytes, file);
  if (!read) return read.error();
  Object& object = *read;
  try {
    const targets::TargetSpec* target = chooseTarget(object, wanted);
    const auto variables = keepsLines ? readLines(bytes, object) : std::vector<FunctionVariables>();
    if (target->hasCodeObjects && object.osAbi == kHsaAbi) {
      readHsaKernels(object, targets::gcn::instructionSetOf(*target));
    } else if (target->hasCodeObjects && object.osAbi == kMesaAbi) {
      readMesaKernels(object, targets::gcn::instructionSetOf(*target));
    } else {
      readBareKernels(object, *target);
    }
    settleAmdgpuRelocations(object);
    placeVariables(variables, hasGcnForm(*target), object.image);
    return GpuObject{std::move(object), target};
  } catch (Failure& failure) {
    failure.error.file = file;
    return failure.error;
  }
}

}  // namespace lockstep::sim::objects
