// llc packs a kernel's local variables into one block, and its DWARF then gives them no address. The packing
// follows from their sizes, so it is done again here, and believed if it gives the block's size.
#include "sim/objects/dwarf_variables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <tuple>

namespace lockstep::sim::objects {
namespace {

using Variables = std::vector<isel::LocalVariable>;

constexpr unsigned kMaxNesting = 256;
constexpr u64 kMaxSize = 1 << 20;
constexpr std::size_t kMaxLocalVariables = 256;
constexpr u32 kLargestAlignment = 16;

bool typeOf(Dwarf_Die& entry, Dwarf_Die& type) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) != nullptr;
}

/// Whether it may ask for more alignment than llc gives to any large variable.
bool mayBeOveraligned(Dwarf_Die variable) {
  Dwarf_Die type = variable;
  for (unsigned depth = 0; depth < kMaxNesting; ++depth) {
    Dwarf_Attribute attribute;
    Dwarf_Word bytes = 0;
    if (dwarf_formudata(dwarf_attr(&type, DW_AT_alignment, &attribute), &bytes) == 0 &&
        bytes > kLargestAlignment)
      return true;
    const bool isElement =
        dwarf_hasattr(&type, DW_AT_GNU_vector) != 0 || dwarf_tag(&type) == DW_TAG_structure_type;
    if (isElement)
      return dwarf_aggregate_size(&type, &bytes) != 0 || bytes % (u64{2} * kLargestAlignment) == 0;
    if (dwarf_tag(&type) == DW_TAG_pointer_type || !typeOf(type, type)) return false;
  }
  return true;
}

void addVariable(Dwarf_Die& entry, FunctionVariables& function) {
  Dwarf_Attribute attribute;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  Dwarf_Die type;
  Dwarf_Word size = 0;
  const char* name = dwarf_diename(&entry);
  // An address, the number of its space, a swap and a load from that space.
  if (dwarf_getlocation(dwarf_attr(&entry, DW_AT_location, &attribute), &steps, &count) != 0 || count != 4 ||
      name == nullptr || !typeOf(entry, type) || dwarf_aggregate_size(&type, &size) != 0 || size == 0 ||
      size > kMaxSize)
    return;
  if (steps[0].atom == DW_OP_fbreg && steps[0].number < kMaxSize) {
    function.inFrame.push_back({name, static_cast<u32>(steps[0].number), static_cast<u32>(size)});
  } else if (steps[1].atom == DW_OP_lit2) {
    function.local.push_back({name, 0, mayBeOveraligned(entry) ? 0 : static_cast<u32>(size)});
  }
}

void walk(Dwarf_Die parent, unsigned depth, std::size_t owner, std::vector<FunctionVariables>& functions) {
  Dwarf_Die entry;
  for (int status = dwarf_child(&parent, &entry); status == 0 && depth < kMaxNesting;
       status = dwarf_siblingof(&entry, &entry)) {
    const bool isFunction = dwarf_tag(&entry) == DW_TAG_subprogram;
    if (isFunction) {
      FunctionVariables& function = functions.emplace_back();
      dwarf_lowpc(&entry, &function.start);
      dwarf_highpc(&entry, &function.end);
    }
    if (dwarf_tag(&entry) == DW_TAG_variable && owner < functions.size())
      addVariable(entry, functions[owner]);
    walk(entry, depth + 1, isFunction ? functions.size() - 1 : owner, functions);
  }
}

/// Next comes what needs the least padding; of those the most aligned, and of those the largest.
Variables packed(Variables rest, u32 blockSize) {
  Variables placed;
  u32 end = 0;
  const auto alignmentOf = [](const isel::LocalVariable& it) {
    return std::min(std::bit_ceil(it.size), kLargestAlignment);
  };
  while (!rest.empty()) {
    const auto next = std::ranges::min_element(rest, {}, [&](const isel::LocalVariable& it) {
      return std::tuple(alignUp(end, alignmentOf(it)), ~alignmentOf(it), ~it.size, std::string_view(it.name));
    });
    if (next->size == 0 || placed.size() == kMaxLocalVariables) return {};
    next->address = alignUp(end, alignmentOf(*next));
    end = next->address + next->size;
    placed.push_back(*next);
    rest.erase(next);
  }
  return end == blockSize ? placed : Variables();
}

/// Variables whose lives do not meet may share their place.
Variables withoutOverlaps(Variables all) {
  std::ranges::sort(all, {}, &isel::LocalVariable::address);
  Variables kept;
  u32 end = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const u32 own = all[i].address + all[i].size;
    if (all[i].address >= end && (i + 1 == all.size() || own <= all[i + 1].address)) kept.push_back(all[i]);
    end = std::max(end, own);
  }
  return kept;
}

}  // namespace

std::vector<FunctionVariables> readVariables(Dwarf* dwarf) {
  std::vector<FunctionVariables> functions;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry;
  while (dwarf && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0)
    walk(entry, 0, ~std::size_t{0}, functions);
  return functions;
}

void placeVariables(const std::vector<FunctionVariables>& functions, bool isGcn, isel::Image& image) {
  for (const isel::Symbol& symbol : image.symbols) {
    if (symbol.kernel == kNone) continue;
    const u64 entry = image[isel::SectionId::Text].linkedAddress + symbol.offset;
    const auto found = std::ranges::find_if(
        functions, [&](const FunctionVariables& it) { return it.start <= entry && entry < it.end; });
    if (found == functions.end()) continue;
    isel::KernelInfo& kernel = image.kernels[symbol.kernel];
    // R600 places local variables in the order of their use, and counts a frame in words.
    if (isGcn) kernel.localVariables = packed(found->local, kernel.localBytes);
    Variables inFrame = found->inFrame;
    for (isel::LocalVariable& variable : inFrame) variable.address *= isGcn ? 1 : 4;
    kernel.privateVariables = withoutOverlaps(std::move(inFrame));
  }
}

}  // namespace lockstep::sim::objects
