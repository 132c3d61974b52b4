; The array becomes a vector, and an index whose offset wraps round picks another element.
; RUN: llc -mcpu=tonga -mtriple=amdgcn
define i32 @pick(i1 %second) {
  %pair = alloca [2 x i32], addrspace(5)
  store i32 7, ptr addrspace(5) %pair
  %other = getelementptr [2 x i32], ptr addrspace(5) %pair, i32 0, i32 1
  store i32 9, ptr addrspace(5) %other
  %index = select i1 %second, i32 1073741825, i32 0
  %at = getelementptr [2 x i32], ptr addrspace(5) %pair, i32 0, i32 %index
  %r = load i32, ptr addrspace(5) %at
  ret i32 %r
}
