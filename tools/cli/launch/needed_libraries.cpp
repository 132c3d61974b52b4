#include "tools/cli/launch/needed_libraries.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <cstdlib>

#include "jit/support/strings.h"

namespace lockstep::cli {
namespace {

int openProgram(const std::string& program) {
  const char* path = std::getenv("PATH");
  if (program.find('/') != std::string::npos || !path) return open(program.c_str(), O_RDONLY | O_CLOEXEC);
  for (const std::string_view folder : split(path, ":")) {
    if (const int file = open(cat(folder, '/', program).c_str(), O_RDONLY | O_CLOEXEC); file >= 0)
      return file;
  }
  return -1;
}

}  // namespace

std::vector<std::string> librariesBehindRpath(const std::string& program) {
  std::vector<std::string> names;
  bool hasRpath = false;
  const int file = openProgram(program);
  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(file, ELF_C_READ_MMAP, nullptr);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNAMIC) continue;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry) != nullptr; ++i) {
      hasRpath |= entry.d_tag == DT_RPATH;
      if (const char* name =
              entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : nullptr)
        names.emplace_back(name);
    }
  }
  elf_end(elf);
  close(file);
  return hasRpath ? names : std::vector<std::string>();
}

}  // namespace lockstep::cli
