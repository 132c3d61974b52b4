; Outside a kernel, the base of private memory is read from address 0xc0.
; New in llc 22
; RUN: llc -mtriple=amdgcn -mcpu=tonga
define i64 @take_ticket(ptr %counter) {
  %ticket = atomicrmw add ptr %counter, i64 1 monotonic
  ret i64 %ticket
}
