movb $-1, %ah; movw $0xffff, (%rax); movl $0x80000000, %r8d; movq $-2, 8(%rsp); movabsq $0x123456789a, %rcx
mov %sil, %r9b; mov %fs:0x28, %rax; movl %eax, %gs:(%rbx,%r12,8); movq -8(,%rcx,4), %rdx; mov %ds, %eax
movzbl (%rdi), %eax; movzwq %cx, %rax; movsbw %al, %cx; movslq (%rdi), %r10; movsx %ecx, %rax; movzb %al, %ecx
leaq 16(%rbp,%r13), %rax; leal (%eax,%ecx,2), %edx; lea 8(%rip), %rdi; movbe (%rax), %ecx; bswap %r9
addb $255, %al; adcq $-128, (%rax); subl $0xffffff00, %ecx; sbb %eax, %eax; andq $~15, %rsp; orw %cx, 2(%rsi)
xorl (%rdi), %eax; cmpb $'a', (%rdi); testl $1<<8|3, %ecx; test (%rax), %rdx; incl (%rax); decq %r8; negb %cl; notw (%rbx)
mulq %rcx; mull (%rdi); imul %rdx, %rax; imulq $10, (%rdi), %rax; imul $3, %ecx; imulq %rsi; divb %cl; idivq 8(%rsp)
cbtw; cwtl; cltq; cwtd; cltd; cqto; lahf; sahf; clc; stc; cmc; cld; std; xlatb; leave; pushfq; popfq; pushf; popf
shl %eax; sall $3, (%rdi); shrq %cl, %rdx; sarb $7, %ah; roll $13, %r8d; rorw $8, %ax; rcl %rax; rcrq $2, %rbx
shld %cl, %rax, %rbx; shrdq $5, %rax, (%rdi); shldl %eax, %ecx; shlx %rax, (%rdi), %rcx; rorx $7, %eax, %ebx
bt $3, %eax; btsq %rax, (%rdi); btrl $31, (%rdi); btc %cx, %dx; bsf %rax, %rcx; bsrl (%rdi), %eax; rep; bsf %eax, %ecx
popcntq %rax, %rcx; lzcnt %eax, %ecx; tzcntw (%rdi), %ax; andn %eax, %ebx, %ecx; blsr %rax, %rcx; pext (%rdi), %eax, %ecx
mulx %rax, %rbx, %rcx; adcx %rax, %rcx; adoxq (%rdi), %rcx; crc32b (%rdi), %eax; crc32w %cx, %eax; crc32q %rcx, %rax
sete %al; setb (%rdi); setl %cl; setnbe %r8b; cmovl %eax, %ecx; cmovlq (%rdi), %rax; cmovnzl %eax, %ecx; cmovb %ax, %cx
lock; xchgb %al, (%rdi); xchg (%rdi), %rax; lock xaddl %eax, (%rdi); lock cmpxchgq %rcx, (%rdi); lock cmpxchg8b (%rdi)
lock; cmpxchg16b (%rdi); lock incl 4(%rdi); lock; orl $0, (%rsp); xchg %ax, %ax; xchgq %rbx, %rbx; rep; nop; pause
rep movsb; rep; movsq; rep stosl; rep stosq %rax, (%rdi); repne scasb; repe cmpsb; lodsw; rep movsq (%rsi), (%rdi)
push %rbx; pushq $1; pushq (%rax); popq %r12; pop 8(%rdi); call *%rax; callq *8(%rdi); jmp *(%rax,%rcx,8); jmpq *%r11; ret $8; retq
cpuid; xgetbv; rdtsc; rdtscp; rdpmc; rdmsr; syscall; int $0x80; int3; ud2; hlt; rdrand %rax; rdseed %ecx; rdpid %rax
mfence; lfence; sfence; clflush (%rdi); clwb (%rdi); prefetcht0 (%rdi); prefetchw 64(%rdi); movnti %rax, (%rdi); endbr64
rdfsbase %rax; wrgsbase %rcx; rdpkru; wrpkru; xend; xtest; xabort $1; serialize; xsave (%rdi); fxrstor64 (%rdi); emms
inb %dx, %al; inl $0x60, %eax; outw %ax, %dx; outb %al, (%dx); cli; sti; nop; nopl 8(%rax,%rax,1); nopw 1(%rax)
1: dec %ecx; jnz 1b; jmp 1f; jc 1f; loop 1b; jrcxz 1f; call 1f; 1: lea 1b(%rip), %rax; cmpl $7, 1f(%rip); 1:
jmp 1f; .fill 127, 1, 0x90; 1: jae 2f; .skip 128, 0x90; 2: jmp 1b; xbegin 2b
.byte 0x0f, 0x31; .word 0x9090; .long 0x90909090; .rept 2; cld; .endr; .if 1 > 2; hlt; .else; std; .endif; .ascii "\220"
.set size, 4*8; mov $size-010+0b11, %eax; mov $(7 % 4) << 2 + 1, %ecx; mov $2f-1f, %edx; 1: nop; 2:
movq %rax, %xmm0; movd %xmm1, %rcx; movd (%rdi), %xmm2; movq %xmm3, (%rdi); movq (%rdi), %rax; movsd (%rsi), %xmm0; movq %mm0, %rax
movdqa %xmm8, 16(%rdi); pxor %xmm0, %xmm15; pshufd $0xe4, (%rdi), %xmm1; psrldq $8, %xmm0; pinsrq $1, %rax, %xmm0
cvtsi2sdq (%rdi), %xmm0; cvtsi2ssl %eax, %xmm1; cvttsd2siq (%rdi), %rax; cmpltps %xmm1, %xmm0; cmpsd $2, %xmm1, %xmm0
pclmulhqlqdq %xmm1, %xmm0; aesenc (%rdi), %xmm0; sha256rnds2 %xmm0, %xmm1, %xmm2; pblendvb %xmm1, %xmm2; ldmxcsr (%rdi)
vpaddd (%rdi), %ymm1, %ymm2; vcvtpd2psy (%rdi), %xmm0; vgatherdps %ymm0, (%rax,%ymm1,4), %ymm2; vmovdqu64 (%rdi), %zmm17; vzeroupper
flds (%rdi); fldl (%rdi); fldt (%rdi); fld %st(2); fstpl (%rdi); fstp %st(0); filds (%rdi); fistpl (%rdi); fistpll (%rdi); fildq (%rdi)
fadd %st(1), %st; fsub %st, %st(1); fsubr %st(2); fdivrp; fsubp %st, %st(3); fdiv %st, %st(2); faddp; fmuls (%rdi); fsubl (%rdi)
fxch; fxch %st(3); fucomip %st(1), %st; fcmovb %st(2), %st; fnstsw %ax; fnstcw (%rdi); fldcw (%rdi); fnclex; fwait; fprem; fldl2e
.macro twice op, reg=%ecx; \op\()l \reg; \op\()l \reg; .endm; twice inc, %eax; twice neg; .purgem twice
.irp reg, rax, r9; .ifc \reg, rax; push %\reg; .else; pop %\reg; .endif; .endr
.macro down n; .ifgt \n; addl $\n, 8(%rax,%rbx); down (\n-1); .endif; .endm; down 3; .purgem down
pushfw; popfw; pushq $1; retq $8
pmovmskb %xmm0, %rax; vmovmskpd %ymm1, %r8; pextrw $1, %xmm0, %rcx; vpinsrb $2, %rsi, %xmm1, %xmm2
vcmpgtps %ymm0, %ymm1, %ymm2; vcmpeq_uqpd %xmm0, %xmm1, %xmm2; vcmplt_oqss (%rdi), %xmm1, %xmm2; vcmptrue_usps %xmm0, %xmm1, %xmm2
fnstsw; fxsaveq (%rdi); fxrstorq (%rdi); xsaveq (%r8); xrstorq (%rdi); bts $3, (%rdi); mov $1ULL << 40, %rax; and $0xfU, %ecx
