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
    {"inlined chain", 3000, R"(
define internal i32 @link0(i32 %x) alwaysinline { ret i32 %x }
|define internal i32 @link#(i32 %x) alwaysinline {
  %turned = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)
  %y = xor i32 %turned, #
  %r = call i32 @link<(i32 %y)
  ret i32 %r
}
|define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %r = call i32 @link$(i32 %v0)
  ret i32 %r
})",
     "host sparc mipsel tonga redwood"},
    {"chain of calls", 3000, R"(
define internal i32 @link0(i32 %x) { ret i32 %x }
|define internal i32 @link#(i32 %x) {
  %y = call i32 @link<(i32 %x)
  %z = mul i32 %y, %y
  %r = add i32 %z, #
  ret i32 %r
}
|define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %r = call i32 @link$(i32 %v0)
  ret i32 %r
})",
     "host tahiti tonga redwood"},
    {"tree of calls", 1000, R"(
define internal i32 @link0(i32 %x) { ret i32 %x }
|define internal i32 @link#(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %small = icmp ult i32 %x, 2
  br i1 %small, label %call, label %done
call:
  %first = add i32 %x, 1
  %y = call i32 @link<(i32 %first)
  %second = or i32 %y, 2
  %z = call i32 @link~(i32 %second)
  store i32 %z, ptr %slot
  br label %done
done:
  %r = load i32, ptr %slot
  ret i32 %r
}
|define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %r = call i32 @link$(i32 %v0)
  ret i32 %r
})"},
    {"counted loops", 300, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %i = alloca i32
  %sum = alloca i32
  %array = addrspacecast ptr addrspace(1) %data to ptr
  %count = and i32 %v0, 63
  store i32 %v0, ptr %sum
  br label %s0
|s<:
  store i32 0, ptr %i
  br label %test#
test#:
  %i# = load i32, ptr %i
  %c# = icmp slt i32 %i#, %count
  br i1 %c#, label %body#, label %s#
body#:
  %p# = getelementptr i32, ptr %array, i32 %i#
  %x# = load i32, ptr %p#
  %old# = load i32, ptr %sum
  %y# = xor i32 %x#, #
  %new# = add i32 %old#, %y#
  store i32 %new#, ptr %sum
  %n# = add nsw i32 %i#, 1
  store i32 %n#, ptr %i
  br label %test#
|s$:
  %r = load i32, ptr %sum
  ret i32 %r
})"},
    {"exported chain", 500, R"(
define i32 @link0(i32 %x) alwaysinline { ret i32 %x }
|define i32 @link#(i32 %x) alwaysinline {
  %y = mul i32 %x, %x
  %z = xor i32 %y, #
  %r = call i32 @link<(i32 %z)
  ret i32 %r
}
|define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %r = call i32 @link$(i32 %v0)
  ret i32 %r
})",
     "host tonga"},
    {"many callees", 3000, R"(
|define internal i32 @leaf#(i32 %x, i32 %y) alwaysinline {
  %z = mul i32 %x, %y
  %r = xor i32 %z, #
  ret i32 %r
}
|define i32 @f(ptr addrspace(1) %data, i32 %v0) {
|  %v# = call i32 @leaf#(i32 %v<, i32 %v0)
|  ret i32 %v$
})",
     "host tonga"},
    {"insertvalue", 3000, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %a0 = freeze [$ x i32] zeroinitializer
|  %x# = xor i32 %v0, #
  %a# = insertvalue [$ x i32] %a<, i32 %x#, <
|  store [$ x i32] %a$, ptr addrspace(1) %data
  ret i32 %v0
})",
     "host sparc mipsel tonga redwood"},
    {"nested members", 3000, R"(
%Wide = type { i8|, i32| }
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %a0 = insertvalue { i32, %Wide } zeroinitializer, i32 %v0, 0
|  %x# = xor i32 %v0, #
  %a# = insertvalue { i32, %Wide } %a<, i32 %x#, 1, #
||  %y# = extractvalue { i32, %Wide } %a^, 1, #
  %m# = mul i32 %v<, %v<
  %v# = add i32 %m#, %y#
|  ret i32 %v$
})",
     "host"},
    {"extractelement", 400, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %all = load <$ x i32>, ptr addrspace(1) %data, align 4
|  %x# = extractelement <$ x i32> %all, i32 <
  %p# = getelementptr i32, ptr addrspace(1) %data, i32 ^
  store i32 %x#, ptr addrspace(1) %p#
|  ret i32 %v0
})",
     "host sparc mipsel tonga redwood", 25},
    {"insertelement", 400, R"(
define i32 @f(ptr addrspace(1) %data, i32 %v0) {
  %a0 = load <$ x i32>, ptr addrspace(1) %data, align 4
|  %x# = extractelement <$ x i32> %a<, i32 <
  %v# = add i32 %x#, %v<
  %a# = insertelement <$ x i32> %a<, i32 %v#, i32 <
|  store <$ x i32> %a$, ptr addrspace(1) %data, align 4
  ret i32 %v$
})",
     "host sparc", 25},
};

void writeStep(std::ostream& out, const std::string& part, int step, int size) {
  for (std::size_t i = 0; i < part.size(); ++i) {
    switch (part[i]) {
      case '#': out << step; break;
      case '<': part[i + 1] == '$' ? out << '<' : out << step - 1; break;
      case '~': out << std::max(step - 20, 0); break;
      case '^': out << size + 1 - step; break;
      case '$': out << size; break;
      default: out << part[i];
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
