#include "runtime/load/stubs.h"

#include <elf.h>

#include "jit/support/bytes.h"

namespace lockstep::runtime::stubs {

std::atomic_ref<u64> destinationOf(u64 stub) {
  const i32 distance = static_cast<i32>(loadNumber(std::bit_cast<const u8*>(stub + 2), 4, false));
  return std::atomic_ref(*std::bit_cast<u64*>(stub + kJump.size() + distance));
}

void insert(isel::Image& image, u32 symbol) {
  isel::Section& text = image[isel::SectionId::Text];
  isel::Section& data = image[isel::SectionId::Data];
  // gdb and perf still know the code by its name.
  const u32 body = image.symbols.size();
  image.symbols.push_back(isel::Symbol(image.symbols[symbol]));
  image.symbols[body].binding = isel::Symbol::Binding::Local;

  const u32 pointer = image.symbols.size();
  const u64 place = alignUp(data.size, 8);
  image.symbols.push_back({.name = ".Lstub",
                           .section = isel::SectionId::Data,
                           .binding = isel::Symbol::Binding::Local,
                           .offset = place});
  data.bytes.resize(data.size = place + 8);
  data.alignment = std::max<u64>(data.alignment, 8);
  data.relocations.push_back({place, R_X86_64_64, body, 0});

  // A C++ pointer to a member function needs an even address.
  text.bytes.resize(alignUp(text.size, 16), 0xcc);
  image.symbols[symbol].offset = text.bytes.size();
  image.symbols[symbol].size = 0;
  text.relocations.push_back({text.bytes.size() + 2, R_X86_64_PC32, pointer, -4});
  text.bytes.insert(text.bytes.end(), kJump.begin(), kJump.end());
  text.size = text.bytes.size();
}

}  // namespace lockstep::runtime::stubs
