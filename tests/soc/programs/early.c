/* What may leave the core before a command ends, and what a stopped call leaves behind. */

#include "check.h"
#include "macros.h"

#define SIGN \
    (PQC_ML_DSA_44 | PUT(PQC_COMMAND_OPERATION, PQC_OPERATION_SIGN) | PQC_COMMAND_EXTERNAL_MU)

static bool is_zero(const uint8_t *bytes, size_t size) {
    uint32_t any = 0;
    for (size_t n = 0; n < size / 4; n++) any |= ((const volatile uint32_t *)bytes)[n];
    return !any;
}

/* Whether a byte arrives while the core is still busy. The cache is no help in that. */
static bool arrives_early(const uint8_t *at) {
    while (!(pqc_status_read() & PQC_STATUS_BUSY)) continue;
    for (;;) {
        pqc_litex_invalidate_cache();
        bool arrived = !is_zero(at, 8);
        if (!(pqc_status_read() & PQC_STATUS_BUSY)) return false;
        if (arrived) return true;
    }
}

static void test(void) {
    if (!device.dma) return;
    uint8_t *pk = room(4096), *dk = room(4096), *signature = room(4096);

    OK(pqc_kem_keygen_start(dev, PQC_ML_KEM_1024, pk, dk, sk));
    CHECK(arrives_early(dk));
    pqc_cancel(dev);
    CHECK(is_zero(dk, PQC_ML_KEM_1024_PRIVATE_SIZE));
    CHECK(window_is_clear(0, PQC_ML_KEM_1024_CIPHERTEXT_OFFSET));

    /* z lies in the window while the hints may still reject it. */
    const pqc_step list[] = {
        {PQC_ACTION_START | PQC_STEP_EARLY, SIGN, 0},
        {PQC_ACTION_LOAD | PUT(PQC_STEP_OFFSET, PQC_ML_DSA_44_PRIVATE_OFFSET), (uintptr_t)sk,
         sizeof sk},
        {PQC_ACTION_STORE | PQC_STEP_EARLY |
             PUT(PQC_STEP_OFFSET, PQC_ML_DSA_44_SIGNATURE_OFFSET + 32),
         (uintptr_t)signature, 64},
        {PQC_ACTION_END, 0, 0},
    };
    __asm__ volatile("" : : "r"(list) : "memory");
    pqc_dma_list_write((uintptr_t)list);
    CHECK(!arrives_early(signature));
    while (pqc_dma_status_read()) continue;
    pqc_litex_invalidate_cache();
    CHECK(!is_zero(signature, 8));
}
