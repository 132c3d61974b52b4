; IEEE arithmetic in software, rounding to nearest, for any format. These names stand for the format's figures:
;   iN its storage      iW an integer of at least 2 * $PRECISION + 6 bits      $FIELD its stored significand bits
; A finite number is significand * 2^exponent. Infinity has an exponent that always overflows, and NaN a larger
; one, so conversions need no cases for them. Every NaN result is the default one.

define internal i32 @field.fN(iN %x) alwaysinline {
  %wide = zext iN %x to iW
  %down = lshr iW %wide, $FIELD
  %narrow = trunc iW %down to i32
  %field = and i32 %narrow, $MAX
  ret i32 %field
}

define internal iW @digits.fN(iN %x) alwaysinline {
  %wide = zext iN %x to iW
  %above = shl iW -1, $FIELD
  %mask = xor iW %above, -1
  %stored = and iW %wide, %mask
  %field = call i32 @field.fN(iN %x)
  %normal = icmp ne i32 %field, 0
  %bit = zext i1 %normal to iW
  %leading = shl iW %bit, $POINT
  %digits = or iW %stored, %leading
  ret iW %digits
}

define internal i32 @exponent.fN(iN %x) alwaysinline {
  %field = call i32 @field.fN(iN %x)
  %least = call i32 @llvm.umax.i32(i32 %field, i32 1)
  %finite = add i32 %least, $UNBIAS
  %digits = call iW @digits.fN(iN %x)
  %one = shl iW 1, $POINT
  %bare = icmp eq iW %digits, %one
  %special = select i1 %bare, i32 1000000, i32 8000000
  %top = icmp eq i32 %field, $MAX
  %exponent = select i1 %top, i32 %special, i32 %finite
  ret i32 %exponent
}

define internal i128 @significand.fN(iN %x) {
  %digits = call iW @digits.fN(iN %x)
  %any = zext iW %digits to i300
  %significand = trunc i300 %any to i128
  ret i128 %significand
}

define internal i32 @zeros.fN(iW %x) alwaysinline {
  %count = call iW @llvm.ctlz.iW(iW %x, i1 false)
  %zeros = trunc iW %count to i32
  ret i32 %zeros
}

define internal iW @left.fN(iW %x, i32 %count) alwaysinline {
  %limited = call i32 @llvm.umin.i32(i32 %count, i32 $TOP)
  %amount = zext i32 %limited to iW
  %shifted = shl iW %x, %amount
  ret iW %shifted
}

; Whatever is shifted out sets the lowest bit.
define internal iW @right.fN(iW %x, i32 %count) alwaysinline {
  %limited = call i32 @llvm.umin.i32(i32 %count, i32 $TOP)
  %amount = zext i32 %limited to iW
  %kept = lshr iW %x, %amount
  %back = shl iW %kept, %amount
  %lost = icmp ne iW %back, %x
  %sticky = zext i1 %lost to iW
  %shifted = or iW %kept, %sticky
  ret iW %shifted
}

define internal iN @pack.fN(i1 %negative, i32 %exponent, iW %digits) {
  ; Put the leading bit at the top, then keep two bits more than the result has room for.
  %zeros = call i32 @zeros.fN(iW %digits)
  %normal = call iW @left.fN(iW %digits, i32 %zeros)
  %moved = sub i32 %exponent, %zeros
  %wanted = add i32 %moved, $REBIAS
  %field = call i32 @llvm.smax.i32(i32 %wanted, i32 1)
  %under = sub i32 %field, %wanted
  %count = add i32 %under, $SPARE
  %guarded = call iW @right.fN(iW %normal, i32 %count)
  %truncated = lshr iW %guarded, 2
  %odd = and iW %truncated, 1
  %nudged = add iW %guarded, %odd
  %raised = add iW %nudged, 1
  %rounded = lshr iW %raised, 2

  ; The bits from the leading one up count 0 if subnormal, 1 if normal, and 2 if rounding carried.
  %lead = lshr iW %rounded, $POINT
  %step = trunc iW %lead to i32
  %below = add i32 %field, -1
  %biased = add i32 %below, %step
  %empty = icmp eq iW %digits, 0
  %final = select i1 %empty, i32 0, i32 %biased
  %overflows = icmp sge i32 %final, $MAX
  %carried = icmp eq i32 %step, 2
  %plain = or i1 %overflows, %carried
  %one = shl iW 1, $POINT
  %number = select i1 %plain, iW %one, iW %rounded
  %nan = icmp sgt i32 %exponent, 4000000
  %half = lshr iW %one, 1
  %quiet = or iW %one, %half
  %significand = select i1 %nan, iW %quiet, iW %number
  %top = or i1 %nan, %overflows
  %stored = select i1 %top, i32 $MAX, i32 %final

  %above = shl iW -1, $FIELD
  %mask = xor iW %above, -1
  %low = and iW %significand, %mask
  %wide = zext i32 %stored to iW
  %high = shl iW %wide, $FIELD
  %both = or iW %low, %high
  %magnitude = trunc iW %both to iN
  %bit = zext i1 %negative to iN
  %sign = shl iN %bit, $SIGN
  %packed = or iN %magnitude, %sign
  ret iN %packed
}

