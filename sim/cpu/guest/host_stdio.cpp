// The guest's three streams are those of this process.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "jit/support/strings.h"
#include "sim/cpu/guest/error_numbers.h"
#include "sim/cpu/guest/formats.h"

namespace lockstep::sim::guest {
namespace {

using Functions = std::vector<HostFunction>;

int put(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() ? static_cast<int>(text.size())
                                                                         : EOF;
}

int putWithin(const Request& request, Pointer to, u64 size, std::string_view text) {
  if (size != 0) request.putText(to.address, text.substr(0, size - 1));
  return static_cast<int>(text.size());
}

int scanText(const Request& request, Pointer input, Pointer format, Pointer arguments) {
  std::string text = request.text(input.address);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fmemopen(text.data(), text.size(), "r"),
                                                               std::fclose);
  return stream ? scanFormat(request, stream.get(), format, arguments) : EOF;
}

/// `List` is Rest, or a Pointer for the functions that take a va_list.
template <class List>
void addFormatted(Functions& functions, std::string_view prefix) {
  functions.insert(
      functions.end(),
      {hostFunction(
           cat(prefix, "printf"),
           [](Request& r, Pointer format, List list) { return put(stdout, printFormat(r, format, list)); }),
       hostFunction(cat(prefix, "fprintf"),
                    [](Request& r, Pointer file, Pointer format, List list) {
                      return put(r.stream(file), printFormat(r, format, list));
                    }),
       hostFunction(cat(prefix, "sprintf"),
                    [](Request& r, Pointer to, Pointer format, List list) {
                      return putWithin(r, to, ~u64{0}, printFormat(r, format, list));
                    }),
       hostFunction(cat(prefix, "snprintf"),
                    [](Request& r, Pointer to, Word size, Pointer format, List list) {
                      return putWithin(r, to, r.unsignedOf(size), printFormat(r, format, list));
                    }),
       hostFunction(cat(prefix, "scanf"),
                    [](Request& r, Pointer format, List list) { return scanFormat(r, stdin, format, list); }),
       hostFunction(cat(prefix, "fscanf"),
                    [](Request& r, Pointer file, Pointer format, List list) {
                      return scanFormat(r, r.stream(file), format, list);
                    }),
       hostFunction(cat(prefix, "sscanf"), [](Request& r, Pointer text, Pointer format, List list) {
         return scanText(r, text, format, list);
       })});
}

Word transfer(const Request& request, Pointer data, Word size, Word count, std::FILE* stream, bool reads) {
  const u64 each = request.unsignedOf(size);
  u64 total = 0;
  if (__builtin_mul_overflow(each, request.unsignedOf(count), &total)) total = ~u64{0};
  const std::span<u8> bytes = request.bytes(data.address, total, reads);
  if (total == 0) return {0};
  return {static_cast<i64>(
      (reads ? std::fread(bytes.data(), 1, total, stream) : std::fwrite(bytes.data(), 1, total, stream)) /
      each)};
}

/// `read` and `write` pass the streams' buffers by. The host's other descriptors are not the guest's.
Word transferOn(const Request& request, int descriptor, Pointer data, Word size, bool reads) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) {
    errno = EBADF;
    return {-1};
  }
  const std::span<u8> bytes = request.bytes(data.address, request.unsignedOf(size), reads);
  return {reads ? read(descriptor, bytes.data(), bytes.size())
                : write(descriptor, bytes.data(), bytes.size())};
}

int flush(const Request& request, Pointer file) {
  if (file.address != 0) return std::fflush(request.stream(file));
  const int status = std::fflush(stdout);
  return std::min(status, std::fflush(stderr));
}

Pointer getLine(const Request& request, Pointer to, int size, std::FILE* stream) {
  std::string line;
  for (int c = 0; std::ssize(line) + 1 < size && c != '\n';) {
    c = std::fgetc(stream);
    if (c == EOF) break;
    line += static_cast<char>(c);
  }
  if (size <= 0 || (line.empty() && size > 1)) return {0};
  request.putText(to.address, line);
  return to;
}

}  // namespace

void showStreamFlags(const Request& request) {
  constexpr int kAtEnd = 0x10;
  constexpr int kHasFailed = 0x20;
  for (u64 file = kStreams; file < kStreams + 3 * kStreamBytes; file += kStreamBytes) {
    std::FILE* stream = request.stream({file});
    request.store(
        file, (feof_unlocked(stream) != 0 ? kAtEnd : 0) | (ferror_unlocked(stream) != 0 ? kHasFailed : 0));
  }
}

void addStdio(Functions& functions) {
  addFormatted<Rest>(functions, "");
  addFormatted<Pointer>(functions, "v");
  functions.insert(
      functions.end(),
      {hostFunction("puts",
                    [](Request& r, Pointer text) { return put(stdout, r.text(text.address) + '\n'); }),
       hostFunction("fputs",
                    [](Request& r, Pointer text, Pointer file) {
                      return std::min(put(r.stream(file), r.text(text.address)), 1);
                    }),
       hostFunction("putchar", [](Request&, int c) { return std::putchar(c); }),
       hostFunction("fputc", [](Request& r, int c, Pointer file) { return std::fputc(c, r.stream(file)); }),
       hostFunction("lockstep.overflow",
                    [](Request& r, Pointer file, int c) { return std::fputc(c, r.stream(file)); }),
       hostFunction("fwrite",
                    [](Request& r, Pointer data, Word size, Word count, Pointer file) {
                      return transfer(r, data, size, count, r.stream(file), false);
                    }),
       hostFunction("write", [](Request& r, int descriptor, Pointer data,
                                Word size) { return transferOn(r, descriptor, data, size, false); }),
       hostFunction("perror",
                    [](Request& r, Pointer text) {
                      const std::string lead = text.address != 0 ? r.text(text.address) : "";
                      put(stderr, cat(lead, lead.empty() ? "" : ": ",
                                      describeError(r.load<int>(kErrno), r.spec()), '\n'));
                    }),
       hostFunction("getchar", [](Request&) { return std::getchar(); }),
       hostFunction("fgetc", [](Request& r, Pointer file) { return std::fgetc(r.stream(file)); }),
       hostFunction("ungetc", [](Request& r, int c, Pointer file) { return std::ungetc(c, r.stream(file)); }),
       hostFunction("fgets", [](Request& r, Pointer to, int size,
                                Pointer file) { return getLine(r, to, size, r.stream(file)); }),
       hostFunction("fread",
                    [](Request& r, Pointer data, Word size, Word count, Pointer file) {
                      return transfer(r, data, size, count, r.stream(file), true);
                    }),
       hostFunction("read", [](Request& r, int descriptor, Pointer data,
                               Word size) { return transferOn(r, descriptor, data, size, true); }),
       hostFunction("feof", [](Request& r, Pointer file) { return std::feof(r.stream(file)); }),
       hostFunction("ferror", [](Request& r, Pointer file) { return std::ferror(r.stream(file)); }),
       hostFunction("clearerr", [](Request& r, Pointer file) { std::clearerr(r.stream(file)); }),
       hostFunction("fflush", [](Request& r, Pointer file) { return flush(r, file); }),
       // The buffers are the host's, so only the mode counts.
       hostFunction("setvbuf", [](Request& r, Pointer file, Pointer,
                                  int mode) { return std::setvbuf(r.stream(file), nullptr, mode, BUFSIZ); }),
       hostFunction("setbuf", [](Request& r, Pointer file, Pointer buffer) {
         std::setvbuf(r.stream(file), nullptr, buffer.address != 0 ? _IOFBF : _IONBF, BUFSIZ);
       })});
}

}  // namespace lockstep::sim::guest
