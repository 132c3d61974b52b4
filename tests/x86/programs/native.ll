; What only x86-64 and the reference have.

@cell = global i128 0, align 16

; run: @update(-1, 1) == 0
define i128 @update(i128 %a, i128 %b) {
  store atomic i128 %a, ptr @cell release, align 16
  %old = atomicrmw add ptr @cell, i128 %b seq_cst, align 16
  %same = atomicrmw umin ptr @cell, i128 %old seq_cst, align 16
  %pair = cmpxchg ptr @cell, i128 %b, i128 %same seq_cst seq_cst, align 16
  %now = load atomic i128, ptr @cell acquire, align 16
  ret i128 %now
}

@chosen = ifunc i32 (i32), ptr @choose

define internal i32 @tripled(i32 %a) {
  %r = mul i32 %a, 3
  ret i32 %r
}

define internal ptr @choose() {
  ret ptr @tripled
}

; run: @through_ifunc(2) == 18
define i32 @through_ifunc(i32 %a) {
  %once = call i32 @chosen(i32 %a)
  %r = call i32 @chosen(i32 %once)
  ret i32 %r
}

define internal swiftcc i64 @method(ptr swiftself %self, i64 %a, ptr swifterror %error) noinline {
  %field = load i64, ptr %self
  store ptr %self, ptr %error
  %r = sub i64 %field, %a
  ret i64 %r
}

define internal tailcc i64 @jumper(i64 %a, i64 %b) noinline {
  %r = tail call tailcc i64 @lander(i64 %b, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 %a)
  ret i64 %r
}

define internal tailcc i64 @lander(i64 %a, i64, i64, i64, i64, i64, i64, i64, i64 %b) noinline {
  %r = sub i64 %a, %b
  ret i64 %r
}

; run: @conventions(i64[50], 8) == 8
define i64 @conventions(ptr %p, i64 %a) {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  %less = call swiftcc i64 @method(ptr swiftself %p, i64 %a, ptr swifterror %error)
  %thrown = load ptr, ptr %error
  %field = load i64, ptr %thrown
  %r = call tailcc i64 @jumper(i64 %less, i64 %field)
  ret i64 %r
}
