mov ah, -1; mov word ptr [rax], 0xff; mov r8d, 0x80000000; mov qword ptr [rsp + 8], -2; mov rcx, 0x123456789a
mov rax, qword ptr fs:[0x28]; mov rax, fs:0; mov gs:[rbx + r12*8], eax; mov rdx, [4*rcx - 8]; mov eax, 8[rdi]
movzx eax, byte ptr [rdi]; movsx rax, word ptr [rdi]; movsxd r10, dword ptr [rdi]; lea rax, [rbp + r13 + 2*8]
ADD AL, 255; And RSP, ~15; test ecx, 1 << 8 | 3; inc dword ptr [rax]; imul rax, [rdi], 10; mul rcx; div byte ptr [rdi]
shl eax; sar ah, 7; shld rbx, rax, cl; bts qword ptr [rdi], rax; crc32 eax, byte ptr [rdi]; sete [rdi]; cmovl ecx, eax
lock xadd [rdi], eax; lock cmpxchg16b xmmword ptr [rdi]; xchg [rbx], rsi; rep movsb; rep stosd; rep movsq; cdqe; cqo
rep movs qword ptr [rdi], qword ptr [rsi]; push 1; push qword ptr [rax]; call rax; call qword ptr [rdi + 8]; jmp [rax]
2: dec ecx; jnz 2b; jmp 3f; lea rax, [rip + 3f]; 3: in al, dx; out 0x80, al; int 0x80; syscall; ret
movq xmm0, rax; movdqu xmm1, xmmword ptr [rdi]; vpshufb ymm0, ymm1, ymmword ptr [rdi]; vpgatherdd xmm0, [rax + 4*xmm1], xmm2
fld tbyte ptr [rdi]; fsub st(1), st; fsubp st(1), st; fdivr st, st(2); fistp qword ptr [rdi]; stmxcsr dword ptr [rsp]
