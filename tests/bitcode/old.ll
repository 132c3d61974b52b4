; What only older bitcode holds, in the syntax of LLVM 14: typed pointers, and most constant expressions.
target triple = "x86_64-unknown-linux-gnu"

%list = type { %list*, [2 x %holder]*, void (%list)* }
%holder = type { %list, i8 }

@0 = private constant [3 x i8] c"ab\00"
@head = global %list { %list* @head, [2 x %holder]* null, void (%list)* undef }
@a = global i32 1
@b = extern_weak global i32
@same = global i1 icmp eq (i32* @b, i32* null)
@either = global i32* select (i1 icmp ult (i32* @a, i32* @b), i32* @a, i32* @b)
@half = global i64 udiv exact (i64 ptrtoint (i32* @a to i64), i64 2)
@minus = global double fneg (double uitofp (i64 ptrtoint (i32* @a to i64) to double))
@lane = global i32 extractelement (<2 x i32> bitcast (i64 ptrtoint (i32* @a to i64) to <2 x i32>), i32 1)
@lanes = global <2 x i32> insertelement (<2 x i32> zeroinitializer, i32 1, i64 ptrtoint (i32* @a to i64))
@slots = global { [2 x i8*] } zeroinitializer
@slot = global i8** getelementptr inbounds ({ [2 x i8*] }, { [2 x i8*] }* @slots, i32 0, inrange i32 0, i32 1)

declare void @"\01plain"()
declare void @plain()

define i32 @typed(%list* byval(%list) %p, i8 addrspace(1)* %far) readonly argmemonly {
  %next = getelementptr %list, %list* %p, i32 0, i32 0
  %loaded = load %list*, %list** %next, !nonnull !{}, !dereferenceable_or_null !{i64 24}, !align !{i64 8}
  %bytes = bitcast %list* %loaded to i8*
  store i8 0, i8* getelementptr ([3 x i8], [3 x i8]* @0, i64 0, i64 1)
  call void @"\01plain"()
  callbr void asm sideeffect "jmp ${0:l}", "i"(i8* blockaddress(@typed, %taken)) to label %fell [label %taken]
fell:
  ret i32 0
taken:
  ret i32 1
}
