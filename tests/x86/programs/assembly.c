// Inline assembly as libraries write it.
#include <stdio.h>
#include <string.h>

typedef unsigned long Word;
typedef int Lanes __attribute__((vector_size(16)));
typedef float Wide __attribute__((vector_size(32)));
#define APART __attribute__((noinline)) static

int counter = 5;
long pair[2] __attribute__((aligned(16))) = {1, 2};
long twice(long x) { return 2 * x; }

APART void atomics(int* place) {
  char lock = 0;
  char was = 1;
  asm volatile("lock; xchgb %0, %1" : "+q"(was), "+m"(lock) : : "memory");
  asm volatile("rep; nop");
  int added = 3;
  asm volatile("lock\n\txaddl %0, %1"
               : "=q"(added), "=m"(counter)
               : "0"(added), "m"(counter)
               : "memory", "cc");
  int expected = 8;
  _Bool swapped;
  asm volatile("lock cmpxchgl %3, %1" : "=@ccz"(swapped), "+m"(counter), "+a"(expected) : "r"(place[1]));
  char again;
  asm volatile("lock cmpxchgl %k3, %1; setz %0"
               : "=q"(again), "+m"(place[place[0]]), "+a"(expected)
               : "r"(7L));
  long low = 1;
  long high = 2;
  asm volatile("lock cmpxchg16b %0" : "+m"(pair), "+a"(low), "+d"(high) : "b"(3L), "c"(4L));
  asm volatile("lock; addl $0, 0(%%rsp); mfence; incq %H0; incq 8+%0" : "+m"(pair));
  int isSet;
  asm("btsl %2, %1" : "=@ccc"(isSet), "+m"(counter) : "Ir"(4));
  printf("%d %d %d %d %d %d %d %ld %ld %d\n", lock, was, added, swapped, again, expected, counter, pair[0],
         pair[1], isSet);
}

APART void arithmetic(Word a, Word b) {
  Word low, high, quotient, rest;
  asm("mulq %3" : "=a"(low), "=d"(high) : "%0"(a), "rm"(b) : "cc");
  asm("divq %4" : "=a"(quotient), "=d"(rest) : "0"(low), "1"(high), "rm"(b + 1));
  asm("addq %5, %1; adcq %3, %0" : "=r"(high), "=&r"(low) : "0"(high), "rme"(0L), "%1"(low), "rme"(a));
  Word early;
  asm("movq $1, %0; addq %1, %0; shlq %b2, %0" : "=&r"(early) : "r"(a), "cJ"((int)b & 7));
  Word same = a;
  Word other = a;
  asm("incq %0; decq %1; addq %2, %0" : "+&r"(same), "+&r"(other) : "r"(a));
  unsigned short swapped = a;
  asm("xchgb %b0, %h0; rolw $4, %w0" : "+Q"(swapped));
  int below, zero;
  asm("cmpq %3, %2" : "=@ccb"(below), "=@ccz"(zero) : "r"(a), "g"(b));
  long stored;
  asm("movq %1, %0; addq $%c2, %0; subq $%n2, %0" : "=g"(stored) : "r"(a), "i"(21));
  printf("%lx %lx %lx %lx %lx %lx %lx %x %d %d %lx\n", low, high, quotient, rest, early, same, other, swapped,
         below, zero, stored);
}

APART void labels(long count) {
  long sum = 0;
  asm("jmp 2f\n1: addq %1, %0 # a comment; with more\n decq %1\n2: testq %1, %1; jnz 1b"
      : "+r"(sum), "+r"(count));
  asm("jmp over%=; .rept 200; incq %0; .endr\nover%=: .rept 3; incq %0; .endr /* so long */" : "+r"(sum));
  long found;
  asm(".pushsection .rodata; .balign 8; 1: .quad 10, 20; .popsection; movq 1b+8(%%rip), %0" : "=r"(found));
  long distance;
  asm("1: .byte 0x0f, 0x1f, 0x00; .p2align 0; 2: movq $2b-1b, %0" : "=r"(distance));
  printf("%ld %ld %ld\n", sum, found, distance);
}

APART int jumps(int x) {
  int doubled;
  asm goto("leal (%1,%1), %0; cmpl $1, %1; jb %l[none]; je %l[one]"
           : "=&r"(doubled)
           : "r"(x)
           : "cc"
           : none, one);
  asm goto("" : : : : none);
  asm goto("btl $0, %0; jc %l1" : : "r"(x) : : odd);
  return doubled;
none:
  return -1;
one:
  return doubled + 100;
odd:
  return -doubled;
}

