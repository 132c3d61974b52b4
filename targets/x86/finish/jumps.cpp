// Jumps start short and grow until every one reaches. They never shrink, so this ends.
#include "jit/support/strings.h"
#include "targets/x86/finish/finisher.h"

namespace lockstep::targets::x86 {
namespace {

constexpr unsigned kLoopAlignment = 16;
/// After so many rounds the jumps that are left all become long.
constexpr int kMaxRounds = 12;

}  // namespace

void Finisher::sizeJumps() {
  addresses_.assign(function_->blocks.size(), kNone);
  // The first block of each loop that is likely to run is aligned.
  std::vector<bool> begun(function_->loops.size());
  for (Body& body : bodies_) {
    const isel::MachineBlock& block = function_->blocks[body.block];
    const u32 loop =
        block.source != kNone ? block.loop : function_->blocks[function_->edgesOf(body.block)[0].target].loop;
    if (loop == kNone || begun[loop] || block.frequency < 1 ||
        4 * block.frequency < function_->blocks[function_->loops[loop].header].frequency)
      continue;
    begun[loop] = body.aligned = true;
  }

  const auto walk = [&](auto visitBlock, auto visitJump) {
    u32 address = 0;
    for (Body& body : bodies_) {
      if (body.aligned) address = alignUp(address, kLoopAlignment);
      visitBlock(body.block, address);
      address += body.end - body.start;
      for (Jump* jump : {&body.taken, &body.otherwise}) {
        if (jump->target != kNone)
          visitJump(*jump, address += Encoder::jumpSize(jump == &body.taken, jump->isShort));
      }
    }
  };
  bool grew = true;
  for (int round = 0; grew; ++round) {
    grew = false;
    walk([&](u32 block, u32 address) { addresses_[block] = address; }, [](Jump&, u32) {});
    walk([](u32, u32) {},
         [&](Jump& jump, u32 end) {
           if (!jump.isShort || (round < kMaxRounds && fitsSigned(i64{addresses_[jump.target]} - end, 8)))
             return;
           jump.isShort = false;
           grew = true;
         });
  }
}

/// Gives the body's marks, which stop before `end`, their places in the code.
void Finisher::placeMarks(const Body& body, u32 end) {
  for (Mark& mark : std::span(marks_).subspan(body.firstMark, end - body.firstMark)) {
    const u32 offset = addresses_[body.block] + mark.at - body.start;
    if (mark.kind == Mark::Kind::Frame) {
      unwinding_.steps.emplace_back(offset, mark.step);
    } else if (mark.kind == Mark::Kind::InvokedCall) {
      const Landing& landing = landings_.at(body.block);
      unwinding_.sites.push_back({offset, offset + mark.value, addresses_[landing.block], landing.pad});
    } else if (mark.kind == Mark::Kind::Label) {
      const auto [fragment, reference] = labelUses_[mark.value];
      referencesOf(fragment)[reference].addend += offset;
    } else {
      emission_->locations.emplace_back(offset, mark.value);
    }
  }
}

void Finisher::joinBodies() {
  isel::Emission& emission = *emission_;
  std::vector<u8>& code = emission.code.bytes;
  const std::span<const u8> encoded = encoder_.bytes();
  code.reserve(addresses_[bodies_.back().block] + bodies_.back().end - bodies_.back().start + 11);
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    const Body& body = bodies_[i];
    const bool isLast = i + 1 == bodies_.size();
    Encoder::appendNops(code, addresses_[body.block] - code.size());
    if (emission.wantsText && body.aligned)
      append(emission.text, "\t.p2align ", floorLog2(kLoopAlignment), '\n');
    if (i != 0) emission.label(body.block);

    for (u32 k = body.firstReference;
         k < (isLast ? emission.code.references.size() : bodies_[i + 1].firstReference); ++k) {
      emission.code.references[k].offset += code.size() - body.start;
    }
    placeMarks(body, isLast ? marks_.size() : bodies_[i + 1].firstMark);
    u32 copied = body.start;
    const auto copyUpTo = [&](u32 end) {
      code.insert(code.end(), encoded.begin() + copied, encoded.begin() + end);
      copied = end;
    };
    for (u32 k = body.firstLine; k < (isLast ? lines_.size() : bodies_[i + 1].firstLine); ++k) {
      const std::size_t start = code.size();
      copyUpTo(lines_[k].end);
      emission.line(lines_[k].text, start);
    }
    copyUpTo(body.end);

    for (const Jump* jump : {&body.taken, &body.otherwise}) {
      if (jump->target == kNone) continue;
      const std::size_t start = code.size();
      const bool isConditional = jump == &body.taken;
      Encoder::appendJump(code, isConditional ? &body.condition : nullptr, jump->isShort,
                          addresses_[jump->target]);
      if (!emission.wantsText) continue;
      emission.line(cat('j', isConditional ? spelling(body.condition) : "mp", ' ',
                        emission.spell(isel::blockOperand(jump->target))),
                    start);
    }
  }
  for (isel::Reference& entry : emission.pool.references) entry.addend = addresses_[entry.block];
}

}  // namespace lockstep::targets::x86
