#include "isel/image/data.h"

#include <algorithm>

#include "jit/ir/sections.h"
#include "jit/library/library.h"
#include "jit/opt/evaluate.h"
#include "jit/support/bytes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using ir::Inst;
using ir::Op;
using ir::Type;
using ir::Value;

class InitializerWriter {
 public:
  InitializerWriter(const ir::Module& module, ir::GlobalId id, const ir::TypeLayout& layout,
                    const ObjectFormat& format, bool keepsAliases, Piece& piece)
      : module_(module),
        constants_(module.constants),
        id_(id),
        firstGlobal_(id - library::indexOf(id)),
        layout_(layout),
        format_(format),
        keepsAliases_(keepsAliases),
        piece_(piece) {}

  void write(Value value, u64 offset) {
    const Inst& inst = constants_[value];
    const Type type = inst.type;
    if (inst.op == Op::Zero || inst.op == Op::Undef || inst.op == Op::Poison) return;
    if (inst.op == Op::Bitcast) return write(inst.args[0], offset);
    if (inst.op == Op::Bytes) {
      std::ranges::copy(constants_.bytes(inst), piece_.bytes.begin() + offset);
    } else if (type.isAggregate()) {
      const std::span<const Value> members = constants_.operands(inst);
      if (inst.op != Op::Aggregate) refuse(inst);
      for (std::size_t i = 0; i < members.size(); ++i)
        write(members[i], offset + layout_.memberOffset(type, i));
    } else {
      if (type.isVector() && inst.op != Op::Aggregate && inst.op != Op::Const) refuse(inst);
      const unsigned bits = layout_.data().scalarBits(type);
      for (unsigned lane = 0; lane < type.lanes(); ++lane) {
        const unsigned place = layout_.data().bigEndian() ? type.lanes() - 1 - lane : lane;
        writeScalar(inst.op == Op::Aggregate ? constants_.operands(inst)[lane] : value, offset,
                    layout_.storeSize(type), place * bits, bits);
      }
    }
  }

 private:
  /// A number, or a global's address plus a number.
  struct Sum {
    ir::GlobalId global = kNone;
    u64 number = 0;
    bool isRelative = false;  // Less the address of the variable being written.
  };

  [[noreturn]] static void refuse(const Inst& inst) {
    unsupported(cat(spelling(inst.op), " in an initializer"));
  }

  Sum evaluateGep(const Inst& inst) {
    const std::span<const Value> operands = constants_.operands(inst);
    Sum sum = evaluate(operands[0]);
    Type indexed = inst.immType();
    for (std::size_t i = 1; i < operands.size(); ++i) {
      const Sum step = evaluate(operands[i]);
      if (step.global != kNone) refuse(inst);
      if (i > 1 && indexed.isAggregate()) {
        sum.number += layout_.memberOffset(indexed, step.number);
        indexed = module_.types[indexed].member(step.number);
      } else {
        if (i > 1) indexed = indexed.element();
        sum.number += step.number * layout_.allocSize(indexed);
      }
    }
    return sum;
  }

  Sum evaluate(Value value) {
    const Inst& inst = constants_[value];
    switch (inst.op) {
      case Op::Undef:
      case Op::Poison: return {};
      case Op::Const: return {kNone, static_cast<u64>(inst.constant())};
      case Op::Global: {
        const ir::Global& global = module_.globals[inst.imm];
        if (global.kind != ir::Global::Kind::Alias || global.isIfunc || keepsAliases_)
          return {firstGlobal_ + inst.imm};
        if (++aliasDepth_ > ir::kMaxNesting) unsupported("a cycle of aliases");
        const Sum target = evaluate(global.initializer);
        --aliasDepth_;
        return target;
      }
      case Op::BlockAddress: return {kNone, static_cast<u64>(inst.constant() + 1)};
      case Op::Gep: return evaluateGep(inst);
      case Op::Select: return evaluate(inst.args[evaluate(inst.args[0]).number != 0 ? 1 : 2]);
      case Op::Bitcast:
      case Op::AddrSpaceCast:
      case Op::PtrToInt:
      case Op::IntToPtr:
      case Op::Trunc:
      case Op::ZExt:
      case Op::SExt: return evaluateCast(inst);
      default:
        if (info(inst.op).operands != 2 || inst.type.isVector()) refuse(inst);
        return evaluateBinary(inst);
    }
  }

