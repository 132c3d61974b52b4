#include "isel/gpu/kernel_arguments.h"

#include <algorithm>
#include <map>

#include "isel/gpu/local_memory.h"
#include "isel/legalise/limbs.h"
#include "jit/ir/attributes.h"
#include "jit/support/failure.h"
#include "jit/support/strings.h"

namespace lockstep::isel {
namespace {

using ir::Intrinsic;
using ir::KernelAbi;
using Kind = KernelArgument::Kind;

constexpr u64 kMaxArgumentBytes = 65536;

/// What lies in the segment for this parameter.
Type passedType(const ir::Module& module, const ir::Parameter& param) {
  const bool isIndirect = param.attributes.has(ir::kByRef) || param.attributes.has(ir::kByVal);
  return isIndirect ? module.attributeDetails[param.attributes.detail].pointee : param.type;
}

KernelArgument hiddenArgument(const ir::LaunchRecord::Field& field, u32 start) {
  KernelArgument argument{Kind::Remainder, static_cast<u8>(field.offset / 2 % 3), start + field.offset,
                          field.bytes};
  if (!field.value) return argument;
  const Intrinsic first = withoutAxis(*field.value);
  argument.axis = axisOf(*field.value);
  argument.kind = first == Intrinsic::LocalSizeX      ? Kind::GroupSize
                  : first == Intrinsic::GroupCountX   ? Kind::GroupCount
                  : first == Intrinsic::GlobalOffsetX ? Kind::GlobalOffset
                                                      : Kind::Dimensions;
  return argument;
}

class InputLoader : public opt::Rewriter {
 public:
  InputLoader(opt::Folder& folder, const Globals& globals, const KernelSignature* signature, ir::GlobalId id)
      : Rewriter(folder),
        module_(globals.moduleOf(id)),
        original_(globals.functionOf(id)),
        layout_(folder.legality().layout, module_.types),
        signature_(signature) {}

 private:
  /// One legal parameter: some bits of the segment, or a value.
  struct Piece {
    u64 first = 0;
    unsigned count = 0;
    Value value = ir::kNoValue;
  };

  void enterFunction() override {
    for (std::size_t i = 0; signature_ && i < original_.params.size(); ++i) {
      const ir::Parameter& param = original_.params[i];
      const KernelArgument& place = signature_->info.arguments[i];
      if (!param.attributes.has(ir::kByRef) && !param.attributes.has(ir::kByVal)) {
        addPieces(param.type, place.offset);
        continue;
      }
      for (const Value limb : addressOf(param, place)) pieces_.push_back({.value = limb});
    }
  }

  /// Follows the legaliser: aggregates into members, vectors into lanes, and integers into limbs.
  void addPieces(Type type, u64 offset) {
    if (type.isAggregate()) {
      for (u64 i = 0; layout_.storeSize(type) != 0 && i < module_.types[type].count; ++i)
        addPieces(module_.types[type].member(i), offset + layout_.memberOffset(type, i));
      return;
    }
    const unsigned bits = layout_.data().scalarBits(type);
    for (unsigned lane = 0; lane < type.lanes(); ++lane) {
      for (unsigned bit = 0; bit < bits; bit += 32)
        pieces_.push_back({8 * offset + lane * bits + bit, std::min(bits - bit, 32U)});
    }
  }

  /// The argument where it lies, if a pointer can reach that and will not write; or else a copy.
  Values addressOf(const ir::Parameter& param, const KernelArgument& place) {
    const u8 space = std::min(param.type.addressSpace(), 255U);
    const Type type = f_.legality().addressType(space);
    if (param.attributes.has(ir::kByRef) && type == ir::kI64) {
      const Values start = limbs::halves(f_, pointerTo(Intrinsic::KernelArguments, type));
      return limbs::add(f_, start, {f_.constant(ir::kI32, place.offset), f_.constant(ir::kI32, 0)});
    }
    if (space == kLocalSpace) unsupported("a byref or byval parameter in local memory");
    const opt::Access copy{f_.addSlot({alignUp(place.size, 4), f_.legality().stackAlignLog2, space}), 0, 2,
                           space};
    for (u32 done = 0; done < place.size; done += 4) {
      const unsigned count = 8 * std::min(place.size - done, 4U);
      f_.store(bitsOf(Intrinsic::KernelArguments, u64{8} * (place.offset + done), count), copy.plus(done));
    }
    return type == ir::kI64 ? limbs::halves(f_, copy.address) : Values{copy.address};
  }

