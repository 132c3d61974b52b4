; The portable meaning of revision 2 of the MIPS DSP intrinsics. It is read as a continuation of dsp.ll.

; ---- Addition and subtraction

define internal i32 @unsignedHalf(i32 %a, i32 %lane) {
  %offset = shl i32 %lane, 4
  %shifted = lshr i32 %a, %offset
  %r = and i32 %shifted, u0xFFFF
  ret i32 %r
}

define internal i32 @signedByte(i32 %a, i32 %lane) {
  %byte = call i32 @byte(i32 %a, i32 %lane)
  %top = shl i32 %byte, 24
  %r = ashr i32 %top, 24
  ret i32 %r
}

define internal i32 @absByte(i32 %a, i32 %lane) {
  %x = call i32 @signedByte(i32 %a, i32 %lane)
  %minus = sub i32 0, %x
  %abs = call i32 @llvm.smax.i32(i32 %x, i32 %minus)
  %r = call i32 @limit(i32 %abs, i32 0, i32 127, i1 true, i32 20)
  ret i32 %r
}

define internal i32 @mips.absq.s.qb(i32 %a) {
  %r3 = call i32 @absByte(i32 %a, i32 3)
  %r2 = call i32 @absByte(i32 %a, i32 2)
  %r1 = call i32 @absByte(i32 %a, i32 1)
  %r0 = call i32 @absByte(i32 %a, i32 0)
  %r = call i32 @bytes(i32 %r3, i32 %r2, i32 %r1, i32 %r0)
  ret i32 %r
}

define internal i32 @addUnsignedHalf(i32 %a, i32 %b, i32 %sign, i1 %saturates, i32 %lane) {
  %x = call i32 @unsignedHalf(i32 %a, i32 %lane)
  %y = call i32 @unsignedHalf(i32 %b, i32 %lane)
  %term = mul i32 %y, %sign
  %sum = add i32 %x, %term
  %r = call i32 @limit(i32 %sum, i32 0, i32 u0xFFFF, i1 %saturates, i32 20)
  ret i32 %r
}