  Sum evaluateCast(const Inst& inst) {
    const Type from = constants_.typeOf(inst.args[0]);
    if (from.isVector()) refuse(inst);
    const unsigned fromBits = layout_.data().scalarBits(from);
    const unsigned bits = layout_.data().scalarBits(inst.type);
    Sum sum = evaluate(inst.args[0]);
    if (sum.global == kNone && inst.op != Op::SExt) sum.number &= lowMask(fromBits);
    const bool losesTop = inst.op != Op::SExt && static_cast<i64>(sum.number) < 0;
    if (sum.global != kNone ? bits < 32 || bits > 64 : bits > 64 && losesTop) refuse(inst);
    sum.number = signExtend(sum.number, bits);
    return sum;
  }

  Sum evaluateBinary(const Inst& inst) {
    const Sum a = evaluate(inst.args[0]);
    const Sum b = evaluate(inst.args[1]);
    const unsigned bits = layout_.data().scalarBits(constants_.typeOf(inst.args[0]));
    if (bits > 64 || a.isRelative || b.isRelative) refuse(inst);
    const bool isEquality = inst.op == Op::ICmp && ir::isEquality(inst.cond());
    // A common base drops out of a difference.
    if (a.global == b.global && (a.global == kNone || inst.op == Op::Sub || isEquality)) {
      const std::optional<i64> number =
          opt::evaluate(inst, bits, {signExtend(a.number, bits), signExtend(b.number, bits)});
      if (!number) refuse(inst);
      return {kNone, static_cast<u64>(signExtend(*number, inst.type.bits()))};
    }
    if (inst.op == Op::Add && (a.global == kNone || b.global == kNone))
      return {std::min(a.global, b.global), a.number + b.number};
    if (inst.op == Op::Sub && b.global == kNone) return {a.global, a.number - b.number};
    if (inst.op == Op::Sub && b.global == id_ && a.global != kNone)
      return {a.global, a.number - b.number, true};
    if (isEquality && isDistinct(a) && isDistinct(b))
      return {kNone, inst.cond() == ir::Cond::Ne ? ~u64{0} : 0};
    refuse(inst);
  }

  /// Null, or the start of something that is sure to exist.
  bool isDistinct(const Sum& address) const {
    if (address.number != 0 || address.global == kNone) return address.number == 0;
    const ir::Global& global = module_.globals[address.global - firstGlobal_];
    return global.linkage != ir::Linkage::ExternWeak && global.kind != ir::Global::Kind::Alias &&
           global.bound == ir::Global::Bound::None;
  }

  /// Fills `bits` bits from `firstBit` up, in the number that the `size` bytes at `offset` make.
  void writeScalar(Value value, u64 offset, u64 size, u64 firstBit, unsigned bits) {
    const Inst& inst = constants_[value];
    const bool bigEndian = layout_.data().bigEndian();
    const auto byteAt = [&](u64 bit) { return offset + (bigEndian ? size - 1 - bit / 8 : bit / 8); };
    const Sum sum = inst.op == Op::WideConst ? Sum() : evaluate(value);
    if (sum.isRelative) {
      if (bits != 32) unsupported(cat("a difference of addresses in ", bits, " bits of an initializer"));
      piece_.references.push_back(
          {offset, format_.relative32, sum.global, static_cast<i64>(sum.number + offset)});
      return;
    }
    if (sum.global != kNone) {
      if (bits != 64 && bits != 32) unsupported(cat("an address of ", bits, " bits in an initializer"));
      const unsigned used = std::min(bits, layout_.data().pointerBits());
      piece_.references.push_back({byteAt(bigEndian ? firstBit + used - 1 : firstBit),
                                   used == 64 ? format_.absolute64 : format_.absolute32, sum.global,
                                   static_cast<i64>(sum.number)});
      return;
    }
    const unsigned step = bits % 8 == 0 ? 8 : 1;
    for (unsigned bit = 0; bit < bits; bit += step) {
      const u64 rest = inst.op == Op::WideConst ? constants_.words(inst)[bit / 64] >> bit % 64
                                                : static_cast<i64>(sum.number) >> std::min(bit, 63U);
      piece_.bytes[byteAt(firstBit + bit)] |= (rest & lowMask(step)) << (firstBit + bit) % 8;
    }
  }

  const ir::Module& module_;
  const ir::Body& constants_;
  ir::GlobalId id_;
  ir::GlobalId firstGlobal_;
  const ir::TypeLayout& layout_;
  const ObjectFormat& format_;
  bool keepsAliases_;
  Piece& piece_;
  unsigned aliasDepth_ = 0;
};