  Value pointerTo(Intrinsic record, Type type) {
    Value& known = pointers_[record];
    if (known == ir::kNoValue)
      known = f_.keepList({.op = Op::Intrinsic, .type = type, .imm = static_cast<u32>(record)}, {});
    return known;
  }

  Value word(Intrinsic record, u32 offset) {
    Value& known = words_[{record, offset}];
    if (known != ir::kNoValue) return known;
    const BlockId here = f_.builder().currentBlock();
    f_.builder().setBlock(0);
    known = signature_ && record == Intrinsic::KernelArguments
                ? f_.parameter({.type = ir::kI32}, {.detail = offset})
                : f_.load(ir::kI32, {pointerTo(record, f_.legality().addressType(kConstantSpace)), offset, 2,
                                     kConstantSpace});
    f_.builder().setBlock(here);
    return known;
  }

  /// Those above `count` hold anything.
  Value bitsOf(Intrinsic record, u64 first, unsigned count) {
    const unsigned shift = first % 32;
    const Value low = f_.lshr(word(record, first / 32 * 4), shift);
    return shift + count > 32 ? f_.bitOr(low, f_.shl(word(record, first / 32 * 4 + 4), 32 - shift)) : low;
  }

  /// kNoValue unless the load is from a fixed place in a record.
  Value fromRecord(const Inst& load) {
    const Inst& base = source()[load.args[0]];
    if (base.op != Op::Intrinsic || load.offset() < 0 || load.offset() >= 256) return ir::kNoValue;
    Intrinsic record = intrinsicOf(base);
    if (record < Intrinsic::DispatchPacket || record > Intrinsic::KernelArguments) return ir::kNoValue;
    u64 offset = load.offset();
    if (signature_ && record == Intrinsic::ImplicitArguments) {
      record = Intrinsic::KernelArguments;
      offset += signature_->implicitStart;
    }
    const unsigned count = load.memoryBits != 0 ? load.memoryBits : 32;
    return f_.extendInPlace(bitsOf(record, 8 * offset, count), count, load.has(ir::kSignExtended));
  }

  void visit(Value value, const Inst& inst) override {
    if (const Value read = inst.op == Op::Load ? fromRecord(inst) : ir::kNoValue; read != ir::kNoValue)
      return define(value, read);
    if (inst.op != Op::Param || !signature_) return Rewriter::visit(value, inst);
    if (pieces_.size() != source().params.size()) internalError("a kernel's parameters split unexpectedly");
    const Piece& piece = pieces_[inst.imm];
    if (piece.value != ir::kNoValue) return define(value, piece.value);
    Value bits = bitsOf(Intrinsic::KernelArguments, piece.first, piece.count);
    if (inst.memoryBits != 0) bits = f_.extendInPlace(bits, inst.memoryBits, inst.has(ir::kSignExtended));
    define(value, f_.resize(bits, inst.type));
  }

