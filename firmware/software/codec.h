/* Polynomials as bytes, in the formats of the core's `pack` and `unpack`. */
#pragma once

#include "poly.h"

typedef struct {
    size_t size;
    void (*pack)(word *out, const void *poly);
    uint32_t (*unpack)(void *poly, const word *in);
} format;

#define MAX_PACKED (20 * PQC_N / 8)

extern const format pqc_sw_key12, pqc_sw_d1, pqc_sw_d4, pqc_sw_d5, pqc_sw_d10, pqc_sw_d11;
extern const format pqc_sw_eta2, pqc_sw_eta4, pqc_sw_z18, pqc_sw_z20, pqc_sw_t0, pqc_sw_t1;
extern const format pqc_sw_high6, pqc_sw_high4; /* these only pack */

/* Returns the end of what it wrote. */
uint8_t *pqc_sw_pack(const format *as, uint8_t *out, const void *poly);
/* Returns whether a value was out of the format's range. */
bool pqc_sw_unpack(const format *as, void *poly, const uint8_t *in);

/* Decompose of FIPS 204 splits the range into 44 or 16 steps of 2 gamma2, for 6 or 4 bits. */
#define STEPS(w1_bits) ((w1_bits) == 6 ? 44u : 16u)
#define GAMMA2(w1_bits) ((DSA_Q - 1) / (2 * STEPS(w1_bits)))

/* The step that is nearest to x, where the one past the last still stands for step 0. */
INLINE uint32_t nearest_step(uint32_t x, unsigned w1_bits) {
    return quotient(x + GAMMA2(w1_bits) - 1, 2 * GAMMA2(w1_bits), 16);
}

INLINE uint32_t high_bits(uint32_t x, unsigned w1_bits) {
    uint32_t step = nearest_step(x, w1_bits);
    return w1_bits == 4 ? step % STEPS(4) : step & sign_mask(step - STEPS(w1_bits));
}

INLINE int32_t low_bits(uint32_t x, unsigned w1_bits) {
    uint32_t step = nearest_step(x, w1_bits);
    return x - step * opaque(2 * GAMMA2(w1_bits)) + sign_mask(STEPS(w1_bits) - 1 - step);
}
