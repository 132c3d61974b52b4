// A plain bundle has a magic string, a count and then an offset, a size and an id for each member. A
// compressed one has a header of its own, and then a plain bundle as one zstd frame.
#include "sim/objects/bundles.h"

#include <gelf.h>
#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "sim/objects/amdgpu.h"

namespace lockstep::sim::objects {
namespace {

constexpr std::string_view kPlainMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr u64 kMaxBytes = u64{1} << 32;
constexpr u64 kZstd = 1;

struct CompressedLayout {
  u32 plainSizeAt;
  u32 sizeBytes;
  u32 headerBytes;
};
/// By version, from 1.
constexpr CompressedLayout kLayouts[] = {{8, 4, 20}, {12, 4, 24}, {16, 8, 32}};

std::string_view partOf(std::string_view bytes, u64 offset, u64 size) {
  if (offset > bytes.size() || size > bytes.size() - offset) damaged("the bundle is cut short");
  return bytes.substr(offset, size);
}

u64 numberAt(std::string_view bytes, u64 offset, unsigned size = 8) {
  return loadNumber(reinterpret_cast<const u8*>(partOf(bytes, offset, size).data()), size, false);
}

struct Frame {
  std::string_view bytes;
  u64 plainSize;
};

Frame frameOf(std::string_view bytes) {
  const u64 version = numberAt(bytes, 4, 2);
  if (version == 0 || version > std::size(kLayouts))
    badInput("it is a compressed bundle of version ", version, "; Lockstep reads 1 to ", std::size(kLayouts));
  if (numberAt(bytes, 6, 2) != kZstd) badInput("the bundle is not compressed with zstd");
  const CompressedLayout& layout = kLayouts[version - 1];
  const std::string_view rest = bytes.substr(partOf(bytes, 0, layout.headerBytes).size());
  const std::size_t size = ZSTD_findFrameCompressedSize(rest.data(), rest.size());
  if (ZSTD_isError(size)) damaged(cat("the bundle cannot be decompressed: ", ZSTD_getErrorName(size)));
  return {rest.substr(0, size), numberAt(bytes, layout.plainSizeAt, layout.sizeBytes)};
}

struct Entry {
  std::string_view id;
  std::string_view bytes;
};

std::vector<Entry> entriesOf(std::string_view bytes) {
  std::vector<Entry> entries;
  u64 at = kPlainMagic.size() + 8;
  for (u64 left = numberAt(bytes, kPlainMagic.size()); left != 0; --left) {
    entries.push_back({partOf(bytes, at + 24, numberAt(bytes, at + 16)),
                       partOf(bytes, numberAt(bytes, at), numberAt(bytes, at + 8))});
    at += 24 + entries.back().id.size();
  }
  return entries;
}

/// The bundle with which the bytes start.
std::string_view firstBundle(std::string_view bytes) {
  if (bytes.starts_with(kCompressedMagic)) return {bytes.begin(), frameOf(bytes).bytes.end()};
  const char* end = bytes.begin() + kPlainMagic.size() + 8;
  for (const Entry& entry : entriesOf(bytes)) end = std::max({end, entry.id.end(), entry.bytes.end()});
  return {bytes.begin(), end};
}

std::string_view fatBinarySection(std::string_view bytes) {
  elf_version(EV_CURRENT);
  // Nothing that is asked of libelf here writes to the file.
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(const_cast<char*>(bytes.data()), bytes.size()),
                                                elf_end);
  std::size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0) return {};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section));) {
    GElf_Shdr header;
    const char* name =
        gelf_getshdr(section, &header) ? elf_strptr(elf.get(), names, header.sh_name) : nullptr;
    if (name && std::string_view(name) == ".hip_fatbin" && header.sh_offset <= bytes.size())
      return bytes.substr(header.sh_offset, header.sh_size);
  }
  return {};
}

u64 elfSize(const char* start) {
  Elf64_Ehdr header;
  std::memcpy(&header, start, sizeof header);
  u64 size = std::max<u64>(sizeof header, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr));
  for (u32 i = 0; i < header.e_shnum && size <= kMaxBytes; ++i) {
    Elf64_Shdr section;
    std::memcpy(&section, start + header.e_shoff + i * sizeof section, sizeof section);
    if (section.sh_type != SHT_NOBITS) size = std::max(size, section.sh_offset + section.sh_size);
  }
  if (size > kMaxBytes) damaged("its sections lie beyond its end");
  return size;
}

