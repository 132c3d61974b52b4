; The memory intrinsics, for processors without a C library. `end` is the end of the destination. Where the
; alignment allows it, they take bytes up to a word's start, then words, then the last bytes.

define internal i32 @bytes.excess(ptr %address) alwaysinline {
  %number = ptrtoint ptr %address to i32
  %excess = and i32 %number, 3
  ret i32 %excess
}

define internal void @bytes.memcpy(ptr %to, ptr %from, ptr %end) {
entry:
  %last.word = getelementptr i8, ptr %end, i32 -3
  br label %test

test:
  %t = phi ptr [ %to, %entry ], [ %t.byte, %byte ], [ %t.word, %word ]
  %f = phi ptr [ %from, %entry ], [ %f.byte, %byte ], [ %f.word, %word ]
  %ended = icmp eq ptr %t, %end
  br i1 %ended, label %done, label %choose

choose:
  %t.excess = call i32 @bytes.excess(ptr %t)
  %f.excess = call i32 @bytes.excess(ptr %f)
  %excess = or i32 %t.excess, %f.excess
  %aligned = icmp eq i32 %excess, 0
  %fits = icmp ult ptr %t, %last.word
  %whole = and i1 %aligned, %fits
  br i1 %whole, label %word, label %byte

byte:
  %b = load i8, ptr %f
  store i8 %b, ptr %t
  %t.byte = getelementptr i8, ptr %t, i32 1
  %f.byte = getelementptr i8, ptr %f, i32 1
  br label %test

word:
  %t.at = phi ptr [ %t, %choose ], [ %t.word, %word ]
  %f.at = phi ptr [ %f, %choose ], [ %f.word, %word ]
  %w = load i32, ptr %f.at
  store i32 %w, ptr %t.at
  %t.word = getelementptr i8, ptr %t.at, i32 4
  %f.word = getelementptr i8, ptr %f.at, i32 4
  %more = icmp ult ptr %t.word, %last.word
  br i1 %more, label %word, label %test

done:
  ret void
}

define internal void @bytes.memmove(ptr %to, ptr %from, ptr %end) {
entry:
  %to.number = ptrtoint ptr %to to i64
  %from.number = ptrtoint ptr %from to i64
  %distance = sub i64 %from.number, %to.number
  %from.end = getelementptr i8, ptr %end, i64 %distance
  %above = icmp ugt ptr %to, %from
  %within = icmp ult ptr %to, %from.end
  %overlaps = and i1 %above, %within
  br i1 %overlaps, label %backwards, label %forwards

forwards:
  tail call void @bytes.memcpy(ptr %to, ptr %from, ptr %end)
  ret void

backwards:
  %t = phi ptr [ %end, %entry ], [ %t.next, %backwards ]
  %f = phi ptr [ %from.end, %entry ], [ %f.next, %backwards ]
  %t.next = getelementptr i8, ptr %t, i32 -1
  %f.next = getelementptr i8, ptr %f, i32 -1
  %b = load i8, ptr %f.next
  store i8 %b, ptr %t.next
  %more = icmp ne ptr %t.next, %to
  br i1 %more, label %backwards, label %done

done:
  ret void
}

define internal void @bytes.memset(ptr %to, i8 %b, ptr %end) {
entry:
  %last.word = getelementptr i8, ptr %end, i32 -3
  %wide = zext i8 %b to i32
  %w = mul i32 %wide, u0x01010101
  br label %test

test:
  %t = phi ptr [ %to, %entry ], [ %t.byte, %byte ], [ %t.word, %word ]
  %ended = icmp eq ptr %t, %end
  br i1 %ended, label %done, label %choose

choose:
  %excess = call i32 @bytes.excess(ptr %t)
  %aligned = icmp eq i32 %excess, 0
  %fits = icmp ult ptr %t, %last.word
  %whole = and i1 %aligned, %fits
  br i1 %whole, label %word, label %byte

byte:
  store i8 %b, ptr %t
  %t.byte = getelementptr i8, ptr %t, i32 1
  br label %test

word:
  %t.at = phi ptr [ %t, %choose ], [ %t.word, %word ]
  store i32 %w, ptr %t.at
  %t.word = getelementptr i8, ptr %t.at, i32 4
  %more = icmp ult ptr %t.word, %last.word
  br i1 %more, label %word, label %test

done:
  ret void
}
