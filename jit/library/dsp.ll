; The portable meaning of the MIPS DSP intrinsics, as QEMU's 74Kf computes it. @mips.NAME stands for
; llvm.mips.NAME, with each vector as the i32 that its register holds. No routine branches or makes poison.
; Constant arguments to the helpers fold away once they are inlined.
;
; DSPControl: bits 0-5 pos, 7-12 scount, 13 carry, 14 failed extract, 24-27 conditions. The overflow flags stay
; set: 16 accumulate (the routines stand for accumulator 0), 20 add, 21 multiply, 22 shift, 23 extract.

; ---- DSPControl

define internal i32 @control(i32 %mask) {
  %address = call ptr @llvm.lockstep.dsp.control()
  %all = load i32, ptr %address
  %bits = and i32 %all, %mask
  ret i32 %bits
}

define internal void @setControl(i32 %mask, i32 %bits) {
  %address = call ptr @llvm.lockstep.dsp.control()
  %old = load i32, ptr %address
  %differences = xor i32 %old, %bits
  %changes = and i32 %differences, %mask
  %new = xor i32 %old, %changes
  store i32 %new, ptr %address
  ret void
}

define internal void @overflow(i1 %happened, i32 %bit) {
  %address = call ptr @llvm.lockstep.dsp.control()
  %old = load i32, ptr %address
  %one = zext i1 %happened to i32
  %flag = shl i32 %one, %bit
  %new = or i32 %old, %flag
  store i32 %new, ptr %address
  ret void
}

define internal i1 @controlBit(i32 %bit) {
  %mask = shl i32 1, %bit
  %bits = call i32 @control(i32 %mask)
  %set = icmp ne i32 %bits, 0
  ret i1 %set
}

define internal i32 @fieldIf(i32 %selector, i32 %choice, i32 %field) {
  %bit = and i32 %selector, %choice
  %chosen = icmp ne i32 %bit, 0
  %mask = select i1 %chosen, i32 %field, i32 0
  ret i32 %mask
}

define internal i32 @fields(i32 %selector) {
  %pos = call i32 @fieldIf(i32 %selector, i32 1, i32 63)
  %scount = call i32 @fieldIf(i32 %selector, i32 2, i32 u0x1F80)
  %carry = call i32 @fieldIf(i32 %selector, i32 4, i32 u0x2000)
  %overflows = call i32 @fieldIf(i32 %selector, i32 8, i32 u0xFF0000)
  %conditions = call i32 @fieldIf(i32 %selector, i32 16, i32 u0xF000000)
  %failed = call i32 @fieldIf(i32 %selector, i32 32, i32 u0x4000)
  %two = or i32 %pos, %scount
  %three = or i32 %two, %carry
  %four = or i32 %three, %overflows
  %five = or i32 %four, %conditions
  %mask = or i32 %five, %failed
  ret i32 %mask
}

define internal i32 @mips.rddsp(i32 %selector) {
  %mask = call i32 @fields(i32 %selector)
  %r = call i32 @control(i32 %mask)
  ret i32 %r
}

define internal void @mips.wrdsp(i32 %bits, i32 %selector) {
  %mask = call i32 @fields(i32 %selector)
  call void @setControl(i32 %mask, i32 %bits)
  ret void
}

define internal i32 @mips.bposge32() {
  %atLeast32 = call i1 @controlBit(i32 5)
  %r = zext i1 %atLeast32 to i32
  ret i32 %r
}

; ---- Lanes. Each is widened to i32, where its arithmetic is exact.

define internal i32 @high(i32 %a) {
  %r = ashr i32 %a, 16
  ret i32 %r
}

define internal i32 @low(i32 %a) {
  %top = shl i32 %a, 16
  %r = ashr i32 %top, 16
  ret i32 %r
}

define internal i32 @halves(i32 %high, i32 %low) {
  %top = shl i32 %high, 16
  %bottom = and i32 %low, u0xFFFF
  %r = or i32 %top, %bottom
  ret i32 %r
}

define internal i32 @byte(i32 %a, i32 %lane) {
  %offset = shl i32 %lane, 3
  %shifted = lshr i32 %a, %offset
  %r = and i32 %shifted, 255
  ret i32 %r
}

define internal i32 @twoBytes(i32 %high, i32 %low) {
  %top = shl i32 %high, 8
  %bottom = and i32 %low, 255
  %r = or i32 %top, %bottom
  ret i32 %r
}

