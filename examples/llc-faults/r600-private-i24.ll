; The top byte of a 24-bit store to private memory is lost.
; RUN: llc -mtriple=r600 -mcpu=redwood
define void @set_colour(ptr addrspace(5) %pixel, i24 %colour) {
  store i24 %colour, ptr addrspace(5) %pixel
  ret void
}
