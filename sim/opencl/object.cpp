#include "sim/opencl/object.h"

#include <deque>
#include <unordered_map>

namespace lockstep::sim::opencl {

struct Object::Slot {
  /// For a handle that the program no longer holds.
  [[noreturn]] void rejectStale(cl_int error, Finding::Kind ofMemory) const {
    std::vector<Finding::Side> sides;
    if (released) sides.push_back(released->describe(kind->isMemory ? "freed" : "released"));
    if (created) sides.push_back(created->describe(kind->isMemory ? "allocated" : "created"));
    reject(error, cat("the ", kind->noun, " has already been released"),
           kind->isMemory ? ofMemory : Finding::Kind::ApiError, std::move(sides));
  }

  const cl_icd_dispatch* dispatch = &dispatchTable();  ///< The loader needs it first.
  const ObjectKind* kind = nullptr;
  Object* object = nullptr;
  host::Site created;
  host::Site released;
};

struct Object::Slots {
  static constexpr std::size_t kQuarantine = 4096;

  static Slots& get() {
    static Slots& slots = *new Slots;
    return slots;
  }

  Slot* take() {
    if (stale.size() <= kQuarantine) {
      auto fresh = std::make_unique<Slot>();
      return (all[fresh.get()] = std::move(fresh)).get();
    }
    Slot* oldest = stale.front();
    stale.pop_front();
    return oldest;
  }

  Slot& of(const void* handle, const ObjectKind& kind, cl_int error) const {
    if (!handle) invalid(error, "the ", kind.noun, " is null");
    const auto found = all.find(handle);
    if (found == all.end()) invalid(error, "what is given as the ", kind.noun, " is no OpenCL object");
    Slot& slot = *found->second;
    if (slot.kind != &kind) invalid(error, "the ", kind.noun, " has the handle of some ", slot.kind->noun);
    return slot;
  }

  std::unordered_map<const void*, std::unique_ptr<Slot>> all;
  std::deque<Slot*> stale;
};

Object::Object(const ObjectKind& kind) : slot_(Slots::get().take()) {
  *slot_ = {.kind = &kind, .object = this};
  if (runtime().settings().checks) slot_->created = host::Call::site();
}

Object::~Object() {
  slot_->object = nullptr;
  Slots::get().stale.push_back(slot_);
  for (; !destructors_.empty(); destructors_.pop_back()) callLater(std::move(destructors_.back()));
}

Ref<Object> Object::find(const void* handle, const ObjectKind& kind, cl_int error) {
  const Slot& slot = Slots::get().of(handle, kind, error);
  if (!slot.object) slot.rejectStale(error, Finding::Kind::UseAfterFree);
  return slot.object->shared_from_this();
}

void Object::retain() {
  if (references_++ == 0) self_ = shared_from_this();
}

void Object::release(const void* handle, const ObjectKind& kind) {
  Slot& slot = Slots::get().of(handle, kind, kind.error);
  if (!slot.object || slot.object->references_ == 0) slot.rejectStale(kind.error, Finding::Kind::BadFree);
  if (--slot.object->references_ != 0) return;
  if (runtime().settings().checks) slot.released = host::Call::site();
  const Ref<Object> last = std::move(slot.object->self_);
}

const host::Site& Object::created() const { return slot_->created; }

}  // namespace lockstep::sim::opencl
