#include "sim/wave/r600/listing.h"

#include <algorithm>
#include <map>
#include <utility>

#include "jit/support/bytes.h"
#include "jit/support/strings.h"
#include "targets/r600/bundle.h"

namespace lockstep::sim::wave::r600 {
namespace {

namespace isa = targets::r600;
using Kind = ListedStep::Kind;

Kind kindOf(isa::Opcode opcode) {
  if (opcode == isa::Opcode::GROUP_BARRIER) return Kind::Barrier;
  return rowOf(opcode).format == isa::AluRow::Format::Lds ? Kind::Access : Kind::Plain;
}

ListedStep::Predicate predicateOf(const isa::Alu& inst) {
  using enum ListedStep::Predicate;
  if (inst.predication == isa::Predication::Off)
    return inst.updatesPredicate && !inst.updatesMask ? Set : Unused;
  return inst.predication == isa::Predication::WhereOne ? WhereOne : WhereZero;
}

/// With single spaces, and without the comma that llc leaves at the end.
template <class Instruction>
std::string spell(const std::optional<Instruction>& inst, u64 word) {
  if (!inst) return cat(".quad ", Hex{word});
  std::string text;
  print(text, *inst);
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
             text.end());
  text.erase(text.find_last_not_of(", ") + 1);
  return text.substr(text.find_first_not_of(' '));
}

class R600Lister {
 public:
  R600Lister(std::span<const u8> bytes, u64 address)
      : bytes_(bytes), address_(address), end_(bytes.size() / 8) {}

  std::vector<ListedStep> list() {
    // The control instructions end where the first clause starts.
    u64 controlEnd = end_;
    for (u64 at = 0; at < controlEnd; ++at) {
      const std::optional<isa::Control> control = isa::decodeControl(word(at));
      ListedStep& step = steps_[at] = {{{addressOf(at), spell(control, word(at))}}, 8};
      if (!control) continue;
      const isa::ControlRow::Format format = rowOf(control->op).format;
      if (format == isa::ControlRow::Format::Store) step.kind = Kind::Access;
      if (control->op == isa::ControlOp::LoopEnd) step.target = addressOf(control->address);
      const bool hasBundles = format == isa::ControlRow::Format::Bundles;
      if ((!hasBundles && format != isa::ControlRow::Format::Fetches) || control->address <= at) continue;
      step.kind = Kind::Clause;
      step.target = addressOf(control->address);
      controlEnd = std::min<u64>(controlEnd, control->address);
      const u64 end =
          std::min<u64>(end_, control->address + u64{hasBundles ? 1U : 2U} * (control->count + 1));
      for (u64 next = control->address; next < end;)
        next = hasBundles ? addBundle(next, end) : addFetch(next);
    }
    std::vector<ListedStep> steps;
    steps.reserve(steps_.size());
    for (auto& [at, step] : steps_) steps.push_back(std::move(step));
    return steps;
  }

 private:
  u64 word(u64 at) const { return at < end_ ? loadNumber(&bytes_[8 * at], 8, false) : 0; }
  u64 addressOf(u64 at) const { return address_ + 8 * at; }

  u64 addFetch(u64 at) {
    steps_[at] = {
        {{addressOf(at), spell(isa::decodeFetch({word(at), word(at + 1)}), word(at))}}, 16, 0, Kind::Access};
    return at + 2;
  }

  u64 addBundle(u64 first, u64 end) {
    ListedStep step;
    unsigned literals = 0;
    u64 at = first;
    for (bool isLast = false; !isLast && at < end; ++at) {
      std::optional<isa::Alu> inst = isa::decodeAlu(word(at));
      isLast = !inst || std::exchange(inst->last, false);
      // A bundle takes its kind from its barrier, or else from its first access.
      const Kind kind = inst ? kindOf(inst->opcode) : Kind::Plain;
      if (kind != step.kind && (step.kind == Kind::Plain || kind == Kind::Barrier)) {
        step.kind = kind;
        step.leader = step.parts.size();
      }
      if (inst) step.predicate = std::max(step.predicate, predicateOf(*inst));
      step.parts.push_back({addressOf(at), spell(inst, word(at))});
      for (unsigned i = 0; inst && i < rowOf(inst->opcode).sources; ++i) {
        if (inst->sources[i].select == isa::kLiteral)
          literals = std::max(literals, inst->sources[i].channel + 1U);
      }
    }
    for (unsigned i = 0; i < literals; ++i) {
      const std::string name = cat("literal.", std::string_view("xyzw")[i]);
      const auto bits = static_cast<u32>(word(at + i / 2) >> 32 * (i % 2));
      const std::string value =
          fitsSigned(static_cast<i32>(bits), 16) ? cat(static_cast<i32>(bits)) : cat(Hex{bits});
      for (ListedStep::Part& part : step.parts) {
        for (std::size_t found = 0; (found = part.text.find(name)) != std::string::npos;)
          part.text.replace(found, name.size(), value);
      }
    }
    at += divideUp(literals, 2);
    step.size = 8 * (at - first);
    steps_[first] = std::move(step);
    return at;
  }

  std::span<const u8> bytes_;
  u64 address_;
  u64 end_;
  std::map<u64, ListedStep> steps_;
};

}  // namespace

std::vector<ListedStep> listR600(std::span<const u8> bytes, u64 address) {
  return R600Lister(bytes, address).list();
}

}  // namespace lockstep::sim::wave::r600
