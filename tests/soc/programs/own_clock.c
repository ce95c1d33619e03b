/* An interrupt from another clock domain comes once, and ends with its cause. */

#include "check.h"

static void count(void *calls) { ++*(volatile unsigned *)calls; }

static void test(void) {
    uint8_t *pk = room(4096), *sk = room(4096);
    volatile unsigned calls = 0;
    OK(pqc_litex_attach(dev));
    OK(pqc_kem_keygen_start(dev, PQC_ML_KEM_512, pk, sk, pattern));
    OK(pqc_notify(dev, count, (void *)&calls));
    while (!calls) continue;
    OK(pqc_finish(dev));
    CHECK(calls == 1 && !pqc_ev_pending_read());
    SAME(pk, ek_512);
}
