// Turns the host's return addresses into source lines, by the program's own debug information.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "jit/support/strings.h"
#include "jit/text/line_reader.h"
#include "sim/device/source_names.h"
#include "sim/host/call.h"
#include "sim/wave/source_map.h"

namespace lockstep::sim::host {
namespace {

using Frame = Finding::Frame;

/// Frames in these files are the runtime's, or the way into it.
constexpr std::string_view kOwnLibraries[] = {"liblockstep-", "libamdhip64.", "libhiprtc.", "libOpenCL.",
                                              "libc.so"};

int findNoDebugFile(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/, Dwarf_Addr /*base*/,
                    const char* /*file*/, const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

Dwfl_Module* moduleAt(Dwarf_Addr address) {
  static constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = findNoDebugFile};
  static Dwfl* const process = dwfl_begin(&kCallbacks);
  // Libraries come and go.
  dwfl_report_begin(process);
  dwfl_linux_proc_report(process, getpid());
  dwfl_report_end(process, nullptr, nullptr);
  return dwfl_addrmodule(process, address);
}

u32 numberOf(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string pathOf(Dwarf_Die& unit, const char* file) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  return wave::shortenedPath(!file ? "" : *file == '/' || !folder ? file : cat(folder, '/', file));
}

/// The inlined calls that hold the address, from the outermost.
void findCalls(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die entry;
  for (int status = dwarf_child(&parent, &entry); status == 0; status = dwarf_siblingof(&entry, &entry)) {
    const bool holds = dwarf_haspc(&entry, address) > 0;
    if (holds && dwarf_tag(&entry) == DW_TAG_inlined_subroutine) calls.push_back(entry);
    if (holds || dwarf_tag(&entry) == DW_TAG_namespace) findCalls(entry, address, calls);
  }
}

/// From the innermost. `outermost` is what the symbols alone can tell.
std::vector<Frame> framesAt(Dwfl_Module* module, Dwarf_Addr address, Frame outermost) {
  std::vector<Frame> frames;
  Dwarf_Addr bias = 0;
  // clang writes no table of the units' addresses.
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    Dwarf_Line* row =
        dwarf_haspc(unit, address - bias) > 0 ? dwarf_getsrc_die(unit, address - bias) : nullptr;
    Dwarf_Files* files = nullptr;
    if (!row || dwarf_getsrcfiles(unit, &files, nullptr) != 0) continue;
    int line = 0;
    int column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    Frame frame{"", pathOf(*unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<u32>(line),
                static_cast<u32>(column)};
    std::vector<Dwarf_Die> calls;
    findCalls(*unit, address - bias, calls);
    for (Dwarf_Die& call : std::views::reverse(calls)) {
      const char* name = dwarf_diename(&call);
      frame.function = name ? name : "";
      frames.push_back(frame);
      frame = {"", pathOf(*unit, dwarf_filesrc(files, numberOf(call, DW_AT_call_file), nullptr, nullptr)),
               numberOf(call, DW_AT_call_line), numberOf(call, DW_AT_call_column)};
    }
    frame.function = std::move(outermost.function);
    outermost = std::move(frame);
    break;
  }
  frames.push_back(std::move(outermost));
  return frames;
}

std::string lineOf(const Frame& frame) {
  std::ifstream file(frame.file);
  std::string line;
  for (u32 number = 0; number < frame.line && std::getline(file, line);) ++number;
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  line.erase(line.find_last_not_of(' ') + 1);
  return file ? line.substr(std::min(line.find_first_not_of(' '), line.size())) : "";
}

}  // namespace

Finding::Side CallSite::describe(std::string_view action) const {
  Finding::Side side{
      .file = program_invocation_short_name,
      .action = *function == 0 ? cat(action) : cat(action, action.empty() ? "" : " by ", function)};
  for (void* frame : frames) {
    // A return address lies after its call.
    const Dwarf_Addr address = reinterpret_cast<std::uintptr_t>(frame) - 1;
    Dl_info library{};
    if (dladdr(frame, &library) == 0) continue;
    const std::string_view path = library.dli_fname;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (std::ranges::any_of(kOwnLibraries, [&](std::string_view own) { return name.starts_with(own); }))
      continue;
    Dwfl_Module* module = moduleAt(address);
    if (!module) continue;
    GElf_Off offset = address - reinterpret_cast<std::uintptr_t>(library.dli_fbase);
    GElf_Sym symbol;
    const std::string fromFile = cat(name, '+', Hex{offset});
    const char* found = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    if (side.address.empty()) side.address = found ? cat(found, '+', Hex{offset}) : fromFile;
    for (Frame& it :
         framesAt(module, address, {found ? device::plainName(found) : fromFile, std::string(name)})) {
      // HIP's headers wrap the calls, and clang gives each kernel a stub that launches it.
      const bool isWrapper =
          text::isSystemHeader(it.file) || it.function.find("__device_stub__") != std::string::npos;
      if (!isWrapper || !side.stack.empty()) side.stack.push_back(std::move(it));
    }
    if (found && std::string_view(found) == "main") break;
  }
  const auto lead = std::ranges::find_if(side.stack, [](const Frame& frame) { return frame.line != 0; });
  if (lead == side.stack.end()) return side;
  side.file = lead->file;
  side.line = lead->line;
  side.column = lead->column;
  side.text = lineOf(*lead);
  return side;
}

}  // namespace lockstep::sim::host
