#include "targets/triples.h"

#include "jit/support/strings.h"

namespace lockstep::targets {
namespace {

using enum Family;

struct ForeignAbi {
  Family family;
  std::string_view architecture;  ///< How the triple starts.
  std::string_view part;          ///< What it has after that.
  std::string_view name;
};

constexpr ForeignAbi kForeignAbis[] = {
    {X86, "x86_64", "-win", "Windows"},
    {X86, "x86_64", "-mingw", "Windows"},
    {X86, "x86_64", "-cygwin", "Windows"},
    {X86, "x86_64", "-msvc", "Windows"},
    {X86, "x86_64", "-uefi", "Windows"},
    {X86, "x86_64", "x32", "x32"},
    {X86, "x86_64", "-nacl", "x32"},
    {Mips, "mips", "n32", "n32"},
    {Mips, "mips", "64", "n64"},
    {Mips, "mips", "-windows", "Windows"},
    {Mips, "mips", "muslsf", "soft-float"},
    {Mips, "mips", "gnusf", "soft-float"},
    {Gcn, "amdgcn", "-amdpal", "PAL"},
};

std::string normalised(const std::string& triple) {
  return triple.starts_with("amd64") ? "x86_64" + triple.substr(5) : triple;
}

Error refusal(const ir::Module& module, std::string_view what) {
  Error error(Error::Kind::Unsupported, cat("the triple '", module.triple, "' ", what));
  error.file = module.fileName;
  return error;
}

}  // namespace

std::optional<Error> checkAbi(const ir::Module& module, const TargetSpec& target) {
  const std::string triple = normalised(module.triple);
  for (const ForeignAbi& abi : kForeignAbis) {
    if (abi.family == target.family && triple.starts_with(abi.architecture) &&
        triple.find(abi.part, abi.architecture.size()) != std::string::npos)
      return refusal(module, cat("asks for the ", abi.name, " ABI, which is unsupported"));
  }
  return std::nullopt;
}

std::optional<Error> checkIsForHost(const ir::Module& module) {
  const std::string triple = normalised(module.triple);
  if (module.dataLayout.empty() || triple.empty() || triple.starts_with("x86_64") ||
      triple.starts_with("unknown"))
    return std::nullopt;
  return refusal(module, "is for another processor, so the program cannot use this machine's libraries");
}

}  // namespace lockstep::targets
