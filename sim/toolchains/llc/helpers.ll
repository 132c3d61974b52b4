; The routines of libgcc, libatomic and libm that llc's code calls, as templates.
;
; A table gives its name, its columns and then its rows. ${table.column} stands for a cell of the row that the
; routine's name chooses. ${abi.word} is the target's `long`. A template's parameters are %a, %b and so on, and its
; last line gives %r, if it has a result. helpers.cpp adapts it to the way in which llc passes those types.

; table int(mode, type): si i32, di i64, ti i128
; table long(mode, type): di i64, ti i128
; table float(mode, type): hf half, sf float, df double, xf x86_fp80, tf fp128
; table other(mode, type): hf half, sf float, df double, xf x86_fp80, tf fp128

; table integer(name, op): mul mul, div sdiv, udiv udiv, mod srem, umod urem
define ${int.type} @__${integer.name}${int.mode}3(${int.type} %a, ${int.type} %b) {
  %r = ${integer.op} ${int.type} %a, %b
  ret ${int.type} %r
}

; table shift(name, op): ashl shl, lshr lshr, ashr ashr
define ${long.type} @__${shift.name}${long.mode}3(${long.type} %a, i32 %b) {
  %n = zext i32 %b to ${long.type}
  %r = ${shift.op} ${long.type} %a, %n
  ret ${long.type} %r
}

; table counted(mode, type, narrow): si i32 bitcast, di i64 trunc, ti i128 trunc
; table zeros(name, op): clz ctlz, ctz cttz
define i32 @__${zeros.name}${counted.mode}2(${counted.type} %a) {
  %n = call ${counted.type} @llvm.${zeros.op}(${counted.type} %a, i1 0)
  %r = ${counted.narrow} ${counted.type} %n to i32
  ret i32 %r
}

define i32 @__popcount${counted.mode}2(${counted.type} %a) {
  %n = call ${counted.type} @llvm.ctpop(${counted.type} %a)
  %r = ${counted.narrow} ${counted.type} %n to i32
  ret i32 %r
}

define ${int.type} @__mulo${int.mode}4(${int.type} %a, ${int.type} %b, ptr %c) {
  %pair = call {${int.type}, i1} @llvm.smul.with.overflow(${int.type} %a, ${int.type} %b)
  %overflows = extractvalue {${int.type}, i1} %pair, 1
  %flag = zext i1 %overflows to i32
  store i32 %flag, ptr %c
  %r = extractvalue {${int.type}, i1} %pair, 0
  ret ${int.type} %r
}

; table arithmetic(name): add, sub, mul, div
define ${float.type} @__${arithmetic.name}${float.mode}3(${float.type} %a, ${float.type} %b) {
  %r = f${arithmetic.name} ${float.type} %a, %b
  ret ${float.type} %r
}

; table order(name, less, greater, unordered): eq -1 1 1, ne -1 1 1, lt -1 1 1, le -1 1 1, gt -1 1 -1, ge -1 1 -1, unord 0 0 1
define ${abi.word} @__${order.name}${float.mode}2(${float.type} %a, ${float.type} %b) {
  %lt = fcmp olt ${float.type} %a, %b
  %gt = fcmp ogt ${float.type} %a, %b
  %un = fcmp uno ${float.type} %a, %b
  %x = select i1 %lt, ${abi.word} ${order.less}, ${abi.word} 0
  %y = select i1 %gt, ${abi.word} ${order.greater}, ${abi.word} %x
  %r = select i1 %un, ${abi.word} ${order.unordered}, ${abi.word} %y
  ret ${abi.word} %r
}

define ${float.type} @__powi${float.mode}2(${float.type} %a, i32 %b) {
  %r = call ${float.type} @llvm.powi(${float.type} %a, i32 %b)
  ret ${float.type} %r
}

; table resize(name, op): extend fpext, trunc fptrunc
define ${other.type} @__${resize.name}${float.mode}${other.mode}2(${float.type} %a) {
  %r = ${resize.op} ${float.type} %a to ${other.type}
  ret ${other.type} %r
}

; table gnu(name, op, from, to): h2f fpext half float, f2h fptrunc float half
define ${gnu.to} @__gnu_${gnu.name}_ieee(${gnu.from} %a) {
  %r = ${gnu.op} ${gnu.from} %a to ${gnu.to}
  ret ${gnu.to} %r
}