define internal i32 @bytes(i32 %b3, i32 %b2, i32 %b1, i32 %b0) {
  %high = call i32 @twoBytes(i32 %b3, i32 %b2)
  %low = call i32 @twoBytes(i32 %b1, i32 %b0)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

; Sets the overflow flag `bit` if `exact` is outside the range, and then clamps it if asked.
define internal i32 @limit(i32 %exact, i32 %min, i32 %max, i1 %saturates, i32 %bit) {
  %raised = call i32 @llvm.smax.i32(i32 %exact, i32 %min)
  %clamped = call i32 @llvm.smin.i32(i32 %raised, i32 %max)
  %outside = icmp ne i32 %clamped, %exact
  call void @overflow(i1 %outside, i32 %bit)
  %r = select i1 %saturates, i32 %clamped, i32 %exact
  ret i32 %r
}

define internal i32 @limitHalves(i32 %high, i32 %low, i1 %saturates, i32 %bit) {
  %high.limited = call i32 @limit(i32 %high, i32 -32768, i32 32767, i1 %saturates, i32 %bit)
  %low.limited = call i32 @limit(i32 %low, i32 -32768, i32 32767, i1 %saturates, i32 %bit)
  %r = call i32 @halves(i32 %high.limited, i32 %low.limited)
  ret i32 %r
}

define internal i1 @exceedsWord(i64 %exact) {
  %word = trunc i64 %exact to i32
  %back = sext i32 %word to i64
  %r = icmp ne i64 %back, %exact
  ret i1 %r
}

define internal i32 @limitWord(i64 %exact, i1 %saturates, i32 %bit) {
  %outside = call i1 @exceedsWord(i64 %exact)
  call void @overflow(i1 %outside, i32 %bit)
  %negative = icmp slt i64 %exact, 0
  %bound = select i1 %negative, i32 -2147483648, i32 2147483647
  %clamps = and i1 %outside, %saturates
  %word = trunc i64 %exact to i32
  %r = select i1 %clamps, i32 %bound, i32 %word
  ret i32 %r
}

; ---- Addition and subtraction. `sign` is 1 or -1.

define internal i32 @addHalves(i32 %a, i32 %b, i32 %sign, i1 %saturates) {
  %a.high = call i32 @high(i32 %a)
  %b.high = call i32 @high(i32 %b)
  %term.high = mul i32 %b.high, %sign
  %sum.high = add i32 %a.high, %term.high
  %a.low = call i32 @low(i32 %a)
  %b.low = call i32 @low(i32 %b)
  %term.low = mul i32 %b.low, %sign
  %sum.low = add i32 %a.low, %term.low
  %r = call i32 @limitHalves(i32 %sum.high, i32 %sum.low, i1 %saturates, i32 20)
  ret i32 %r
}

define internal i32 @addByte(i32 %a, i32 %b, i32 %lane, i32 %sign, i1 %saturates) {
  %x = call i32 @byte(i32 %a, i32 %lane)
  %y = call i32 @byte(i32 %b, i32 %lane)
  %term = mul i32 %y, %sign
  %sum = add i32 %x, %term
  %r = call i32 @limit(i32 %sum, i32 0, i32 255, i1 %saturates, i32 20)
  ret i32 %r
}

define internal i32 @addBytes(i32 %a, i32 %b, i32 %sign, i1 %saturates) {
  %r3 = call i32 @addByte(i32 %a, i32 %b, i32 3, i32 %sign, i1 %saturates)
  %r2 = call i32 @addByte(i32 %a, i32 %b, i32 2, i32 %sign, i1 %saturates)
  %r1 = call i32 @addByte(i32 %a, i32 %b, i32 1, i32 %sign, i1 %saturates)
  %r0 = call i32 @addByte(i32 %a, i32 %b, i32 0, i32 %sign, i1 %saturates)
  %r = call i32 @bytes(i32 %r3, i32 %r2, i32 %r1, i32 %r0)
  ret i32 %r
}

define internal i32 @mips.addq.ph(i32 %a, i32 %b) {
  %r = call i32 @addHalves(i32 %a, i32 %b, i32 1, i1 false)
  ret i32 %r
}

define internal i32 @mips.addu.qb(i32 %a, i32 %b) {
  %r = call i32 @addBytes(i32 %a, i32 %b, i32 1, i1 false)
  ret i32 %r
}

define internal i32 @mips.addq.s.ph(i32 %a, i32 %b) {
  %r = call i32 @addHalves(i32 %a, i32 %b, i32 1, i1 true)
  ret i32 %r
}

define internal i32 @mips.addu.s.qb(i32 %a, i32 %b) {
  %r = call i32 @addBytes(i32 %a, i32 %b, i32 1, i1 true)
  ret i32 %r
}

define internal i32 @mips.addq.s.w(i32 %a, i32 %b) {
  %wrapped = add i32 %a, %b
  %r = call i32 @llvm.sadd.sat.i32(i32 %a, i32 %b)
  %clamped = icmp ne i32 %r, %wrapped
  call void @overflow(i1 %clamped, i32 20)
  ret i32 %r
}

define internal i32 @mips.subq.ph(i32 %a, i32 %b) {
  %r = call i32 @addHalves(i32 %a, i32 %b, i32 -1, i1 false)
  ret i32 %r
}

define internal i32 @mips.subu.qb(i32 %a, i32 %b) {
  %r = call i32 @addBytes(i32 %a, i32 %b, i32 -1, i1 false)
  ret i32 %r
}

define internal i32 @mips.subq.s.ph(i32 %a, i32 %b) {
  %r = call i32 @addHalves(i32 %a, i32 %b, i32 -1, i1 true)
  ret i32 %r
}

define internal i32 @mips.subu.s.qb(i32 %a, i32 %b) {
  %r = call i32 @addBytes(i32 %a, i32 %b, i32 -1, i1 true)
  ret i32 %r
}

define internal i32 @mips.subq.s.w(i32 %a, i32 %b) {
  %wrapped = sub i32 %a, %b
  %r = call i32 @llvm.ssub.sat.i32(i32 %a, i32 %b)
  %clamped = icmp ne i32 %r, %wrapped
  call void @overflow(i1 %clamped, i32 20)
  ret i32 %r
}

define internal i32 @mips.addsc(i32 %a, i32 %b) {
  %r = add i32 %a, %b
  %carries = icmp ult i32 %r, %a
  %bits = sext i1 %carries to i32
  call void @setControl(i32 u0x2000, i32 %bits)
  ret i32 %r
}

define internal i32 @mips.addwc(i32 %a, i32 %b) {
  %carries = call i1 @controlBit(i32 13)
  %carry = zext i1 %carries to i64
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %sum = add i64 %x, %y
  %total = add i64 %sum, %carry
  %r = call i32 @limitWord(i64 %total, i1 false, i32 20)
  ret i32 %r
}

define internal i32 @mips.modsub(i32 %a, i32 %b) {
  %step = and i32 %b, 255
  %shifted = lshr i32 %b, 8
  %last = and i32 %shifted, u0xFFFF
  %next = sub i32 %a, %step
  %wraps = icmp eq i32 %a, 0
  %r = select i1 %wraps, i32 %last, i32 %next
  ret i32 %r
}

define internal i32 @mips.raddu.w.qb(i32 %a) {
  %b3 = call i32 @byte(i32 %a, i32 3)
  %b2 = call i32 @byte(i32 %a, i32 2)
  %b1 = call i32 @byte(i32 %a, i32 1)
  %b0 = call i32 @byte(i32 %a, i32 0)
  %high = add i32 %b3, %b2
  %low = add i32 %b1, %b0
  %r = add i32 %high, %low
  ret i32 %r
}

define internal i32 @mips.absq.s.ph(i32 %a) {
  %a.high = call i32 @high(i32 %a)
  %minus.high = sub i32 0, %a.high
  %abs.high = call i32 @llvm.smax.i32(i32 %a.high, i32 %minus.high)
  %a.low = call i32 @low(i32 %a)
  %minus.low = sub i32 0, %a.low
  %abs.low = call i32 @llvm.smax.i32(i32 %a.low, i32 %minus.low)
  %r = call i32 @limitHalves(i32 %abs.high, i32 %abs.low, i1 true, i32 20)
  ret i32 %r
}

define internal i32 @mips.absq.s.w(i32 %a) {
  %least = icmp eq i32 %a, -2147483648
  call void @overflow(i1 %least, i32 20)
  %minus = call i32 @llvm.ssub.sat.i32(i32 0, i32 %a)
  %r = call i32 @llvm.smax.i32(i32 %a, i32 %minus)
  ret i32 %r
}

; ---- Changes of precision

define internal i32 @mips.precrq.qb.ph(i32 %a, i32 %b) {
  %b3 = call i32 @byte(i32 %a, i32 3)
  %b2 = call i32 @byte(i32 %a, i32 1)
  %b1 = call i32 @byte(i32 %b, i32 3)
  %b0 = call i32 @byte(i32 %b, i32 1)
  %r = call i32 @bytes(i32 %b3, i32 %b2, i32 %b1, i32 %b0)
  ret i32 %r
}

define internal i32 @fractionToByte(i32 %q15) {
  %limited = call i32 @limit(i32 %q15, i32 0, i32 u0x7F80, i1 true, i32 22)
  %r = lshr i32 %limited, 7
  ret i32 %r
}

define internal i32 @mips.precrqu.s.qb.ph(i32 %a, i32 %b) {
  %h3 = call i32 @high(i32 %a)
  %h2 = call i32 @low(i32 %a)
  %h1 = call i32 @high(i32 %b)
  %h0 = call i32 @low(i32 %b)
  %b3 = call i32 @fractionToByte(i32 %h3)
  %b2 = call i32 @fractionToByte(i32 %h2)
  %b1 = call i32 @fractionToByte(i32 %h1)
  %b0 = call i32 @fractionToByte(i32 %h0)
  %r = call i32 @bytes(i32 %b3, i32 %b2, i32 %b1, i32 %b0)
  ret i32 %r
}

define internal i32 @mips.precrq.ph.w(i32 %a, i32 %b) {
  %high = call i32 @high(i32 %a)
  %low = call i32 @high(i32 %b)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @roundToHalf(i32 %q31) {
  %limited = call i32 @limit(i32 %q31, i32 -2147483648, i32 u0x7FFF7FFF, i1 true, i32 22)
  %rounded = add i32 %limited, u0x8000
  %r = call i32 @high(i32 %rounded)
  ret i32 %r
}

define internal i32 @mips.precrq.rs.ph.w(i32 %a, i32 %b) {
  %high = call i32 @roundToHalf(i32 %a)
  %low = call i32 @roundToHalf(i32 %b)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @mips.preceq.w.phl(i32 %a) {
  %r = and i32 %a, -65536
  ret i32 %r
}

define internal i32 @mips.preceq.w.phr(i32 %a) {
  %r = shl i32 %a, 16
  ret i32 %r
}

define internal i32 @widenBytes(i32 %a, i32 %highLane, i32 %lowLane, i32 %shift) {
  %high = call i32 @byte(i32 %a, i32 %highLane)
  %low = call i32 @byte(i32 %a, i32 %lowLane)
  %both = call i32 @halves(i32 %high, i32 %low)
  %r = shl i32 %both, %shift
  ret i32 %r
}

define internal i32 @mips.precequ.ph.qbl(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 3, i32 2, i32 7)
  ret i32 %r
}

define internal i32 @mips.precequ.ph.qbr(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 1, i32 0, i32 7)
  ret i32 %r
}

define internal i32 @mips.precequ.ph.qbla(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 3, i32 1, i32 7)
  ret i32 %r
}

