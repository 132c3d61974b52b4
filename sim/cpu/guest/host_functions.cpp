// What the host does for a guest beside streams and maths: numbers in text, searching, time, and ending.
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <ctime>

#include "jit/support/strings.h"
#include "sim/cpu/guest/error_numbers.h"
#include "sim/cpu/guest/request.h"

extern "C" __float128 parseQuad(const char* text, char** end) noexcept __asm__("strtof128");

namespace lockstep::sim::guest {
namespace {

using Functions = std::vector<HostFunction>;

/// The first address from `address` on that holds a terminator, or a character that is not `wanted`. Reading
/// no further keeps a program that walks a long text linear.
template <class Wanted>
u64 skip(const Request& request, u64 address, Wanted wanted) {
  for (;; ++address) {
    const u8 c = request.bytes(address, 1, false)[0];
    if (c == 0 || !wanted(c)) return address;
  }
}

/// Runs one of the strto functions, and tells the guest where it stopped.
template <class Parse>
auto parse(const Request& request, Pointer start, Pointer end, Parse function) {
  const u64 last = skip(request, skip(request, start.address, isspace),
                        [](u8 c) { return std::isalnum(c) != 0 || std::strchr("+-._()", c) != nullptr; });
  const std::string text = request.text(start.address, last - start.address);
  char* stop = nullptr;
  const auto number = function(text.c_str(), &stop);
  if (end.address != 0) request.store(end.address, Pointer{start.address + (stop - text.c_str())});
  return number;
}

i64 parseSigned(const Request& request, Pointer start, Pointer end, int base, unsigned bytes) {
  const i64 number = parse(request, start, end,
                           [&](const char* text, char** stop) { return std::strtoll(text, stop, base); });
  const i64 most = lowMask(8 * bytes - 1);
  if (!fitsSigned(number, 8 * bytes)) errno = ERANGE;
  return std::clamp(number, -most - 1, most);
}

i64 parseUnsigned(const Request& request, Pointer start, Pointer end, int base, unsigned bytes) {
  return parse(request, start, end, [&](const char* text, char** stop) {
    const u64 number = std::strtoull(text, stop, base);
    const bool isNegated = std::find<const char*>(text, *stop, '-') != *stop;
    if ((isNegated ? -number : number) <= lowMask(8 * bytes)) return number;
    errno = ERANGE;
    return ~u64{0};
  });
}

void addNumbers(Functions& functions) {
  functions.insert(
      functions.end(),
      {hostFunction("strtol", [](Request& r, Pointer s, Pointer end,
                                 int base) { return Word{parseSigned(r, s, end, base, r.wordBytes())}; }),
       hostFunction("strtoul", [](Request& r, Pointer s, Pointer end,
                                  int base) { return Word{parseUnsigned(r, s, end, base, r.wordBytes())}; }),
       hostFunction("strtoll", [](Request& r, Pointer s, Pointer end,
                                  int base) { return parseSigned(r, s, end, base, 8); }),
       hostFunction("strtoull", [](Request& r, Pointer s, Pointer end,
                                   int base) { return parseUnsigned(r, s, end, base, 8); }),
       hostFunction(
           "atoi",
           [](Request& r, Pointer s) { return static_cast<int>(parseSigned(r, s, {}, 10, r.wordBytes())); }),
       hostFunction("atol",
                    [](Request& r, Pointer s) { return Word{parseSigned(r, s, {}, 10, r.wordBytes())}; }),
       hostFunction("atoll", [](Request& r, Pointer s) { return parseSigned(r, s, {}, 10, 8); }),
       hostFunction("atof", [](Request& r, Pointer s) { return parse(r, s, {}, strtod); }),
       hostFunction("strtof", [](Request& r, Pointer s, Pointer end) { return parse(r, s, end, strtof); }),
       hostFunction("strtod", [](Request& r, Pointer s, Pointer end) { return parse(r, s, end, strtod); }),
       hostFunction("strtof128",
                    [](Request& r, Pointer s, Pointer end) { return parse(r, s, end, parseQuad); }),
       hostFunction("srand", [](Request& r, int seed) { srandom_r(seed, &r.state.random); }),
       hostFunction("rand", [](Request& r) {
         int number = 0;
         random_r(&r.state.random, &number);
         return number;
       })});
}

Pointer within(Pointer start, std::size_t position) {
  return {position != std::string::npos ? start.address + position : 0};
}

/// `next` is where the last call stopped.
Pointer takeToken(const Request& request, Pointer start, Pointer separators, u64& next) {
  if (start.address == 0) start.address = next;
  const std::string set = request.text(separators.address);
  const auto separates = [&](u8 c) { return set.find(static_cast<char>(c)) != std::string::npos; };
  const u64 first = skip(request, start.address, separates);
  next = skip(request, first, std::not_fn(separates));
  if (next == first) return {0};
  if (request.loadNumber(next, 1) != 0) request.putText(next++, "");
  return {first};
}

void addStrings(Functions& functions) {
  functions.insert(
      functions.end(),
      {hostFunction("strrchr",
                    [](Request& r, Pointer s, int c) {
                      return within(s, (r.text(s.address) + '\0').rfind(static_cast<char>(c)));
                    }),
       hostFunction("strstr",
                    [](Request& r, Pointer s, Pointer part) {
                      return within(s, r.text(s.address).find(r.text(part.address)));
                    }),
       hostFunction("strpbrk",
                    [](Request& r, Pointer s, Pointer set) {
                      return within(s, r.text(s.address).find_first_of(r.text(set.address)));
                    }),
       hostFunction("strspn",
                    [](Request& r, Pointer s, Pointer set) {
                      return Word{static_cast<i64>(
                          std::strspn(r.text(s.address).c_str(), r.text(set.address).c_str()))};
                    }),
       hostFunction("strcspn",
                    [](Request& r, Pointer s, Pointer set) {
                      return Word{static_cast<i64>(
                          std::strcspn(r.text(s.address).c_str(), r.text(set.address).c_str()))};
                    }),
       hostFunction("strcasecmp",
                    [](Request& r, Pointer a, Pointer b) {
                      return strcasecmp(r.text(a.address).c_str(), r.text(b.address).c_str());
                    }),
       hostFunction("strncasecmp",
                    [](Request& r, Pointer a, Pointer b, Word n) {
                      return strcasecmp(r.text(a.address, r.unsignedOf(n)).c_str(),
                                        r.text(b.address, r.unsignedOf(n)).c_str());
                    }),
       hostFunction("strtok", [](Request& r, Pointer s,
                                 Pointer set) { return takeToken(r, s, set, r.state.nextToken); }),
       hostFunction("strtok_r",
                    [](Request& r, Pointer s, Pointer set, Pointer place) {
                      u64 next = r.load<Pointer>(place.address).address;
                      const Pointer token = takeToken(r, s, set, next);
                      r.store(place.address, Pointer{next});
                      return token;
                    }),
       hostFunction("strerror",
                    [](Request& r, int number) { return r.keepText(describeError(number, r.spec())); })});
}

/// Stores seconds, and then the rest in so many nanoseconds. Clocks have the same numbers everywhere.
int putTime(const Request& request, Pointer place, clockid_t clock, long unit) {
  timespec now{};
  if (clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) {
    const std::lldiv_t time = std::lldiv(request.processorTime().count(), std::nano::den);
    now = {time.quot, time.rem};
  } else if (clock < 0 || clock_gettime(clock, &now) != 0) {  // A negative one is another process's.
    errno = EINVAL;
    return -1;
  }
  request.store(place.address, Word{now.tv_sec});
  // SPARC's microseconds are an int.
  request.storeNumber(place.address + request.wordBytes(), now.tv_nsec / unit,
                      unit == 1 ? request.wordBytes() : 4);
  return 0;
}

void addProcess(Functions& functions) {
  functions.insert(
      functions.end(),
      {hostFunction("time",
                    [](Request& r, Pointer place) {
                      const Word now{std::time(nullptr)};
                      if (place.address != 0) r.store(place.address, now);
                      return now;
                    }),
       hostFunction("clock",
                    [](Request& r) { return Word{r.processorTime() / std::chrono::microseconds(1)}; }),
       hostFunction("gettimeofday",
                    [](Request& r, Pointer place) {
                      return place.address != 0 ? putTime(r, place, CLOCK_REALTIME, 1000) : 0;
                    }),
       hostFunction("clock_gettime",
                    [](Request& r, int clock, Pointer place) { return putTime(r, place, clock, 1); }),
       hostFunction("getenv",
                    [](Request& r, Pointer name) {
                      const char* value = std::getenv(r.text(name.address).c_str());
                      return value ? r.keepText(value) : Pointer{0};
                    }),
       hostFunction("abort", [](Request&) { throw Stop{"abort", false}; }),
       hostFunction("_exit",
                    [](Request& r, int status) {
                      r.state.exitStatus = status & 0xff;
                      throw Stop{cat("exit with status ", status), false};
                    }),
       hostFunction("__assert_fail",
                    [](Request& r, Pointer claim, Pointer file, int line) {
                      throw Stop{cat(r.text(file.address), ':', line, ": the assertion '",
                                     r.text(claim.address), "' failed"),
                                 false};
                    }),
       hostFunction("lockstep.badBlock", [](Request&, Pointer block) {
         throw Stop{cat("free or realloc of ", Hex{block.address}, ", which is not an allocated block"),
                    false};
       })});
}

}  // namespace

const std::vector<HostFunction>& hostFunctions() {
  static const Functions kFunctions = [] {
    Functions functions;
    addStdio(functions);
    addMaths(functions);
    addNumbers(functions);
    addStrings(functions);
    addProcess(functions);
    return functions;
  }();
  return kFunctions;
}

}  // namespace lockstep::sim::guest
