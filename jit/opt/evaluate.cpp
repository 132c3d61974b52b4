#include "jit/opt/evaluate.h"

#include <algorithm>

namespace lockstep::opt {
namespace {

bool holds(ir::Cond cond, i64 a, i64 b) {
  using enum ir::Cond;
  // Sign extension keeps the unsigned order.
  switch (cond) {
    case Eq: return a == b;
    case Ult: return static_cast<u64>(a) < static_cast<u64>(b);
    case Ugt: return static_cast<u64>(a) > static_cast<u64>(b);
    case Slt: return a < b;
    case Sgt: return a > b;
    default: return !holds(negated(cond), a, b);
  }
}

u64 reverseBits(u64 value) {
  u64 reversed = 0;
  for (int i = 0; i < 64; ++i) reversed |= (value >> i & 1) << (63 - i);
  return reversed;
}

}  // namespace

std::optional<i64> evaluate(const ir::Inst& inst, unsigned bits, const std::array<i64, 3>& operands) {
  using enum ir::Op;
  const auto [a, b, c] = operands;
  const u64 ua = a & lowMask(bits);
  const u64 ub = b & lowMask(bits);
  switch (inst.op) {
    case Add: return ua + ub;
    case Sub: return ua - ub;
    case Mul: return ua * ub;
    case UDiv: return ub == 0 ? 0 : ua / ub;
    case URem: return ub == 0 ? 0 : ua % ub;
    case SDiv: return b == 0 || b == -1 ? -ua : a / b;
    case SRem: return b == 0 || b == -1 ? 0 : a % b;
    case Shl: return ub >= bits ? 0 : ua << ub;
    case LShr: return ub >= bits ? 0 : ua >> ub;
    case AShr: return a >> std::min<u64>(ub, 63);
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case ICmp: return holds(inst.cond(), a, b) ? -1 : 0;
    case Select: return a != 0 ? b : c;
    case Freeze:
    case Trunc:
    case SExt: return a;
    case ZExt:
      return inst.type.bits() > 64 && static_cast<i64>(ua) < 0 ? std::nullopt : std::optional<i64>(ua);
    case SMin: return std::min(a, b);
    case SMax: return std::max(a, b);
    case UMin: return std::min(ua, ub);
    case UMax: return std::max(ua, ub);
    case Abs: return a < 0 ? -ua : ua;
    case Ctpop: return std::popcount(ua);
    case Ctlz: return bits - std::bit_width(ua);
    case Cttz: return std::min<unsigned>(bits, std::countr_zero(ua));
    case Bswap: return __builtin_bswap64(ua) >> (64 - bits);
    case BitReverse: return reverseBits(ua) >> (64 - bits);
    case MulHiU: return static_cast<i64>(static_cast<__uint128_t>(ua) * ub >> bits);
    case MulHiS: return static_cast<i64>(static_cast<__int128_t>(a) * b >> bits);
    default: return std::nullopt;
  }
}

}  // namespace lockstep::opt
