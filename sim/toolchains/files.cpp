#include "sim/toolchains/files.h"

#include <sys/stat.h>

#include <array>
#include <cstring>
#include <memory>

#include "jit/support/strings.h"
#include "jit/text/prepare.h"

namespace lockstep::sim {

Error fileError(const std::string& path, std::string_view action, std::string_view reason) {
  Error error(Error::Kind::System, cat("cannot ", action, ": ", reason));
  error.file = path;
  return error;
}

std::string displayName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

Result<std::string> readAndClose(std::FILE* file, const std::string& path) {
  if (!file) return fileError(path, "read", std::strerror(errno));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> closer(file != stdin ? file : nullptr, std::fclose);
  std::string text;
  if (struct stat status{}; fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
    if (static_cast<u64>(status.st_size) > text::kMaxFileBytes) return text::tooLarge(displayName(path));
    text.reserve(status.st_size);
  }
  std::array<char, 65536> chunk;
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file)) {
    if (text.size() + count > text::kMaxFileBytes) return text::tooLarge(displayName(path));
    // Doubling all the way would make an endless stream slow to refuse.
    if (text.size() + count > text.capacity() && text.size() > text::kMaxFileBytes / 16)
      text.reserve(text::kMaxFileBytes);
    text.append(chunk.data(), count);
  }
  if (std::ferror(file) != 0) return fileError(displayName(path), "read", std::strerror(errno));
  return text;
}

}  // namespace lockstep::sim
