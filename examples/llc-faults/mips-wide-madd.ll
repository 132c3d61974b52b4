; The 48-bit factors are taken for 32-bit ones.
; RUN: llc -mtriple=mipsel
define i64 @area_plus(i48 %width, i48 %height, i64 %rest) {
  %w = zext i48 %width to i64
  %h = zext i48 %height to i64
  %area = mul i64 %w, %h
  %total = add i64 %rest, %area
  ret i64 %total
}