  const ir::Module& module_;
  const ir::Function& original_;
  ir::TypeLayout layout_;
  const KernelSignature* signature_;
  std::vector<Piece> pieces_;
  std::map<Intrinsic, Value> pointers_;
  std::map<std::pair<Intrinsic, u32>, Value> words_;
};

/// Empty for a type that OpenCL has no word for. A launch reads `2` as a float only if it knows of one.
std::string openClName(ir::Type type) {
  constexpr std::pair<ir::Type, std::string_view> kNames[] = {{ir::kI8, "char"},
                                                              {ir::kI16, "short"},
                                                              {ir::kI32, "int"},
                                                              {ir::kI64, "long"},
                                                              {ir::Type::floating(16), "half"},
                                                              {ir::kF32, "float"},
                                                              {ir::kF64, "double"}};
  for (const auto& [scalar, name] : kNames) {
    if (type == scalar) return std::string(name);
    if (type.isVector() && type.element() == scalar) return cat(name, type.lanes());
  }
  return {};
}

}  // namespace

KernelInfo::Abi loaderAbiOf(KernelAbi abi) {
  switch (abi) {
    case KernelAbi::Bare: return KernelInfo::Abi::Bare;
    case KernelAbi::Mesa: return KernelInfo::Abi::Mesa;
    case KernelAbi::HsaV4:
    case KernelAbi::HsaV5: break;
  }
  return KernelInfo::Abi::Hsa;
}

KernelSignature::KernelSignature(const ir::Module& module, const ir::Function& kernel,
                                 const ir::DataLayout& data, KernelAbi abi) {
  const ir::TypeLayout layout(data, module.types);
  const u32 start = firstArgumentByte(abi);
  info.abi = loaderAbiOf(abi);
  info.listsArguments = info.keepsBarriers = true;
  info.requiredGroupSize = kernel.requiredGroupSize;
  info.maxGroupSize = maxGroupSizeOf(kernel);
  info.hasUniformGroups = kernel.attrs.value(ir::Attr::UniformWorkGroupSize) == "true";
  const std::vector<std::string> sourceTypes = sourceTypesOf(module, kernel);
  u64 end = 0;
  for (const ir::Parameter& param : kernel.params) {
    const Type type = passedType(module, param);
    const bool isAligned = param.attributes.alignLog2 != ir::kNaturalAlign;
    const u64 stated = isAligned ? u64{1} << param.attributes.alignLog2 : 0;
    const bool isPointer = type == param.type && type.isPointer() && !type.isVector();
    const Kind kind = !isPointer                           ? Kind::Value
                      : type.addressSpace() == kLocalSpace ? Kind::LocalPointer
                                                           : Kind::GlobalPointer;
    const u64 alignment = type != param.type && isAligned ? stated : layout.alignment(type);
    const u64 offset = alignUp(end, alignment);
    info.argumentAlignment = std::clamp<u64>(alignment, info.argumentAlignment, u64{1} << 31);
    end = offset + std::min(layout.allocSize(type), kMaxArgumentBytes + 1);
    if (end > kMaxArgumentBytes)
      unsupported(cat("more than ", kMaxArgumentBytes, " bytes of kernel arguments"));
    info.arguments.push_back(
        {.kind = kind,
         .offset = static_cast<u32>(start + offset),
         .size = static_cast<u32>(end - offset),
         .pointeeAlignment = static_cast<u32>(kind == Kind::LocalPointer ? std::max<u64>(stated, 16) : 0),
         .name = param.name,
         .typeName = sourceTypes.size() == kernel.params.size() ? sourceTypes[info.arguments.size()]
                                                                : openClName(type)});
  }
  const ir::LaunchRecord implicit = launchRecord(Intrinsic::ImplicitArguments, abi);
  implicitStart = start + alignUp(end, implicit.alignment);
  for (const ir::LaunchRecord::Field& field : implicit.fields)
    info.arguments.push_back(hiddenArgument(field, implicitStart));
  constexpr u32 kDynamicLocalBytesField = 120;
  if (abi == KernelAbi::HsaV5)
    info.arguments.push_back({Kind::DynamicLocalBytes, 0, implicitStart + kDynamicLocalBytesField, 4});
  info.argumentBytes = implicitStart + implicit.size;
}

void loadLaunchInputs(opt::Folder& folder, const Globals& globals, const KernelSignature* signature,
                      const ir::Function& from, ir::Function& to) {
  InputLoader(folder, globals, signature, from.global).run(from, to);
}

}  // namespace lockstep::isel
