// The formats are those of LLVM's "User Guide for AMDGPU Backend".
#include "runtime/elf/code_object.h"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "jit/ir/kernel_abi.h"
#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "runtime/elf/elf_file.h"
#include "targets/gcn/code_object_format.h"
#include "targets/gcn/kernel_config.h"
#include "targets/gcn/resources.h"
#include "targets/targets.h"

namespace lockstep::runtime {
namespace {

using namespace targets::gcn::format;
using isel::KernelArgument;
using isel::KernelInfo;
using isel::SectionId;
using isel::Symbol;
using Bytes = std::vector<u8>;
using Kind = KernelArgument::Kind;

using ir::kWaveLanes;

/// Writes MessagePack in its widest forms.
class Packer {
 public:
  void map(u32 entries) { put(0xdf, entries); }
  void array(u32 elements) { put(0xdd, elements); }
  void number(u32 value) { put(0xce, value); }
  void text(std::string_view value) {
    put(0xdb, value.size());
    bytes.insert(bytes.end(), value.begin(), value.end());
  }
  void entry(std::string_view key, u32 value) {
    text(key);
    number(value);
  }
  void entry(std::string_view key, std::string_view value) {
    text(key);
    text(value);
  }
  void flag(std::string_view key, bool value) {
    text(key);
    bytes.push_back(value ? 0xc3 : 0xc2);
  }

  Bytes bytes;

 private:
  void put(u8 tag, u32 value) {
    bytes.push_back(tag);
    appendNumber(bytes, value, 4, true);
  }
};

std::string valueKindOf(const KernelArgument& argument) {
  const auto hidden = [&](std::string_view name) { return cat("hidden_", name, '_', "xyz"[argument.axis]); };
  switch (argument.kind) {
    case Kind::Value: return "by_value";
    case Kind::GlobalPointer: return "global_buffer";
    case Kind::LocalPointer: return "dynamic_shared_pointer";
    case Kind::GroupCount: return hidden("block_count");
    case Kind::GroupSize: return hidden("group_size");
    case Kind::Remainder: return hidden("remainder");
    case Kind::GlobalOffset: return hidden("global_offset");
    case Kind::Dimensions: return "hidden_grid_dims";
    case Kind::DynamicLocalBytes: return "hidden_dynamic_lds_size";
    default: return "hidden_none";
  }
}

void packArgument(Packer& out, const KernelArgument& argument) {
  const bool isLocal = argument.kind == Kind::LocalPointer;
  const bool isPointer = isLocal || argument.kind == Kind::GlobalPointer;
  out.map(3 + (argument.name.empty() ? 0 : 1) + (argument.typeName.empty() ? 0 : 1) + (isPointer ? 1 : 0) +
          (isLocal ? 1 : 0));
  out.entry(".offset", argument.offset);
  out.entry(".size", argument.size);
  out.entry(".value_kind", valueKindOf(argument));
  if (!argument.name.empty()) out.entry(".name", argument.name);
  if (!argument.typeName.empty()) out.entry(".type_name", argument.typeName);
  if (isPointer) out.entry(".address_space", isLocal ? "local" : "global");
  if (isLocal) out.entry(".pointee_align", argument.pointeeAlignment);
}

void packKernel(Packer& out, const std::string& name, const KernelInfo& kernel, u32 version) {
  const bool requiresSize = kernel.requiredGroupSize[0] != 0;
  const bool saysUniform = kernel.hasUniformGroups && version >= 5;
  out.map(12 + (requiresSize ? 1 : 0) + (saysUniform ? 1 : 0));
  out.entry(".name", name);
  out.entry(".symbol", name + ".kd");
  out.entry(".kernarg_segment_size", kernel.argumentBytes);
  out.entry(".kernarg_segment_align", kernel.argumentAlignment);
  out.entry(".group_segment_fixed_size", kernel.localBytes);
  out.entry(".private_segment_fixed_size", kernel.privateBytes);
  out.flag(".uses_dynamic_stack", kernel.hasDynamicStack);
  out.entry(".wavefront_size", kWaveLanes);
  out.entry(".sgpr_count", kernel.scalarRegisters);
  out.entry(".vgpr_count", kernel.vectorRegisters);
  out.entry(".max_flat_workgroup_size", kernel.maxGroupSize != 0
                                            ? kernel.maxGroupSize
                                            : targets::gcn::groupForVgprs(kernel.vectorRegisters));
  if (requiresSize) {
    out.text(".reqd_workgroup_size");
    out.array(kernel.requiredGroupSize.size());
    for (const u32 size : kernel.requiredGroupSize) out.number(size);
  }
  if (saysUniform) out.entry(".uniform_work_group_size", 1);
  out.text(".args");
  out.array(kernel.arguments.size());
  for (const KernelArgument& argument : kernel.arguments) packArgument(out, argument);
}

class CodeObjectWriter {
 public:
  CodeObjectWriter(isel::Image image, const isel::ObjectFormat& format)
      : image_(std::move(image)),
        file_(format),
        processor_(targets::findGpu(format.flags)->gpu),
        isMesa_(image_.kernelAbi == KernelInfo::Abi::Mesa) {}

