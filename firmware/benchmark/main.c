/* Serves the requests in the flash of a simulated SoC, and counts what each call takes. */

#include <generated/csr.h>
#include <generated/mem.h>
#include <generated/soc.h>
#include <irq.h>
#include <libbase/uart.h>
#include <stdio.h>
#include <string.h>
#include <system.h>

#include "calls.h"

#ifdef PQC_BASE
#include <pqc_litex.h>
static pqc_device dev = PQC_LITEX_DEVICE(PQC);
#else
static pqc_device dev;
#endif

#define CACHE_SIZE 4096
#define PLACEMENTS 4
#define WHOLE_WORDS(size) (((size) + 3) / 4 * 4)

#ifdef CONFIG_CPU_VARIANT_FULL
#define COUNTER(name)                                                   \
    ({                                                                  \
        uint32_t count;                                                 \
        __asm__ volatile("csrr %0, " #name : "=r"(count) : : "memory"); \
        count;                                                          \
    })
#else
#define COUNTER(name) 0 /* a smaller VexRiscv has none */
#endif

/* Past LiteX's buffer and interrupt, which would take longer than most calls. */
static void print_hex(const uint8_t *bytes, size_t size) {
    uart_write(' ');
    uart_sync();
    irq_setie(0);
    for (size_t n = 0; n < 2 * size; n++) {
        while (uart_txfull_read()) continue;
        uart_rxtx_write("0123456789abcdef"[bytes[n / 2] >> (n % 2 ? 0 : 4) & 0xf]);
    }
    irq_setie(1);
}

typedef struct {
    int status;
    uint32_t cycles, instructions;
} outcome;

/* With the stack `depth` bytes lower. Only the last placement prints. */
static __attribute__((noinline)) void place(const request *in_flash, call *function, size_t depth,
                                            outcome *best) {
    const request r = *in_flash;
    const uint8_t *input = (const uint8_t *)(in_flash + 1);
    size_t total = depth;
    for (size_t n = 0; n < MAX_BUFFERS; n++) total += WHOLE_WORDS(r.sizes[n] + r.skew);
    uint32_t arena[total / 4 + 1], *next = arena;
    void *buffers[MAX_BUFFERS] = {NULL};
    for (size_t n = 0; n < MAX_BUFFERS; n++) {
        if (!r.sizes[n]) continue;
        buffers[n] = (uint8_t *)next + r.skew;
        next += WHOLE_WORDS(r.sizes[n] + r.skew) / 4;
        if (n < r.outputs) {
            memset(buffers[n], 0, r.sizes[n]);
        } else {
            memcpy(buffers[n], input, r.sizes[n]);
            input += WHOLE_WORDS(r.sizes[n]);
        }
    }

    uart_sync();
    irq_setie(0);
    flush_cpu_icache();
    flush_cpu_dcache();
    if (r.warm) function(&dev, &r, buffers);
    outcome run;
    run.instructions = COUNTER(minstret);
    run.cycles = COUNTER(mcycle);
    run.status = function(&dev, &r, buffers);
    run.cycles = COUNTER(mcycle) - run.cycles;
    run.instructions = COUNTER(minstret) - run.instructions;
    irq_setie(1);

    if (run.cycles < best->cycles) *best = run;
    if (depth) return;
    printf("= %d %lu %lu", run.status, (unsigned long)best->cycles,
           (unsigned long)best->instructions);
    for (size_t n = 0; n < r.outputs; n++) print_hex(buffers[n], r.sizes[n]);
    printf("\n");
}

/* The data cache is direct-mapped, so a short kernel can lose half its speed to the chance of where
 * its buffers lie. Returns the next request. */
static const request *serve(const request *r, call *function) {
    outcome best = {.cycles = UINT32_MAX};
    for (size_t n = r->warm ? PLACEMENTS : 1; n--;)
        place(r, function, n * CACHE_SIZE / PLACEMENTS, &best);
    const uint8_t *next = (const uint8_t *)(r + 1);
    for (size_t n = r->outputs; n < MAX_BUFFERS; n++) next += WHOLE_WORDS(r->sizes[n]);
    return (const request *)next;
}

int main(void) {
    int error = pqc_init(&dev);
    for (const request *r = (const request *)FLASH_BASE; !error && r->name[0];) {
        call *function = find_call(r->name);
        if (!function) return PQC_ERROR_ARGUMENT;
        r = serve(r, function);
    }
    return error;
}
