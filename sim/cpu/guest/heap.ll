; The malloc family. Blocks come in four sizes for each doubling, and each size has a list of the freed ones.
; A block starts at a multiple of 16. The word before it holds its size, plus 11 while it is in use, so it lends
; its last word to the next block.

@lockstep.heap = external global i8
@lockstep.heap.end = external global i8
@heap.next = internal global ptr getelementptr (i8, ptr @lockstep.heap, i32 16)
@heap.freed = internal global [112 x ptr] zeroinitializer

; Gives the size of the block that holds so many bytes, and the list for that size.
define internal { i32, ptr } @sizeFor(i32 %bytes) alwaysinline {
  %last = add i32 %bytes, 3
  %zeros = call i32 @llvm.ctlz.i32(i32 %last, i1 true)
  %excess = sub i32 29, %zeros
  %shift = call i32 @llvm.smax.i32(i32 %excess, i32 4)
  %top = lshr i32 %last, %shift
  %steps = add i32 %top, 1
  %size = shl i32 %steps, %shift
  %group = shl i32 %shift, 2
  %class = add i32 %group, %top
  %list = getelementptr ptr, ptr getelementptr (ptr, ptr @heap.freed, i32 -16), i32 %class
  %half = insertvalue { i32, ptr } poison, i32 %size, 0
  %both = insertvalue { i32, ptr } %half, ptr %list, 1
  ret { i32, ptr } %both
}

; No larger request can be met, and its size is still an i32.
define internal i32 @bounded(iW %bytes) alwaysinline {
  %limited = call iW @llvm.umin.iW(iW %bytes, iW u0x30000000)
  %address = inttoptr iW %limited to ptr
  %r = ptrtoint ptr %address to i32
  ret i32 %r
}

define internal void @markUsed(ptr %block, i32 %size) alwaysinline {
  %header = getelementptr i32, ptr %block, i32 -1
  %tag = or i32 %size, 11
  store i32 %tag, ptr %header
  ret void
}

; The bytes that a block in use can hold.
define internal i32 @capacityOf(ptr %block) {
entry:
  %number = ptrtoint ptr %block to i32
  %excess = and i32 %number, 15
  %aligned = icmp eq i32 %excess, 0
  br i1 %aligned, label %look, label %wrong

look:
  %header = getelementptr i32, ptr %block, i32 -1
  %tag = load i32, ptr %header
  %mark = and i32 %tag, 15
  %used = icmp eq i32 %mark, 11
  br i1 %used, label %done, label %wrong

wrong:
  call void @guest.lockstep.badBlock(ptr %block)
  unreachable

done:
  %capacity = sub i32 %tag, 15
  ret i32 %capacity
}

; Makes `block` the last one, if the heap has room.
define internal ptr @claim(ptr %block, i32 %size) {
entry:
  %end = getelementptr i8, ptr %block, i32 %size
  %fits = icmp ule ptr %end, @lockstep.heap.end
  br i1 %fits, label %take, label %full

take:
  store ptr %end, ptr @heap.next
  call void @markUsed(ptr %block, i32 %size)
  ret ptr %block

full:
  %errno = call ptr @guest.__errno_location()
  store i32 12, ptr %errno
  ret ptr null
}

define ptr @guest.malloc(iW %wanted) {
entry:
  %bytes = call i32 @bounded(iW %wanted)
  %both = call { i32, ptr } @sizeFor(i32 %bytes)
  %size = extractvalue { i32, ptr } %both, 0
  %list = extractvalue { i32, ptr } %both, 1
  %freed = load ptr, ptr %list
  %none = icmp eq ptr %freed, null
  br i1 %none, label %fresh, label %reuse

reuse:
  %second = load ptr, ptr %freed
  store ptr %second, ptr %list
  call void @markUsed(ptr %freed, i32 %size)
  ret ptr %freed

fresh:
  %next = load ptr, ptr @heap.next
  %block = tail call ptr @claim(ptr %next, i32 %size)
  ret ptr %block
}

