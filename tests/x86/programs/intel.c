// For -masm=intel, which is also what Rust writes.
#include <stdio.h>

long table[4] = {1, 20, 300, 4000};

int main(int count, char** words) {
  long sum = 0;
  long index = 3 + count;
  asm("2: add %0, qword ptr [%2 + 8*%1 - 8]; dec %1; jnz 2b"
      : "+r"(sum), "+r"(index)
      : "r"(table), "m"(table));
  long local[2] = {5, 6};
  asm volatile("lock xadd %1, %0; add qword ptr %2, %3"
               : "+r"(sum), "+m"(table[1]), "+m"(local[count])
               : "i"(-7));
  unsigned char low;
  asm("{movb %b1, %0|mov %0, %b1}" : "=r"(low) : "r"(table[1]));
  asm goto("test %0, %0; jnz %l1" : : "r"(count) : : done);
  sum = 0;
done:
  printf("%ld %ld %ld %d\n", sum, table[1], local[1], low);
}