define internal i32 @addUnsignedHalves(i32 %a, i32 %b, i32 %sign, i1 %saturates) {
  %high = call i32 @addUnsignedHalf(i32 %a, i32 %b, i32 %sign, i1 %saturates, i32 1)
  %low = call i32 @addUnsignedHalf(i32 %a, i32 %b, i32 %sign, i1 %saturates, i32 0)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @mips.addu.ph(i32 %a, i32 %b) {
  %r = call i32 @addUnsignedHalves(i32 %a, i32 %b, i32 1, i1 false)
  ret i32 %r
}

define internal i32 @mips.addu.s.ph(i32 %a, i32 %b) {
  %r = call i32 @addUnsignedHalves(i32 %a, i32 %b, i32 1, i1 true)
  ret i32 %r
}

define internal i32 @mips.subu.ph(i32 %a, i32 %b) {
  %r = call i32 @addUnsignedHalves(i32 %a, i32 %b, i32 -1, i1 false)
  ret i32 %r
}

define internal i32 @mips.subu.s.ph(i32 %a, i32 %b) {
  %r = call i32 @addUnsignedHalves(i32 %a, i32 %b, i32 -1, i1 true)
  ret i32 %r
}

; Half of a + sign * b + round, where the sum needs 33 bits.
define internal i32 @halveWords(i32 %a, i32 %b, i32 %sign, i32 %round) {
  %a.half = ashr i32 %a, 1
  %b.half = ashr i32 %b, 1
  %b.term = mul i32 %b.half, %sign
  %whole = add i32 %a.half, %b.term
  %a.odd = and i32 %a, 1
  %b.odd = and i32 %b, 1
  %odd.term = mul i32 %b.odd, %sign
  %odds = add i32 %a.odd, %odd.term
  %rounded = add i32 %odds, %round
  %rest = ashr i32 %rounded, 1
  %r = add i32 %whole, %rest
  ret i32 %r
}

define internal i32 @halve(i32 %a, i32 %b, i32 %sign, i32 %round) {
  %term = mul i32 %b, %sign
  %sum = add i32 %a, %term
  %rounded = add i32 %sum, %round
  %r = ashr i32 %rounded, 1
  ret i32 %r
}

define internal i32 @halveHalves(i32 %a, i32 %b, i32 %sign, i32 %round) {
  %a.high = call i32 @high(i32 %a)
  %b.high = call i32 @high(i32 %b)
  %a.low = call i32 @low(i32 %a)
  %b.low = call i32 @low(i32 %b)
  %high = call i32 @halve(i32 %a.high, i32 %b.high, i32 %sign, i32 %round)
  %low = call i32 @halve(i32 %a.low, i32 %b.low, i32 %sign, i32 %round)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @halveByte(i32 %a, i32 %b, i32 %sign, i32 %round, i32 %lane) {
  %x = call i32 @byte(i32 %a, i32 %lane)
  %y = call i32 @byte(i32 %b, i32 %lane)
  %r = call i32 @halve(i32 %x, i32 %y, i32 %sign, i32 %round)
  ret i32 %r
}

define internal i32 @halveBytes(i32 %a, i32 %b, i32 %sign, i32 %round) {
  %r3 = call i32 @halveByte(i32 %a, i32 %b, i32 %sign, i32 %round, i32 3)
  %r2 = call i32 @halveByte(i32 %a, i32 %b, i32 %sign, i32 %round, i32 2)
  %r1 = call i32 @halveByte(i32 %a, i32 %b, i32 %sign, i32 %round, i32 1)
  %r0 = call i32 @halveByte(i32 %a, i32 %b, i32 %sign, i32 %round, i32 0)
  %r = call i32 @bytes(i32 %r3, i32 %r2, i32 %r1, i32 %r0)
  ret i32 %r
}

define internal i32 @mips.adduh.qb(i32 %a, i32 %b) {
  %r = call i32 @halveBytes(i32 %a, i32 %b, i32 1, i32 0)
  ret i32 %r
}

define internal i32 @mips.adduh.r.qb(i32 %a, i32 %b) {
  %r = call i32 @halveBytes(i32 %a, i32 %b, i32 1, i32 1)
  ret i32 %r
}

define internal i32 @mips.subuh.qb(i32 %a, i32 %b) {
  %r = call i32 @halveBytes(i32 %a, i32 %b, i32 -1, i32 0)
  ret i32 %r
}

define internal i32 @mips.subuh.r.qb(i32 %a, i32 %b) {
  %r = call i32 @halveBytes(i32 %a, i32 %b, i32 -1, i32 1)
  ret i32 %r
}

define internal i32 @mips.addqh.ph(i32 %a, i32 %b) {
  %r = call i32 @halveHalves(i32 %a, i32 %b, i32 1, i32 0)
  ret i32 %r
}

define internal i32 @mips.addqh.r.ph(i32 %a, i32 %b) {
  %r = call i32 @halveHalves(i32 %a, i32 %b, i32 1, i32 1)
  ret i32 %r
}

define internal i32 @mips.subqh.ph(i32 %a, i32 %b) {
  %r = call i32 @halveHalves(i32 %a, i32 %b, i32 -1, i32 0)
  ret i32 %r
}

define internal i32 @mips.subqh.r.ph(i32 %a, i32 %b) {
  %r = call i32 @halveHalves(i32 %a, i32 %b, i32 -1, i32 1)
  ret i32 %r
}

define internal i32 @mips.addqh.w(i32 %a, i32 %b) {
  %r = call i32 @halveWords(i32 %a, i32 %b, i32 1, i32 0)
  ret i32 %r
}

define internal i32 @mips.addqh.r.w(i32 %a, i32 %b) {
  %r = call i32 @halveWords(i32 %a, i32 %b, i32 1, i32 1)
  ret i32 %r
}

define internal i32 @mips.subqh.w(i32 %a, i32 %b) {
  %r = call i32 @halveWords(i32 %a, i32 %b, i32 -1, i32 0)
  ret i32 %r
}

define internal i32 @mips.subqh.r.w(i32 %a, i32 %b) {
  %r = call i32 @halveWords(i32 %a, i32 %b, i32 -1, i32 1)
  ret i32 %r
}

; ---- Multiplication

define internal i32 @mulHalves(i32 %a, i32 %b, i1 %saturates) {
  %a.high = call i32 @high(i32 %a)
  %b.high = call i32 @high(i32 %b)
  %a.low = call i32 @low(i32 %a)
  %b.low = call i32 @low(i32 %b)
  %high = mul i32 %a.high, %b.high
  %low = mul i32 %a.low, %b.low
  %r = call i32 @limitHalves(i32 %high, i32 %low, i1 %saturates, i32 21)
  ret i32 %r
}

define internal i32 @mips.mul.ph(i32 %a, i32 %b) {
  %r = call i32 @mulHalves(i32 %a, i32 %b, i1 false)
  ret i32 %r
}

define internal i32 @mips.mul.s.ph(i32 %a, i32 %b) {
  %r = call i32 @mulHalves(i32 %a, i32 %b, i1 true)
  ret i32 %r
}

define internal i32 @mips.mulq.s.ph(i32 %a, i32 %b) {
  %high = call i32 @mulHigh(i32 %a, i32 %b, i32 21)
  %low = call i32 @mulLow(i32 %a, i32 %b, i32 21)
  %r = call i32 @mips.precrq.ph.w(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @mulWords(i32 %a, i32 %b, i64 %round) {
  %product = call i64 @mips.mult(i32 %a, i32 %b)
  %rounded = add i64 %product, %round
  %exact = ashr i64 %rounded, 31
  %r = call i32 @limitWord(i64 %exact, i1 true, i32 21)
  ret i32 %r
}

define internal i32 @mips.mulq.s.w(i32 %a, i32 %b) {
  %r = call i32 @mulWords(i32 %a, i32 %b, i64 0)
  ret i32 %r
}

define internal i32 @mips.mulq.rs.w(i32 %a, i32 %b) {
  %r = call i32 @mulWords(i32 %a, i32 %b, i64 u0x40000000)
  ret i32 %r
}

; Adds the product of the high halves and that of the low ones, each with its sign.
define internal i64 @dotHalves(i64 %acc, i32 %a, i32 %b, i32 %highSign, i32 %lowSign) {
  %a.high = call i32 @high(i32 %a)
  %b.high = call i32 @high(i32 %b)
  %a.low = call i32 @low(i32 %a)
  %b.low = call i32 @low(i32 %b)
  %high = mul i32 %a.high, %highSign
  %low = mul i32 %a.low, %lowSign
  %partial = call i64 @mips.madd(i64 %acc, i32 %high, i32 %b.high)
  %r = call i64 @mips.madd(i64 %partial, i32 %low, i32 %b.low)
  ret i64 %r
}

define internal i64 @mips.dpa.w.ph(i64 %acc, i32 %a, i32 %b) {
  %r = call i64 @dotHalves(i64 %acc, i32 %a, i32 %b, i32 1, i32 1)
  ret i64 %r
}

define internal i64 @mips.dps.w.ph(i64 %acc, i32 %a, i32 %b) {
  %r = call i64 @dotHalves(i64 %acc, i32 %a, i32 %b, i32 -1, i32 -1)
  ret i64 %r
}

define internal i64 @mips.mulsa.w.ph(i64 %acc, i32 %a, i32 %b) {
  %r = call i64 @dotHalves(i64 %acc, i32 %a, i32 %b, i32 1, i32 -1)
  ret i64 %r
}

define internal i64 @mips.dpax.w.ph(i64 %acc, i32 %a, i32 %b) {
  %crossed = call i32 @mips.packrl.ph(i32 %b, i32 %b)
  %r = call i64 @mips.dpa.w.ph(i64 %acc, i32 %a, i32 %crossed)
  ret i64 %r
}

define internal i64 @mips.dpsx.w.ph(i64 %acc, i32 %a, i32 %b) {
  %crossed = call i32 @mips.packrl.ph(i32 %b, i32 %b)
  %r = call i64 @mips.dps.w.ph(i64 %acc, i32 %a, i32 %crossed)
  ret i64 %r
}

define internal i64 @mips.dpaqx.s.w.ph(i64 %acc, i32 %a, i32 %b) {
  %crossed = call i32 @mips.packrl.ph(i32 %b, i32 %b)
  %r = call i64 @mips.dpaq.s.w.ph(i64 %acc, i32 %a, i32 %crossed)
  ret i64 %r
}

define internal i64 @mips.dpsqx.s.w.ph(i64 %acc, i32 %a, i32 %b) {
  %crossed = call i32 @mips.packrl.ph(i32 %b, i32 %b)
  %r = call i64 @mips.dpsq.s.w.ph(i64 %acc, i32 %a, i32 %crossed)
  ret i64 %r
}

define internal i64 @mips.dpaqx.sa.w.ph(i64 %acc, i32 %a, i32 %b) {
  %sum = call i64 @mips.dpaqx.s.w.ph(i64 %acc, i32 %a, i32 %b)
  %word = call i32 @limitWord(i64 %sum, i1 true, i32 16)
  %r = sext i32 %word to i64
  ret i64 %r
}

define internal i64 @mips.dpsqx.sa.w.ph(i64 %acc, i32 %a, i32 %b) {
  %sum = call i64 @mips.dpsqx.s.w.ph(i64 %acc, i32 %a, i32 %b)
  %word = call i32 @limitWord(i64 %sum, i1 true, i32 16)
  %r = sext i32 %word to i64
  ret i64 %r
}

; ---- Comparison

define internal i32 @mips.cmpgdu.eq.qb(i32 %a, i32 %b) {
  %r = call i32 @mips.cmpgu.eq.qb(i32 %a, i32 %b)
  call void @setConditions(i32 15, i32 %r)
  ret i32 %r
}

define internal i32 @mips.cmpgdu.lt.qb(i32 %a, i32 %b) {
  %r = call i32 @mips.cmpgu.lt.qb(i32 %a, i32 %b)
  call void @setConditions(i32 15, i32 %r)
  ret i32 %r
}

define internal i32 @mips.cmpgdu.le.qb(i32 %a, i32 %b) {
  %r = call i32 @mips.cmpgu.le.qb(i32 %a, i32 %b)
  call void @setConditions(i32 15, i32 %r)
  ret i32 %r
}

; ---- Shifts and packing

define internal i32 @shiftRight(i32 %a, i32 %n, i1 %rounds) {
  %plain = ashr i32 %a, %n
  %rounded = call i32 @shiftRounding(i32 %a, i32 %n)
  %r = select i1 %rounds, i32 %rounded, i32 %plain
  ret i32 %r
}

define internal i32 @shiftByte(i32 %a, i32 %amount, i1 %rounds, i32 %lane) {
  %n = and i32 %amount, 7
  %x = call i32 @signedByte(i32 %a, i32 %lane)
  %r = call i32 @shiftRight(i32 %x, i32 %n, i1 %rounds)
  ret i32 %r
}

define internal i32 @shiftBytes(i32 %a, i32 %amount, i1 %rounds) {
  %r3 = call i32 @shiftByte(i32 %a, i32 %amount, i1 %rounds, i32 3)
  %r2 = call i32 @shiftByte(i32 %a, i32 %amount, i1 %rounds, i32 2)
  %r1 = call i32 @shiftByte(i32 %a, i32 %amount, i1 %rounds, i32 1)
  %r0 = call i32 @shiftByte(i32 %a, i32 %amount, i1 %rounds, i32 0)
  %r = call i32 @bytes(i32 %r3, i32 %r2, i32 %r1, i32 %r0)
  ret i32 %r
}

define internal i32 @mips.shra.qb(i32 %a, i32 %amount) {
  %r = call i32 @shiftBytes(i32 %a, i32 %amount, i1 false)
  ret i32 %r
}

define internal i32 @mips.shra.r.qb(i32 %a, i32 %amount) {
  %r = call i32 @shiftBytes(i32 %a, i32 %amount, i1 true)
  ret i32 %r
}

define internal i32 @mips.shrl.ph(i32 %a, i32 %amount) {
  %n = and i32 %amount, 15
  %kept = lshr i32 u0xFFFF, %n
  %mask = mul i32 %kept, u0x10001
  %shifted = lshr i32 %a, %n
  %r = and i32 %shifted, %mask
  ret i32 %r
}

define internal i32 @mips.precr.qb.ph(i32 %a, i32 %b) {
  %left = shl i32 %a, 8
  %right = shl i32 %b, 8
  %r = call i32 @mips.precrq.qb.ph(i32 %left, i32 %right)
  ret i32 %r
}

define internal i32 @narrowShifted(i32 %a, i32 %b, i32 %amount, i1 %rounds) {
  %n = and i32 %amount, 31
  %high = call i32 @shiftRight(i32 %a, i32 %n, i1 %rounds)
  %low = call i32 @shiftRight(i32 %b, i32 %n, i1 %rounds)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @mips.precr.sra.ph.w(i32 %a, i32 %b, i32 %amount) {
  %r = call i32 @narrowShifted(i32 %a, i32 %b, i32 %amount, i1 false)
  ret i32 %r
}

define internal i32 @mips.precr.sra.r.ph.w(i32 %a, i32 %b, i32 %amount) {
  %r = call i32 @narrowShifted(i32 %a, i32 %b, i32 %amount, i1 true)
  ret i32 %r
}

define internal i32 @mips.append(i32 %a, i32 %b, i32 %amount) {
  %n = and i32 %amount, 31
  %top = shl i32 %a, %n
  %above = shl i32 1, %n
  %mask = sub i32 %above, 1
  %bottom = and i32 %b, %mask
  %r = or i32 %top, %bottom
  ret i32 %r
}

define internal i32 @mips.prepend(i32 %a, i32 %b, i32 %amount) {
  %r = call i32 @llvm.fshr.i32(i32 %b, i32 %a, i32 %amount)
  ret i32 %r
}

define internal i32 @mips.balign(i32 %a, i32 %b, i32 %amount) {
  %n = shl i32 %amount, 3
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %n)
  ret i32 %r
}

declare i32 @llvm.fshl.i32(i32, i32, i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)
