; The branch tests a condition code that nothing has set.
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define i32 @one_or_two(i1 %first) {
  %place = select i1 %first, ptr blockaddress(@one_or_two, %one), ptr blockaddress(@one_or_two, %two)
  indirectbr ptr %place, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}
