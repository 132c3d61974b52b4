; A product of 24 bits joins a sum of 64, and a factor loses its mask.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
define i64 @area_plus_one(i64 %long, i24 %width) {
  %wide = zext i24 %width to i64
  %cut = trunc i64 %long to i24
  %height = zext i24 %cut to i64
  %area = mul i64 %wide, %height
  %sum = add i64 1, %area
  ret i64 %sum
}
