#include "cfu_context.h"

#include "unroll.h"

#include <pqc_cfu.h>

#define Q 8380417 /* with it, T is one lane */

#define EACH_REGISTER(X) REPEAT_8(X, 0) REPEAT_8(X, 8) REPEAT_8(X, 16) REPEAT_8(X, 24)

void pqc_cfu_save(pqc_cfu_context *context) {
    uint32_t *words = context->registers;
#define SAVE(n) words[2 * (n)] = pqc_cfu_rdcr(2 * (n)), words[2 * (n) + 1] = pqc_cfu_rdcr(2 * (n) + 1);
    EACH_REGISTER(SAVE)
    context->t = pqc_cfu_bfmul(Q, 0, 0);
    context->acc[0] = pqc_cfu_clmacs(0, 0);
    context->acc[1] = pqc_cfu_clmacs(0, 0);
}

void pqc_cfu_restore(const pqc_cfu_context *context) {
    const uint32_t *words = context->registers;
    pqc_cfu_clear();
#define RESTORE(n) pqc_cfu_wrcr(n, words[2 * (n)], words[2 * (n) + 1]);
    EACH_REGISTER(RESTORE)
    pqc_cfu_bfadd(Q, context->t); /* T = t - 0, since no reduced t is negative */
    pqc_cfu_clmac(context->acc[0], 1);
    pqc_cfu_clmac(context->acc[1] << 1, 1u << 31); /* a product has only 63 bits */
}

void pqc_cfu_clear(void) {
    pqc_cfu_bfmul(Q, 0, 0);
    pqc_cfu_clmacs(0, 0);
    pqc_cfu_clmacs(0, 0);
    pqc_cfu_clrcr();
}
