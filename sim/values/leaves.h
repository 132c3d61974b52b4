#pragma once

#include <functional>

#include "lockstep/error.h"
#include "sim/reference/integer.h"
#include "sim/reference/interpreter.h"

namespace lockstep::values {

using reference::Buffer;
using reference::Call;
using reference::Contents;
using reference::Integer;
using reference::Openness;
using reference::Place;
using reference::StoredAddress;

/// Where one scalar, or one lane of a vector, lies in memory.
struct Leaf {
  ir::Type type;
  u64 offset = 0;  ///< Of the bytes that hold its first to its last bit,
  u32 size = 0;
  u32 shift = 0;  ///< and its place in the integer that they form.
  u32 bits = 0;
};

/// A module under one data layout.
class Setting {
 public:
  Setting(const ir::Module& module, ir::DataLayout data, reference::Platform platform = {});
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

  Leaf leafOf(ir::Type scalarOrVector, u64 offset, unsigned lane = 0) const;
  void forEachLeaf(ir::Type type, u64 offset, const std::function<void(const Leaf&)>& visit) const;
  /// The elements of a buffer of `size` bytes.
  void forEachElement(ir::Type element, u64 size, const std::function<void(const Leaf&)>& visit) const;
  Integer read(std::span<const u8> bytes, const Leaf& leaf) const;
  void write(std::span<u8> bytes, const Leaf& leaf, const Integer& value) const;
  /// Makes the leaf undef or poison.
  void open(Contents& contents, const Leaf& leaf, Openness why) const;
  /// Zeroes, of the size of `type`.
  Contents blank(ir::Type type) const;
  /// The address space in which `place` lies.
  unsigned spaceOf(const Call& call, Place place) const;
  /// Why no input can be made for `function`, if none can.
  std::string obstacleTo(const ir::Function& function) const;

  const ir::Module& module;
  const ir::DataLayout data;
  const ir::TypeLayout layout;
  /// Enough for every access that the module makes.
  const u64 bufferAlignment;
  const reference::Platform platform;
  /// Whether invented pointers may share a buffer.
  bool allowsAliasing = true;
  /// Whether another module is held to this one in the reference, so that plans get their `variations`.
  bool wantsVariations = false;
};

/// The layout in which `-t ref` runs: the module's own, or else that of x86-64.
ir::DataLayout referenceLayout(const ir::Module& module);

inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kLocalSpace = 3;
inline constexpr unsigned kPrivateSpace = 5;

/// Fills memory that a call must not write, so that a store of zero shows there too.
inline constexpr u8 kPattern = 0xa5;

inline constexpr u64 kMaxBufferBytes = u64{16} << 20;
inline constexpr u64 kMaxValueBytes = u64{1} << 20;

}  // namespace lockstep::values
