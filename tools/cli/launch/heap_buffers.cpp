#include "tools/cli/launch/heap_buffers.h"

#include <algorithm>
#include <utility>

#include "jit/support/bytes.h"
#include "jit/support/failure.h"

namespace lockstep::cli {

HeapBuffers::HeapBuffers(sim::device::Device& device, const ir::Function& function, values::Call& call)
    : device_(device) {
  const auto addTargets = [&](const values::Contents& contents) {
    for (const values::StoredAddress& pointer : contents.addresses) {
      if (pointer.place.kind != values::Place::Kind::Buffer ||
          call.buffers[pointer.place.index].addressSpace == values::kLocalSpace)
        badInput("a pointer inside a struct or a buffer must point to a buffer in global memory");
      placed_[pointer.place.index];
    }
  };
  for (u32 i = 0; i < call.arguments.size(); ++i) {
    if (!function.params[i].type.isPointer()) addTargets(call.arguments[i]);
  }
  for (u32 i = 0; i < call.buffers.size(); ++i) {
    const values::Contents& contents = call.buffers[i].contents;
    if (call.buffers[i].addressSpace == values::kLocalSpace) continue;
    addTargets(contents);
    if (!contents.addresses.empty() || !contents.unspecified.empty()) placed_[i];
  }
  for (auto& [index, placed] : placed_) {
    placed.size = call.buffers[index].contents.bytes.size();
    placed.address =
        device.allocate(placed.size, call.buffers[index].name, sim::device::Device::Contents::Unset);
  }
  for (auto& [index, placed] : placed_) {
    values::Contents contents = std::exchange(call.buffers[index].contents, {});
    placed.pointers = contents.addresses;
    resolve(contents);
    for (u64 start = 0, end = 0; start < placed.size; start = end + 1) {
      for (end = start; end < placed.size && contents.openBitsAt(end) == 0;) ++end;
      device.write(placed.address + start, std::span(contents.bytes).subspan(start, end - start));
    }
    placed.hash = hashOf(placed);
    placed.firstUnset = device.firstUnset(placed.address, placed.size);
  }
  for (u32 i = 0; i < call.arguments.size(); ++i) {
    if (!function.params[i].type.isPointer()) resolve(call.arguments[i]);
  }
}

u64 HeapBuffers::valueOf(const values::StoredAddress& pointer) const {
  return placed_.at(pointer.place.index).address + pointer.displacement;
}

void HeapBuffers::resolve(values::Contents& contents) const {
  for (const values::StoredAddress& pointer : std::exchange(contents.addresses, {}))
    storeNumber(&contents.bytes[pointer.offset], valueOf(pointer), pointer.size, false);
}

std::size_t HeapBuffers::hashOf(const Placed& placed) const {
  const std::span<const u8> bytes = device_.view(placed.address, placed.size, false);
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::optional<u64> HeapBuffers::addressOf(u32 buffer) const {
  const auto found = placed_.find(buffer);
  return found == placed_.end() ? std::nullopt : std::optional(found->second.address);
}

values::Contents HeapBuffers::read(u32 buffer) const {
  const Placed& placed = placed_.at(buffer);
  values::Contents contents{.bytes = std::vector<u8>(placed.size)};
  device_.read(placed.address, contents.bytes);
  std::ranges::copy_if(placed.pointers, std::back_inserter(contents.addresses),
                       [&](const values::StoredAddress& it) {
                         return loadNumber(&contents.bytes[it.offset], it.size, false) == valueOf(it);
                       });
  return contents;
}

bool HeapBuffers::hasChanged(u32 buffer) const {
  const Placed& placed = placed_.at(buffer);
  return hashOf(placed) != placed.hash ||
         device_.firstUnset(placed.address, placed.size) != placed.firstUnset;
}

}  // namespace lockstep::cli
