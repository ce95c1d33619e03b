/* The offloaded functions modulo Q, and programs. */

#include "check.h"

#define CALL_SAMPLER(filter)                            \
    OK(pqc_sample(dev, filter, d, seed, 32, NONCE));    \
    CHECK(same(d, expected, sizeof a));                 \
    expected += sizeof a;

/* More terms than one program takes. They are in turn `a` and `b`, times `b` and `a`. */
static void dot_product(uint8_t *d, uint8_t *expected, const uint8_t *x, const uint8_t *y) {
    enum { TERMS = 9, STRIDE = sizeof a + 8 };
    uint32_t *terms = room((TERMS + 1) * STRIDE), *next = terms;
    for (size_t n = 0; n <= TERMS; n++, next += STRIDE / 4)
        for (size_t i = 0; i < sizeof a / 4; i++) next[i] = ((const uint32_t *)(n % 2 ? y : x))[i];

    OK(pqc_poly_dot(dev, Q, d, terms, terms + STRIDE / 4, 2, STRIDE, true));
    SAME(d, twice_the_product);
    OK(pqc_poly_dot(dev, Q, expected, terms, terms + STRIDE / 4, 4, STRIDE, false));
    OK(pqc_poly_add(dev, Q, expected, expected, expected));
    OK(pqc_poly_mac(dev, Q, expected, x, y));
    OK(pqc_poly_dot(dev, Q, terms, terms, terms + STRIDE / 4, TERMS, STRIDE, false));
    CHECK(same(terms, expected, sizeof a));
    CHECK(window_is_clear(0, 8 * sizeof a));
    MISUSED(pqc_poly_dot(dev, Q, d, terms, terms, 2, sizeof a + 4, false));
    MISUSED(pqc_poly_dot(dev, Q, d, terms, terms, 0, STRIDE, false));
}

static void test(void) {
    uint8_t *d = room(sizeof a), *x = room(sizeof a), *y = room(sizeof a);
    const uint8_t *expected = samples;

    OK(pqc_poly_add(dev, Q, d, a, b));
    SAME(d, sum);
    OK(pqc_poly_sub(dev, Q, d, d, b));
    SAME(d, a);
    OK(pqc_ntt(dev, Q, x, a));
    OK(pqc_ntt(dev, Q, y, b));
    OK(pqc_poly_mul(dev, Q, d, x, y));
    OK(pqc_poly_mac(dev, Q, d, y, x));
    CHECK(window_is_clear(0, 3 * sizeof a));
    OK(pqc_intt(dev, Q, d, d));
    SAME(d, twice_the_product);
    CHECK(pqc_ntt(dev, 5, d, a) == PQC_ERROR_ARGUMENT);
    dot_product(d, room(sizeof a), x, y);

    EACH_SAMPLER(CALL_SAMPLER)
    OK(pqc_shake(dev, PQC_SHAKE128, d, sizeof squeezed, a, sizeof a));
    SAME(d, squeezed);

    /* Longer than the queue, and slower to run than to write, so the driver has to hold back. */
    uint32_t *program = room(4 * 700), *next = program;
    *next++ = PQC_OP_MODULUS(Q);
    while (next < program + 699) {
        *next++ = PQC_OP_NTT(0, 0);
        *next++ = PQC_OP_ADDI(1, 1, -1);
    }
    *next = PQC_OP_HALT(PQC_IN_REGISTER(1));
    OK(pqc_run(dev, program, 700, 1000, NULL, 0, NULL, 0));
    CHECK(pqc_result(dev) == 1000 - 349);

    OK(pqc_window_write(dev, 13, b, 50));
    OK(pqc_window_read(dev, 14, d, 49));
    CHECK(same(d, b + 1, 49));
}
