; Twenty instructions, as a query engine might make for one expression.
define i64 @score(ptr %values, i64 %count, i32 %limit) {
entry:
  %empty = icmp eq i64 %count, 0
  br i1 %empty, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %added, %loop ]
  %address = getelementptr inbounds i32, ptr %values, i64 %i
  %value = load i32, ptr %address
  %above = icmp sgt i32 %value, %limit
  %clamped = select i1 %above, i32 %limit, i32 %value
  %wide = sext i32 %clamped to i64
  %scaled = mul i64 %sum, 31
  %shifted = lshr i64 %sum, 7
  %mixed = xor i64 %scaled, %shifted
  %added = add i64 %mixed, %wide
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  %total = phi i64 [ 0, %entry ], [ %added, %loop ]
  %low = and i64 %total, 16777215
  %result = sub i64 %low, %count
  ret i64 %result
}