/// 0 if the GPU cannot run it. Code for the very processor is best, and code that needs no optional feature.
unsigned rankOf(const Bundle::Member& member, const targets::TargetSpec& gpu) {
  const targets::TargetSpec* target = targets::findGpu(member.processor);
  if (!target || !targets::runsCodeOf(gpu, *target)) return 0;
  const unsigned fit = member.processor == gpu.gpu.processor   ? 3
                       : member.processor.ends_with("generic") ? 1
                                                               : 2;
  return 2 * fit + (member.features.find('+') == std::string_view::npos ? 1 : 0);
}

}  // namespace

Bundle::Bundle(std::string_view bytes) {
  if (bytes.starts_with(kCompressedMagic)) {
    const Frame frame = frameOf(bytes);
    if (frame.plainSize > kMaxBytes)
      badInput("the bundle holds ", frame.plainSize, " bytes; the limit is ", kMaxBytes);
    plain_ = std::make_unique_for_overwrite<char[]>(frame.plainSize);
    const std::size_t size =
        ZSTD_decompress(plain_.get(), frame.plainSize, frame.bytes.data(), frame.bytes.size());
    if (ZSTD_isError(size)) damaged(cat("the bundle cannot be decompressed: ", ZSTD_getErrorName(size)));
    bytes = {plain_.get(), size};
  }
  if (!bytes.starts_with(kPlainMagic)) damaged("it holds no bundle");
  for (const auto& [id, file] : entriesOf(bytes)) {
    if (!isElf(file) || id.starts_with("host-")) continue;
    // As in `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    const std::string_view target = id.substr(std::min(id.find("gfx"), id.size()));
    const std::string_view processor = target.substr(0, target.find(':'));
    members_.push_back({processor, target.substr(processor.size()), file});
  }
}

const Bundle::Member* Bundle::memberFor(const targets::TargetSpec& gpu) const {
  const auto best = std::ranges::max_element(members_, {}, [&](const Member& it) { return rankOf(it, gpu); });
  return best != members_.end() && rankOf(*best, gpu) != 0 ? &*best : nullptr;
}

bool isBundle(std::string_view bytes) {
  return bytes.starts_with(kPlainMagic) || bytes.starts_with(kCompressedMagic);
}

bool holdsBundles(std::string_view bytes) {
  return isBundle(bytes) || (isElf(bytes) && !fatBinarySection(bytes).empty());
}

Result<std::vector<GpuObject>> readBundles(std::string_view bytes, const std::string& file,
                                           const targets::TargetSpec* wanted, bool keepsLines) try {
  if (isElf(bytes)) bytes = fatBinarySection(bytes);
  std::vector<GpuObject> objects;
  Error error(Error::Kind::BadInput, "the bundle holds no code object");
  while (isBundle(bytes)) {
    const std::string_view first = firstBundle(bytes);
    const Bundle bundle(first);
    const Bundle::Member* best = wanted ? bundle.memberFor(*wanted) : nullptr;
    for (const Bundle::Member& member : best ? std::span(best, 1) : bundle.members()) {
      Result<GpuObject> object =
          holdsBundles(member.bytes) ? error : readGpuObject(member.bytes, file, wanted, keepsLines);
      if (!object) {
        error = object.error();
        continue;
      }
      wanted = objects.emplace_back(*std::move(object)).target;
      break;
    }
    // The linker puts zeros between bundles.
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0', first.size()), bytes.size()));
  }
  if (objects.empty()) throwError(error);
  return objects;
} catch (Failure& failure) {
  failure.error.file = file;
  return failure.error;
}

std::string_view imageAt(const char* start) {
  const std::string_view head(start, strnlen(start, kPlainMagic.size()));
  if (isBundle(head)) return firstBundle({start, kMaxBytes});
  return head.starts_with(ELFMAG "\2") ? std::string_view(start, elfSize(start)) : std::string_view();
}

}  // namespace lockstep::sim::objects
