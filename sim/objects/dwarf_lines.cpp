#include "sim/objects/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>
#include <memory>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "sim/objects/addends.h"
#include "sim/objects/dwarf_scopes.h"

namespace lockstep::sim::objects {
namespace {

/// libdw knows no relocation of a GPU. Afterwards, addresses are offsets in the image's text.
void relocate(Elf* elf, const Object& object) {
  for (const Object::Extra& extra : object.extras) {
    Elf_Scn* section = elf_getscn(elf, extra.index);
    elf_compress(section, 0, 0);
    const Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr || data->d_size != extra.section.size) continue;
    for (const isel::Relocation& relocation : extra.section.relocations) {
      const isel::Symbol& symbol = object.image.symbols[relocation.symbol];
      const u64 value = symbol.section == isel::SectionId::Undefined
                            ? object.rawSymbols[relocation.symbol].value
                            : symbol.offset;
      storeNumber(static_cast<u8*>(data->d_buf) + relocation.offset, value + relocation.addend,
                  patchedBytes(object.machine, relocation.type), object.isBigEndian);
    }
  }
}

/// Adds the unit's debug information, and its files to the image's.
void readUnit(Dwarf_Die unit, Object& object) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  std::vector<std::string>& files = object.image.sourceFiles;
  std::map<const char*, u32> numbers;
  const auto fileNamed = [&](const char* name) {
    const auto [known, isNew] = numbers.try_emplace(name);
    if (!isNew) return known->second;
    const std::string_view given = name != nullptr ? name : "";
    const std::string path =
        given.starts_with('/') || !folder || *folder == 0 ? cat(given) : cat(folder, '/', given);
    known->second = std::ranges::find(files, path) - files.begin();
    if (known->second == files.size()) files.push_back(path);
    return known->second;
  };
  readScopes(unit, fileNamed, object.image[isel::SectionId::Text].linkedAddress, object.debug);
}

}  // namespace

std::vector<FunctionVariables> readLines(std::string_view bytes, Object& object) {
  std::string copy(bytes);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(copy.data(), copy.size()), elf_end);
  if (!object.image.isLinked) relocate(elf.get(), object);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr),
                                                      dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0)
    readUnit(entry, object);
  object.image.lines = wave::linesOf(object.debug, object.image.sourceFiles);
  return readVariables(dwarf.get());
}

}  // namespace lockstep::sim::objects
