// parser_fuzzer --PARSER CORPUS [libFuzzer's flags]. libFuzzer ignores flags with two dashes.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "jit/support/strings.h"
#include "tests/parsers/parsers.h"

namespace {

const lockstep::test::Parser* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  namespace fs = std::filesystem;
  static std::vector<char*> words(*argv, *argv + *argc);
  for (const lockstep::test::Parser& parser : lockstep::test::parsers()) {
    if (words.size() > 2 && words[1] == lockstep::cat("--", parser.name)) chosen = &parser;
  }
  if (!chosen) {
    std::cerr << "usage: parser_fuzzer --PARSER FOLDER|FILE [libFuzzer's flags]; the parsers are";
    for (const lockstep::test::Parser& parser : lockstep::test::parsers()) std::cerr << ' ' << parser.name;
    std::cerr << '\n';
    std::exit(2);
  }
  // A new folder gets the seeds.
  if (const fs::path corpus = words[2]; !fs::exists(corpus)) {
    const std::vector<std::string> seeds = chosen->seeds();
    fs::create_directories(corpus);
    for (std::size_t i = 0; i < seeds.size(); ++i)
      std::ofstream(corpus / lockstep::cat("seed-", i)) << seeds[i];
  }
  static std::string length = lockstep::cat("-max_len=", chosen->maxBytes);
  words.insert(words.begin() + 2, length.data());
  *argc = static_cast<int>(words.size());
  words.push_back(nullptr);
  *argv = words.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  chosen->check({bytes, size});
  return 0;
}
