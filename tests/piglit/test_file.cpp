#include "tests/piglit/test_file.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <random>
#include <sstream>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "tests/support/programs.h"

namespace lockstep::piglit {
namespace {

using Words = std::vector<std::string>;
using Section = std::multimap<std::string, Words>;
using Kind = sim::LaunchArgument::Kind;

Words wordsOf(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// The first is the configuration, and the others are the cases.
std::vector<Section> sectionsOf(const std::string& text) {
  std::vector<Section> sections;
  std::istringstream lines(text);
  std::string entry;
  for (std::string line; std::getline(lines, line);) {
    entry += line.substr(0, line.find('#'));
    entry.erase(entry.find_last_not_of(" \t\r") + 1);
    if (entry.ends_with('\\')) {
      entry.back() = ' ';
      continue;
    }
    const std::size_t colon = entry.find(':');
    if (entry.ends_with("[config]") || entry.ends_with("[test]")) {
      sections.emplace_back();
    } else if (colon != std::string::npos && !sections.empty()) {
      sections.back().emplace(wordsOf(entry.substr(0, colon)).at(0), wordsOf(entry.substr(colon + 1)));
    }
    entry.clear();
  }
  return sections;
}

Words lookUp(const Section& section, const std::string& key, const Words& otherwise = {}) {
  const auto found = section.find(key);
  return found == section.end() ? otherwise : found->second;
}

Element elementOf(const std::string& type) {
  static const std::map<std::string, Element> kScalars{
      {"char", {1, 1, false, true}}, {"uchar", {1}},          {"short", {2, 1, false, true}}, {"ushort", {2}},
      {"int", {4, 1, false, true}},  {"uint", {4}},           {"long", {8, 1, false, true}},  {"ulong", {8}},
      {"half", {2, 1, true}},        {"float", {4, 1, true}}, {"double", {8, 1, true}}};
  const std::size_t end = std::min(type.find_first_of("0123456789["), type.size());
  Element element = kScalars.at(type.substr(0, end));
  if (end < type.size() && type[end] != '[') element.lanes = std::stoul(type.substr(end));
  return element;
}

u64 bitsOf(const std::string& word, const Element& element) {
  if (!element.isFloat) return std::strtoull(word.c_str(), nullptr, 0);
  const double value = std::strtod(word.c_str(), nullptr);
  if (element.bytes == 2) return std::bit_cast<u16>(static_cast<_Float16>(value));
  return element.bytes == 4 ? std::bit_cast<u32>(static_cast<float>(value)) : std::bit_cast<u64>(value);
}

double floatOf(u64 bits, u32 bytes) {
  if (bytes == 2) return static_cast<double>(std::bit_cast<_Float16>(static_cast<u16>(bits)));
  return bytes == 4 ? std::bit_cast<float>(static_cast<u32>(bits)) : std::bit_cast<double>(bits);
}

/// An `arg_in` or `arg_out` line. A vector of three lanes has room for four.
std::pair<Kind, Expectation> readArgument(Words words) {
  Expectation value{static_cast<u32>(std::stoul(words.at(0)))};
  const bool isBuffer = words.at(1) == "buffer";
  const std::string type = words.at(isBuffer ? 2 : 1);
  words.erase(words.begin(), words.begin() + (isBuffer ? 3 : 2));
  if (const auto mark = std::ranges::find(words, "tolerance"); mark != words.end()) {
    value.tolerance = std::stod(mark[1]);
    value.inUlps = words.back() == "ulp";
    words.erase(mark, words.end());
  }
  const Element element = value.element = elementOf(type);
  const u64 count = isBuffer ? std::stoul(type.substr(type.find('[') + 1)) : 1;
  const u32 room = std::bit_ceil(element.lanes);
  value.bytes.resize(count * room * element.bytes);
  if (words.at(0) == "NULL" || words[0] == "null") return {Kind::Local, value};
  if (words[0] == "repeat") words.erase(words.begin());
  std::mt19937_64 random(1);
  for (u64 i = 0; i < count * element.lanes; ++i) {
    const std::string& word = words[i % words.size()];
    storeNumber(&value.bytes[(i / element.lanes * room + i % element.lanes) * element.bytes],
                word == "random" ? random() : bitsOf(word, element), element.bytes, false);
  }
  return {isBuffer ? Kind::Buffer : Kind::Value, value};
}

sim::Grid gridOf(const Section& test, const Section& config) {
  const auto setting = [&](const std::string& key) { return lookUp(test, key, lookUp(config, key)); };
  sim::Grid grid;
  if (!setting("dimensions").empty()) grid.dimensions = std::stoul(setting("dimensions")[0]);
  const auto read = [&](const std::string& key, sim::Extent& extent) {
    const Words words = setting(key);
    for (u32 axis = 0; axis < grid.dimensions && axis < words.size(); ++axis)
      extent[axis] = std::stoul(words[axis]);
  };
  read("global_size", grid.global);
  // Unless the test says otherwise, the groups are as large as they can be.
  for (grid.local[0] = 256; grid.global[0] % grid.local[0] != 0;) --grid.local[0];
  read("local_size", grid.local);
  read("global_offset", grid.offset);
  return grid;
}

Case caseOf(const Section& test, const Section& config) {
  Case result;
  for (const std::string& word : lookUp(test, "name"))
    append(result.name, result.name.empty() ? "" : " ", word);
  result.launch.kernel = lookUp(test, "kernel_name", lookUp(config, "kernel_name")).at(0);
  result.launch.grid = gridOf(test, config);
  std::vector<sim::LaunchArgument>& arguments = result.launch.arguments;
  for (const auto& [key, words] : test) {  // Inputs sort before outputs.
    if ((key != "arg_in" && key != "arg_out") || words.at(1) == "image" || words[1] == "sampler") continue;
    auto [kind, value] = readArgument(words);
    arguments.resize(std::max<std::size_t>(arguments.size(), value.argument + 1));
    sim::LaunchArgument& argument = arguments[value.argument];
    const std::string name = cat("argument ", value.argument);
    if (key == "arg_in") {
      argument = {kind, name, value.bytes, value.bytes.size()};
      argument.hasPadding = value.element.lanes == 3;
      continue;
    }
    if (argument.name.empty()) argument = {Kind::Buffer, name, std::vector<u8>(value.bytes.size(), 0xa5)};
    argument.hasPadding = value.element.lanes == 3;
    result.expectations.push_back(std::move(value));
  }
  return result;
}

bool isClose(const Expectation& expected, u64 wanted, u64 found) {
  const Element& element = expected.element;
  const unsigned bits = 8 * element.bytes;
  const auto distance = [](auto a, auto b) {
    return static_cast<double>(static_cast<u64>(std::max(a, b)) - std::min(a, b));
  };
  if (!element.isFloat)
    return (element.isSigned ? distance(signExtend(wanted, bits), signExtend(found, bits))
                             : distance(wanted, found)) <= expected.tolerance;
  const double a = floatOf(wanted, element.bytes);
  const double b = floatOf(found, element.bytes);
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  if (a == b || !expected.inUlps) return a == b || std::abs(a - b) <= expected.tolerance;
  const auto rank = [&](u64 number) {
    return static_cast<i64>(number & lowMask(bits - 1)) * (number >> (bits - 1) != 0 ? -1 : 1);
  };
  return distance(rank(wanted), rank(found)) <= expected.tolerance;
}

}  // namespace

std::string Expectation::check(std::span<const u8> actual, bool takesAnyForNan) const {
  if (actual.size() < bytes.size()) return cat("argument ", argument, " is too short");
  for (std::size_t i = 0; i < bytes.size() / element.bytes; ++i) {
    const u64 wanted = loadNumber(&bytes[i * element.bytes], element.bytes, false);
    const u64 found = loadNumber(&actual[i * element.bytes], element.bytes, false);
    const bool isPadding = element.lanes == 3 && i % 4 == 3;
    const bool isOpen = takesAnyForNan && element.isFloat && std::isnan(floatOf(wanted, element.bytes));
    if (!isPadding && !isOpen && !isClose(*this, wanted, found))
      return cat("element ", i, " of argument ", argument, " is ", Hex{found}, ", not ", Hex{wanted});
  }
  return {};
}

TestFile readTestFile(const std::filesystem::path& path) {
  TestFile file{test::readFile(path)};
  const std::size_t start = path.extension() == ".cl" ? file.source.find("/*!") : 0;
  const std::vector<Section> sections =
      sectionsOf(file.source.substr(start, file.source.find("!*/") - start));
  const Section& config = sections.at(0);
  for (const std::string& name : lookUp(config, "program_source_file"))
    file.source = test::readFile(path.parent_path() / name);
  file.options = lookUp(config, "build_options");
  file.needsOpenCl2 = lookUp(config, "clc_version_min") == Words{"20"};
  file.needsImages = config.contains("need_image_support");
  for (std::size_t i = 1; i < sections.size(); ++i) file.cases.push_back(caseOf(sections[i], config));
  return file;
}

}  // namespace lockstep::piglit
