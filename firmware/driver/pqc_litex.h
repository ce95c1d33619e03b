/* The driver in a LiteX SoC. No other part of it knows LiteX. */
#pragma once

#include <generated/csr.h>
#include <generated/mem.h>
#include <generated/soc.h>

#include "pqc.h"

#ifdef __cplusplus
extern "C" {
#endif

/* add_pqc defines PQC_CPU_COPIES unless it knows the DMA to be coherent with the CPU. */
#ifdef PQC_CPU_COPIES
#define PQC_LITEX_DMA false
#else
#define PQC_LITEX_DMA true
#endif

/* These VexRiscvs have a data cache, and run only in machine mode. */
#if defined(CONFIG_CPU_TYPE_VEXRISCV) && !defined(CONFIG_CPU_HAS_DMA_BUS) && \
    (defined(CONFIG_CPU_VARIANT_STANDARD) || defined(CONFIG_CPU_VARIANT_FULL))
#define PQC_LITEX_AWAIT_DMA pqc_litex_await_dma
#define PQC_LITEX_FLUSHES_EARLY
#else
#define PQC_LITEX_AWAIT_DMA NULL
#endif

/* The initialiser of the core that add_pqc called NAME: pqc_device dev = PQC_LITEX_DEVICE(PQC); */
#define PQC_LITEX_DEVICE(NAME)                                \
    {                                                         \
        .registers = (volatile uint32_t *)CSR_##NAME##_BASE,  \
        .window = (volatile uint32_t *)NAME##_BASE,           \
        .dma = PQC_LITEX_DMA,                                 \
        .invalidate_cache = pqc_litex_invalidate_cache,       \
        .await_dma = PQC_LITEX_AWAIT_DMA,                     \
    }

void pqc_litex_invalidate_cache(void);
uint32_t pqc_litex_await_dma(const pqc_device *dev, uint32_t polls);
/* Routes the interrupt of the core called `pqc` to `dev`. */
int pqc_litex_attach(pqc_device *dev);
/* A `random` callback that reads the CSR `entropy_word`. It fails if the SoC has none. */
int pqc_litex_entropy(void *context, uint8_t *out, size_t size);

#ifdef __cplusplus
}
#endif