; table fix(name, op): fix fptosi, fixuns fptoui
define ${int.type} @__${fix.name}${float.mode}${int.mode}(${float.type} %a) {
  %r = ${fix.op} ${float.type} %a to ${int.type}
  ret ${int.type} %r
}

; table unfix(name, op): float sitofp, floatun uitofp
define ${float.type} @__${unfix.name}${int.mode}${float.mode}(${int.type} %a) {
  %r = ${unfix.op} ${int.type} %a to ${float.type}
  ret ${float.type} %r
}

; libm. A - is an empty cell.
; table libm(suffix, type): - double, f float, f128 fp128, l ${abi.long_double}

; table unary(name): sqrt, floor, ceil, trunc, rint, nearbyint, round, roundeven, fabs, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, exp, exp2, exp10, log, log2, log10
define ${libm.type} @${unary.name}${libm.suffix}(${libm.type} %a) {
  %r = call ${libm.type} @llvm.${unary.name}(${libm.type} %a)
  ret ${libm.type} %r
}

; table binary(name, op): pow pow, atan2 atan2, fmin minnum, fmax maxnum, copysign copysign, fminimum minimum, fmaximum maximum, fminimum_num minimumnum, fmaximum_num maximumnum
define ${libm.type} @${binary.name}${libm.suffix}(${libm.type} %a, ${libm.type} %b) {
  %r = call ${libm.type} @llvm.${binary.op}(${libm.type} %a, ${libm.type} %b)
  ret ${libm.type} %r
}

; table round(name, type): lround ${abi.word}, lrint ${abi.word}, llround i64, llrint i64
define ${round.type} @${round.name}${libm.suffix}(${libm.type} %a) {
  %r = call ${round.type} @llvm.${round.name}(${libm.type} %a)
  ret ${round.type} %r
}

define ${libm.type} @fmod${libm.suffix}(${libm.type} %a, ${libm.type} %b) {
  %r = frem ${libm.type} %a, %b
  ret ${libm.type} %r
}

define ${libm.type} @fma${libm.suffix}(${libm.type} %a, ${libm.type} %b, ${libm.type} %c) {
  %r = call ${libm.type} @llvm.fma(${libm.type} %a, ${libm.type} %b, ${libm.type} %c)
  ret ${libm.type} %r
}

define ${libm.type} @ldexp${libm.suffix}(${libm.type} %a, i32 %b) {
  %r = call ${libm.type} @llvm.ldexp(${libm.type} %a, i32 %b)
  ret ${libm.type} %r
}

define void @sincos${libm.suffix}(${libm.type} %a, ptr %b, ptr %c) {
  %sine = call ${libm.type} @llvm.sin(${libm.type} %a)
  %cosine = call ${libm.type} @llvm.cos(${libm.type} %a)
  store ${libm.type} %sine, ptr %b
  store ${libm.type} %cosine, ptr %c
  ret void
}

define ${libm.type} @frexp${libm.suffix}(${libm.type} %a, ptr %b) {
  %pair = call {${libm.type}, i32} @llvm.frexp(${libm.type} %a)
  %exponent = extractvalue {${libm.type}, i32} %pair, 1
  store i32 %exponent, ptr %b
  %r = extractvalue {${libm.type}, i32} %pair, 0
  ret ${libm.type} %r
}

define ${libm.type} @modf${libm.suffix}(${libm.type} %a, ptr %b) {
  %pair = call {${libm.type}, ${libm.type}} @llvm.modf.f0(${libm.type} %a)
  %whole = extractvalue {${libm.type}, ${libm.type}} %pair, 1
  store ${libm.type} %whole, ptr %b
  %r = extractvalue {${libm.type}, ${libm.type}} %pair, 0
  ret ${libm.type} %r
}

; SPARC's quads, which travel by address.
; table quad(prefix): _Q, _Qp

define fp128 @${quad.prefix}_${arithmetic.name}(fp128 %a, fp128 %b) {
  %r = f${arithmetic.name} fp128 %a, %b
  ret fp128 %r
}

