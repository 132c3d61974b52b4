#include "sim/hip/handles.h"

#include <unordered_map>

namespace lockstep::sim::hip {
namespace {

struct Registry {
  std::unordered_map<const void*, Object*> objects;
  u64 last = u64{1} << 47;  ///< Above the host's addresses, since some calls take a handle or a pointer.
};

}  // namespace

Object::Object() : handle_(pointerTo(lasting<Registry>().last += 16)) {
  lasting<Registry>().objects[handle_] = this;
}

Object::~Object() { lasting<Registry>().objects.erase(handle_); }

void Object::destroy() {
  lasting<Registry>().objects.erase(handle_);
  giveUp();
}

Object* Object::find(const void* handle) {
  const auto& objects = lasting<Registry>().objects;
  const auto found = objects.find(handle);
  return found == objects.end() ? nullptr : found->second;
}

}  // namespace lockstep::sim::hip
