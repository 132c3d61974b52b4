// A value's type is the first that is known of: its prefix, as in `i64:5`; the IR's; the one in a code
// object's metadata or in a C++ name; and what its spelling suggests.
#include "tools/cli/launch/values.h"

#include <algorithm>
#include <charconv>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/compare/inputs/element_types.h"
#include "sim/device/source_names.h"
#include "sim/values/array_files.h"
#include "sim/values/launch_arguments.h"
#include "sim/values/printer.h"
#include "tools/cli/io.h"

namespace lockstep::cli {
namespace {

using ir::Type;
using Given = sim::LaunchArgument::Kind;
using Place = isel::KernelArgument::Kind;
using sim::device::Kernel;
using sim::device::parameterTypes;
using sim::device::pointeeOf;
using sim::device::scalarNamed;

constexpr u64 kBriefBytes = 4096;

std::string_view bytesOf(const sim::LaunchArgument& argument) {
  return {reinterpret_cast<const char*>(argument.bytes.data()), argument.bytes.size()};
}

std::size_t hashOf(const sim::LaunchArgument& argument) {
  return std::hash<std::string_view>()(bytesOf(argument));
}

bool isBuffer(std::string_view word) {
  return word.starts_with('@') ||
         (word.ends_with(']') && !word.starts_with('[') && !word.starts_with("local"));
}

/// Removes a prefix such as `f64:`, and gives its type.
Type takePrefix(std::string& word) {
  u32 bits = 0;
  if (word.size() < 3 || std::string_view("iuf").find(word[0]) == std::string_view::npos) return {};
  const char* end = std::from_chars(&word[1], word.data() + word.size(), bits).ptr;
  if (*end != ':' || !isPowerOfTwo(bits) || bits < (word[0] == 'f' ? 16 : 8) || bits > 64) return {};
  const Type type = word[0] == 'f' ? Type::floating(bits) : Type::integer(bits);
  word.erase(0, end + 1 - word.data());
  return type;
}

u32 lanesOf(std::string_view word) {
  return word.starts_with('<') ? std::min<u32>(std::ranges::count(word, ',') + 1, 64) : 1;
}

/// `bytes` is the size of the whole, or 0 if unknown.
Type suggestedScalar(std::string_view word, u32 bytes) {
  const bool isHex = word.find_first_of("xX") != std::string_view::npos;
  const bool isFloat = word != "true" && word != "false" &&
                       word.find_first_of(isHex ? ".pP" : ".eEnN") != std::string_view::npos;
  const u32 size = bytes / std::bit_ceil(lanesOf(word));
  if (isFloat) return Type::floating(size == 2 || size == 8 ? 8 * size : 32);
  if (size == 1 || size == 2 || size == 4 || size == 8) return Type::integer(8 * size);
  const i64 number = std::strtoll(std::string(word).c_str(), nullptr, isHex ? 16 : 10);
  return fitsSigned(number, 32) || fitsUnsigned(number, 32) ? ir::kI32 : ir::kI64;
}

Type withLanes(Type scalar, std::string_view word) {
  return word.starts_with('<') ? Type::vector(scalar, lanesOf(word)) : scalar;
}

Type typeInObject(const isel::KernelArgument* place, std::string_view sourceType, std::string_view word) {
  const bool looksLikePointer = isBuffer(word) || word == "null" || word.starts_with('&');
  if (place ? place->kind == Place::LocalPointer : word.starts_with("local"))
    return Type::pointer(values::kLocalSpace);
  if (place ? place->kind == Place::GlobalPointer : looksLikePointer)
    return Type::pointer(values::kGlobalSpace);
  const Type named = scalarNamed(place && !place->typeName.empty() ? place->typeName : sourceType);
  return withLanes(named.isVoid() ? suggestedScalar(word, place ? place->size : 0) : named, word);
}

}  // namespace

void LaunchValues::declare(const ir::Module& module, const Kernel& kernel, std::vector<std::string>& words) {
  const auto placeOf = [&](std::size_t i) {
    return kernel.parameters ? &(*kernel.parameters)[i].place : nullptr;
  };
  if (kernel.function != kNone) {
    function_ = values::launchSignature(module, kernel.function);
    for (std::size_t i = 0; i < function_.params.size(); ++i) function_.params[i].name = placeOf(i)->name;
  } else {
    const std::vector<std::string> sourceTypes = parameterTypes(kernel.symbol);
    function_.params.resize(kernel.parameters ? kernel.parameters->size() : words.size());
    for (std::size_t i = 0; i < function_.params.size(); ++i) {
      const isel::KernelArgument* place = placeOf(i);
      function_.params[i] = {.type = typeInObject(place, i < sourceTypes.size() ? sourceTypes[i] : "",
                                                  i < words.size() ? words[i] : ""),
                             .name = place && !place->name.empty() ? place->name : cat(i)};
    }
  }
  isRawValue_.resize(function_.params.size());
  for (std::size_t i = 0; i < std::min(words.size(), function_.params.size()); ++i) {
    Type& type = function_.params[i].type;
    if (type.isPointer()) continue;
    if (kernel.function == kNone && words[i].starts_with('{'))
      badInput('%', function_.params[i].name, ": an object does not give a struct's members",
               kernel.parameters ? "; write its bytes, as in i32[1, 2]" : ", and this one not even its size");
    if (const Type prefix = takePrefix(words[i]); !prefix.isVoid()) {
      const Type given = withLanes(prefix, words[i]);
      if (kernel.function != kNone && given != type)
        badInput('%', function_.params[i].name, " has the type ", module.types.spell(type), ", not ",
                 module.types.spell(given));
      type = given;
    }
    const isel::KernelArgument* listed = kernel.function == kNone ? placeOf(i) : nullptr;
    const bool isWhole =
        listed ? scalarNamed(listed->typeName).isVoid() && listed->size > 4 : type.isAggregate();
    isRawValue_[i] = isWhole && isBuffer(words[i]);
    if (isRawValue_[i]) type = Type::pointer(values::kGlobalSpace);
  }
}

LaunchValues::LaunchValues(const sim::device::Binary& binary, const Kernel& kernel,
                           std::vector<std::string> words)
    : files_{.maxBytes = values::kMaxLaunchBufferBytes} {
  const ir::Module& module = binary.module ? *binary.module : standIn_;
  declare(module, kernel, words);
  function_.global = binary.module ? kernel.function : standIn_.addFunction(kernel.symbol, {});
  setting_ = std::make_unique<values::Setting>(module, binary.target->dataLayout());
  call_ = orThrow(parseCall(*setting_, function_, words, &files_));
  findSourceTypes(kernel);
  checkElements(kernel);
}

void LaunchValues::findSourceTypes(const Kernel& kernel) {
  if (kernel.parameters) {
    for (const sim::device::Parameter& parameter : *kernel.parameters)
      sourceTypes_.push_back(parameter.sourceType);
    return;
  }
  sourceTypes_ = parameterTypes(kernel.symbol);
  if (sourceTypes_.size() != function_.params.size()) sourceTypes_.assign(function_.params.size(), {});
}

/// Where no type is known, bytes may stand for structs.
bool LaunchValues::hasPadding(u32 index) const {
  const std::string& type = sourceTypes_[index];
  return type.ends_with('*') ? sim::device::pointsToPadding(type) : bufferOf(index).element == ir::kI8;
}

void LaunchValues::checkElements(const Kernel& kernel) const {
  const auto nameOf = [&](u32 i) { return '%' + function_.params[i].name; };
  const auto isNumPy = [&](u32 i) { return files_.shapes.contains(nameOf(i)); };
  values::Call untyped{.arguments = call_.arguments};
  for (const values::Buffer& buffer : call_.buffers)
    untyped.buffers.push_back({.element = buffer.element, .name = buffer.name});
  for (u32 i = 0; i < function_.params.size(); ++i) {
    const std::string& type = sourceTypes_[i];
    const Type wanted = type.ends_with('*') && !type.ends_with("**") ? scalarNamed(pointeeOf(type)) : Type();
    if (wanted.isVoid() && !isRawValue_[i]) continue;
    untyped.arguments[i].addresses.clear();
    const bool isOwn = !call_.arguments[i].addresses.empty() &&
                       call_.arguments[i].addresses[0].place.kind == values::Place::Kind::Buffer &&
                       bufferOf(i).name == nameOf(i);
    if (!isOwn || isRawValue_[i]) continue;
    // Bytes can stand for anything, but a NumPy file of them holds small numbers.
    const Type given = bufferOf(i).element;
    if (given == wanted || (given == ir::kI8 && !isNumPy(i)) || given.isPointer() ||
        (given == ir::kI1 && wanted == ir::kI8))
      continue;
    badInput(nameOf(i), " is a ", type, ", but its ", isNumPy(i) ? "file" : "buffer", " holds ", spell(given),
             " elements; ",
             isNumPy(i) ? "convert them with NumPy's astype"
                        : cat("write ", wanted.isFloat() ? 'f' : 'i', wanted.bits(), "[...]"));
  }
  // Where the source does not say, the code does.
  if (kernel.function == kNone) return;
  if (std::optional<Error> error = compare::checkElementTypes(
          *setting_, setting_->module.functionOf(kernel.function), untyped, isNumPy))
    throwError(*std::move(error));
}

bool LaunchValues::hasTypedBuffer(u32 index) const {
  return !call_.arguments[index].addresses.empty() && bufferOf(index).addressSpace != values::kLocalSpace;
}

Type LaunchValues::scalarOf(u32 index) const {
  const Type type = function_.params[index].type;
  if (isRawValue_[index]) return {};
  if (type.isPointer())
    return hasTypedBuffer(index) ? bufferOf(index).element : scalarNamed(pointeeOf(sourceTypes_[index]));
  return type.isAggregate() || type.isVector() ? Type() : type;
}

bool LaunchValues::isUnsigned(u32 index) const {
  return hasTypedBuffer(index) ? bufferOf(index).isUnsigned : sourceTypes_[index].starts_with('u');
}

std::vector<sim::LaunchArgument> LaunchValues::takeArguments(sim::device::Device* device) {
  if (device) heap_.emplace(*device, function_, call_);
  std::vector<sim::LaunchArgument> all = launchArguments(*setting_, function_, call_);
  for (u32 i = 0; i < all.size(); ++i) {
    const bool isBuffer = all[i].kind == Given::Buffer || all[i].kind == Given::Inside;
    if (const std::optional<u64> address =
            heap_ && isBuffer ? heap_->addressOf(bufferIndexOf(i)) : std::nullopt) {
      all[i] = isRawValue_[i]
                   ? sim::LaunchArgument{Given::Value, all[i].name, heap_->read(bufferIndexOf(i)).bytes}
                   : sim::LaunchArgument{
                         .kind = Given::Address, .name = all[i].name, .address = *address + all[i].size};
    }
    if (isRawValue_[i] && all[i].kind == Given::Buffer) all[i].kind = Given::Value;
    all[i].hasPadding = all[i].kind == Given::Buffer && hasPadding(i);
    hashes_.push_back(hashOf(all[i]));
  }
  return all;
}

bool LaunchValues::isOnHeap(u32 index) const {
  return heap_ && !isRawValue_[index] && hasTypedBuffer(index) && heap_->addressOf(bufferIndexOf(index)) &&
         bufferOf(index).name == '%' + function_.params[index].name;
}

std::string LaunchValues::headerOf(u32 index, const sim::LaunchArgument& argument,
                                   const std::string& path) const {
  const values::Buffer& buffer = bufferOf(index);
  const auto refuse = [&](std::string_view why) {
    badInput("cannot save ", buffer.name, " as ", path, ": ", why);
  };
  if (values::hasSuffix(path, ".npz")) refuse("that names an archive; use .npy");
  if (!values::hasSuffix(path, ".npy")) return {};
  const auto known = files_.shapes.find(buffer.name);
  const std::vector<u64> flat{argument.bytes.size() / setting_->layout.allocSize(buffer.element)};
  const Result<std::string> header = values::numPyHeader(
      {buffer.element, buffer.isUnsigned, known != files_.shapes.end() ? known->second : flat});
  if (!header) refuse(header.error().cause);
  return *header;
}

void LaunchValues::save(u32 index, const sim::LaunchArgument& argument, const std::string& path) const {
  const sim::LaunchArgument fetched{
      .bytes = heap_ && isOnHeap(index) ? heap_->read(bufferIndexOf(index)).bytes : std::vector<u8>()};
  const sim::LaunchArgument& result = isOnHeap(index) ? fetched : argument;
  writeOutput(path, headerOf(index, result, path), bytesOf(result));
}

/// `index` is that of its argument, or kNone.
void LaunchValues::printBuffer(const values::Buffer& buffer, std::span<const u8> bytes,
                               const values::Contents& pointers, u32 index, bool isBrief) const {
  if (isBrief && bytes.size() > kBriefBytes && index != kNone)
    return print(cat(buffer.name, " changed; --save ", index, "=FILE keeps its ", bytes.size(), " bytes\n"));
  print(buffer.name + " = ");
  values::ValuePrinter(*setting_, call_).buffer(bytes, pointers, buffer, print);
  print("\n");
}

void LaunchValues::printChange(u32 index, const sim::LaunchArgument& argument, bool isBrief) const {
  if (argument.kind == Given::Buffer && hashOf(argument) != hashes_[index])
    printBuffer(bufferOf(index), argument.bytes, {}, index, isBrief);
  if (!heap_ || !isOnHeap(index) || !heap_->hasChanged(bufferIndexOf(index))) return;
  const values::Contents contents = heap_->read(bufferIndexOf(index));
  printBuffer(bufferOf(index), contents.bytes, contents, index, isBrief);
}

void LaunchValues::printInnerChanges(bool isBrief) const {
  for (u32 i = 0; heap_ && i < call_.buffers.size(); ++i) {
    const values::Buffer& buffer = call_.buffers[i];
    const bool isArgument =
        std::ranges::count(function_.params, buffer.name.substr(1), &ir::Parameter::name) != 0;
    if (isArgument || !heap_->addressOf(i) || !heap_->hasChanged(i)) continue;
    const values::Contents contents = heap_->read(i);
    printBuffer(buffer, contents.bytes, contents, kNone, isBrief);
  }
}

}  // namespace lockstep::cli
