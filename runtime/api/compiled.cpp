// Only this very build reads what it wrote, so numbers and plain structures are copied as they lie in memory.
// The bindings name every member, and so a new one does not compile until it is stored too.
#include "runtime/api/compiled.h"

#include <cstring>
#include <tuple>

namespace lockstep::runtime {
namespace {

auto membersOf(Error& it) {
  auto& [kind, cause, file, line, column, sourceLine] = it;
  return std::tie(kind, cause, file, line, column, sourceLine);
}

auto membersOf(isel::Section& it) {
  auto& [bytes, size, alignment, relocations, linkedAddress] = it;
  return std::tie(bytes, size, alignment, relocations, linkedAddress);
}

auto membersOf(isel::Symbol& it) {
  auto& [name, section, binding, isFunction, isThreadLocal, isIfunc, visibility, offset, size, kernel,
         refusal] = it;
  return std::tie(name, section, binding, isFunction, isThreadLocal, isIfunc, visibility, offset, size,
                  kernel, refusal);
}

auto membersOf(isel::Refusal& it) {
  auto& [name, error] = it;
  return std::tie(name, error);
}

/// What is left out belongs to objects, listings and GPUs.
auto membersOf(isel::Image& it) {
  auto& [sections, named, frames, lines, sourceFiles, symbols, kernels, kernelAbi, codeObjectVersion,
         refusals, isLinked, constructors, destructors, assembly] = it;
  return std::tie(sections, frames, lines, sourceFiles, symbols, refusals, constructors.entries,
                  destructors.entries);
}

auto membersOf(Compiled::Definition& it) {
  auto& [symbol, refusal, type, isFunction, isConstant, isLocal] = it;
  return std::tie(symbol, refusal, type, isFunction, isConstant, isLocal);
}

auto membersOf(Compiled::Assumption& it) {
  auto& [name, wasResolved, answer] = it;
  return std::tie(name, wasResolved, answer);
}

auto membersOf(Compiled& it) {
  auto& [image, definitions, assumptions, hasDroppedFunctions] = it;
  return std::tie(image, definitions, assumptions, hasDroppedFunctions);
}

struct Writer {
  void copy(void* place, u64 size) { bytes.append(static_cast<const char*>(place), size); }
  template <class List>
  void count(List& list) {
    u64 size = list.size();
    copy(&size, sizeof size);
  }

  std::string bytes;
};

struct Reader {
  void copy(void* place, u64 size) {
    isWhole &= size <= rest.size();
    if (!isWhole) return;
    rest.remove_prefix(rest.copy(static_cast<char*>(place), size));
  }
  template <class List>
  void count(List& list) {
    u64 size = 0;
    copy(&size, sizeof size);
    isWhole &= size <= rest.size();
    if (!isWhole) return;
    if constexpr (std::is_same_v<typename List::value_type, isel::Refusal>) {
      list.resize(size, {"", Error(Error::Kind::Internal, "")});
    } else {
      list.resize(size);
    }
  }

  std::string_view rest;
  bool isWhole = true;
};

template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    archive.copy(&value, sizeof value);
  } else if constexpr (requires { value.data(); }) {
    if constexpr (requires { value.clear(); }) archive.count(value);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      archive.copy(value.data(), value.size() * sizeof value[0]);
    } else {
      for (auto& element : value) transfer(archive, element);
    }
  } else {
    std::apply([&](auto&... members) { (transfer(archive, members), ...); }, membersOf(value));
  }
}

}  // namespace

std::string Compiled::toBytes() const {
  Writer writer;
  transfer(writer, const_cast<Compiled&>(*this));
  return std::move(writer.bytes);
}

std::optional<Compiled> Compiled::fromBytes(std::string_view bytes) {
  Reader reader{bytes};
  Compiled compiled;
  transfer(reader, compiled);
  if (!reader.isWhole || !reader.rest.empty()) return std::nullopt;
  return compiled;
}

}  // namespace lockstep::runtime
