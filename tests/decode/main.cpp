// Decodes all the GPU code that the given libraries bundle, and makes each instruction ready to run.
#include <iostream>
#include <map>
#include <unordered_set>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "sim/objects/amdgpu.h"
#include "sim/objects/bundles.h"
#include "sim/wave/gcn/step_builder.h"
#include "tests/support/programs.h"

namespace lockstep::test {
namespace {

namespace isa = targets::gcn;

struct Tally {
  u64 kernels = 0;
  u64 instructions = 0;
  u64 unknown = 0;
};

void decodeAll(const sim::objects::GpuObject& gpu, Tally& tally) {
  const isel::Image& image = gpu.object.image;
  const isa::InstructionSet& set = isa::instructionSetOf(*gpu.target);
  sim::wave::gcn::StepBuilder builder(set);
  std::unordered_set<std::string_view> built;
  // A function may have several symbols.
  std::map<u64, const isel::Symbol*> functions;
  for (const isel::Symbol& symbol : image.symbols) {
    if (symbol.isFunction && symbol.section == isel::SectionId::Text)
      functions.emplace(symbol.offset, &symbol);
  }
  tally.kernels += image.kernels.size();
  const u8 lanes = image.kernels.empty() ? gpu.target->gpu.waveLanes : image.kernels[0].waveLanes;
  for (const auto& [offset, symbol] : functions) {
    const auto code = std::span(image[isel::SectionId::Text].bytes).subspan(offset, symbol->size);
    for (std::size_t at = 0; at < code.size(); ++tally.instructions) {
      const std::optional<isa::Decoded> decoded = isa::decode(code.subspan(at), set, lanes);
      const bool isKnown =
          decoded && (!built.emplace(reinterpret_cast<const char*>(&code[at]), decoded->size).second ||
                      builder.build(decoded->instruction).run != nullptr);
      if (!isKnown && tally.unknown++ < 8)
        std::cout << cat("  unknown on ", gpu.target->name, " at ", symbol->name, '+', Hex{at}, '\n');
      at += decoded ? decoded->size : 4;
    }
  }
}

bool decodesWhole(const std::string& path) {
  constexpr std::string_view kMagic = "__CLANG_OFFLOAD_BUNDLE__";
  const std::string file = readFile(path);
  std::map<std::string, Tally> tallies;
  for (std::size_t at = file.find(kMagic); at != std::string::npos; at = file.find(kMagic, at)) {
    const std::string_view bytes = sim::objects::imageAt(&file[at]);
    const sim::objects::Bundle bundle(bytes);
    for (const sim::objects::Bundle::Member& member : bundle.members()) {
      const Result<sim::objects::GpuObject> object = sim::objects::readGpuObject(member.bytes, path, nullptr);
      if (!object) throwError(object.error());
      decodeAll(*object, tallies[cat(member.processor, member.features)]);
    }
    at += bytes.size();
  }
  for (const auto& [name, tally] : tallies) {
    std::cout << path << ", " << name << ": " << tally.kernels << " kernels, " << tally.instructions
              << " instructions, " << tally.unknown << " unknown\n";
  }
  if (tallies.empty()) std::cout << path << " holds no GPU code\n";
  return !tallies.empty() && std::ranges::all_of(tallies, [](const auto& it) {
    return it.second.unknown == 0 && it.second.instructions != 0;
  });
}

}  // namespace
}  // namespace lockstep::test

int main(int argc, char** argv) {
  try {
    return std::count_if(argv + 1, argv + argc, lockstep::test::decodesWhole) == argc - 1 ? 0 : 1;
  } catch (const lockstep::Failure& failure) {
    std::cerr << failure.error.cause << '\n';
    return 2;
  }
}
