#include <irq.h>
#include <system.h>

#include "pqc_litex.h"

/* Where the DMA is used, it is on the CPU's side of the L2 cache, so that needs no flush. */
void pqc_litex_invalidate_cache(void) {
#ifndef CONFIG_CPU_HAS_DMA_BUS
    flush_cpu_dcache();
#endif
}

#ifdef PQC_LITEX_FLUSHES_EARLY
/* The cache stays empty for as long as nothing loads from memory. So the loop is in assembly, and
 * holds interrupts off. It gives up as soon as one is pending. */
uint32_t pqc_litex_await_dma(const pqc_device *dev, uint32_t polls) {
    if (dev->invalidate_cache != pqc_litex_invalidate_cache) return PQC_DMA_STATUS_BUSY;
    const volatile uint32_t *dma_status = &dev->registers[PQC_REG_DMA_STATUS];
    uint32_t enabled = csrr(mstatus) & CSR_MSTATUS_MIE, sources = enabled ? csrr(mie) : 0;
    uint32_t status, scratch;
    __asm__ volatile("   csrc mstatus, %[enabled]\n"
                     "   .word 0x500f\n" /* flush_cpu_dcache() */
                     "1: lw %[status], (%[dma_status])\n"
                     "   andi %[scratch], %[status], %[busy]\n"
                     "   beqz %[scratch], 2f\n"
                     "   csrr %[scratch], mip\n"
                     "   and %[scratch], %[scratch], %[sources]\n"
                     "   addi %[polls], %[polls], -1\n"
                     "   bnez %[scratch], 2f\n"
                     "   bnez %[polls], 1b\n"
                     "2: csrs mstatus, %[enabled]"
                     : [status] "=&r"(status), [scratch] "=&r"(scratch), [polls] "+&r"(polls)
                     : [dma_status] "r"(dma_status), [enabled] "r"(enabled),
                       [sources] "r"(sources), [busy] "i"(PQC_DMA_STATUS_BUSY)
                     : "memory");
    return status;
}
#endif

#ifdef PQC_INTERRUPT
static pqc_device *attached;

static void handle_interrupt(void) { pqc_interrupt(attached); }

int pqc_litex_attach(pqc_device *dev) {
    attached = dev;
    irq_attach(PQC_INTERRUPT, handle_interrupt);
    pqc_ev_enable_write(1);
    irq_setmask(irq_getmask() | 1u << PQC_INTERRUPT);
    return PQC_OK;
}
#else
int pqc_litex_attach(pqc_device *dev) {
    (void)dev;
    return PQC_ERROR_DEVICE;
}
#endif

int pqc_litex_entropy(void *context, uint8_t *out, size_t size) {
    (void)context;
#ifdef CSR_ENTROPY_WORD_ADDR
    while (size--) *out++ = entropy_word_read();
    return PQC_OK;
#else
    (void)out, (void)size;
    return PQC_ERROR_RANDOM;
#endif
}
