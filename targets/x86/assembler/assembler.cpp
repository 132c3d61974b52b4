#include "targets/x86/assembler/assembler.h"

#include "jit/support/failure.h"
#include "targets/x86/assembler/pass.h"

namespace lockstep::targets::x86 {
namespace {

/// After so many passes, the jumps that are left all become long.
constexpr unsigned kShorteningPasses = 5;
constexpr unsigned kMaxPasses = 8;

}  // namespace

Assembler::Assembler() = default;
Assembler::~Assembler() = default;

std::vector<AssembledSection> Assembler::run(std::string_view text) {
  // Most modules have no assembly.
  if (!encoder_) encoder_ = std::make_unique<InstructionEncoder>();
  std::list<std::string> texts;
  const std::vector<std::string_view> statements = syntax::splitStatements(texts.emplace_back(text));
  AssemblerPass::Labels labels;
  for (unsigned count = 0; count < kMaxPasses; ++count) {
    AssemblerPass pass(*encoder_, texts, count == 0 ? nullptr : &labels, count >= kShorteningPasses);
    pass.run(statements);
    if (pass.isSettled()) return pass.finish();
    labels = std::move(pass.labels);
  }
  unsupported("inline assembly whose labels depend on each other");
}

}  // namespace lockstep::targets::x86
