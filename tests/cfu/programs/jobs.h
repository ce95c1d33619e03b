/* A program that runs jobs, on the host or on the simulated CPU. A job is its kind, its length in
 * bytes and its input, padded to words; kind 0 ends them. Each gives a line: cycles, and hex. */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the bytes that it wrote. */
static size_t run(uint32_t kind, void *out, const void *in, size_t length);

#define OUTPUT_WORDS 0x4000

#ifdef __riscv
#include <irq.h>
#include <system.h>

static uint32_t cycles;

#define TIMED(call) \
    do { \
        cycles = -csrr(mcycle); \
        call; \
        cycles += csrr(mcycle); \
    } while (0)

/* In main_ram, past the program. Every job runs in the same buffers, to meet the same caches. */
#define JOBS ((const uint32_t *)0x40010000)
#define INPUT ((uint32_t *)0x40100000)
#define OUTPUT ((uint32_t *)0x40110800)
#define KEPT ((uint32_t *)0x40130000)
#define WORKSPACE ((void *)0x40180000)

int main(void) {
    uint32_t *kept = KEPT;
    irq_setie(0);
    for (const uint32_t *job = JOBS; job[0]; job += 2 + (job[1] + 3) / 4) {
        for (size_t n = 0; 4 * n < job[1]; n++) INPUT[n] = job[2 + n];
        flush_cpu_dcache();
        for (size_t n = 0; 4 * n < job[1]; n++) (void)((volatile uint32_t *)INPUT)[n];
        size_t size = run(job[0], OUTPUT, INPUT, job[1]);
        *kept++ = cycles, *kept++ = size;
        for (size_t n = 0; 4 * n < size; n++) *kept++ = OUTPUT[n];
    }
    irq_setie(1);
    for (const uint32_t *result = KEPT; result < kept; result += 2 + (result[1] + 3) / 4) {
        printf("job %lu ", (unsigned long)result[0]);
        for (size_t n = 0; n < 2 * result[1]; n++)
            putchar("0123456789abcdef"[((const uint8_t *)(result + 2))[n / 2] >> (~n & 1) * 4 & 15]);
        puts(".");
    }
    return 0;
}

#else

#define TIMED(call) call

static _Alignas(8) uint32_t output[OUTPUT_WORDS];

int main(void) {
    uint32_t head[2], padding;
    while (fread(head, sizeof head, 1, stdin) && head[0]) {
        void *input = malloc(head[1]); /* of just that size, for the sanitizer */
        if (fread(input, 1, head[1], stdin) != head[1]) return 1;
        if (fread(&padding, 1, -head[1] % 4, stdin) != -head[1] % 4) return 1;
        size_t size = run(head[0], output, input, head[1]);
        free(input);
        printf("job 0 ");
        for (size_t n = 0; n < size; n++) printf("%02x", ((const uint8_t *)output)[n]);
        puts(".");
    }
    return 0;
}

#endif
