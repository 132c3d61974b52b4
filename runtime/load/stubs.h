#pragma once

#include <array>
#include <atomic>

#include "isel/image/image.h"

/// A stub stands for a function whose code may change: it jumps through a pointer in the image's data.
namespace lockstep::runtime::stubs {

/// `jmp *pointer(%rip)`. Its last four bytes take a relocation.
inline constexpr std::array<u8, 6> kJump{0xff, 0x25};

std::atomic_ref<u64> destinationOf(u64 stub);
/// Makes the function's symbol a stub that leads to its code.
void insert(isel::Image& image, u32 symbol);

}  // namespace lockstep::runtime::stubs
