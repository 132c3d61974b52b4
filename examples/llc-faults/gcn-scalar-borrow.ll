; The scalar unit leaves a borrow in SCC, and the vector unit looks for it in vcc.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=tonga
define i128 @less(i128 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i128
  %top = shl i128 %wide, 127
  %difference = sub i128 %top, %x
  ret i128 %difference
}