define internal iN @make.fN(i32 %sign, i32 %exponent, i128 %significand) {
  %negative = icmp ne i32 %sign, 0
  %count = call i128 @llvm.ctlz.i128(i128 %significand, i1 false)
  %zeros = trunc i128 %count to i32
  %limited = and i128 %count, 127
  %normal = shl i128 %significand, %limited
  %any = zext i128 %normal to i400
  %placed = shl i400 %any, $WIDTH
  %rest = trunc i400 %placed to i128
  %upper = lshr i400 %placed, 128
  %kept = trunc i400 %upper to iW
  %lost = icmp ne i128 %rest, 0
  %sticky = zext i1 %lost to iW
  %digits = or iW %kept, %sticky
  %moved = sub i32 %exponent, %zeros
  %narrowed = sub i32 %moved, $WIDTH
  %scaled = add i32 %narrowed, 128
  %made = call iN @pack.fN(i1 %negative, i32 %scaled, iW %digits)
  ret iN %made
}

; The exponent of a nonzero number's leading bit, less the width; zero gets one below all others.
define internal i32 @rank.fN(i32 %exponent, iW %digits) alwaysinline {
  %zeros = call i32 @zeros.fN(iW %digits)
  %rank = sub i32 %exponent, %zeros
  %empty = icmp eq iW %digits, 0
  %finite = icmp slt i32 %exponent, 4000000
  %zero = and i1 %empty, %finite
  %ranked = select i1 %zero, i32 -1000000, i32 %rank
  ret i32 %ranked
}

; Places the digits so that the larger of two terms leaves the top two bits clear.
define internal iW @align.fN(i32 %rank, iW %digits, i32 %larger) alwaysinline {
  %zeros = call i32 @zeros.fN(iW %digits)
  %normal = call iW @left.fN(iW %digits, i32 %zeros)
  %gap = sub i32 %larger, %rank
  %count = add i32 %gap, 2
  %aligned = call iW @right.fN(iW %normal, i32 %count)
  ret iW %aligned
}

define internal iN @sum.fN(i1 %a.negative, i32 %a.exponent, iW %a.digits, iN %b) {
  %b.negative = icmp slt iN %b, 0
  %b.exponent = call i32 @exponent.fN(iN %b)
  %b.digits = call iW @digits.fN(iN %b)
  %a.rank = call i32 @rank.fN(i32 %a.exponent, iW %a.digits)
  %b.rank = call i32 @rank.fN(i32 %b.exponent, iW %b.digits)
  %larger = call i32 @llvm.smax.i32(i32 %a.rank, i32 %b.rank)
  %a.term = call iW @align.fN(i32 %a.rank, iW %a.digits, i32 %larger)
  %b.term = call iW @align.fN(i32 %b.rank, iW %b.digits, i32 %larger)
  %opposed = xor i1 %a.negative, %b.negative
  %b.negated = sub iW 0, %b.term
  %b.signed = select i1 %opposed, iW %b.negated, iW %b.term
  %total = add iW %a.term, %b.signed
  %flipped = icmp slt iW %total, 0
  %digits = call iW @llvm.abs.iW(iW %total, i1 false)
  %empty = icmp eq iW %total, 0
  %zero.negative = and i1 %a.negative, %b.negative
  %other.negative = xor i1 %a.negative, %flipped
  %negative = select i1 %empty, i1 %zero.negative, i1 %other.negative
  %smaller = call i32 @llvm.smin.i32(i32 %a.exponent, i32 %b.exponent)
  %infinite = icmp sgt i32 %smaller, 500000
  %invalid = and i1 %infinite, %opposed
  %valid = add i32 %larger, 2
  %exponent = select i1 %invalid, i32 8000000, i32 %valid
  %sum = call iN @pack.fN(i1 %negative, i32 %exponent, iW %digits)
  ret iN %sum
}

