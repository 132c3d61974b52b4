; A threaded interpreter: 0 stops, 1 adds three and 2 doubles.

@handlers = constant [3 x ptr] [ptr blockaddress(@interpret, %stop), ptr blockaddress(@interpret, %add),
                                ptr blockaddress(@interpret, %double)]

; run: @interpret(i8[0]) == 1
; run: @interpret(i8[1, 2, 2, 1, 0]) == 19
define i32 @interpret(ptr %code) {
entry:
  br label %dispatch
dispatch:
  %at = phi ptr [ %code, %entry ], [ %next, %add ], [ %next, %double ]
  %value = phi i32 [ 1, %entry ], [ %sum, %add ], [ %twice, %double ]
  %next = getelementptr i8, ptr %at, i32 1
  %op = load i8, ptr %at
  %slot = getelementptr ptr, ptr @handlers, i8 %op
  %handler = load ptr, ptr %slot
  indirectbr ptr %handler, [label %stop, label %add, label %double]
add:
  %sum = add i32 %value, 3
  br label %dispatch
double:
  %twice = shl i32 %value, 1
  br label %dispatch
stop:
  ret i32 %value
}

; The edge to %join is critical and carries a value.
; run: @choose(true, 5) == 5
; run: @choose(false, 5) == -5
define i32 @choose(i1 %direct, i32 %x) {
entry:
  %target = select i1 %direct, ptr blockaddress(@choose, %join), ptr blockaddress(@choose, %negate)
  indirectbr ptr %target, [label %join, label %negate]
negate:
  %minus = sub i32 0, %x
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %minus, %negate ]
  ret i32 %r
}
