// Thread-local variables in objects. A linker rewrites these sequences, so their bytes are fixed by the ELF
// ABI.
#include <elf.h>

#include "jit/library/library.h"
#include "jit/support/strings.h"
#include "targets/x86/finish/finisher.h"
#include "targets/x86/select/selector.h"

namespace lockstep::targets::x86 {

VReg Selector::threadLocal(const Inst& inst) {
  const VReg address = newReg(kGeneral);
  const Operand variable{.kind = Operand::Kind::Global, .id = inst.imm};
  if (static_cast<ir::TlsModel>(inst.aux) >= ir::TlsModel::InitialExec) {
    emit(ThreadAddress, {isel::defOf(address), variable, isel::imm(inst.aux)});
    return address;
  }
  machine().hasCalls = true;
  emitList(ThreadAddress, std::array{isel::defOf(address).fixedTo(Rax), variable, isel::imm(inst.aux)})
      .clobbers = isel::kCallClobbers;
  return address;
}

/// The operands are the result, the variable and its model.
void Finisher::putThreadAddress(std::span<const Operand> operands) {
  const Operand& variable = operands[1];
  const std::string name = emission_->wantsText ? emission_->globals.assemblyName(variable.id) : "";
  const auto putField = [&](std::vector<u8> bytes, u32 type, const Operand& symbol, i64 addend,
                            const std::string& text) {
    emission_->refer(encoder_.size() + bytes.size(), type, symbol, addend);
    bytes.resize(bytes.size() + 4);
    putBytes(bytes, text);
  };
  const auto model = static_cast<ir::TlsModel>(operands[2].value);
  if (model < ir::TlsModel::InitialExec) {
    const Operand finder{.kind = Operand::Kind::Global, .id = library::support("__tls_get_addr")};
    putField({0x66, 0x48, 0x8d, 0x3d}, R_X86_64_TLSGD, variable, -4,
             cat("data16; leaq ", name, "@TLSGD(%rip), %rdi"));
    return putField({0x66, 0x66, 0x48, 0xe8}, R_X86_64_PLT32, finder, -4,
                    "data16; data16; rex64; callq __tls_get_addr@PLT");
  }
  const u8 reg = hardwareNumber(operands[0].reg);
  const u8 high = reg >> 3;
  const u8 low = reg & 7;
  const std::string result = registerName(operands[0].reg, 8);
  putBytes(std::array<u8, 9>{0x64, static_cast<u8>(0x48 | high << 2), 0x8b, static_cast<u8>(0x04 | low << 3),
                             0x25},
           cat("movq %fs:0, ", result));
  if (model == ir::TlsModel::InitialExec) {
    putField({static_cast<u8>(0x48 | high << 2), 0x03, static_cast<u8>(0x05 | low << 3)}, R_X86_64_GOTTPOFF,
             variable, -4, cat("addq ", name, "@GOTTPOFF(%rip), ", result));
    return;
  }
  std::vector<u8> sum{static_cast<u8>(0x48 | high << 2 | high), 0x8d, static_cast<u8>(0x80 | low << 3 | low)};
  if (low == 4) sum.push_back(0x24);  // r12 as a base needs an index byte.
  putField(sum, R_X86_64_TPOFF32, variable, 0, cat("leaq ", name, "@TPOFF(", result, "), ", result));
}

}  // namespace lockstep::targets::x86
