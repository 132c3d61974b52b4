#include "tools/cli/io.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "jit/support/strings.h"
#include "jit/text/reader.h"
#include "tools/cli/front_end.h"

namespace lockstep::cli {

namespace fs = std::filesystem;

namespace {

/// False, with `errno` set, if anything is lost.
bool writeFile(const std::string& path, const char* mode, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (!file) return false;
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  return std::fclose(file) == 0 && written;
}

}  // namespace

void badUsage(std::string cause) { throw Failure{Error(Error::Kind::BadInput, std::move(cause))}; }

Error fileError(const std::string& path, std::string_view action, std::string_view reason) {
  Error error(Error::Kind::System, cat("cannot ", action, ": ", reason));
  error.file = path;
  return error;
}

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void flushOutput() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw Failure{fileError("<stdout>", "write", std::strerror(errno))};
}

void printError(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void printError(const Error& error) {
  printError(cat(error.file.empty() ? "lockstep: " : "", error.toString(), '\n'));
}

std::string displayName(const std::string& path) { return path == "-" ? "<stdin>" : path; }

Result<std::string> readAndClose(std::FILE* file, const std::string& path) {
  if (!file) return fileError(path, "read", std::strerror(errno));
  std::string text;
  std::error_code ignored;
  if (const std::uintmax_t size = fs::file_size(path, ignored); !ignored) text.reserve(size);
  std::array<char, 65536> chunk;
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file))
    text.append(chunk.data(), count);
  const int fault = std::ferror(file) != 0 ? errno : 0;
  if (file != stdin) std::fclose(file);
  if (fault != 0) return fileError(displayName(path), "read", std::strerror(fault));
  return text;
}

Result<std::string> readInput(const std::string& path, const FrontEndOptions& options) {
  if (needsFrontEnd(path)) return runFrontEnd(path, options);
  return readAndClose(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path);
}

Result<compare::Source> parseSource(std::string text, const std::string& path, bool keepsLines) {
  Result<ir::Module> module = text::readModule(text, displayName(path), {keepsLines});
  if (!module) {
    Error error = module.error();
    if (needsFrontEnd(path)) error.file += " (as IR)";
    return error;
  }
  // Lines of text that the user never sees would only mislead.
  if (needsFrontEnd(path)) {
    for (ir::Global& global : module->globals) global.line = 0;
  }
  return compare::Source{std::move(text), std::move(*module)};
}

Result<compare::Source> readSource(const std::string& path, const FrontEndOptions& options) {
  Result<std::string> text = readInput(path, options);
  if (!text) return text.error();
  return parseSource(*std::move(text), path, options.keepsLines);
}

std::vector<std::string> expandFolders(std::span<const std::string> paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path == "-" || !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const std::size_t first = files.size();
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      const bool isHidden = entry.path().filename().string().starts_with('.');
      if (entry.path().extension() == ".ll" && !isHidden && !entry.is_directory(ignored))
        files.push_back(entry.path());
    }
    if (files.size() == first) throw Failure{fileError(path, "check this folder", "it holds no .ll file")};
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

void writeOutput(const std::string& path, std::string_view bytes) {
  if (path == "-") return print(bytes);
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    // A device or a pipe cannot be replaced.
    if (!writeFile(path, "wb", bytes)) throw Failure{fileError(path, "write", std::strerror(errno))};
    return;
  }
  const std::string destination = fs::is_symlink(path, ignored) ? fs::weakly_canonical(path).string() : path;
  const std::string temporary = cat(destination, ".tmp", getpid());
  if (writeFile(temporary, "wbx", bytes) && std::rename(temporary.c_str(), destination.c_str()) == 0) return;
  const Error error = fileError(path, "write", std::strerror(errno));
  if (errno != EEXIST) fs::remove(temporary, ignored);
  throw Failure{error};
}

void protectInput(const std::string& input, const std::string& output) {
  std::error_code ignored;
  if (input != "-" && output != "-" && fs::is_regular_file(input, ignored) &&
      fs::equivalent(input, output, ignored)) {
    badUsage(cat("the output would replace the input, ", input));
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