define internal iN @fadd.fN(iN %a, iN %b) {
  %negative = icmp slt iN %a, 0
  %exponent = call i32 @exponent.fN(iN %a)
  %digits = call iW @digits.fN(iN %a)
  %sum = call iN @sum.fN(i1 %negative, i32 %exponent, iW %digits, iN %b)
  ret iN %sum
}

define internal iN @fma.fN(iN %a, iN %b, iN %c) {
  %signs = xor iN %a, %b
  %negative = icmp slt iN %signs, 0
  %a.exponent = call i32 @exponent.fN(iN %a)
  %b.exponent = call i32 @exponent.fN(iN %b)
  %a.digits = call iW @digits.fN(iN %a)
  %b.digits = call iW @digits.fN(iN %b)
  %digits = mul iW %a.digits, %b.digits
  %valid = add i32 %a.exponent, %b.exponent
  %infinite = icmp sgt i32 %valid, 500000
  %empty = icmp eq iW %digits, 0
  %invalid = and i1 %infinite, %empty
  %exponent = select i1 %invalid, i32 8000000, i32 %valid
  %sum = call iN @sum.fN(i1 %negative, i32 %exponent, iW %digits, iN %c)
  ret iN %sum
}

; Adding minus zero changes nothing.
define internal iN @fmul.fN(iN %a, iN %b) {
  %zero = shl iN 1, $SIGN
  %product = call iN @fma.fN(iN %a, iN %b, iN %zero)
  ret iN %product
}

define internal iN @fdiv.fN(iN %a, iN %b) {
  %signs = xor iN %a, %b
  %negative = icmp slt iN %signs, 0
  %a.exponent = call i32 @exponent.fN(iN %a)
  %b.exponent = call i32 @exponent.fN(iN %b)
  %a.digits = call iW @digits.fN(iN %a)
  %b.digits = call iW @digits.fN(iN %b)
  %zeros = call i32 @zeros.fN(iW %a.digits)
  %dividend = call iW @left.fN(iW %a.digits, i32 %zeros)
  %divisor = call iW @llvm.umax.iW(iW %b.digits, iW 1)
  %quotient = udiv iW %dividend, %divisor
  %back = mul iW %quotient, %divisor
  %lost = icmp ne iW %back, %dividend
  %sticky = zext i1 %lost to iW
  %digits = or iW %quotient, %sticky
  %moved = sub i32 %a.exponent, %zeros
  %a.zero = icmp eq iW %a.digits, 0
  %b.zero = icmp eq iW %b.digits, 0
  %below = select i1 %b.zero, i32 -1000000, i32 %b.exponent
  %valid = sub i32 %moved, %below
  %smaller = call i32 @llvm.smin.i32(i32 %a.exponent, i32 %b.exponent)
  %infinities = icmp sgt i32 %smaller, 500000
  %both.zero = and i1 %a.zero, %b.zero
  %b.nan = icmp sgt i32 %b.exponent, 4000000
  %undefined = or i1 %infinities, %both.zero
  %invalid = or i1 %undefined, %b.nan
  %exponent = select i1 %invalid, i32 8000000, i32 %valid
  %result = call iN @pack.fN(i1 %negative, i32 %exponent, iW %digits)
  ret iN %result
}

define internal iN @frem.fN(iN %a, iN %b) {
entry:
  %negative = icmp slt iN %a, 0
  %a.exponent = call i32 @exponent.fN(iN %a)
  %b.exponent = call i32 @exponent.fN(iN %b)
  %a.digits = call iW @digits.fN(iN %a)
  %b.digits = call iW @digits.fN(iN %b)
  %a.special = icmp sgt i32 %a.exponent, 500000
  %b.nan = icmp sgt i32 %b.exponent, 4000000
  %b.zero = icmp eq iW %b.digits, 0
  %b.bad = or i1 %b.nan, %b.zero
  %invalid = or i1 %a.special, %b.bad
  %gap = sub i32 %a.exponent, %b.exponent
  %small = icmp slt i32 %gap, 0
  %settled = or i1 %invalid, %small
  %early = select i1 %invalid, i32 8000000, i32 %a.exponent
  br i1 %settled, label %done, label %reduce

reduce:
  %left = phi i32 [ %gap, %entry ], [ %left.next, %reduce ]
  %rest = phi iW [ %a.digits, %entry ], [ %rest.next, %reduce ]
  %step = call i32 @llvm.umin.i32(i32 %left, i32 $SPARE)
  %raised = call iW @left.fN(iW %rest, i32 %step)
  %rest.next = urem iW %raised, %b.digits
  %left.next = sub i32 %left, %step
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %reduce, label %done

done:
  %exponent = phi i32 [ %early, %entry ], [ %b.exponent, %reduce ]
  %digits = phi iW [ %a.digits, %entry ], [ %rest.next, %reduce ]
  %result = call iN @pack.fN(i1 %negative, i32 %exponent, iW %digits)
  ret iN %result
}

