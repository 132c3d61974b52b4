; A byte that a float instruction selects loses the extension of its sign.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define half @less(i8 %byte, half %y) {
  %bits = sext i8 %byte to i16
  %x = bitcast i16 %bits to half
  %difference = fsub half %x, %y
  ret half %difference
}
