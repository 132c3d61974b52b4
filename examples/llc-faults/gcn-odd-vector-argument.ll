; An element of 33 to 63 bits gets one register in a call.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define i48 @second(<2 x i48> %pair) {
  %element = extractelement <2 x i48> %pair, i32 1
  ret i48 %element
}