; One bit of the root in each round, of digits that are moved up to an even exponent.
define internal iN @fsqrt.fN(iN %a) {
entry:
  %negative = icmp slt iN %a, 0
  %a.exponent = call i32 @exponent.fN(iN %a)
  %a.digits = call iW @digits.fN(iN %a)
  %zeros = call i32 @zeros.fN(iW %a.digits)
  %lowest = sub i32 %a.exponent, %zeros
  %odd = and i32 %lowest, 1
  %count = sub i32 %zeros, %odd
  %square = call iW @left.fN(iW %a.digits, i32 %count)
  %even = add i32 %lowest, %odd
  %top = shl iW 1, $TOP
  %first = lshr iW %top, 1
  br label %round

round:
  %bit = phi iW [ %first, %entry ], [ %bit.next, %round ]
  %rest = phi iW [ %square, %entry ], [ %rest.next, %round ]
  %root = phi iW [ 0, %entry ], [ %root.next, %round ]
  %trial = add iW %root, %bit
  %fits = icmp uge iW %rest, %trial
  %taken = select i1 %fits, iW %trial, iW 0
  %rest.next = sub iW %rest, %taken
  %halved = lshr iW %root, 1
  %found = select i1 %fits, iW %bit, iW 0
  %root.next = add iW %halved, %found
  %bit.next = lshr iW %bit, 2
  %more = icmp ne iW %bit.next, 0
  br i1 %more, label %round, label %done

done:
  %lost = icmp ne iW %rest.next, 0
  %sticky = zext i1 %lost to iW
  %digits = or iW %root.next, %sticky
  %valid = ashr i32 %even, 1
  %nonzero = icmp ne iW %a.digits, 0
  %below = and i1 %negative, %nonzero
  %nan = icmp sgt i32 %a.exponent, 4000000
  %invalid = or i1 %below, %nan
  %exponent = select i1 %invalid, i32 8000000, i32 %valid
  %result = call iN @pack.fN(i1 %negative, i32 %exponent, iW %digits)
  ret iN %result
}

; To a whole number. The mode is 0 for the nearest, 1 down, 2 up, and 3 towards zero.
define internal iN @fround.fN(iN %a, i32 %mode) {
  %negative = icmp slt iN %a, 0
  %exponent = call i32 @exponent.fN(iN %a)
  %digits = call iW @digits.fN(iN %a)
  %room = shl iW %digits, 2
  %count = sub i32 0, %exponent
  %guarded = call iW @right.fN(iW %room, i32 %count)
  %truncated = lshr iW %guarded, 2
  %odd = and iW %truncated, 1
  %nearest = add iW %odd, 1
  %outwards = select i1 %negative, i32 1, i32 2
  %away = icmp eq i32 %mode, %outwards
  %directed = select i1 %away, iW 3, iW 0
  %even = icmp eq i32 %mode, 0
  %nudge = select i1 %even, iW %nearest, iW %directed
  %raised = add iW %guarded, %nudge
  %rounded = lshr iW %raised, 2
  %packed = call iN @pack.fN(i1 %negative, i32 0, iW %rounded)
  %whole = icmp sge i32 %exponent, 0
  %result = select i1 %whole, iN %a, iN %packed
  ret iN %result
}

; Orders like the number, with both zeros alike.
define internal iN @key.fN(iN %x) alwaysinline {
  %negative = icmp slt iN %x, 0
  %sign = shl iN 1, $SIGN
  %mirrored = sub iN %sign, %x
  %key = select i1 %negative, iN %mirrored, iN %x
  ret iN %key
}

; 1 if equal, 2 if greater, 4 if less, and 8 if unordered.
define internal i32 @fcmp.fN(iN %a, iN %b) {
  %a.exponent = call i32 @exponent.fN(iN %a)
  %b.exponent = call i32 @exponent.fN(iN %b)
  %larger = call i32 @llvm.smax.i32(i32 %a.exponent, i32 %b.exponent)
  %unordered = icmp sgt i32 %larger, 4000000
  %a.key = call iN @key.fN(iN %a)
  %b.key = call iN @key.fN(iN %b)
  %equal = icmp eq iN %a.key, %b.key
  %less = icmp slt iN %a.key, %b.key
  %unequal = select i1 %less, i32 4, i32 2
  %ordered = select i1 %equal, i32 1, i32 %unequal
  %outcome = select i1 %unordered, i32 8, i32 %ordered
  ret i32 %outcome
}