  Bytes write() {
    if (isMesa_) addHeaders();
    for (u32 i = 0, count = isMesa_ ? 0 : image_.symbols.size(); i < count; ++i) {
      if (image_.symbols[i].kernel != kNone) addDescriptor(i);
    }
    const std::vector<u32> numbers = file_.addImage(image_);
    for (u32 i = 0; i < numbers.size(); ++i) {
      u8* entry = &file_.sections[ElfFile::kSymbolTable].bytes[numbers[i] * sizeof(Elf64_Sym)];
      const Symbol& symbol = image_.symbols[i];
      // Code reaches symbols PC-relatively, so they must not be preemptible.
      if (symbol.binding != Symbol::Binding::Local) entry[offsetof(Elf64_Sym, st_other)] = STV_PROTECTED;
      if (isMesa_ && symbol.kernel != kNone)
        entry[offsetof(Elf64_Sym, st_info)] += kKernelSymbolType - STT_FUNC;
    }
    for (u32 section = 0; section < isel::kSectionCount; ++section) addRelocations(section, numbers);
    if (!isMesa_ || !image_.kernels.empty()) addMetadata();
    Bytes bytes = file_.finish();
    bytes[EI_OSABI] = isMesa_ ? kMesaAbi : kHsaAbi;
    bytes[EI_ABIVERSION] = isMesa_ ? 0 : image_.codeObjectVersion - 2;
    return bytes;
  }

 private:
  static void store(Bytes& record, u32 offset, u64 value, unsigned size = 4) {
    storeNumber(&record[offset], value, size, false);
  }

  /// Both ABIs have these fields in the same places.
  Bytes describe(const KernelInfo& kernel, u32 size) const {
    // The loader fills in the amount of local memory.
    constexpr u32 kLocalBytesField = 0x1ff << 15;
    using targets::gcn::KernelConfig;
    Bytes record(size);
    for (const auto& [address, value] : kernel.config) {
      if (address == KernelConfig::kResources1) store(record, 48, value);
      if (address == KernelConfig::kResources2)
        store(record, 52, isMesa_ ? value : value & ~kLocalBytesField);
    }
    constexpr u32 kWordElementsAndWidePointers = 1 << 17 | 1 << 19;
    const u32 dynamicStack = kernel.hasDynamicStack ? 1 << (isMesa_ ? 20 : 11) : 0;
    store(record, 56, kernel.userRegisters | dynamicStack | (isMesa_ ? kWordElementsAndWidePointers : 0));
    return record;
  }

  /// An amd_kernel_code_t.
  Bytes headerOf(const KernelInfo& kernel) const {
    Bytes header = describe(kernel, kMesaHeaderBytes);
    store(header, 0, 1 | u64{2} << 32, 8);
    store(header, 8,
          1 | processor_.major << 16 | u64{processor_.minor} << 32 | u64{processor_.stepping} << 48, 8);
    store(header, 16, kMesaHeaderBytes);
    store(header, 60, kernel.privateBytes);
    store(header, 64, kernel.localBytes);
    store(header, 72, kernel.argumentBytes);
    store(header, 84, kernel.scalarRegisters | kernel.vectorRegisters << 16);
    // The logarithms of three alignments, and of the wave's size.
    store(header, 100, 0x06040400 | floorLog2(kernel.argumentAlignment));
    store(header, 104, ~u32{0});
    return header;
  }

  /// Puts a header before each kernel's code, and makes that its symbol.
  void addHeaders() {
    std::vector<u64> starts(image_.kernels.size());  // Kernels are listed in the order of their code.
    for (Symbol& symbol : image_.symbols) {
      if (symbol.kernel == kNone) continue;
      starts[symbol.kernel] = symbol.offset;
      symbol.size += kMesaHeaderBytes;
    }
    isel::Section& text = image_[SectionId::Text];
    const Bytes code = std::exchange(text.bytes, {});
    auto next = code.begin();
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const Bytes header = headerOf(image_.kernels[i]);
      text.bytes.insert(text.bytes.end(), next, code.begin() + starts[i]);
      text.bytes.insert(text.bytes.end(), header.begin(), header.end());
      next = code.begin() + starts[i];
    }
    text.bytes.insert(text.bytes.end(), next, code.end());
    text.size = text.bytes.size();