define internal i32 @mips.precequ.ph.qbra(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 2, i32 0, i32 7)
  ret i32 %r
}

define internal i32 @mips.preceu.ph.qbl(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 3, i32 2, i32 0)
  ret i32 %r
}

define internal i32 @mips.preceu.ph.qbr(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 1, i32 0, i32 0)
  ret i32 %r
}

define internal i32 @mips.preceu.ph.qbla(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 3, i32 1, i32 0)
  ret i32 %r
}

define internal i32 @mips.preceu.ph.qbra(i32 %a) {
  %r = call i32 @widenBytes(i32 %a, i32 2, i32 0, i32 0)
  ret i32 %r
}

; ---- Shifts

define internal i32 @mips.shll.qb(i32 %a, i32 %amount) {
  %n = and i32 %amount, 7
  %kept = lshr i32 255, %n
  %mask = mul i32 %kept, u0x01010101
  %staying = and i32 %a, %mask
  %loses = icmp ne i32 %staying, %a
  call void @overflow(i1 %loses, i32 22)
  %r = shl i32 %staying, %n
  ret i32 %r
}

define internal i32 @mips.shrl.qb(i32 %a, i32 %amount) {
  %n = and i32 %amount, 7
  %kept = lshr i32 255, %n
  %mask = mul i32 %kept, u0x01010101
  %shifted = lshr i32 %a, %n
  %r = and i32 %shifted, %mask
  ret i32 %r
}

