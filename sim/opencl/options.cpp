#include "sim/opencl/options.h"

#include "jit/support/strings.h"

namespace lockstep::sim::opencl {
namespace {

constexpr std::string_view kLanguages = "CL1.0 CL1.1 CL1.2 CL2.0 CL3.0 CLC++ CLC++1.0 CLC++2021";
constexpr std::string_view kForClang =
    "-w -cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt "
    "-cl-strict-aliasing -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations "
    "-cl-finite-math-only "
    "-cl-fast-relaxed-math -cl-uniform-work-group-size -cl-kernel-arg-info";
/// Hints, and AMD's choices of what a binary holds. `lockstep exec` decides about optimisation and lines.
constexpr std::string_view kWithoutEffect =
    "-cl-opt-disable -cl-no-subgroup-ifp -g -O0 -O1 -O2 -O3 -O4 -O5 -fbin-source "
    "-fno-bin-source "
    "-fbin-llvmir -fno-bin-llvmir -fbin-amdil -fno-bin-amdil -fbin-exe";
/// They allow optimisations, and demand none.
constexpr std::string_view kLinkHints =
    "-cl-denorms-are-zero -cl-no-signed-zeros -cl-no-signed-zeroes -cl-unsafe-math-optimizations "
    "-cl-finite-math-only -cl-fast-relaxed-math -cl-no-subgroup-ifp -cl-kernel-arg-info -g";

/// Quotes keep spaces in a word, and `\"` is a quote.
std::vector<std::string> wordsOf(std::string_view text) {
  std::vector<std::string> words(1);
  bool isQuoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string& word = words.back();
    if (text.substr(i, 2) == "\\\"" || (!isQuoted && text.substr(i, 2) == "\\ ")) {
      word += text[++i];
    } else if (text[i] == '"') {
      isQuoted = !isQuoted;
    } else if (isQuoted || !std::isspace(static_cast<u8>(text[i]))) {
      word += text[i];
    } else if (!word.empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

Error refuse(const auto&... pieces) { return {Error::Kind::BadInput, cat(pieces...)}; }

Result<Options> parseForLink(const std::vector<std::string>& words) {
  Options options;
  options.createsLibrary = std::ranges::count(words, "-create-library") != 0;
  for (const std::string& word : words) {
    if (word == "-enable-link-options") {
      if (!options.createsLibrary) return refuse(word, " needs -create-library");
    } else if (word != "-create-library" && !listsWord(kLinkHints, word)) {
      return refuse("the linker has no option '", word, '\'');
    }
  }
  return options;
}

}  // namespace

Result<Options> Options::parse(std::string_view text, Step step) {
  const std::vector<std::string> words = wordsOf(text);
  if (step == Step::Link) return parseForLink(words);
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    // With a comma, as in -Wp,... it would pass other options on.
    const bool isWarning = word.starts_with("-W") && word.find(',') == std::string::npos;
    if (word == "-D" || word == "-U" || word == "-I") {
      if (++i == words.size()) return refuse(word, " needs a value");
      options.forPreprocessor.push_back(word + words[i]);
    } else if (word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I")) {
      options.forPreprocessor.push_back(word);
    } else if (word.starts_with("-cl-std=")) {
      options.language = word.substr(word.find('=') + 1);
      if (!listsWord(kLanguages, options.language))
        return refuse("there is no language '", options.language, '\'');
      options.forCompiler.push_back(word);
    } else if (isWarning || listsWord(kForClang, word)) {
      options.hasUniformGroups |= word == "-cl-uniform-work-group-size";
      options.forCompiler.push_back(word);
    } else if (!listsWord(kWithoutEffect, word)) {
      return refuse("the compiler has no option '", word, '\'');
    }
  }
  options.hasUniformGroups |= !options.isModern();
  return options;
}

}  // namespace lockstep::sim::opencl
