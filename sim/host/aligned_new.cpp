// Each launch allocates its waves' registers, which are aligned. glibc before 2.38 never reuses such a block
// for the same request once something small has settled beside it, so a program's memory would grow with
// every launch. The libraries keep these to themselves.
#include <cstdint>
#include <new>

/// The start of the whole block is kept just before the aligned part.
void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto step = static_cast<std::size_t>(alignment);
  char* block = static_cast<char*>(operator new(size + sizeof(char*) + step));
  char* start = block + sizeof(char*);
  start += -reinterpret_cast<std::uintptr_t>(start) % step;
  reinterpret_cast<char**>(start)[-1] = block;
  return start;
}

void operator delete(void* start, std::align_val_t /*alignment*/) noexcept {
  if (start) operator delete(static_cast<char**>(start)[-1]);
}

void operator delete(void* start, std::size_t /*size*/, std::align_val_t alignment) noexcept {
  operator delete(start, alignment);
}
