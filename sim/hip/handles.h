#pragma once

#include "sim/hip/api.h"

namespace lockstep::sim::hip {

/// What a handle stands for. Handles are numbers that are never used again, so a stale one is always noticed.
/// Each kind has a `kName`, and the error `kInvalid` for a bad handle.
class Object : public std::enable_shared_from_this<Object> {
 public:
  /// Converts to any of the API's types of handle.
  struct Handle {
    template <class T>
    operator T*() const {
      return static_cast<T*>(value);
    }
    void* value;
  };

  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  Handle handle() const { return {handle_}; }
  /// Makes it the program's, until one of the next two.
  void keep() { self_ = shared_from_this(); }
  /// It lives on, with its handle, while anything else shares it.
  void giveUp() { const std::shared_ptr<Object> last = std::move(self_); }
  /// The same, but its handle becomes invalid at once.
  void destroy();
  static Object* find(const void* handle);

 private:
  void* handle_;
  std::shared_ptr<Object> self_;
};

template <class T>
T& create() {
  const auto object = std::make_shared<T>();
  object->keep();
  return *object;
}

template <class T>
T* find(const void* handle) {
  return dynamic_cast<T*>(Object::find(handle));
}

template <class T>
T& get(const void* handle) {
  T* object = find<T>(handle);
  if (!object)
    reject(T::kInvalid, "the ", T::kName, handle ? " has been destroyed, or never was one" : " is null");
  return *object;
}

template <class T>
std::shared_ptr<T> share(T& object) {
  return std::static_pointer_cast<T>(object.shared_from_this());
}

}  // namespace lockstep::sim::hip
