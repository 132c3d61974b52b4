; The routines that call back into the program: starting, exiting, sorting and searching.

@exit.count = internal global i32 0
@exit.handlers = internal global [1024 x { ptr, ptr }] zeroinitializer

define signext i32 @guest.__cxa_atexit(ptr %handler, ptr %argument) {
entry:
  %count = load i32, ptr @exit.count
  %full = icmp eq i32 %count, 1024
  br i1 %full, label %done, label %add

add:
  %place = getelementptr { ptr, ptr }, ptr @exit.handlers, i32 %count
  %half = insertvalue { ptr, ptr } poison, ptr %handler, 0
  %both = insertvalue { ptr, ptr } %half, ptr %argument, 1
  store { ptr, ptr } %both, ptr %place
  %more = add i32 %count, 1
  store i32 %more, ptr @exit.count
  br label %done

done:
  %r = sext i1 %full to i32
  ret i32 %r
}

define signext i32 @guest.atexit(ptr %handler) {
  %r = tail call signext i32 @guest.__cxa_atexit(ptr %handler, ptr null)
  ret i32 %r
}

define void @guest.exit(i32 %status) {
entry:
  br label %test

test:
  %count = load i32, ptr @exit.count
  %none = icmp eq i32 %count, 0
  br i1 %none, label %done, label %run

run:
  %fewer = sub i32 %count, 1
  store i32 %fewer, ptr @exit.count
  %place = getelementptr { ptr, ptr }, ptr @exit.handlers, i32 %fewer
  %both = load { ptr, ptr }, ptr %place
  %handler = extractvalue { ptr, ptr } %both, 0
  %argument = extractvalue { ptr, ptr } %both, 1
  call void %handler(ptr %argument)
  br label %test

done:
  call signext i32 @guest.fflush(ptr null)
  call void @guest._exit(i32 %status)
  unreachable
}

; The plan holds main, argc, argv, the environment, a mask for main's result, and then the destructors and the
; constructors. A null ends each list.
define void @guest.lockstep.start(ptr %plan) {
entry:
  %fields = load [5 x ptr], ptr %plan
  %main = extractvalue [5 x ptr] %fields, 0
  %count = extractvalue [5 x ptr] %fields, 1
  %argc = ptrtoint ptr %count to i32
  %argv = extractvalue [5 x ptr] %fields, 2
  %environment = extractvalue [5 x ptr] %fields, 3
  %lists = getelementptr ptr, ptr %plan, i32 5
  br label %destructors

destructors:
  %d = phi ptr [ %lists, %entry ], [ %d.next, %register ]
  %destructor = load ptr, ptr %d
  %d.next = getelementptr ptr, ptr %d, i32 1
  %d.ended = icmp eq ptr %destructor, null
  br i1 %d.ended, label %constructors, label %register

register:
  call signext i32 @guest.atexit(ptr %destructor)
  br label %destructors

constructors:
  %c = phi ptr [ %d.next, %destructors ], [ %c.next, %construct ]
  %constructor = load ptr, ptr %c
  %c.next = getelementptr ptr, ptr %c, i32 1
  %c.ended = icmp eq ptr %constructor, null
  br i1 %c.ended, label %run, label %construct

construct:
  call void %constructor(i32 signext %argc, ptr %argv, ptr %environment)
  br label %constructors

run:
  %result = call i32 %main(i32 signext %argc, ptr %argv, ptr %environment)
  %bits = extractvalue [5 x ptr] %fields, 4
  %mask = ptrtoint ptr %bits to i32
  %status = and i32 %result, %mask
  call void @guest.exit(i32 %status)
  unreachable
}

; A merge sort, so equal elements keep their order as they do with glibc. `spare` holds the left half.
define internal void @mergeSort(ptr %base, iW %count, iW %size, ptr %compare, ptr %spare) {
entry:
  %trivial = icmp ult iW %count, 2
  br i1 %trivial, label %done, label %halves

halves:
  %left.count = lshr iW %count, 1
  %right.count = sub iW %count, %left.count
  %left.bytes = mul iW %left.count, %size
  %right.bytes = mul iW %right.count, %size
  %middle = getelementptr i8, ptr %base, iW %left.bytes
  %end = getelementptr i8, ptr %middle, iW %right.bytes
  %spare.end = getelementptr i8, ptr %spare, iW %left.bytes
  call void @mergeSort(ptr %base, iW %left.count, iW %size, ptr %compare, ptr %spare)
  call void @mergeSort(ptr %middle, iW %right.count, iW %size, ptr %compare, ptr %spare)
  call ptr @memcpy(ptr %spare, ptr %base, iW %left.bytes)
  br label %next

next:
  %to = phi ptr [ %base, %halves ], [ %to.next, %take ]
  %left = phi ptr [ %spare, %halves ], [ %left.next, %take ]
  %right = phi ptr [ %middle, %halves ], [ %right.next, %take ]
  %right.ended = icmp eq ptr %right, %end
  br i1 %right.ended, label %take, label %ask

ask:
  %order = call i32 %compare(ptr %left, ptr %right)
  %after = icmp sgt i32 %order, 0
  br label %take

take:
  %takes.right = phi i1 [ false, %next ], [ %after, %ask ]
  %from = select i1 %takes.right, ptr %right, ptr %left
  call ptr @memcpy(ptr %to, ptr %from, iW %size)
  %from.next = getelementptr i8, ptr %from, iW %size
  %to.next = getelementptr i8, ptr %to, iW %size
  %left.next = select i1 %takes.right, ptr %left, ptr %from.next
  %right.next = select i1 %takes.right, ptr %from.next, ptr %right
  %left.ended = icmp eq ptr %left.next, %spare.end
  br i1 %left.ended, label %done, label %next

done:
  ret void
}

define void @guest.qsort(ptr %base, iW %count, iW %size, ptr %compare) {
  %half = lshr iW %count, 1
  %bytes = mul iW %half, %size
  %spare = call ptr @guest.malloc(iW %bytes)
  call void @mergeSort(ptr %base, iW %count, iW %size, ptr %compare, ptr %spare)
  call void @guest.free(ptr %spare)
  ret void
}

define ptr @guest.bsearch(ptr %key, ptr %base, iW %count, iW %size, ptr %compare) {
entry:
  br label %test

test:
  %low = phi iW [ 0, %entry ], [ %low.next, %narrow ]
  %high = phi iW [ %count, %entry ], [ %high.next, %narrow ]
  %some = icmp ult iW %low, %high
  br i1 %some, label %ask, label %done

ask:
  %sum = add iW %low, %high
  %middle = lshr iW %sum, 1
  %offset = mul iW %middle, %size
  %element = getelementptr i8, ptr %base, iW %offset
  %order = call i32 %compare(ptr %key, ptr %element)
  %found = icmp eq i32 %order, 0
  br i1 %found, label %done, label %narrow

narrow:
  %before = icmp slt i32 %order, 0
  %above = add iW %middle, 1
  %low.next = select i1 %before, iW %low, iW %above
  %high.next = select i1 %before, iW %middle, iW %high
  br label %test

done:
  %r = phi ptr [ null, %test ], [ %element, %ask ]
  ret ptr %r
}
