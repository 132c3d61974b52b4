// The intrinsics that reach the frame and the processor's modes, 16-byte atomics, and thread-local variables
// in memory. Each is a few lines of assembly.
#include "jit/library/library.h"
#include "jit/support/failure.h"
#include "targets/x86/expansions.h"
#include "targets/x86/lower/intrinsics.h"

namespace lockstep::targets::x86 {
namespace {

using ir::Intrinsic;
using ir::Type;
using ir::Value;
using opt::Folder;
using opt::Values;

constexpr i64 kMaxFrameDepth = 1024;
constexpr std::string_view kCalleeSaved = "~{rbx},~{r12},~{r13},~{r14},~{r15}";

// The rounding field of the x87 control word, and how far above it that of MXCSR lies.
constexpr i64 kRoundingField = 0xc00;
constexpr unsigned kRoundingFieldInMxcsr = 3;

Value frameAddress(Folder& f, Statements& statements, Value depth) {
  if (static_cast<u64>(f.def(depth).constant()) > kMaxFrameDepth)
    unsupported(cat("the address of a frame more than ", kMaxFrameDepth, " calls up"));
  Value frame = emitAssembly(
      f, statements,
      {.text = "mov %rbp, $0", .constraints = "=r", .results = {ir::kI64}, .needsFramePointer = true})[0];
  for (i64 level = f.def(depth).constant(); level > 0; --level) frame = f.load(ir::kI64, {frame, 0, 3});
  return frame;
}

/// The buffer's first word holds the frame's address and its third the stack pointer. The front end stores
/// those.
AssemblyCall setJump(AssemblyCall call) {
  call.text = "lea 1f(%rip), %rax; mov %rax, 8(%rdi); xor %eax, %eax; jmp 2f; 1: mov $$1, %eax; 2:";
  call.constraints =
      cat("={rax},{rdi},~{rdi},~{rsi},~{rdx},~{rcx},~{r8},~{r9},~{r10},~{r11},~{st},", kCalleeSaved);
  for (unsigned number = 0; number < 16; ++number) append(call.constraints, ",~{xmm", number, '}');
  call.needsFramePointer = true;
  return call;
}

/// Stores a control register in a slot.
opt::Access save(Folder& f, Statements& statements, std::string_view instruction) {
  const Value slot = f.addSlot({4, 2});
  emitAssembly(f, statements, {.text = cat(instruction, " $0"), .constraints = "=*m", .arguments = {slot}});
  return {slot, 0, 2};
}

/// C numbers the modes toward zero, to nearest, up and down. The processor has those as 3, 0, 2 and 1, and
/// each constant here is that table in fields of two bits.
Value getRounding(Folder& f, Statements& statements) {
  const Value control = f.resize(f.load(ir::kI16, save(f, statements, "fnstcw")), ir::kI32);
  return f.bitAnd(f.lshr(0b00'10'11'01, f.lshr(f.bitAnd(control, kRoundingField), 9)), 3);
}

void setRounding(Folder& f, Statements& statements, Value mode) {
  const Value field = f.bitAnd(f.shl(0b11'00'10'01, f.add(f.shl(mode, 1), 4)), kRoundingField);
  const auto change = [&](std::string_view store, std::string_view load, Type type, unsigned shift) {
    const opt::Access slot = save(f, statements, store);
    const Value others = f.bitAnd(f.load(type, slot), ~(kRoundingField << shift));
    f.store(f.bitOr(others, f.resize(f.shl(field, shift), type)), slot);
    emitAssembly(f, statements, {.text = cat(load, " $0"), .constraints = "*m", .arguments = {slot.address}});
  };
  change("fnstcw", "fldcw", ir::kI16, 0);
  change("stmxcsr", "ldmxcsr", ir::kI32, kRoundingFieldInMxcsr);
}

}  // namespace

std::optional<Values> lowerSystemIntrinsic(Folder& f, Statements& statements, Intrinsic id,
                                           AssemblyCall call) {
  const auto emit = [&](std::string_view text, std::string_view constraints) {
    call.text = text;
    call.constraints = constraints;
    return emitAssembly(f, statements, call);
  };
  switch (id) {
    case Intrinsic::FrameAddress: return Values{frameAddress(f, statements, call.arguments[0])};
    case Intrinsic::ReturnAddress:
      if (f.isZero(call.arguments[0])) return emit("mov $1, $0", cat("=r,", kReturnAddressConstraint));
      return Values{f.load(ir::kI64, {frameAddress(f, statements, call.arguments[0]), 8, 3})};
    case Intrinsic::AddressOfReturnAddress: return emit("lea $1, $0", cat("=r,", kReturnAddressConstraint));
    case Intrinsic::SetJump:
      f.function().callsSetjmp = true;
      return emitAssembly(f, statements, setJump(call));
    case Intrinsic::LongJump: return emit("mov (%rdi), %rbp; mov 16(%rdi), %rsp; jmp *8(%rdi)", "{rdi}");
    case Intrinsic::UnwindInit: call.needsFramePointer = true; return emit("", kCalleeSaved);
    case Intrinsic::GetRounding: return Values{getRounding(f, statements)};
    case Intrinsic::SetRounding: setRounding(f, statements, call.arguments[0]); return Values();
    case Intrinsic::CycleCounter: return emit("rdtsc; shl $$32, %rdx; or %rdx, %rax", "={rax},~{rdx}");
    case Intrinsic::ThreadPointer: return emit("mov %fs:0, $0", "=r");
    case Intrinsic::Pause: return emit("pause", "");
    // The processor keeps its caches of code and data coherent.
    case Intrinsic::ClearCache: return Values();
    default: return std::nullopt;
  }
}

Value Expansions::accessPair(Folder& f, Value address, Value expected, Value replacement) {
  constexpr Type kPair = Type::integer(128);
  if (expected == ir::kNoValue) {
    // Processors with AVX promise that this is atomic. Unlike an exchange, it can read constant memory.
    if (hasAvx_) return emitAssembly(f, statements_, {"vmovdqa $1, $0", "=x,*m", {kPair}, {address}})[0];
    expected = replacement = f.constant(kPair, 0);
  }
  Values arguments{address};
  for (const Value pair : {expected, replacement}) {
    arguments.push_back(f.resize(pair, ir::kI64));
    arguments.push_back(f.resize(f.lshr(pair, 64), ir::kI64));
  }
  const Values found = emitAssembly(
      f, statements_,
      {"lock cmpxchg16b $2", "={rax},={rdx},*m,0,1,{rbx},{rcx}", {ir::kI64, ir::kI64}, arguments});
  const Value high = f.shl(f.resize(found[1], kPair), 64);
  return f.bitOr(high, f.resize(found[0], kPair));
}

/// Each thread has a table of its copies, whose address and size lie at a fixed distance from the thread
/// pointer. A variable's number, which is in its control block, indexes that table: see
/// runtime/load/thread_locals.h. Only a thread's first use calls the runtime, and that call keeps every other
/// register.
Value Expansions::findThreadCopy(Folder& f, Value control) {
  const auto routine = [&](std::string_view name) {
    return f.keep(
        {.op = ir::Op::Global, .flags = ir::kExternal, .type = ir::kI64, .imm = library::support(name)});
  };
  const Value table = f.load(ir::kI64, {routine("lockstep_thread_table"), 0, 3});
  return emitAssembly(
      f, statements_,
      {"mov 16+$2, $0; cmp %fs:8($1), $0; jae 1f; shl $$3, $0; add %fs:($1), $0; mov ($0), $0;"
       "test $0, $0; jnz 2f; 1: push %rdi; lea $2, %rdi; call ${3:c}@PLT; pop %rdi; 2:",
       "=&{rax},r,*m,i",
       {ir::kI64},
       {table, control, routine("__emutls_get_address")}})[0];
}

}  // namespace lockstep::targets::x86
