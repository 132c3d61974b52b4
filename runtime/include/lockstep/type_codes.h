#pragma once

#include <cstddef>
#include <type_traits>

namespace lockstep::detail {

/// A C++ type as the IR sees it: `v`oid, `p`ointer, `b`ool, `i`nteger or `f`loat of so many bytes, or `.`
/// for the end of a variadic list.
struct TypeCode {
  char kind;
  unsigned char bytes;
};

template <class T>
constexpr TypeCode typeCode() {
  if constexpr (std::is_void_v<T>) {
    return {'v', 0};
  } else if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>) {
    return {'p', 0};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {'b', 0};
  } else {
    static_assert(std::is_arithmetic_v<T> || std::is_enum_v<T>, "pass aggregates by pointer");
    return {std::is_floating_point_v<T> ? 'f' : 'i', sizeof(T)};
  }
}

template <class Signature>
struct SignatureCodes;

template <class Returned, class... Parameters>
struct SignatureCodes<Returned(Parameters...)> {
  static constexpr TypeCode kCodes[] = {typeCode<Returned>(), typeCode<Parameters>()...};
  static constexpr std::size_t kCount = 1 + sizeof...(Parameters);
};

template <class Returned, class... Parameters>
struct SignatureCodes<Returned(Parameters...) noexcept> : SignatureCodes<Returned(Parameters...)> {};

template <class Returned, class... Parameters>
struct SignatureCodes<Returned(Parameters..., ...)> {
  static constexpr TypeCode kCodes[] = {typeCode<Returned>(), typeCode<Parameters>()..., {'.', 0}};
  static constexpr std::size_t kCount = 2 + sizeof...(Parameters);
};

template <class Returned, class... Parameters>
struct SignatureCodes<Returned(Parameters..., ...) noexcept> : SignatureCodes<Returned(Parameters..., ...)> {
};

}  // namespace lockstep::detail