define void @guest.free(ptr %block) {
entry:
  %none = icmp eq ptr %block, null
  br i1 %none, label %done, label %release

release:
  %capacity = call i32 @capacityOf(ptr %block)
  %both = call { i32, ptr } @sizeFor(i32 %capacity)
  %list = extractvalue { i32, ptr } %both, 1
  %header = getelementptr i32, ptr %block, i32 -1
  store i32 0, ptr %header
  %first = load ptr, ptr %list
  store ptr %first, ptr %block
  store ptr %block, ptr %list
  br label %done

done:
  ret void
}

define ptr @guest.calloc(iW %count, iW %each) {
entry:
  %product = call { iW, i1 } @llvm.umul.with.overflow.iW(iW %count, iW %each)
  %wrapped = extractvalue { iW, i1 } %product, 0
  %overflows = extractvalue { iW, i1 } %product, 1
  %bytes = select i1 %overflows, iW -1, iW %wrapped
  %block = call ptr @guest.malloc(iW %bytes)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %done, label %clear

clear:
  call ptr @memset(ptr %block, i32 0, iW %bytes)
  br label %done

done:
  ret ptr %block
}

define ptr @guest.realloc(ptr %block, iW %wanted) {
entry:
  %none = icmp eq ptr %block, null
  br i1 %none, label %fresh, label %measure

fresh:
  %first = tail call ptr @guest.malloc(iW %wanted)
  ret ptr %first

measure:
  %capacity = call i32 @capacityOf(ptr %block)
  %bytes = call i32 @bounded(iW %wanted)
  %fits = icmp ule i32 %bytes, %capacity
  br i1 %fits, label %keep, label %grow

keep:
  ret ptr %block

grow:
  %old.size = add i32 %capacity, 4
  %end = getelementptr i8, ptr %block, i32 %old.size
  %next = load ptr, ptr @heap.next
  %last = icmp eq ptr %end, %next
  br i1 %last, label %extend, label %move

extend:
  %both = call { i32, ptr } @sizeFor(i32 %bytes)
  %size = extractvalue { i32, ptr } %both, 0
  %same = tail call ptr @claim(ptr %block, i32 %size)
  ret ptr %same

move:
  %other = call ptr @guest.malloc(iW %wanted)
  %failed = icmp eq ptr %other, null
  br i1 %failed, label %done, label %copy

copy:
  call void @llvm.memcpy.p0.p0.i32(ptr %other, ptr %block, i32 %capacity, i1 false)
  call void @guest.free(ptr %block)
  br label %done

done:
  ret ptr %other
}

define ptr @guest.aligned_alloc(iW %alignment, iW %wanted) {
entry:
  %small = icmp ule iW %alignment, 16
  br i1 %small, label %plain, label %aligned

plain:
  %any = tail call ptr @guest.malloc(iW %wanted)
  ret ptr %any

aligned:
  %bytes = call i32 @bounded(iW %wanted)
  %both = call { i32, ptr } @sizeFor(i32 %bytes)
  %size = extractvalue { i32, ptr } %both, 0
  %step = call i32 @bounded(iW %alignment)
  %next = load ptr, ptr @heap.next
  %number = ptrtoint ptr %next to i32
  %minus = sub i32 0, %number
  %mask = sub i32 %step, 1
  %gap = and i32 %minus, %mask
  %start = getelementptr i8, ptr %next, i32 %gap
  %block = tail call ptr @claim(ptr %start, i32 %size)
  ret ptr %block
}

define signext i32 @guest.posix_memalign(ptr %out, iW %alignment, iW %wanted) {
  %block = call ptr @guest.aligned_alloc(iW %alignment, iW %wanted)
  store ptr %block, ptr %out
  %failed = icmp eq ptr %block, null
  %r = select i1 %failed, i32 12, i32 0
  ret i32 %r
}

declare i32 @llvm.ctlz.i32(i32, i1)
declare i32 @llvm.smax.i32(i32, i32)
declare iW @llvm.umin.iW(iW, iW)
declare { iW, i1 } @llvm.umul.with.overflow.iW(iW, iW)
declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
