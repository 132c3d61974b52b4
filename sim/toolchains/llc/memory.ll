; The routines on memory for a CPU without a back end, which llc compiles. Volatile accesses keep each loop a loop.

declare void @lockstep.host()

define ptr @helper.memmove(ptr %to, ptr %from, i32 %size) nounwind {
entry:
  %forwards = icmp ult ptr %to, %from
  %last = add i32 %size, -1
  %first = select i1 %forwards, i32 0, i32 %last
  %step = select i1 %forwards, i32 1, i32 -1
  br label %test
test:
  %at = phi i32 [%first, %entry], [%next, %copy]
  %inside = icmp ult i32 %at, %size
  br i1 %inside, label %copy, label %done
copy:
  %source = getelementptr i8, ptr %from, i32 %at
  %place = getelementptr i8, ptr %to, i32 %at
  %byte = load volatile i8, ptr %source
  store volatile i8 %byte, ptr %place
  %next = add i32 %at, %step
  br label %test
done:
  ret ptr %to
}

define ptr @helper.memcpy(ptr %to, ptr %from, i32 %size) nounwind {
  %r = call ptr @helper.memmove(ptr %to, ptr %from, i32 %size)
  ret ptr %r
}

define ptr @helper.memset(ptr %to, i32 %value, i32 %size) nounwind {
entry:
  %byte = trunc i32 %value to i8
  br label %test
test:
  %at = phi i32 [0, %entry], [%next, %fill]
  %inside = icmp ult i32 %at, %size
  br i1 %inside, label %fill, label %done
fill:
  %place = getelementptr i8, ptr %to, i32 %at
  store volatile i8 %byte, ptr %place
  %next = add i32 %at, 1
  br label %test
done:
  ret ptr %to
}

define signext i32 @helper.memcmp(ptr %left, ptr %right, i32 %size) nounwind {
entry:
  br label %test
test:
  %at = phi i32 [0, %entry], [%next, %compare]
  %inside = icmp ult i32 %at, %size
  br i1 %inside, label %compare, label %done
compare:
  %one = getelementptr i8, ptr %left, i32 %at
  %other = getelementptr i8, ptr %right, i32 %at
  %a = load volatile i8, ptr %one
  %b = load volatile i8, ptr %other
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %difference = sub i32 %x, %y
  %next = add i32 %at, 1
  %same = icmp eq i32 %difference, 0
  br i1 %same, label %test, label %done
done:
  %r = phi i32 [0, %test], [%difference, %compare]
  ret i32 %r
}

define signext i32 @helper.bcmp(ptr %left, ptr %right, i32 %size) nounwind {
  %r = call i32 @helper.memcmp(ptr %left, ptr %right, i32 %size)
  ret i32 %r
}