; table test(name, condition): feq oeq, fne une, flt olt, fle ole, fgt ogt, fge oge
define i32 @${quad.prefix}_${test.name}(fp128 %a, fp128 %b) {
  %holds = fcmp ${test.condition} fp128 %a, %b
  %r = zext i1 %holds to i32
  ret i32 %r
}

define i32 @${quad.prefix}_cmp(fp128 %a, fp128 %b) {
  %lt = fcmp olt fp128 %a, %b
  %gt = fcmp ogt fp128 %a, %b
  %un = fcmp uno fp128 %a, %b
  %x = select i1 %lt, i32 1, i32 0
  %y = select i1 %gt, i32 2, i32 %x
  %r = select i1 %un, i32 3, i32 %y
  ret i32 %r
}

define fp128 @${quad.prefix}_sqrt(fp128 %a) {
  %r = call fp128 @llvm.sqrt(fp128 %a)
  ret fp128 %r
}

; table narrow(name, type, up, down): s float fpext fptrunc, d double fpext fptrunc, i i32 sitofp fptosi, u i32 uitofp fptoui, ui i32 uitofp fptoui, x i64 sitofp fptosi, ux i64 uitofp fptoui, ll i64 sitofp fptosi, ull i64 uitofp fptoui
define fp128 @${quad.prefix}_${narrow.name}toq(${narrow.type} %a) {
  %r = ${narrow.up} ${narrow.type} %a to fp128
  ret fp128 %r
}

define ${narrow.type} @${quad.prefix}_qto${narrow.name}(fp128 %a) {
  %r = ${narrow.down} fp128 %a to ${narrow.type}
  ret ${narrow.type} %r
}

; Atomics. One thread runs, so plain loads and stores will do.
; table atomic(bytes, type): 1 i8, 2 i16, 4 i32, 8 i64, 16 i128
; table fetch(prefix): __atomic_fetch, __sync_fetch_and

define void @__sync_synchronize() {
  ret void
}

define ${atomic.type} @__atomic_load_${atomic.bytes}(ptr %a) {
  %r = load ${atomic.type}, ptr %a
  ret ${atomic.type} %r
}

; table exchange(name): __atomic_store, __atomic_exchange, __sync_lock_test_and_set
define ${atomic.type} @${exchange.name}_${atomic.bytes}(ptr %a, ${atomic.type} %b) {
  %r = load ${atomic.type}, ptr %a
  store ${atomic.type} %b, ptr %a
  ret ${atomic.type} %r
}

define ${atomic.type} @__sync_val_compare_and_swap_${atomic.bytes}(ptr %a, ${atomic.type} %b, ${atomic.type} %c) {
  %r = load ${atomic.type}, ptr %a
  %same = icmp eq ${atomic.type} %r, %b
  %new = select i1 %same, ${atomic.type} %c, ${atomic.type} %r
  store ${atomic.type} %new, ptr %a
  ret ${atomic.type} %r
}

define i1 @__atomic_compare_exchange_${atomic.bytes}(ptr %a, ptr %b, ${atomic.type} %c) {
  %expected = load ${atomic.type}, ptr %b
  %old = load ${atomic.type}, ptr %a
  %r = icmp eq ${atomic.type} %old, %expected
  %new = select i1 %r, ${atomic.type} %c, ${atomic.type} %old
  store ${atomic.type} %new, ptr %a
  store ${atomic.type} %old, ptr %b
  ret i1 %r
}

; table update(name, op, flip): add add 0, sub sub 0, and and 0, or or 0, xor xor 0, nand and -1
define ${atomic.type} @${fetch.prefix}_${update.name}_${atomic.bytes}(ptr %a, ${atomic.type} %b) {
  %r = load ${atomic.type}, ptr %a
  %combined = ${update.op} ${atomic.type} %r, %b
  %new = xor ${atomic.type} %combined, ${update.flip}
  store ${atomic.type} %new, ptr %a
  ret ${atomic.type} %r
}

; table bound(name, op): min smin, max smax, umin umin, umax umax
define ${atomic.type} @${fetch.prefix}_${bound.name}_${atomic.bytes}(ptr %a, ${atomic.type} %b) {
  %r = load ${atomic.type}, ptr %a
  %new = call ${atomic.type} @llvm.${bound.op}(${atomic.type} %r, ${atomic.type} %b)
  store ${atomic.type} %new, ptr %a
  ret ${atomic.type} %r
}
