// A binary is a signature, and then fields with zero bytes between them: the GPU, the type, three for each
// unit, and a last one that shows it to be whole.
#include "sim/opencl/code.h"

#include "sim/objects/amdgpu.h"
#include "sim/opencl/device.h"

namespace lockstep::sim::opencl {
namespace {

constexpr std::string_view kSignature = "Lockstep OpenCL program 1\n";
constexpr std::string_view kLastField = "end";
constexpr std::pair<cl_program_binary_type, std::string_view> kTypes[] = {
    {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, "object"},
    {CL_PROGRAM_BINARY_TYPE_LIBRARY, "library"},
    {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, "executable"}};
using Type = std::remove_cvref_t<decltype(kTypes[0])>;

}  // namespace

std::string Unit::name() const {
  constexpr u64 kFirstOfFourDigits = 0x1000;
  const u64 number = kFirstOfFourDigits + std::hash<std::string>()(source) % (15 * kFirstOfFourDigits);
  return cat("program-", cat(Hex{number}).substr(2), ".cl");
}

std::string Code::pack() const {
  const auto* known = std::ranges::find(kTypes, type, &Type::first);
  if (known == std::end(kTypes) || !object.empty()) return object;
  std::string bytes = cat(kSignature, Device::get().target.name, '\0', known->second, '\0');
  for (const Unit& unit : units)
    append(bytes, unit.source, '\0', unit.options, '\0', unit.preprocessed, '\0');
  return cat(bytes, kLastField);
}

std::optional<Code> Code::unpack(std::string_view bytes) {
  if (objects::isGpuObject(bytes))
    return Code{.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE, .object = std::string(bytes)};
  if (!bytes.starts_with(kSignature)) return std::nullopt;
  // Programs that keep a binary as a string add a zero.
  bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1).substr(kSignature.size());
  const std::vector<std::string_view> fields = split(bytes, std::string_view("\0", 1));
  if (fields.size() < 6 || fields.size() % 3 != 0 || fields[0] != Device::get().target.name ||
      fields.back() != kLastField)
    return std::nullopt;
  const auto* known = std::ranges::find(kTypes, fields[1], &Type::second);
  if (known == std::end(kTypes)) return std::nullopt;
  Code code{known->first};
  for (std::size_t i = 2; i + 1 < fields.size(); i += 3)
    code.units.push_back({std::string(fields[i]), std::string(fields[i + 1]), std::string(fields[i + 2])});
  return code;
}

}  // namespace lockstep::sim::opencl
