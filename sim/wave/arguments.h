#pragma once

#include "sim/wave/gpu.h"

namespace lockstep::sim::wave {

/// Where each of a launch's arguments goes, and which hidden ones go with them.
struct ArgumentLayout {
  std::vector<isel::KernelArgument> own;
  std::vector<isel::KernelArgument> hidden;
  u32 size = 0;
};

/// Throws a Failure that names the first argument that does not suit its parameter.
void checkArguments(std::span<const isel::KernelArgument> parameters, const Launch& launch);

/// Follows the kernel's list, or else its ABI's rule. Throws a Failure that names an argument that is wrong.
ArgumentLayout layOutArguments(const isel::KernelInfo& kernel, const Launch& launch, unsigned pointerBytes);

/// The bytes of the argument segment. `pointers` has the address of each argument that is not a value.
std::vector<u8> fillArguments(const ArgumentLayout& layout, const Launch& launch,
                              std::span<const u64> pointers, u64 queue, const ServiceAddresses& services);

/// HSA's dispatch packet, and its queue as far as kernels read it.
std::vector<u8> makePacket(const Grid& grid, const KernelStart& start, u32 localBytes);
std::vector<u8> makeQueue();

}  // namespace lockstep::sim::wave
