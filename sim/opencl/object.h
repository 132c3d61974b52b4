#pragma once

#include "sim/opencl/api.h"

namespace lockstep::sim::opencl {

template <class T>
using Ref = std::shared_ptr<T>;

struct ObjectKind {
  const char* noun;
  cl_int error;  ///< For a handle that is not of this kind.
  bool isMemory = false;
};

/// What a handle stands for. It lives while the program or another object refers to it.
///
/// The loader reads the dispatch table through every handle, also a stale one. So a handle points to a slot
/// that is never freed, and that is only used again after thousands of others.
class Object : public std::enable_shared_from_this<Object> {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// Throws `error` unless the handle is that of a live object of this kind.
  static Ref<Object> find(const void* handle, const ObjectKind& kind, cl_int error);
  static void release(const void* handle, const ObjectKind& kind);
  void retain();

  /// Those of the program.
  cl_uint references() const { return references_; }
  const host::Site& created() const;
  /// The last to be added is called first.
  void whenDestroyed(std::function<void()> callback) { destructors_.push_back(std::move(callback)); }

 protected:
  explicit Object(const ObjectKind& kind);
  ~Object();
  void* slot() const { return slot_; }

 private:
  struct Slot;
  struct Slots;

  Slot* slot_;
  cl_uint references_ = 0;
  Ref<Object> self_;  ///< While the program has references.
  std::vector<std::function<void()>> destructors_;
};

/// `Derived` has a constant `kKind`.
template <class Derived, class ApiHandle>
struct Handled : Object {
  using Handle = ApiHandle;

  static Ref<Derived> find(Handle handle, cl_int error = Derived::kKind.error) {
    return std::static_pointer_cast<Derived>(Object::find(handle, Derived::kKind, error));
  }
  static void retainHandle(Handle handle) { find(handle)->retain(); }
  static void releaseHandle(Handle handle) { release(handle, Derived::kKind); }
  static void setDestructor(Handle handle, void (*callback)(Handle, void*), void* data) {
    const Ref<Derived> object = find(handle);
    if (!callback) invalid(CL_INVALID_VALUE, "the callback is null");
    object->whenDestroyed([=] { callback(handle, data); });
  }

  Handle handle() const { return static_cast<Handle>(slot()); }
  /// Gives the program a reference.
  Handle publish() {
    retain();
    return handle();
  }

 private:
  friend Derived;
  Handled() : Object(Derived::kKind) {}
};

}  // namespace lockstep::sim::opencl
