#include "tools/cli/io.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "tools/cli/signals.h"

namespace lockstep::cli {

namespace fs = std::filesystem;

namespace {

/// False, with `errno` set, if anything is lost. Closes the file.
bool writeAll(std::FILE* file, std::string_view bytes, std::string_view more) {
  if (!file) return false;
  const auto write = [&](std::string_view part) {
    return part.empty() || std::fwrite(part.data(), 1, part.size(), file) == part.size();
  };
  const bool written = write(bytes) && write(more);
  return std::fclose(file) == 0 && written;
}

[[noreturn]] void cannotWrite(const std::string& path, int reason) {
  throwError(fileError(path, "write", std::strerror(reason)));
}

bool isStandardOutput(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

/// A device or a pipe, which cannot be replaced.
bool isStream(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// Where the path's links lead.
fs::path destinationOf(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

}  // namespace

Error outOfMemory() { return {Error::Kind::System, "out of memory"}; }

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void flushOutput() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throwError(fileError("<stdout>", "write", std::strerror(errno)));
}

void printError(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void printError(const Error& error) {
  printError(cat(error.file.empty() ? "lockstep: " : "", error.toString(), '\n'));
}

Result<std::string> readInput(const std::string& path, const FrontEndOptions& options) {
  std::string messages;
  Result<std::string> text = sim::readInput({path}, options, messages);
  printError(messages);
  return text;
}

Result<compare::Source> readSource(const std::string& path, const FrontEndOptions& options) {
  Result<std::string> text = readInput(path, options);
  if (!text) return text.error();
  Result<ir::Module> module = sim::parseInput(*text, path, {options.keepsLines});
  if (!module) return module.error();
  return compare::Source{*std::move(text), *std::move(module)};
}

std::vector<std::string> expandFolders(std::span<const std::string> paths, bool wantsC) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path == "-" || !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const std::size_t first = files.size();
    // Beside text, bitcode is usually made from it.
    for (const char* extension : wantsC ? std::vector{".c"} : std::vector{".ll", ".bc"}) {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
        const bool isHidden = entry.path().filename().string().starts_with('.');
        if (entry.path().extension() == extension && !isHidden && !entry.is_directory(ignored))
          files.push_back(entry.path());
      }
      if (files.size() != first) break;
    }
    if (files.size() == first)
      throwError(fileError(path, "check this folder",
                           wantsC ? "it holds no .c file" : "it holds no .ll file and no .bc file"));
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

void requireWritable(const std::string& path) {
  if (path.empty() || isStandardOutput(path) || isStream(path)) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) cannotWrite(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) cannotWrite(path, errno);
  if (access(destinationOf(path).parent_path().c_str(), W_OK) != 0) cannotWrite(path, errno);
}

bool holdsData(const std::string& path) {
  std::error_code ignored;
  return !isStandardOutput(path) && fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored);
}

bool isReplaceable(const std::string& path) {
  return !path.empty() && !isStandardOutput(path) && !isStream(path);
}

void writeOutput(const std::string& path, std::string_view bytes, std::string_view more) {
  if (isStandardOutput(path)) {
    print(bytes);
    if (!more.empty()) print(more);
    return;
  }
  if (isStream(path)) {
    if (!writeAll(std::fopen(path.c_str(), "wb"), bytes, more)) cannotWrite(path, errno);
    return;
  }
  requireWritable(path);
  const fs::path destination = destinationOf(path);
  const fs::path temporary = destination.parent_path() / cat(".lockstep-", getpid());
  const Uninterrupted uninterrupted;
  std::FILE* file = std::fopen(temporary.c_str(), "wbx");
  if (!file) cannotWrite(path, errno);
  if (struct stat old{}; stat(destination.c_str(), &old) == 0)
    fchmod(fileno(file), old.st_mode & ACCESSPERMS);
  if (writeAll(file, bytes, more) && std::rename(temporary.c_str(), destination.c_str()) == 0) return;
  const int reason = errno;
  unlink(temporary.c_str());
  cannotWrite(path, reason);
}

void protectInput(const std::string& input, const std::string& output) {
  std::error_code ignored;
  const std::string file = input == "-" ? "/dev/stdin" : input;
  if (output != "-" && fs::is_regular_file(file, ignored) && fs::equivalent(file, output, ignored)) {
    badInput("the output would replace the input, ", output);
  }
}

std::string joined(std::span<const std::string> words, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) append(text, i == 0 ? "" : separator, words[i]);
  return text;
}

std::string shellCommand(std::span<const std::string> words) {
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./,:@%").find(c) != std::string_view::npos;
  };
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    std::string text = "'";
    for (const char c : word) {
      if (std::iscntrl(static_cast<unsigned char>(c)) != 0) {
        append(text, "'$'\\", c >> 6, (c >> 3) & 7, c & 7, "''");
      } else {
        text += c == '\'' ? "'\\''" : std::string(1, c);
      }
    }
    quoted.push_back(!word.empty() && std::ranges::all_of(word, isPlain) ? word : text + '\'');
  }
  return joined(quoted, " ");
}

}  // namespace lockstep::cli
