#include "isel/kernel_arguments.h"

#include <algorithm>

#include "jit/opt/rewriter.h"
#include "jit/support/failure.h"

namespace lockstep::isel {
namespace {

using ir::Type;
using ir::Value;

class ArgumentLoader : public opt::Rewriter {
 public:
  ArgumentLoader(opt::Folder& folder, const ir::Module& module, const ir::Function& kernel, u32 start)
      : Rewriter(folder), types_(module.types), layout_(folder.traits().layout, module.types) {
    u64 offset = 0;
    for (const ir::Parameter& param : kernel.params) {
      if (param.attributes.has(ir::kByRef) || param.attributes.has(ir::kByVal))
        unsupported("a kernel parameter that is byref or byval");
      offset = alignUp(offset, layout_.alignment(param.type));
      addPieces(param.type, start + offset);
      offset += layout_.allocSize(param.type);
    }
  }

 private:
  /// The bits of one legal parameter.
  struct Piece {
    u64 first;
    unsigned count;
  };

  /// Follows the legaliser: aggregates into members, vectors into lanes, and integers into limbs.
  void addPieces(Type type, u64 offset) {
    if (type.isAggregate()) {
      for (u64 i = 0; layout_.storeSize(type) != 0 && i < types_[type].count; ++i)
        addPieces(types_[type].member(i), offset + layout_.memberOffset(type, i));
      return;
    }
    const unsigned bits = layout_.data().scalarBits(type);
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
      for (unsigned bit = 0; bit < bits; bit += 32)
        pieces_.push_back({8 * offset + lane * bits + bit, std::min(bits - bit, 32U)});
    }
  }

  Value word(u64 bit) {
    const auto offset = static_cast<u32>(bit / 32 * 4);
    const std::vector<ir::Parameter>& words = f_.function().params;
    if (!words.empty() && words.back().attributes.detail == offset) return words.back().value;
    return f_.parameter({.type = ir::kI32}, {.detail = offset});
  }

  void visit(Value value, const ir::Inst& inst) override {
    if (inst.op != ir::Op::Param) return Rewriter::visit(value, inst);
    if (pieces_.size() != source().params.size()) internalError("a kernel's parameters split unexpectedly");
    const auto [first, count] = pieces_[inst.imm];
    const unsigned shift = first % 32;
    Value bits = f_.lshr(word(first), shift);
    if (shift + count > 32) bits = f_.bitOr(bits, f_.shl(word(first + 32), 32 - shift));
    if (inst.memoryBits != 0) bits = f_.extendInPlace(bits, inst.memoryBits, inst.has(ir::kSignExtended));
    define(value, f_.resize(bits, inst.type));
  }

  const ir::TypeTable& types_;
  ir::TypeLayout layout_;
  std::vector<Piece> pieces_;
};

}  // namespace

void loadKernelArguments(opt::Folder& folder, const Globals& globals, u32 start, const ir::Function& from,
                         ir::Function& to) {
  ArgumentLoader(folder, globals.moduleOf(from.global), globals.functionOf(from.global), start).run(from, to);
}

}  // namespace lockstep::isel