    const auto moved = [&](u64 offset) {
      return offset + kMesaHeaderBytes * (std::ranges::lower_bound(starts, offset) - starts.begin());
    };
    // No kernel starts with a relocation.
    for (isel::Relocation& relocation : text.relocations) relocation.offset = moved(relocation.offset);
    for (Symbol& symbol : image_.symbols) {
      if (symbol.section == SectionId::Text) symbol.offset = moved(symbol.offset);
    }
  }

  void addDescriptor(u32 code) {
    constexpr u32 kEntryField = 16;
    const Symbol symbol = image_.symbols[code];
    const KernelInfo& kernel = image_.kernels[symbol.kernel];
    Bytes descriptor = describe(kernel, kDescriptorBytes);
    store(descriptor, 0, kernel.localBytes);
    store(descriptor, 4, kernel.privateBytes);
    store(descriptor, 8, kernel.argumentBytes);

    isel::Section& data = image_[SectionId::ReadOnly];
    const u64 start = alignUp(data.size, kDescriptorBytes);
    data.bytes.resize(start);
    data.bytes.insert(data.bytes.end(), descriptor.begin(), descriptor.end());
    data.size = data.bytes.size();
    data.alignment = std::max<u64>(data.alignment, kDescriptorBytes);
    data.relocations.push_back({start + kEntryField, targets::gcn::kRel64, code, kEntryField});
    image_.symbols.push_back({.name = symbol.name + ".kd",
                              .section = SectionId::ReadOnly,
                              .binding = symbol.binding,
                              .offset = start,
                              .size = kDescriptorBytes});
  }

  void addRelocations(u32 section, const std::vector<u32>& numbers) {
    ElfFile::Section table{.name = ".rela" + file_.sections[1 + section].name,
                           .type = SHT_RELA,
                           .flags = SHF_INFO_LINK,
                           .alignment = 8,
                           .link = ElfFile::kSymbolTable,
                           .info = 1 + section,
                           .entrySize = sizeof(Elf64_Rela)};
    for (const isel::Relocation& relocation : image_.sections[section].relocations) {
      file_.putWord(table.bytes, relocation.offset);
      file_.putWord(table.bytes, u64{numbers[relocation.symbol]} << 32 | relocation.type);
      file_.putWord(table.bytes, relocation.addend);
    }
    if (!table.bytes.empty()) file_.sections.push_back(std::move(table));
  }

  void addMetadata() {
    // As in llc's mesa3d objects, parameters go by their positions.
    for (KernelInfo& kernel : std::span(image_.kernels).first(isMesa_ ? image_.kernels.size() : 0)) {
      for (KernelArgument& argument : kernel.arguments) argument.name.clear();
    }
    Packer metadata;
    metadata.map(3);
    metadata.text("amdhsa.version");
    metadata.array(2);
    metadata.number(1);
    metadata.number(image_.codeObjectVersion >= 5 ? 2 : 1);
    metadata.entry("amdhsa.target", cat("amdgcn-amd-amdhsa--", processor_.processor));
    metadata.text("amdhsa.kernels");
    metadata.array(image_.kernels.size());
    for (const Symbol& symbol : image_.symbols) {
      if (symbol.kernel != kNone)
        packKernel(metadata, symbol.name, image_.kernels[symbol.kernel], image_.codeObjectVersion);
    }
    const std::string owner = cat(isMesa_ ? kOwnNoteOwner : "AMDGPU", '\0');
    Bytes note;
    for (const u64 word : {owner.size(), metadata.bytes.size(), u64{kMetadataNote}}) file_.put(note, word, 4);
    for (const Bytes& part : {Bytes(owner.begin(), owner.end()), metadata.bytes}) {
      note.insert(note.end(), part.begin(), part.end());
      note.resize(alignUp(note.size(), 4));
    }
    file_.sections.push_back({".note", SHT_NOTE, SHF_ALLOC, 4, std::move(note)});
  }

  isel::Image image_;
  ElfFile file_;
  const targets::GpuFacts& processor_;
  bool isMesa_;
};

}  // namespace

bool isCodeObject(const isel::Image& image) { return image.kernelAbi != KernelInfo::Abi::Bare; }

std::vector<u8> writeCodeObject(isel::Image image, const isel::ObjectFormat& format) {
  return CodeObjectWriter(std::move(image), format).write();
}

}  // namespace lockstep::runtime
