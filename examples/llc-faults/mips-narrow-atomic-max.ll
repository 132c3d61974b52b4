; The signed halves are compared without their signs.
; RUN: llc -mtriple=mipsel
define void @raise_peak(ptr %peak, i16 %sample) {
  %before = atomicrmw max ptr %peak, i16 %sample monotonic, align 4
  ret void
}
