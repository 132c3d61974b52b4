#include "sim/objects/amdgpu_metadata.h"

#include <msgpack.h>

#include <algorithm>
#include <memory>

#include "jit/support/strings.h"
#include "sim/objects/elf.h"

namespace lockstep::sim::objects {
namespace {

using Kind = isel::KernelArgument::Kind;

/// A value of the note. What is absent reads as empty or zero.
class Node {
 public:
  Node(const msgpack_object* object, std::string_view key) : object_(object), key_(key) {}

  Node operator[](std::string_view key) const {
    if (!is(MSGPACK_OBJECT_MAP)) return {nullptr, key};
    for (const msgpack_object_kv& entry : std::span(object_->via.map.ptr, object_->via.map.size)) {
      if (Node(&entry.key, key_).text() == key) return {&entry.val, key};
    }
    return {nullptr, key};
  }

  std::vector<Node> items() const {
    std::vector<Node> items;
    for (u32 i = 0; is(MSGPACK_OBJECT_ARRAY) && i < object_->via.array.size; ++i)
      items.emplace_back(&object_->via.array.ptr[i], key_);
    return items;
  }

  std::string_view text() const {
    return is(MSGPACK_OBJECT_STR) ? std::string_view(object_->via.str.ptr, object_->via.str.size) : "";
  }
  u32 number() const {
    return is(MSGPACK_OBJECT_POSITIVE_INTEGER) ? std::min<u64>(object_->via.u64, ~u32{0}) : 0;
  }

 private:
  bool is(msgpack_object_type type) const {
    if (object_ && object_->type != type) damaged(cat("in its metadata, ", key_, " has the wrong type"));
    return object_ != nullptr;
  }

  const msgpack_object* object_;
  std::string_view key_;
};

isel::KernelArgument argumentOf(const Node& node) {
  constexpr std::pair<std::string_view, Kind> kKinds[] = {
      {"by_value", Kind::Value},
      {"sampler", Kind::Value},
      {"dynamic_shared_pointer", Kind::LocalPointer},
      {"hidden_block_count", Kind::GroupCount},
      {"hidden_group_size", Kind::GroupSize},
      {"hidden_remainder", Kind::Remainder},
      {"hidden_global_offset", Kind::GlobalOffset},
      {"hidden_grid_dims", Kind::Dimensions},
      {"hidden_dynamic_lds_size", Kind::DynamicLocalBytes},
      {"hidden_shared_base", Kind::LocalAperture},
      {"hidden_private_base", Kind::PrivateAperture},
      {"hidden_queue_ptr", Kind::Queue},
      {"hidden_printf_buffer", Kind::PrintfBuffer},
      {"hidden_hostcall_buffer", Kind::HostcallBuffer},
      {"hidden_heap_v1", Kind::Heap},
      {"hidden_multigrid_sync_arg", Kind::GridSync},
      {"hidden_", Kind::Zero},
      {"", Kind::GlobalPointer}};
  const std::string_view kind = node[".value_kind"].text();
  return {
      .kind = std::ranges::find_if(kKinds, [&](const auto& known) { return kind.starts_with(known.first); })
                  ->second,
      .axis = static_cast<u8>(kind.ends_with("_z")   ? 2
                              : kind.ends_with("_y") ? 1
                                                     : 0),
      .offset = node[".offset"].number(),
      .size = node[".size"].number(),
      .pointeeAlignment = node[".pointee_align"].number(),
      .name = std::string(node[".name"].text()),
      .typeName = std::string(node[".type_name"].text())};
}

}  // namespace

void readMetadata(std::span<const u8> note,
                  const std::map<std::string, isel::KernelInfo*, std::less<>>& kernels) {
  msgpack_unpacked unpacked;
  msgpack_unpacked_init(&unpacked);
  const std::unique_ptr<msgpack_unpacked, void (*)(msgpack_unpacked*)> owner(&unpacked,
                                                                             msgpack_unpacked_destroy);
  std::size_t end = 0;
  if (msgpack_unpack_next(&unpacked, reinterpret_cast<const char*>(note.data()), note.size(), &end) !=
      MSGPACK_UNPACK_SUCCESS)
    damaged(cat("its metadata cannot be read beyond byte ", end));
  const Node root(&unpacked.data, "the root");
  for (const Node& node : root["amdhsa.kernels"].items()) {
    const auto found = kernels.find(node[".symbol"].text());
    if (found == kernels.end())
      damaged(cat("its metadata describes ", node[".symbol"].text(), ", which it does not define"));
    isel::KernelInfo& kernel = *found->second;
    kernel.listsArguments = true;
    for (const Node& argument : node[".args"].items()) kernel.arguments.push_back(argumentOf(argument));
    if (std::ranges::count(kernel.arguments, Kind::PrintfBuffer, &isel::KernelArgument::kind) != 0) {
      for (const Node& format : root["amdhsa.printf"].items())
        kernel.printfFormats.emplace_back(format.text());
    }
    kernel.maxGroupSize = node[".max_flat_workgroup_size"].number();
    const std::vector<Node> required = node[".reqd_workgroup_size"].items();
    for (std::size_t axis = 0; required.size() == 3 && axis < 3; ++axis)
      kernel.requiredGroupSize[axis] = required[axis].number();
  }
}

}  // namespace lockstep::sim::objects
