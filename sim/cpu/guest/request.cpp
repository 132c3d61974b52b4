#include "sim/cpu/guest/request.h"

#include <algorithm>
#include <cstring>

#include "jit/support/strings.h"

namespace lockstep::sim::guest {
namespace {

[[noreturn]] void badAddress(u64 address) { throw Stop{cat("bad address ", Hex{address})}; }

}  // namespace

std::span<u8> Request::bytes(u64 address, u64 size, bool writes) const {
  if (size == 0) return {};
  const u64 room = machine_.accessibleBytes(address, writes);
  if (size > room) badAddress(address + room);
  return {machine_.at(address), size};
}

std::string Request::text(u64 address, u64 limit) const {
  const u64 room = std::min(machine_.accessibleBytes(address, false), limit);
  const char* start = room != 0 ? reinterpret_cast<const char*>(machine_.at(address)) : "";
  const u64 length = strnlen(start, room);
  if (length == room && room != limit) badAddress(address + room);
  return {start, length};
}

void Request::putText(u64 address, std::string_view text) const {
  *std::ranges::copy(text, bytes(address, text.size() + 1, true).begin()).out = 0;
}

Pointer Request::keepText(const std::string& text) const {
  const Result<u64> address = machine_.keepText(text);
  if (!address) throw Stop{address.error().cause};
  return {*address};
}

std::FILE* Request::stream(Pointer file) const {
  const std::array streams = {stdin, stdout, stderr};
  for (std::size_t i = 0; i < streams.size(); ++i) {
    if (file.address == kStreams + i * kStreamBytes) return streams[i];
  }
  throw Stop{cat("bad stream ", Hex{file.address})};
}

u64 Request::loadNumber(u64 address, unsigned size) const {
  bytes(address, size, false);
  return machine_.get(address, size);
}

void Request::storeNumber(u64 address, u64 value, unsigned size) const {
  bytes(address, size, true);
  machine_.put(address, value, size);
}

void Request::copy(std::span<const u8> from, std::span<u8> to) const {
  std::ranges::copy(from, to.begin());
  if (machine_.format().isBigEndian) std::ranges::reverse(to);
}

}  // namespace lockstep::sim::guest
