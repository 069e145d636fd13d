/* Makes a process see a CPU with AVX2 alone, so that every library picks its AVX2 kernels.
 *
 *     cc -O2 -shared -fPIC benchmarks/hide_avx512.c -o training/hide_avx512.so
 *     LD_PRELOAD=training/hide_avx512.so python benchmarks/compare.py ...
 *
 * It needs Linux and a CPU that lists `cpuid_fault`. The CPUID instruction then traps, and the
 * handler answers in its place. The clock and the caches stay those of the real CPU.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Leaf 7's bits for AVX-512 and AMX. */
static const unsigned HIDDEN_EBX = 0xdc230000, HIDDEN_ECX = 0x00005842, HIDDEN_EDX = 0x03c0010c;

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const unsigned char *code = (const unsigned char *)registers[REG_RIP];
    if (info->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2) {
        signal(number, SIG_DFL); /* A real fault, which now happens again. */
        return;
    }
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && subleaf == 0) {
        b &= ~HIDDEN_EBX, c &= ~HIDDEN_ECX, d &= ~HIDDEN_EDX;
    } else if (leaf == 7) {
        a = b = c = d = 0; /* AVX-VNNI, bfloat16 and AVX10. */
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    if (sigaction(SIGSEGV, &action, NULL) || syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("This machine cannot trap CPUID");
        exit(1);
    }
}