define internal i32 @shiftHalvesLeft(i32 %a, i32 %amount, i1 %saturates) {
  %n = and i32 %amount, 15
  %a.high = call i32 @high(i32 %a)
  %high = shl i32 %a.high, %n
  %a.low = call i32 @low(i32 %a)
  %low = shl i32 %a.low, %n
  %r = call i32 @limitHalves(i32 %high, i32 %low, i1 %saturates, i32 22)
  ret i32 %r
}

define internal i32 @mips.shll.ph(i32 %a, i32 %amount) {
  %r = call i32 @shiftHalvesLeft(i32 %a, i32 %amount, i1 false)
  ret i32 %r
}

define internal i32 @mips.shll.s.ph(i32 %a, i32 %amount) {
  %r = call i32 @shiftHalvesLeft(i32 %a, i32 %amount, i1 true)
  ret i32 %r
}

define internal i32 @mips.shll.s.w(i32 %a, i32 %amount) {
  %n = and i32 %amount, 31
  %count = zext i32 %n to i64
  %wide = sext i32 %a to i64
  %exact = shl i64 %wide, %count
  %r = call i32 @limitWord(i64 %exact, i1 true, i32 22)
  ret i32 %r
}

; The last bit that a right shift by `n`, below 32, drops. Adding it rounds to nearest.
define internal i32 @lastBitOut(i32 %a, i32 %n) {
  %doubled = shl i32 %a, 1
  %shifted = lshr i32 %doubled, %n
  %r = and i32 %shifted, 1
  ret i32 %r
}

define internal i32 @shiftRounding(i32 %a, i32 %n) {
  %shifted = ashr i32 %a, %n
  %half = call i32 @lastBitOut(i32 %a, i32 %n)
  %r = add i32 %shifted, %half
  ret i32 %r
}

define internal i32 @mips.shra.r.w(i32 %a, i32 %amount) {
  %n = and i32 %amount, 31
  %r = call i32 @shiftRounding(i32 %a, i32 %n)
  ret i32 %r
}

