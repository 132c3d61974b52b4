#include "tests/support/large_modules.h"

#include <algorithm>
#include <sstream>

namespace lockstep::test {
namespace {

constexpr Growth kGrowths[] = {
    {"many functions", 4000, R"(
|define i32 @f#(ptr addrspace(1) %data, i32 %x) {
  %small = icmp ult i32 %x, #
  br i1 %small, label %update, label %done
update:
  %old = load i32, ptr addrspace(1) %data
  %new = mul i32 %old, #
  store i32 %new, ptr addrspace(1) %data
  br label %done
done:
  %r = phi i32 [ %new, %update ], [ %x, %0 ]
  ret i32 %r
}
|define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %r = call i32 @f$(ptr addrspace(1) %data, i32 %v0)
  ret i32 %r
})"},
    {"one function", 2500, R"(
define i32 @outside(i32 %x, i32 %y) noinline {
  %r = sub i32 %x, %y
  ret i32 %r
}
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  br label %s0
|s<:
  %p# = getelementptr i32, ptr addrspace(1) %data, i32 #
  %x# = load i32, ptr addrspace(1) %p#
  %c# = icmp ult i32 %x#, %v<
  br i1 %c#, label %call#, label %loop#
call#:
  %r# = call i32 @outside(i32 %x#, i32 %v~)
  br label %join#
loop#:
  %i# = phi i32 [ %x#, %s< ], [ %n#, %loop# ]
  %a# = phi i32 [ %v<, %s< ], [ %m#, %loop# ]
  %t# = mul i32 %a#, %v0
  %m# = xor i32 %t#, %i#
  %n# = lshr i32 %i#, 3
  %z# = icmp eq i32 %n#, 0
  br i1 %z#, label %join#, label %loop#
join#:
  %j# = phi i32 [ %r#, %call# ], [ %m#, %loop# ]
  %v# = add i32 %j#, %v~
  store i32 %v#, ptr addrspace(1) %p#
  br label %s#
|s$:
  ret i32 %v$
})"},
    {"one block", 8000, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
|  %p# = getelementptr i32, ptr addrspace(1) %data, i32 #
  %x# = load i32, ptr addrspace(1) %p#
  %m# = mul i32 %x#, %v~
  %v# = xor i32 %m#, %v<
  store i32 %v#, ptr addrspace(1) %p#
|  ret i32 %v$
})"},
    {"deep loops", 1000, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
head0:
  %rounds = lshr i32 %v0, 31
|  br label %head#
head#:
  %i# = phi i32 [ 0, %head< ], [ %n#, %tail# ]
  %v# = phi i32 [ %v<, %head< ], [ %w$, %tail# ]
|  %w$ = add i32 %v$, 1
|  br label %tail^
tail^:
  %n^ = add i32 %i^, 1
  %c^ = icmp ult i32 %n^, %rounds
  br i1 %c^, label %head^, label %left^
left^:
|  ret i32 %w$
})"},
    {"a wide switch", 4000, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  switch i32 %v0, label %join [|
    i32 #00, label %case#|
  ]
|case#:
  %x# = mul i32 %v0, #
  br label %join
|join:
  %r = phi i32 [ 0, %0 ]|, [ %x#, %case# ]|
  ret i32 %r
})"},
    {"live values", 3000, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
|  %p# = getelementptr i32, ptr addrspace(1) %data, i32 #
  %x# = load volatile i32, ptr addrspace(1) %p#
||  %c# = icmp ult i32 %x#, %v0
  br i1 %c#, label %store#, label %next#
store#:
  store i32 %x^, ptr addrspace(1) %p#
  br label %next#
next#:
|  ret i32 %x1
})"},
    {"variables", 3000, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
|  %a# = alloca i32
  store i32 %v0, ptr %a#
||  %x# = load i32, ptr %a^
  %v# = add i32 %v<, %x#
  %c# = icmp ugt i32 %v#, #000000
  br i1 %c#, label %store#, label %next#
store#:
  store i32 %v#, ptr %a#
  br label %next#
next#:
|  ret i32 %v$
})"},
};

void writeStep(std::ostream& out, const std::string& part, int step, int size) {
  for (const char c : part) {
    switch (c) {
      case '#': out << step; break;
      case '<': out << step - 1; break;
      case '~': out << std::max(step - 20, 0); break;
      case '^': out << size + 1 - step; break;
      case '$': out << size; break;
      default: out << c;
    }
  }
}

}  // namespace

std::span<const Growth> growths() { return kGrowths; }

void writeModule(std::ostream& out, const Growth& growth, int size) {
  std::istringstream pattern(growth.pattern);
  bool repeats = false;
  for (std::string part; std::getline(pattern, part, '|'); repeats = !repeats) {
    for (int step = 1; step <= (repeats ? size : 1); ++step) writeStep(out, part, step, size);
  }
}

}  // namespace lockstep::test
