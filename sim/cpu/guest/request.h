#pragma once

#include <cstdio>
#include <functional>
#include <type_traits>

#include "sim/cpu/guest/guest_machine.h"

/// The one way from a guest to the host. The guest stores a function's number and its arguments in the
/// mailbox and calls kHostCall; the engine then has the host run that function, which checks every address.
namespace lockstep::sim::guest {

inline constexpr u64 kRequestNumber = kRequests;
/// How the module passes what a format names; see formats.h.
inline constexpr u64 kDialect = kRequests + 4;
inline constexpr u64 kErrno = kRequests + 8;
/// Slot 0 takes the result.
constexpr u64 slotAddress(std::size_t slot) { return kRequests + 16 + 16 * slot; }
/// The three FILEs. But for their flags they stay zero, which to glibc's macros is a buffer without room.
inline constexpr u64 kStreams = kRequests + 0x200;
inline constexpr u64 kStreamBytes = 0x100;

// Beside these, a host function takes and gives int, i64, float, double and __float128.
struct Word {
  i64 value;  ///< A `long` or `size_t`, extended by sign.
};
struct Pointer {
  u64 address;
};
/// The arguments that a variadic function does not name.
struct Rest : Pointer {};

/// Ends the guest's call.
struct Stop {
  std::string detail;
  bool namesFunction = true;
};

/// A host function's view of the guest. A bad address throws a Stop.
class Request {
 public:
  Request(GuestMachine& machine, LibraryState& state) : state(state), machine_(machine) {}

  unsigned wordBytes() const { return machine_.wordBytes(); }
  const targets::TargetSpec& spec() const { return machine_.spec(); }
  u64 unsignedOf(Word word) const { return word.value & lowMask(8 * wordBytes()); }

  std::span<u8> bytes(u64 address, u64 size, bool writes) const;
  /// Without its terminator, and of at most `limit` characters.
  std::string text(u64 address, u64 limit = ~u64{0}) const;
  /// Stores the characters and a terminator.
  void putText(u64 address, std::string_view text) const;
  /// A copy in the guest's memory, which later requests leave alone.
  Pointer keepText(const std::string& text) const;
  std::FILE* stream(Pointer file) const;
  std::chrono::nanoseconds processorTime() const { return machine_.processorTime() - state.startTime; }

  template <class T>
  T load(u64 address) const {
    T value{};
    if constexpr (std::is_same_v<T, Word>) {
      value.value = signExtend(loadNumber(address, wordBytes()), 8 * wordBytes());
    } else if constexpr (std::is_base_of_v<Pointer, T>) {
      value.address = loadNumber(address, wordBytes());
    } else {
      copy(bytes(address, sizeof value, false), {reinterpret_cast<u8*>(&value), sizeof value});
    }
    return value;
  }
  template <class T>
  void store(u64 address, T value) const {
    if constexpr (std::is_same_v<T, Word>) {
      storeNumber(address, value.value, wordBytes());
    } else if constexpr (std::is_same_v<T, Pointer>) {
      storeNumber(address, value.address, wordBytes());
    } else {
      copy({reinterpret_cast<u8*>(&value), sizeof value}, bytes(address, sizeof value, true));
    }
  }
  u64 loadNumber(u64 address, unsigned size) const;
  void storeNumber(u64 address, u64 value, unsigned size) const;

  LibraryState& state;

 private:
  /// From one byte order to the other.
  void copy(std::span<const u8> from, std::span<u8> to) const;

  GuestMachine& machine_;
};

struct HostFunction {
  std::string name;
  /// The result, then the parameters: v void, i int, l long, L i64, p pointer, f float, d double, q fp128,
  /// and a dot for the rest.
  std::string signature;
  std::function<void(Request&)> run;
};

/// A function's number is its index.
const std::vector<HostFunction>& hostFunctions();
void addStdio(std::vector<HostFunction>& functions);
/// glibc's `feof_unlocked` and `ferror_unlocked` are inline, and read the FILE.
void showStreamFlags(const Request& request);
void addMaths(std::vector<HostFunction>& functions);

template <class T>
constexpr char letterOf() {
  using std::is_same_v;
  if constexpr (is_same_v<T, float> || is_same_v<T, double>) return is_same_v<T, float> ? 'f' : 'd';
  if constexpr (is_same_v<T, int> || is_same_v<T, i64>) return is_same_v<T, int> ? 'i' : 'L';
  if constexpr (is_same_v<T, Pointer> || is_same_v<T, Rest>) return is_same_v<T, Rest> ? '.' : 'p';
  return is_same_v<T, void> ? 'v' : is_same_v<T, Word> ? 'l' : 'q';
}

template <class Callable, class R, class... A>
HostFunction adapt(std::string name, Callable callable, R (Callable::* /*call*/)(Request&, A...) const) {
  return {std::move(name), {letterOf<R>(), letterOf<A>()...}, [callable](Request& request) {
            [&]<std::size_t... I>(std::index_sequence<I...>) {
              if constexpr (std::is_void_v<R>) {
                callable(request, request.load<A>(slotAddress(I + 1))...);
              } else {
                request.store(slotAddress(0), callable(request, request.load<A>(slotAddress(I + 1))...));
              }
            }(std::index_sequence_for<A...>());
          }};
}

/// `callable` takes the Request, and then the guest's arguments.
template <class Callable>
HostFunction hostFunction(std::string name, Callable callable) {
  return adapt(std::move(name), callable, &Callable::operator());
}

}  // namespace lockstep::sim::guest
