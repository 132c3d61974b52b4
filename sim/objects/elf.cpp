// The sections of a relocatable file are appended to the image's four, by their flags. A linked file has
// fixed distances, so all that it cannot write becomes the text, and the rest follows as it lies in memory.
#include "sim/objects/elf.h"

#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/objects/addends.h"

namespace lockstep::sim::objects {
namespace {

using isel::SectionId;

constexpr u64 kMaxStoredBytes = u64{1} << 28;
constexpr u64 kMaxZeroedBytes = u64{1} << 31;
constexpr u64 kMaxAlignment = u64{1} << 24;

template <class T>
T* checked(T* result, std::string_view what) {
  if (result == nullptr) damaged(cat(what, " cannot be read: ", elf_errmsg(-1)));
  return result;
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {
    elf_version(EV_CURRENT);
    elf_.reset(checked(elf_memory(bytes_.data(), bytes_.size()), "the header"));
  }

  Object read() {
    readHeader();
    object_.image.isLinked ? keepLayout() : appendSections();
    for (Input& input : inputs_) copy(input);
    const isel::Section& text = object_.image[SectionId::Text];
    addSymbol(
        {.section = SectionId::Text, .binding = isel::Symbol::Binding::Local, .offset = -text.linkedAddress},
        {});
    for (Input& input : inputs_) {
      if (input.header.sh_type == SHT_SYMTAB || input.header.sh_type == SHT_DYNSYM) readSymbols(input);
      if (input.header.sh_type == SHT_NOTE) readNotes(input);
    }
    for (const Input& input : inputs_) {
      if (input.header.sh_type == SHT_REL || input.header.sh_type == SHT_RELA) readRelocations(input);
    }
    return std::move(object_);
  }

 private:
  /// A section of the file, and where it went.
  struct Input {
    bool isLoaded() const { return id != SectionId::Undefined; }

    Elf_Scn* section = nullptr;
    GElf_Shdr header{};
    std::string name;
    SectionId id = SectionId::Undefined;
    u32 extra = kNone;
    u64 offset = 0;
    u32 firstSymbol = 0;  ///< Of a symbol table, in the image.
    u32 symbolCount = 0;
  };

  void readHeader() {
    GElf_Ehdr header;
    checked(gelf_getehdr(elf_.get(), &header), "the header");
    object_.machine = header.e_machine;
    object_.flags = header.e_flags;
    object_.osAbi = header.e_ident[EI_OSABI];
    object_.abiVersion = header.e_ident[EI_ABIVERSION];
    object_.is64Bit = header.e_ident[EI_CLASS] == ELFCLASS64;
    object_.isBigEndian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    object_.image.isLinked = header.e_type != ET_REL;
    std::size_t count = 0;
    std::size_t names = 0;
    if (elf_getshdrnum(elf_.get(), &count) != 0 || count == 0 || elf_getshdrstrndx(elf_.get(), &names) != 0)
      damaged(cat("its section headers, at byte ", header.e_shoff, " of ", bytes_.size(), ", are missing"));
    inputs_.resize(count);
    for (std::size_t i = 1; i < count; ++i) {
      Input& input = inputs_[i];
      input.section = checked(elf_getscn(elf_.get(), i), cat("section ", i));
      checked(gelf_getshdr(input.section, &input.header), cat("section ", i));
      input.name =
          checked(elf_strptr(elf_.get(), names, input.header.sh_name), cat("the name of section ", i));
      classify(input);
    }
  }

  static void classify(Input& input) {
    const GElf_Shdr& header = input.header;
    if ((header.sh_flags & SHF_ALLOC) == 0 || header.sh_type == SHT_NOTE) return;
    if (header.sh_size > kMaxZeroedBytes || header.sh_addr >> 48 != 0)
      damaged(cat("section ", input.name, " is too large"));
    if (header.sh_addralign > kMaxAlignment || !isPowerOfTwo(std::max<u64>(header.sh_addralign, 1)))
      damaged(cat("section ", input.name, " has the alignment ", header.sh_addralign));
    if (header.sh_type == SHT_NOBITS) {
      input.id = SectionId::Zeroed;
    } else if ((header.sh_flags & SHF_WRITE) != 0) {
      input.id = SectionId::Data;
    } else {
      input.id = (header.sh_flags & SHF_EXECINSTR) != 0 ? SectionId::Text : SectionId::ReadOnly;
    }
  }

  void reserve(Input& input, u64 offset) {
    isel::Section& section = object_.image[input.id];
    input.offset = offset;
    section.size = offset + input.header.sh_size;
    section.alignment = std::max(section.alignment, input.header.sh_addralign);
    if (section.size > (input.id == SectionId::Zeroed ? kMaxZeroedBytes : kMaxStoredBytes))
      damaged(cat("section ", input.name, " is too large"));
  }

  void appendSections() {
    for (Input& input : inputs_) {
      if (input.isLoaded())
        reserve(input, alignUp(object_.image[input.id].size, std::max<u64>(input.header.sh_addralign, 1)));
    }
  }

  void keepLayout() {
    u64 dataEnd = 0;
    for (const Input& input : inputs_) {
      if (input.id == SectionId::Data)
        dataEnd = std::max(dataEnd, input.header.sh_addr + input.header.sh_size);
    }
    u64 end = 0;
    SectionId last = SectionId::Text;
    for (Input& input : inputs_) {
      if (input.header.sh_size == 0) input.id = SectionId::Undefined;
      if (!input.isLoaded()) continue;
      const u64 address = input.header.sh_addr;
      if (input.id == SectionId::ReadOnly) input.id = SectionId::Text;
      if (input.id == SectionId::Zeroed && address < dataEnd) input.id = SectionId::Data;
      if (address < end || input.id < last)
        damaged(cat("section ", input.name, " is out of order in memory"));
      isel::Section& section = object_.image[input.id];
      if (section.size == 0) section.linkedAddress = address;
      reserve(input, address - section.linkedAddress);
      end = address + input.header.sh_size;
      last = input.id;
    }
  }

  void copy(Input& input) {
    const GElf_Shdr& header = input.header;
    if (input.id == SectionId::Zeroed || (!input.isLoaded() && header.sh_type != SHT_PROGBITS)) return;
    if (!input.isLoaded() && (header.sh_flags & SHF_COMPRESSED) != 0) return inflate(input);
    const u64 stored = header.sh_type == SHT_NOBITS ? 0 : header.sh_size;
    if (header.sh_offset > bytes_.size() || stored > bytes_.size() - header.sh_offset)
      damaged(cat("section ", input.name, ", at byte ", header.sh_offset, ", runs past the end of the file"));
    if (!input.isLoaded()) {
      input.extra = object_.extras.size();
      object_.extras.push_back({input.name, {.size = stored}, static_cast<u32>(elf_ndxscn(input.section))});
    }
    isel::Section& section = sectionOf(input);
    section.bytes.resize(section.size);
    std::copy_n(bytes_.data() + header.sh_offset, stored, section.bytes.data() + input.offset);
  }

  /// Leaves the section out if libelf cannot do that.
  void inflate(Input& input) {
    GElf_Chdr packed;
    if (gelf_getchdr(input.section, &packed) == nullptr || packed.ch_size > kMaxStoredBytes ||
        elf_compress(input.section, 0, 0) < 0)
      return;
    const Elf_Data* data = checked(elf_getdata(input.section, nullptr), cat("section ", input.name));
    const auto* bytes = static_cast<const u8*>(data->d_buf);
    input.header.sh_size = data->d_size;
    input.extra = object_.extras.size();
    object_.extras.push_back({input.name,
                              {.bytes = {bytes, bytes + data->d_size}, .size = data->d_size},
                              static_cast<u32>(elf_ndxscn(input.section))});
  }

  isel::Section& sectionOf(const Input& input) {
    return input.isLoaded() ? object_.image[input.id] : object_.extras[input.extra].section;
  }

  const Input& inputAt(std::size_t index, std::string_view user) const {
    if (index >= inputs_.size()) damaged(cat(user, " names section ", index, " of ", inputs_.size()));
    return inputs_[index];
  }

  void addSymbol(isel::Symbol symbol, Object::RawSymbol raw) {
    object_.image.symbols.push_back(std::move(symbol));
    object_.rawSymbols.push_back(raw);
  }

  void define(isel::Symbol& symbol, const GElf_Sym& raw) {
    if (raw.st_shndx == SHN_COMMON) {
      Input common{.header = {.sh_type = SHT_NOBITS,
                              .sh_flags = SHF_ALLOC,
                              .sh_size = raw.st_size,
                              .sh_addralign = raw.st_value},
                   .name = symbol.name};
      classify(common);
      reserve(common, alignUp(object_.image[common.id].size, std::max<u64>(raw.st_value, 1)));
      symbol.section = common.id;
      symbol.offset = common.offset;
    } else if (raw.st_shndx < SHN_LORESERVE) {
      const Input& home = inputAt(raw.st_shndx, cat("symbol ", symbol.name));
      if (!home.isLoaded()) return;
      const u64 within = raw.st_value - (object_.image.isLinked ? home.header.sh_addr : 0);
      // A linker's own symbols, which have no size, may lie anywhere.
      if (within > home.header.sh_size && object_.image.isLinked && raw.st_size == 0) return;
      if (within > home.header.sh_size || raw.st_size > home.header.sh_size - within)
        damaged(cat("symbol ", symbol.name, " lies outside section ", home.name));
      symbol.section = home.id;
      symbol.offset = home.offset + within;
    }
  }

  void readSymbols(Input& table) {
    Elf_Data* data = checked(elf_getdata(table.section, nullptr), cat("section ", table.name));
    table.firstSymbol = object_.image.symbols.size() - 1;
    GElf_Sym raw;
    for (int i = 1; gelf_getsym(data, i, &raw) != nullptr; ++i) {
      using Binding = isel::Symbol::Binding;
      const unsigned binding = GELF_ST_BIND(raw.st_info);
      isel::Symbol symbol{.name = checked(elf_strptr(elf_.get(), table.header.sh_link, raw.st_name),
                                          cat("the name of symbol ", i)),
                          .binding = binding == STB_LOCAL  ? Binding::Local
                                     : binding == STB_WEAK ? Binding::Weak
                                                           : Binding::Global,
                          .isFunction = GELF_ST_TYPE(raw.st_info) == STT_FUNC,
                          .size = raw.st_size};
      define(symbol, raw);
      addSymbol(std::move(symbol), {static_cast<u8>(GELF_ST_TYPE(raw.st_info)), raw.st_shndx, raw.st_value,
                                    GELF_ST_VISIBILITY(raw.st_other) == STV_PROTECTED});
      table.symbolCount = i;
    }
  }

  void readNotes(const Input& input) {
    Elf_Data* data = checked(elf_getdata(input.section, nullptr), cat("section ", input.name));
    const auto* bytes = static_cast<const char*>(data->d_buf);
    GElf_Nhdr note;
    std::size_t owner = 0;
    std::size_t body = 0;
    for (std::size_t at = gelf_getnote(data, 0, &note, &owner, &body); at != 0;
         at = gelf_getnote(data, at, &note, &owner, &body))
      object_.notes.push_back({{bytes + owner, strnlen(bytes + owner, note.n_namesz)},
                               note.n_type,
                               {bytes + body, bytes + body + note.n_descsz}});
  }

  /// Null if it patches a section that was left out, or asks a dynamic linker for a copy.
  const Input* patchedBy(const Input& table, u64 address) const {
    if (!object_.image.isLinked) {
      const Input& target = inputAt(table.header.sh_info, table.name);
      return target.isLoaded() || target.extra != kNone ? &target : nullptr;
    }
    for (const Input& input : inputs_) {
      if (input.isLoaded() && address - input.header.sh_addr < input.header.sh_size)
        return input.id == SectionId::Zeroed ? nullptr : &input;
    }
    damaged(
        cat("a relocation in ", table.name, " patches address ", Hex{address}, ", which is in no section"));
  }

  static bool readEntry(const Input& table, Elf_Data* data, int index, GElf_Rela& entry) {
    if (table.header.sh_type == SHT_RELA) return gelf_getrela(data, index, &entry) != nullptr;
    GElf_Rel plain{};
    const bool exists = gelf_getrel(data, index, &plain) != nullptr;
    entry = {plain.r_offset, plain.r_info, 0};
    return exists;
  }

  void readRelocations(const Input& table) {
    // Those that a linker has applied may still be listed.
    if (object_.image.isLinked && !table.isLoaded()) return;
    Elf_Data* data = checked(elf_getdata(table.section, nullptr), cat("section ", table.name));
    const Input& symbols = inputAt(table.header.sh_link, table.name);
    std::vector<isel::Relocation> run;  // Neighbours that patch one section.
    const Input* target = nullptr;
    const auto flush = [&] {
      if (run.empty()) return;
      isel::Section& section = sectionOf(*target);
      if (table.header.sh_type == SHT_REL) extractAddends(object_, run, section.bytes);
      section.relocations.insert(section.relocations.end(), run.begin(), run.end());
      run.clear();
    };
    GElf_Rela entry;
    for (int i = 0; readEntry(table, data, i, entry); ++i) {
      // Little-endian MIPS64 has the symbol first, and then up to three types as bytes.
      if (object_.machine == EM_MIPS && object_.is64Bit && !object_.isBigEndian)
        entry.r_info = entry.r_info << 32 | __builtin_bswap32(entry.r_info >> 32);
      const auto type = static_cast<u32>(GELF_R_TYPE(entry.r_info));
      const auto symbol = static_cast<u32>(GELF_R_SYM(entry.r_info));
      const Input* patched = type == 0 ? nullptr : patchedBy(table, entry.r_offset);
      if (patched == nullptr) continue;
      if (patched != target) flush();
      target = patched;
      const u64 within = entry.r_offset - (object_.image.isLinked ? target->header.sh_addr : 0);
      if (target->id == SectionId::Zeroed || within > target->header.sh_size ||
          patchedBytes(object_.machine, type) > target->header.sh_size - within)
        damaged(cat("relocation ", i, " of ", table.name, " lies outside section ", target->name));
      if (symbol > symbols.symbolCount)
        damaged(
            cat("relocation ", i, " of ", table.name, " names symbol ", symbol, ", which does not exist"));
      run.push_back(
          {target->offset + within, type, symbol == 0 ? 0 : symbols.firstSymbol + symbol, entry.r_addend});
    }
    flush();
  }

  std::string bytes_;  // libelf wants to be able to write them.
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::vector<Input> inputs_;
  Object object_;
};

}  // namespace

const isel::Section* Object::extra(std::string_view name) const {
  const auto found = std::ranges::find(extras, name, &Extra::name);
  return found == extras.end() ? nullptr : &found->section;
}

bool isElf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

void damaged(std::string cause) { badInput("the object file is damaged: " + std::move(cause)); }

Result<Object> readObject(std::string_view bytes, const std::string& file) {
  try {
    return Reader(bytes).read();
  } catch (Failure& failure) {
    failure.error.file = file;
    return failure.error;
  }
}

}  // namespace lockstep::sim::objects