/// Puts in front what __emutls_get_address takes: the size, the alignment, a word of its own, and the address
/// of the bytes that each thread's copy starts with.
void addControlBlock(Variable& variable, ir::GlobalId id, const ObjectFormat& format) {
  constexpr u64 kSize = 32;
  Piece& piece = variable.piece;
  piece.bytes.insert(piece.bytes.begin(), kSize, 0);
  storeNumber(&piece.bytes[0], variable.size, 8, false);
  storeNumber(&piece.bytes[8], piece.alignment, 8, false);
  for (Reference& reference : piece.references) reference.offset += kSize;
  piece.references.insert(piece.references.begin(), {kSize - 8, format.absolute64, id, kSize});
  piece.alignment = 8;
  variable.size += kSize;
}

/// An end of a section has no bytes, but needs all of that section's members.
Variable boundOf(const ir::Module& module, const std::string& section) {
  Variable bound;
  for (ir::GlobalId id = 0; id < module.globals.size(); ++id) {
    const ir::Global& member = module.globals[id];
    if (!member.defined || member.section != section) continue;
    if (member.threadLocal) unsupported(cat("the ends of the thread-local section ", section));
    bound.piece.references.push_back({.global = id});
  }
  return bound;
}

}  // namespace

Variable layOutVariable(const Globals& globals, ir::GlobalId id, const ir::TypeLayout& layout,
                        const Target& target) {
  const ir::Global& global = globals[id];
  if (global.bound != ir::Global::Bound::None) return boundOf(globals.moduleOf(id), global.section);
  const bool isAlias = global.kind == ir::Global::Kind::Alias;
  const Type type = isAlias ? ir::kPtr : global.valueType;
  Variable variable{.size = layout.allocSize(type)};
  if (variable.size > kMaxVariableBytes)
    unsupported(cat("a variable of more than ", kMaxVariableBytes, " bytes (the limit on global size)"));
  Piece& piece = variable.piece;
  // The compiler that wrote the IR may have had a stricter ABI in mind, so more alignment is the safe side.
  piece.alignment = global.alignLog2 == ir::kNaturalAlign
                        ? layout.variableAlignment(type)
                        : std::max(layout.alignment(type), u64{1} << global.alignLog2);

  const bool isEmulated =
      global.threadLocal && !isAlias && target.environment.threadLocals == ThreadLocals::Emulated;
  const ir::Module& module = globals.moduleOf(id);
  if (!isAlias && !isEmulated && !global.constant && isZeroInitialized(module, global)) {
    variable.section = SectionId::Zeroed;
    return variable;
  }
  piece.bytes.resize(variable.size);
  // A linker may replace an alias or its target, and not the other.
  const bool keepsAliases = !isAlias && target.environment.usesSystemLinker();
  InitializerWriter(module, id, layout, target.format, keepsAliases, piece).write(global.initializer, 0);
  if (isAlias && piece.references.empty()) unsupported("an alias of a plain address");
  std::ranges::sort(piece.references, {}, &Reference::offset);
  if (isEmulated) addControlBlock(variable, id, target.format);
  if (global.constant && !isEmulated) variable.section = SectionId::ReadOnly;
  return variable;
}

void printData(std::string& text, const Piece& piece, const Globals& globals, const ObjectFormat& format) {
  constexpr u64 kBytesPerLine = 16;
  u64 offset = 0;
  const auto printBytesUpTo = [&](u64 end) {
    for (u64 column = 0; offset < end; ++offset, ++column) {
      append(text, column % kBytesPerLine == 0 ? "\t.byte " : ",", piece.bytes[offset]);
      if (column % kBytesPerLine == kBytesPerLine - 1 || offset + 1 == end) text += '\n';
    }
  };
  for (const Reference& reference : piece.references) {
    printBytesUpTo(reference.offset);
    const unsigned size = reference.type == format.absolute64 ? 8 : 4;
    const std::string address =
        reference.block != kNone
            ? blockLabel(reference.global, reference.block)
            : cat(globals.assemblyName(reference.global), reference.addend < 0 ? "" : "+", reference.addend);
    append(text, "\t.", size, "byte ", address, reference.type == format.relative32 ? "-.\n" : "\n");
    offset += size;
  }
  printBytesUpTo(piece.bytes.size());
}

}  // namespace lockstep::isel