APART void kernel(void) {
  fflush(stdout);
  long written;
  register long unused asm("r10") = 4;
  asm volatile("syscall"
               : "=a"(written)
               : "a"(1L), "D"(1), "S"("write\n"), "d"(6), "r"(unused)
               : "rcx", "r11", "memory");
  unsigned name[4] = {0};
  unsigned most;
  asm("cpuid" : "=a"(most), "=b"(name[0]), "=d"(name[1]), "=c"(name[2]) : "a"(0));
  void* self;
  asm("movq %%fs:0, %0" : "=r"(self));
  char copy[12];
  char* to = copy;
  const char* from = (const char*)name;
  Word size = sizeof copy;
  asm volatile("cld; rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  printf("%ld %.12s %d %ld\n", written, copy, self == __builtin_thread_pointer(), to - copy);
}

APART void symbols(long x) {
  long* address;
  asm("leaq %a1, %0" : "=r"(address) : "i"(&pair[1]));
  int* named;
  asm("movq counter@GOTPCREL(%%rip), %0" : "=r"(named));
  long doubled;
  asm volatile("call %P2"
               : "=a"(doubled), "+D"(x)
               : "X"(twice)
               : "rsi", "rdx", "rcx", "r8", "r9", "r10", "r11", "memory");
  printf("%d %d %ld\n", address == &pair[1], named == &counter, doubled);
}

/// Every register but the stack's and the frame's is an operand or clobbered, while other values live on.
APART void crowded(long* v) {
  long a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6], h = v[7], kept = v[0] * v[7];
  asm("movq %0, %%rbx; movq %1, %%r12; movq %2, %%r13; movq %3, %%r14; movq %4, %%r15; movq %5, %%rax\n"
      "addq %%rbx, %7; addq %%r12, %6; addq %%r13, %5; addq %%r14, %4; addq %%r15, %3; addq %%rax, %2"
      : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h)
      :
      : "rax", "rbx", "r12", "r13", "r14", "r15");
  printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, kept);
}

APART void floats(double x, long double live) {
  double root;
  asm("sqrtsd %1, %0" : "=x"(root) : "xm"(x));
  Lanes lanes = {1, 2, 3, 4};
  asm("pshufd $0x1b, %0, %%xmm7; paddd %%xmm7, %0; pslld %1, %0" : "+x"(lanes) : "i"(2) : "xmm7");
  long bits;
  asm("movq %1, %0" : "=r"(bits) : "x"(x));
  long double angle, sine, cosine, rest = live;
  asm("fpatan" : "=t"(angle) : "0"(live), "u"(x) : "st(1)");
  asm("fsincos" : "=t"(cosine), "=u"(sine) : "0"(angle));
  asm("fsub %2, %0" : "=&t"(rest) : "0"(rest), "f"(sine));
  int rounded;
  asm("fistpl %0" : "=m"(rounded) : "t"(x) : "st");
  unsigned short control;
  asm volatile("fnstcw %0" : "=m"(control));
  printf("%a %d %lx %La %La %La %La %d %x\n", root, lanes[0], bits, angle, cosine, rest, live * 2, rounded,
         control);
}

__attribute__((target("avx"), noinline)) static void wide(float x) {
  Wide a = {1, 2, 3, 4, 5, 6, 7, x};
  Wide b;
  asm("vaddps %2, %0, %1; vextractf128 $1, %0, %x0" : "+x"(a), "=&x"(b) : "x"(a * a));
  printf("%g %g\n", a[3], b[7]);
}

APART void dialects(long x) {
  long y = 1;
  asm("{addq %1, %0|add %0, %1}" : "+r"(y) : "r"(x));
  asm(".intel_syntax noprefix; lea rax, [rax + 4*rax - 0x10]; .att_syntax" : "+a"(y));
  printf("%ld\n", y);
}

int main(int count, char** words) {
  atomics((int[]){count + 1, 40, 9});
  arithmetic(0xfedcba9876543210 + count, 0xfffffffffffffff1);
  labels(9 + count);
  for (int x = 0; x < 4; ++x) printf("%d ", jumps(x));
  kernel();
  symbols(count);
  crowded((long[]){count, 20, 300, 4000, 5, 60, 700, 8000});
  floats(count + 1.75, 0.5L);
  if (__builtin_cpu_supports("avx")) wide(count);
  dialects(count);
}
