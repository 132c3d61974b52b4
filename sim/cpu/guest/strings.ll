; The guest's memory and string routines that are too hot for a trap. @guest.NAME is the C library's NAME, and
; iW is an integer as wide as a pointer.

; The compiler supplies these itself.
declare ptr @memcpy(ptr, ptr, iW)
declare ptr @memmove(ptr, ptr, iW)
declare ptr @memset(ptr, i32, iW)
declare i32 @memcmp(ptr, ptr, iW)
declare iW @strlen(ptr)
declare i32 @abs(i32)
declare iW @labs(iW)
declare i64 @llabs(i64)

define ptr @guest.memcpy(ptr %to, ptr %from, iW %size) {
  %r = call ptr @memcpy(ptr %to, ptr %from, iW %size)
  ret ptr %r
}

define ptr @guest.memmove(ptr %to, ptr %from, iW %size) {
  %r = call ptr @memmove(ptr %to, ptr %from, iW %size)
  ret ptr %r
}

define ptr @guest.memset(ptr %to, i32 %byte, iW %size) {
  %r = call ptr @memset(ptr %to, i32 %byte, iW %size)
  ret ptr %r
}

define signext i32 @guest.memcmp(ptr %left, ptr %right, iW %size) {
  %r = call i32 @memcmp(ptr %left, ptr %right, iW %size)
  ret i32 %r
}

define iW @guest.strlen(ptr %text) {
  %r = call iW @strlen(ptr %text)
  ret iW %r
}

define signext i32 @guest.abs(i32 %number) {
  %r = call i32 @abs(i32 %number)
  ret i32 %r
}

define iW @guest.labs(iW %number) {
  %r = call iW @labs(iW %number)
  ret iW %r
}

define i64 @guest.llabs(i64 %number) {
  %r = call i64 @llabs(i64 %number)
  ret i64 %r
}

define signext i32 @guest.strncmp(ptr %left, ptr %right, iW %limit) {
entry:
  br label %test

test:
  %at = phi iW [ 0, %entry ], [ %next, %same ]
  %ended = icmp eq iW %at, %limit
  br i1 %ended, label %done, label %compare

compare:
  %left.at = getelementptr i8, ptr %left, iW %at
  %right.at = getelementptr i8, ptr %right, iW %at
  %left.byte = load i8, ptr %left.at
  %right.byte = load i8, ptr %right.at
  %left.value = zext i8 %left.byte to i32
  %right.value = zext i8 %right.byte to i32
  %difference = sub i32 %left.value, %right.value
  %differs = icmp ne i32 %difference, 0
  br i1 %differs, label %done, label %same

same:
  %next = add iW %at, 1
  %last = icmp eq i8 %left.byte, 0
  br i1 %last, label %done, label %test

done:
  %order = phi i32 [ 0, %test ], [ %difference, %compare ], [ 0, %same ]
  ret i32 %order
}

define signext i32 @guest.strcmp(ptr %left, ptr %right) {
  %r = tail call signext i32 @guest.strncmp(ptr %left, ptr %right, iW -1)
  ret i32 %r
}

define ptr @guest.memchr(ptr %start, i32 %character, iW %size) {
entry:
  %wanted = trunc i32 %character to i8
  %end = getelementptr i8, ptr %start, iW %size
  br label %test

test:
  %at = phi ptr [ %start, %entry ], [ %next, %look ]
  %ended = icmp eq ptr %at, %end
  br i1 %ended, label %done, label %look

look:
  %byte = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i32 1
  %found = icmp eq i8 %byte, %wanted
  br i1 %found, label %done, label %test

done:
  %r = phi ptr [ null, %test ], [ %at, %look ]
  ret ptr %r
}

define ptr @guest.strchr(ptr %text, i32 %character) {
entry:
  %wanted = trunc i32 %character to i8
  br label %look

look:
  %at = phi ptr [ %text, %entry ], [ %next, %other ]
  %byte = load i8, ptr %at
  %found = icmp eq i8 %byte, %wanted
  br i1 %found, label %done, label %other

other:
  %next = getelementptr i8, ptr %at, i32 1
  %ended = icmp eq i8 %byte, 0
  br i1 %ended, label %done, label %look

done:
  %r = phi ptr [ %at, %look ], [ null, %other ]
  ret ptr %r
}

define iW @guest.strnlen(ptr %text, iW %limit) {
  %end = call ptr @guest.memchr(ptr %text, i32 0, iW %limit)
  %end.number = ptrtoint ptr %end to iW
  %text.number = ptrtoint ptr %text to iW
  %length = sub iW %end.number, %text.number
  %longer = icmp eq ptr %end, null
  %r = select i1 %longer, iW %limit, iW %length
  ret iW %r
}

; Gives the end of the copy.
define internal ptr @copyText(ptr %to, ptr %from, iW %length) {
  call ptr @memcpy(ptr %to, ptr %from, iW %length)
  %end = getelementptr i8, ptr %to, iW %length
  store i8 0, ptr %end
  ret ptr %end
}

define ptr @guest.stpcpy(ptr %to, ptr %from) {
  %length = call iW @strlen(ptr %from)
  %end = tail call ptr @copyText(ptr %to, ptr %from, iW %length)
  ret ptr %end
}

define ptr @guest.strcpy(ptr %to, ptr %from) {
  call ptr @guest.stpcpy(ptr %to, ptr %from)
  ret ptr %to
}

define ptr @guest.strncpy(ptr %to, ptr %from, iW %size) {
  %length = call iW @guest.strnlen(ptr %from, iW %size)
  call ptr @memcpy(ptr %to, ptr %from, iW %length)
  %end = getelementptr i8, ptr %to, iW %length
  %rest = sub iW %size, %length
  call ptr @memset(ptr %end, i32 0, iW %rest)
  ret ptr %to
}

define ptr @guest.strncat(ptr %to, ptr %from, iW %limit) {
  %end = call ptr @guest.strchr(ptr %to, i32 0)
  %length = call iW @guest.strnlen(ptr %from, iW %limit)
  call ptr @copyText(ptr %end, ptr %from, iW %length)
  ret ptr %to
}

define ptr @guest.strcat(ptr %to, ptr %from) {
  %r = tail call ptr @guest.strncat(ptr %to, ptr %from, iW -1)
  ret ptr %r
}

define ptr @guest.strndup(ptr %text, iW %limit) {
entry:
  %length = call iW @guest.strnlen(ptr %text, iW %limit)
  %size = add iW %length, 1
  %copy = call ptr @guest.malloc(iW %size)
  %failed = icmp eq ptr %copy, null
  br i1 %failed, label %done, label %fill

fill:
  call ptr @copyText(ptr %copy, ptr %text, iW %length)
  br label %done

done:
  ret ptr %copy
}

define ptr @guest.strdup(ptr %text) {
  %r = tail call ptr @guest.strndup(ptr %text, iW -1)
  ret ptr %r
}