define internal i32 @mips.shra.ph(i32 %a, i32 %amount) {
  %n = and i32 %amount, 15
  %a.high = call i32 @high(i32 %a)
  %high = ashr i32 %a.high, %n
  %a.low = call i32 @low(i32 %a)
  %low = ashr i32 %a.low, %n
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @mips.shra.r.ph(i32 %a, i32 %amount) {
  %n = and i32 %amount, 15
  %a.high = call i32 @high(i32 %a)
  %high = call i32 @shiftRounding(i32 %a.high, i32 %n)
  %a.low = call i32 @low(i32 %a)
  %low = call i32 @shiftRounding(i32 %a.low, i32 %n)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

; ---- Multiplication

; Q15 by Q15 gives Q31. Only -1 by -1 overflows.
define internal i32 @mulFractions(i32 %x, i32 %y, i32 %bit) {
  %product = mul i32 %x, %y
  %isOne = icmp eq i32 %product, u0x40000000
  call void @overflow(i1 %isOne, i32 %bit)
  %doubled = shl i32 %product, 1
  %r = select i1 %isOne, i32 2147483647, i32 %doubled
  ret i32 %r
}

define internal i32 @mulHigh(i32 %a, i32 %b, i32 %bit) {
  %x = call i32 @high(i32 %a)
  %y = call i32 @high(i32 %b)
  %r = call i32 @mulFractions(i32 %x, i32 %y, i32 %bit)
  ret i32 %r
}

define internal i32 @mulLow(i32 %a, i32 %b, i32 %bit) {
  %x = call i32 @low(i32 %a)
  %y = call i32 @low(i32 %b)
  %r = call i32 @mulFractions(i32 %x, i32 %y, i32 %bit)
  ret i32 %r
}

define internal i32 @mips.muleq.s.w.phl(i32 %a, i32 %b) {
  %r = call i32 @mulHigh(i32 %a, i32 %b, i32 21)
  ret i32 %r
}

define internal i32 @mips.muleq.s.w.phr(i32 %a, i32 %b) {
  %r = call i32 @mulLow(i32 %a, i32 %b, i32 21)
  ret i32 %r
}

define internal i32 @mips.mulq.rs.ph(i32 %a, i32 %b) {
  %high = call i32 @mulHigh(i32 %a, i32 %b, i32 21)
  %low = call i32 @mulLow(i32 %a, i32 %b, i32 21)
  %high.rounded = call i32 @llvm.sadd.sat.i32(i32 %high, i32 u0x8000)
  %low.rounded = call i32 @llvm.sadd.sat.i32(i32 %low, i32 u0x8000)
  %r = call i32 @mips.precrq.ph.w(i32 %high.rounded, i32 %low.rounded)
  ret i32 %r
}

define internal i32 @mulByteByHalf(i32 %a, i32 %lane, i32 %half) {
  %x = call i32 @byte(i32 %a, i32 %lane)
  %y = and i32 %half, u0xFFFF
  %product = mul i32 %x, %y
  %r = call i32 @limit(i32 %product, i32 0, i32 u0xFFFF, i1 true, i32 21)
  ret i32 %r
}

define internal i32 @mips.muleu.s.ph.qbl(i32 %a, i32 %b) {
  %b.high = call i32 @high(i32 %b)
  %high = call i32 @mulByteByHalf(i32 %a, i32 3, i32 %b.high)
  %low = call i32 @mulByteByHalf(i32 %a, i32 2, i32 %b)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i32 @mips.muleu.s.ph.qbr(i32 %a, i32 %b) {
  %b.high = call i32 @high(i32 %b)
  %high = call i32 @mulByteByHalf(i32 %a, i32 1, i32 %b.high)
  %low = call i32 @mulByteByHalf(i32 %a, i32 0, i32 %b)
  %r = call i32 @halves(i32 %high, i32 %low)
  ret i32 %r
}

define internal i64 @mips.mult(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define internal i64 @mips.madd(i64 %acc, i32 %a, i32 %b) {
  %product = call i64 @mips.mult(i32 %a, i32 %b)
  %r = add i64 %acc, %product
  ret i64 %r
}

define internal i64 @mips.msub(i64 %acc, i32 %a, i32 %b) {
  %product = call i64 @mips.mult(i32 %a, i32 %b)
  %r = sub i64 %acc, %product
  ret i64 %r
}

define internal i64 @mips.multu(i32 %a, i32 %b) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define internal i64 @mips.maddu(i64 %acc, i32 %a, i32 %b) {
  %product = call i64 @mips.multu(i32 %a, i32 %b)
  %r = add i64 %acc, %product
  ret i64 %r
}

define internal i64 @mips.msubu(i64 %acc, i32 %a, i32 %b) {
  %product = call i64 @mips.multu(i32 %a, i32 %b)
  %r = sub i64 %acc, %product
  ret i64 %r
}

define internal i32 @mulBytes(i32 %a, i32 %b, i32 %lane) {
  %x = call i32 @byte(i32 %a, i32 %lane)
  %y = call i32 @byte(i32 %b, i32 %lane)
  %r = mul i32 %x, %y
  ret i32 %r
}

define internal i64 @dotBytes(i32 %a, i32 %b, i32 %highLane, i32 %lowLane) {
  %high = call i32 @mulBytes(i32 %a, i32 %b, i32 %highLane)
  %low = call i32 @mulBytes(i32 %a, i32 %b, i32 %lowLane)
  %sum = add i32 %high, %low
  %r = zext i32 %sum to i64
  ret i64 %r
}

define internal i64 @mips.dpau.h.qbl(i64 %acc, i32 %a, i32 %b) {
  %dot = call i64 @dotBytes(i32 %a, i32 %b, i32 3, i32 2)
  %r = add i64 %acc, %dot
  ret i64 %r
}

define internal i64 @mips.dpau.h.qbr(i64 %acc, i32 %a, i32 %b) {
  %dot = call i64 @dotBytes(i32 %a, i32 %b, i32 1, i32 0)
  %r = add i64 %acc, %dot
  ret i64 %r
}

define internal i64 @mips.dpsu.h.qbl(i64 %acc, i32 %a, i32 %b) {
  %dot = call i64 @dotBytes(i32 %a, i32 %b, i32 3, i32 2)
  %r = sub i64 %acc, %dot
  ret i64 %r
}

define internal i64 @mips.dpsu.h.qbr(i64 %acc, i32 %a, i32 %b) {
  %dot = call i64 @dotBytes(i32 %a, i32 %b, i32 1, i32 0)
  %r = sub i64 %acc, %dot
  ret i64 %r
}

define internal i64 @mips.maq.s.w.phl(i64 %acc, i32 %a, i32 %b) {
  %product = call i32 @mulHigh(i32 %a, i32 %b, i32 16)
  %wide = sext i32 %product to i64
  %r = add i64 %acc, %wide
  ret i64 %r
}

define internal i64 @mips.maq.s.w.phr(i64 %acc, i32 %a, i32 %b) {
  %product = call i32 @mulLow(i32 %a, i32 %b, i32 16)
  %wide = sext i32 %product to i64
  %r = add i64 %acc, %wide
  ret i64 %r
}

define internal i64 @mips.dpaq.s.w.ph(i64 %acc, i32 %a, i32 %b) {
  %partial = call i64 @mips.maq.s.w.phl(i64 %acc, i32 %a, i32 %b)
  %r = call i64 @mips.maq.s.w.phr(i64 %partial, i32 %a, i32 %b)
  ret i64 %r
}

define internal i64 @mips.dpsq.s.w.ph(i64 %acc, i32 %a, i32 %b) {
  %dot = call i64 @mips.dpaq.s.w.ph(i64 0, i32 %a, i32 %b)
  %r = sub i64 %acc, %dot
  ret i64 %r
}

define internal i64 @mips.mulsaq.s.w.ph(i64 %acc, i32 %a, i32 %b) {
  %partial = call i64 @mips.maq.s.w.phl(i64 %acc, i32 %a, i32 %b)
  %low = call i64 @mips.maq.s.w.phr(i64 0, i32 %a, i32 %b)
  %r = sub i64 %partial, %low
  ret i64 %r
}

; Only bits 32 and 31 of the sum decide whether it is clamped.
define internal i64 @limitSum(i64 %sum) {
  %top = shl i64 %sum, 31
  %bits33 = ashr i64 %top, 31
  %word = call i32 @limitWord(i64 %bits33, i1 true, i32 16)
  %r = sext i32 %word to i64
  ret i64 %r
}

define internal i64 @mips.maq.sa.w.phl(i64 %acc, i32 %a, i32 %b) {
  %sum = call i64 @mips.maq.s.w.phl(i64 %acc, i32 %a, i32 %b)
  %r = call i64 @limitSum(i64 %sum)
  ret i64 %r
}

define internal i64 @mips.maq.sa.w.phr(i64 %acc, i32 %a, i32 %b) {
  %sum = call i64 @mips.maq.s.w.phr(i64 %acc, i32 %a, i32 %b)
  %r = call i64 @limitSum(i64 %sum)
  ret i64 %r
}

; Q31 by Q31 gives Q63.
define internal i64 @mulLongFractions(i32 %a, i32 %b) {
  %product = call i64 @mips.mult(i32 %a, i32 %b)
  %isOne = icmp eq i64 %product, u0x4000000000000000
  call void @overflow(i1 %isOne, i32 16)
  %doubled = shl i64 %product, 1
  %r = select i1 %isOne, i64 u0x7FFFFFFFFFFFFFFF, i64 %doubled
  ret i64 %r
}

define internal i64 @mips.dpaq.sa.l.w(i64 %acc, i32 %a, i32 %b) {
  %product = call i64 @mulLongFractions(i32 %a, i32 %b)
  %wrapped = add i64 %acc, %product
  %r = call i64 @llvm.sadd.sat.i64(i64 %acc, i64 %product)
  %clamped = icmp ne i64 %r, %wrapped
  call void @overflow(i1 %clamped, i32 16)
  ret i64 %r
}

define internal i64 @mips.dpsq.sa.l.w(i64 %acc, i32 %a, i32 %b) {
  %product = call i64 @mulLongFractions(i32 %a, i32 %b)
  %wrapped = sub i64 %acc, %product
  %r = call i64 @llvm.ssub.sat.i64(i64 %acc, i64 %product)
  %clamped = icmp ne i64 %r, %wrapped
  call void @overflow(i1 %clamped, i32 16)
  ret i64 %r
}

; ---- Accumulators

define internal i64 @mips.shilo(i64 %acc, i32 %amount) {
  %wide = zext i32 %amount to i64
  %minus = sub i64 0, %wide
  %leftCount = and i64 %minus, 63
  %rightCount = and i64 %wide, 31
  %left = shl i64 %acc, %leftCount
  %right = lshr i64 %acc, %rightCount
  %sign = and i32 %amount, 32
  %negative = icmp ne i32 %sign, 0
  %r = select i1 %negative, i64 %left, i64 %right
  ret i64 %r
}

define internal i64 @mips.mthlip(i64 %acc, i32 %a) {
  %pos = call i32 @control(i32 63)
  %raised = add i32 %pos, 32
  %stays = icmp ugt i32 %pos, 32
  %next = select i1 %stays, i32 %pos, i32 %raised
  call void @setControl(i32 63, i32 %next)
  %top = shl i64 %acc, 32
  %bottom = zext i32 %a to i64
  %r = or i64 %top, %bottom
  ret i64 %r
}

define internal i64 @shiftAccumulator(i64 %acc, i32 %amount) {
  %n = and i32 %amount, 31
  %count = zext i32 %n to i64
  %r = ashr i64 %acc, %count
  ret i64 %r
}

; The flag is set if the value overflows either before or after rounding.
define internal i32 @extractRounded(i64 %acc, i32 %amount, i1 %saturates) {
  %shifted = call i64 @shiftAccumulator(i64 %acc, i32 %amount)
  %outside = call i1 @exceedsWord(i64 %shifted)
  call void @overflow(i1 %outside, i32 23)
  %n = and i32 %amount, 31
  %bottom = trunc i64 %acc to i32
  %bit = call i32 @lastBitOut(i32 %bottom, i32 %n)
  %half = zext i32 %bit to i64
  %rounded = add i64 %shifted, %half
  %r = call i32 @limitWord(i64 %rounded, i1 %saturates, i32 23)
  ret i32 %r
}

define internal i32 @mips.extr.w(i64 %acc, i32 %amount) {
  %unused = call i32 @extractRounded(i64 %acc, i32 %amount, i1 false)
  %shifted = call i64 @shiftAccumulator(i64 %acc, i32 %amount)
  %r = trunc i64 %shifted to i32
  ret i32 %r
}

define internal i32 @mips.extr.r.w(i64 %acc, i32 %amount) {
  %r = call i32 @extractRounded(i64 %acc, i32 %amount, i1 false)
  ret i32 %r
}

define internal i32 @mips.extr.rs.w(i64 %acc, i32 %amount) {
  %r = call i32 @extractRounded(i64 %acc, i32 %amount, i1 true)
  ret i32 %r
}

define internal i32 @mips.extr.s.h(i64 %acc, i32 %amount) {
  %shifted = call i64 @shiftAccumulator(i64 %acc, i32 %amount)
  %word = call i32 @limitWord(i64 %shifted, i1 true, i32 23)
  %r = call i32 @limit(i32 %word, i32 -32768, i32 32767, i1 true, i32 23)
  ret i32 %r
}

; The lowest of the `size` + 1 bits that end at pos. Negative if there are not so many.
define internal i32 @fieldStart(i32 %size) {
  %pos = call i32 @control(i32 63)
  %last = and i32 %size, 31
  %r = sub i32 %pos, %last
  ret i32 %r
}

define internal i32 @mips.extp(i64 %acc, i32 %size) {
  %start = call i32 @fieldStart(i32 %size)
  %fails = icmp slt i32 %start, 0
  %failed = sext i1 %fails to i32
  call void @setControl(i32 u0x4000, i32 %failed)
  %n = and i32 %start, 63
  %count = zext i32 %n to i64
  %shifted = lshr i64 %acc, %count
  %word = trunc i64 %shifted to i32
  %last = and i32 %size, 31
  %above = shl i32 2, %last
  %mask = sub i32 %above, 1
  %field = and i32 %word, %mask
  %r = select i1 %fails, i32 0, i32 %field
  ret i32 %r
}

define internal i32 @mips.extpdp(i64 %acc, i32 %size) {
  %r = call i32 @mips.extp(i64 %acc, i32 %size)
  %start = call i32 @fieldStart(i32 %size)
  %fails = icmp slt i32 %start, 0
  %mask = select i1 %fails, i32 0, i32 63
  %next = sub i32 %start, 1
  call void @setControl(i32 %mask, i32 %next)
  ret i32 %r
}

; ---- Comparison and choice. `wanted` is a set of outcomes: 1 equal, 2 less.

define internal i32 @compare(i32 %x, i32 %y, i32 %wanted, i32 %lane) {
  %equal = icmp eq i32 %x, %y
  %less = icmp slt i32 %x, %y
  %unequal = select i1 %less, i32 2, i32 0
  %outcome = select i1 %equal, i32 1, i32 %unequal
  %hit = and i32 %outcome, %wanted
  %holds = icmp ne i32 %hit, 0
  %bit = zext i1 %holds to i32
  %r = shl i32 %bit, %lane
  ret i32 %r
}

define internal i32 @compareByte(i32 %a, i32 %b, i32 %wanted, i32 %lane) {
  %x = call i32 @byte(i32 %a, i32 %lane)
  %y = call i32 @byte(i32 %b, i32 %lane)
  %r = call i32 @compare(i32 %x, i32 %y, i32 %wanted, i32 %lane)
  ret i32 %r
}

define internal i32 @compareBytes(i32 %a, i32 %b, i32 %wanted) {
  %r3 = call i32 @compareByte(i32 %a, i32 %b, i32 %wanted, i32 3)
  %r2 = call i32 @compareByte(i32 %a, i32 %b, i32 %wanted, i32 2)
  %r1 = call i32 @compareByte(i32 %a, i32 %b, i32 %wanted, i32 1)
  %r0 = call i32 @compareByte(i32 %a, i32 %b, i32 %wanted, i32 0)
  %high = or i32 %r3, %r2
  %low = or i32 %r1, %r0
  %r = or i32 %high, %low
  ret i32 %r
}

define internal void @setConditions(i32 %mask, i32 %bits) {
  %field = shl i32 %mask, 24
  %conditions = shl i32 %bits, 24
  call void @setControl(i32 %field, i32 %conditions)
  ret void
}

define internal void @compareHalves(i32 %a, i32 %b, i32 %wanted) {
  %a.high = call i32 @high(i32 %a)
  %b.high = call i32 @high(i32 %b)
  %a.low = call i32 @low(i32 %a)
  %b.low = call i32 @low(i32 %b)
  %high = call i32 @compare(i32 %a.high, i32 %b.high, i32 %wanted, i32 1)
  %low = call i32 @compare(i32 %a.low, i32 %b.low, i32 %wanted, i32 0)
  %both = or i32 %high, %low
  call void @setConditions(i32 3, i32 %both)
  ret void
}

define internal i32 @mips.cmpgu.eq.qb(i32 %a, i32 %b) {
  %r = call i32 @compareBytes(i32 %a, i32 %b, i32 1)
  ret i32 %r
}

define internal void @mips.cmpu.eq.qb(i32 %a, i32 %b) {
  %bits = call i32 @compareBytes(i32 %a, i32 %b, i32 1)
  call void @setConditions(i32 15, i32 %bits)
  ret void
}

define internal void @mips.cmp.eq.ph(i32 %a, i32 %b) {
  call void @compareHalves(i32 %a, i32 %b, i32 1)
  ret void
}

define internal i32 @mips.cmpgu.lt.qb(i32 %a, i32 %b) {
  %r = call i32 @compareBytes(i32 %a, i32 %b, i32 2)
  ret i32 %r
}

define internal void @mips.cmpu.lt.qb(i32 %a, i32 %b) {
  %bits = call i32 @compareBytes(i32 %a, i32 %b, i32 2)
  call void @setConditions(i32 15, i32 %bits)
  ret void
}

define internal void @mips.cmp.lt.ph(i32 %a, i32 %b) {
  call void @compareHalves(i32 %a, i32 %b, i32 2)
  ret void
}

define internal i32 @mips.cmpgu.le.qb(i32 %a, i32 %b) {
  %r = call i32 @compareBytes(i32 %a, i32 %b, i32 3)
  ret i32 %r
}

define internal void @mips.cmpu.le.qb(i32 %a, i32 %b) {
  %bits = call i32 @compareBytes(i32 %a, i32 %b, i32 3)
  call void @setConditions(i32 15, i32 %bits)
  ret void
}

define internal void @mips.cmp.le.ph(i32 %a, i32 %b) {
  call void @compareHalves(i32 %a, i32 %b, i32 3)
  ret void
}

define internal i32 @pickLane(i32 %a, i32 %b, i32 %bit, i32 %mask) {
  %first = call i1 @controlBit(i32 %bit)
  %chosen = select i1 %first, i32 %a, i32 %b
  %r = and i32 %chosen, %mask
  ret i32 %r
}

define internal i32 @mips.pick.ph(i32 %a, i32 %b) {
  %high = call i32 @pickLane(i32 %a, i32 %b, i32 25, i32 -65536)
  %low = call i32 @pickLane(i32 %a, i32 %b, i32 24, i32 u0xFFFF)
  %r = or i32 %high, %low
  ret i32 %r
}

define internal i32 @mips.pick.qb(i32 %a, i32 %b) {
  %r3 = call i32 @pickLane(i32 %a, i32 %b, i32 27, i32 u0xFF000000)
  %r2 = call i32 @pickLane(i32 %a, i32 %b, i32 26, i32 u0xFF0000)
  %r1 = call i32 @pickLane(i32 %a, i32 %b, i32 25, i32 u0xFF00)
  %r0 = call i32 @pickLane(i32 %a, i32 %b, i32 24, i32 255)
  %high = or i32 %r3, %r2
  %low = or i32 %r1, %r0
  %r = or i32 %high, %low
  ret i32 %r
}

; ---- Moves and loads

define internal i32 @mips.packrl.ph(i32 %a, i32 %b) {
  %low = call i32 @high(i32 %b)
  %r = call i32 @halves(i32 %a, i32 %low)
  ret i32 %r
}

define internal i32 @mips.repl.qb(i32 %a) {
  %byte = and i32 %a, 255
  %r = mul i32 %byte, u0x01010101
  ret i32 %r
}

define internal i32 @mips.repl.ph(i32 %a) {
  %r = call i32 @halves(i32 %a, i32 %a)
  ret i32 %r
}

; A field that is empty, or ends beyond bit 32, changes nothing.
define internal i32 @mips.insv(i32 %a, i32 %b) {
  %pos = call i32 @control(i32 31)
  %count = call i32 @control(i32 u0x1F80)
  %size = lshr i32 %count, 7
  %end = add i32 %pos, %size
  %fits = icmp ule i32 %end, 33
  %width = zext i32 %size to i64
  %above = shl i64 1, %width
  %ones = sub i64 %above, 1
  %low = trunc i64 %ones to i32
  %field = shl i32 %low, %pos
  %mask = select i1 %fits, i32 %field, i32 0
  %moved = shl i32 %b, %pos
  %differences = xor i32 %a, %moved
  %changes = and i32 %differences, %mask
  %r = xor i32 %a, %changes
  ret i32 %r
}

define internal i32 @mips.bitrev(i32 %a) {
  %reversed = call i32 @llvm.bitreverse.i32(i32 %a)
  %r = lshr i32 %reversed, 16
  ret i32 %r
}

define internal i32 @mips.lbux(ptr %base, i32 %offset) {
  %address = getelementptr i8, ptr %base, i32 %offset
  %byte = load i8, ptr %address
  %r = zext i8 %byte to i32
  ret i32 %r
}

define internal i32 @mips.lhx(ptr %base, i32 %offset) {
  %address = getelementptr i8, ptr %base, i32 %offset
  %half = load i16, ptr %address
  %r = sext i16 %half to i32
  ret i32 %r
}

define internal i32 @mips.lwx(ptr %base, i32 %offset) {
  %address = getelementptr i8, ptr %base, i32 %offset
  %r = load i32, ptr %address
  ret i32 %r
}

declare ptr @llvm.lockstep.dsp.control()
declare i32 @llvm.bitreverse.i32(i32)
declare i32 @llvm.sadd.sat.i32(i32, i32)
declare i64 @llvm.sadd.sat.i64(i64, i64)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.ssub.sat.i32(i32, i32)
declare i64 @llvm.ssub.sat.i64(i64, i64)
