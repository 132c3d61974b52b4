#include <algorithm>

#include "jit/support/failure.h"
#include "jit/support/strings.h"
#include "targets/r600/program.h"

namespace lockstep::targets::r600 {
namespace {

constexpr u32 kMaxProgramWords = 1 << 22;

class Assembler {
 public:
  explicit Assembler(isel::Emission& emission) : emission_(emission) {}

  void run(std::span<Step> steps) {
    const std::size_t controlWords = alignUp(steps.size(), 2);  // Fetches lie at even addresses.
    layOut(steps, controlWords);
    for (const Step& step : steps) write(step.control, step.location);
    if (controlWords != steps.size()) write(Control{}, 0);
    for (const Step& step : steps) {
      if (!step.fetches.empty()) title("Fetch", step);
      for (const auto& [fetch, location] : step.fetches) write(fetch, location);
    }
    for (const Step& step : steps) {
      if (!step.bundles.empty()) title("ALU", step);
      for (const PackedBundle& bundle : step.bundles) writeBundle(bundle);
    }
  }

 private:
  static void layOut(std::span<Step> steps, u32 address) {
    for (Step& step : steps) {
      if (step.fetches.empty()) continue;
      step.control.address = address;
      step.control.count = step.fetches.size() - 1;
      address += 2 * step.fetches.size();
    }
    for (Step& step : steps) {
      if (step.bundles.empty()) continue;
      step.control.address = address;
      for (const PackedBundle& bundle : step.bundles) address += bundle.words();
      step.control.count = address - step.control.address - 1;
    }
    if (address > kMaxProgramWords)
      unsupported(cat("a program of more than ", 8 * kMaxProgramWords, " bytes"));
  }

  void title(std::string_view kind, const Step& step) {
    if (emission_.wantsText)
      append(emission_.text, '\t', kind, " clause starting at ", step.control.address, ":\n");
  }

  template <class Words>
  std::size_t put(const Words& words) {
    std::vector<u8>& bytes = emission_.code.bytes;
    const auto added = std::bit_cast<std::array<u8, sizeof(Words)>>(words);
    bytes.insert(bytes.end(), added.begin(), added.end());
    return bytes.size() - added.size();
  }

  template <class Instruction>
  void write(const Instruction& inst, u32 location) {
    emission_.locate(location);
    const std::size_t start = put(encode(inst));
    if (!emission_.wantsText) return;
    std::string text;
    print(text, inst);
    emission_.line(text, start);
  }

  void writeBundle(const PackedBundle& bundle) {
    auto left = std::ranges::count_if(bundle.slots, &std::optional<Alu>::has_value);
    for (unsigned slot = 0; slot < kSlots; ++slot) {
      std::optional<Alu> inst = bundle.slots[slot];
      if (!inst) continue;
      inst->last = --left == 0;
      write(*inst, bundle.locations[slot]);
    }
    for (unsigned i = 0; i < bundle.literalCount(); i += 2) {
      const std::size_t start = emission_.code.bytes.size();
      std::string text;
      writeLiteral(bundle.literals[i], text);
      writeLiteral(bundle.literals[i + 1], text += ", ");
      if (emission_.wantsText) emission_.line(text, start);
    }
  }

  void writeLiteral(const Literal& literal, std::string& text) {
    if (literal.global == kNone) {
      put(literal.value);
      if (emission_.wantsText) printLiteral(text, literal.value);
      return;
    }
    const MachineOperand address{
        .kind = MachineOperand::Kind::Global, .id = literal.global, .value = static_cast<i32>(literal.value)};
    emission_.refer(put(u32{0}), kAbs32, address);
    if (emission_.wantsText) append(text, '@', emission_.spell(address));
  }

  isel::Emission& emission_;
};

}  // namespace

void assemble(std::span<Step> steps, isel::Emission& emission) { Assembler(emission).run(steps); }

}  // namespace lockstep::targets::r600
