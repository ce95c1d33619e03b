/* Dot products in the NTT domain. A few sums at a time stay in registers, over all the terms.
 * transform.h explains the fractions. */

#include "engine.h"

#if PQC_CFU_MODULAR

/* (a0 + a1 X)(b0 + b1 X) is a b0 + X a b1, and X swaps the lanes and brings in gamma. */
int pqc_sw_kem_dot(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                   size_t count) {
    (void)dev;
    for (size_t i = 0; i < PQC_N / 2; i += 4) {
        uint32_t even[4] = {0}, odd[4] = {0}, x[4], y[4];
        for (size_t j = 0; j < count; j++) {
            fetch(x, hidden(&a[j].c[2 * i]), 4);
            fetch(y, hidden(&b[j].c[2 * i]), 4);
            UNROLLED for (size_t n = 0; n < 4; n++) {
                pqc_cfu_bfmull(KEM_Q, x[n], y[n]);
                even[n] = pqc_cfu_bfadd(KEM_Q, even[n]);
                pqc_cfu_bfmull(KEM_Q, x[n], y[n] >> 16);
                odd[n] = pqc_cfu_bfadd(KEM_Q, odd[n]);
            }
        }
        fetch(y, &kem_gammas[i], 4);
        UNROLLED for (size_t n = 0; n < 4; n++) {
            uint32_t swapped = pqc_cfu_pack(odd[n] >> 16, odd[n]);
            pqc_cfu_bfmull(KEM_Q, even[n], KEM_R_SQUARED);
            even[n] = pqc_cfu_bfadd(KEM_Q, pqc_cfu_bfmul(KEM_Q, swapped, y[n]));
        }
        UNROLLED for (size_t n = 0; n < 4; n++) ((word *)d)[i + n] = even[n];
    }
    pqc_cfu_bfmul(KEM_Q, 0, 0);
    return PQC_OK;
}

int pqc_sw_dsa_dot(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                   size_t count) {
    (void)dev;
    for (size_t i = 0; i < PQC_N; i += 8) {
        uint32_t sums[8] = {0};
        for (size_t j = 0; j < count; j++) {
            const uint32_t *left = hidden(&a[j].c[i]), *right = hidden(&b[j].c[i]);
            UNROLLED for (size_t half = 0; half < 8; half += 4) {
                uint32_t x[4], y[4];
                fetch(x, left + half, 4);
                fetch(y, right + half, 4);
                UNROLLED for (size_t n = 0; n < 4; n++) {
                    pqc_cfu_bfmul(DSA_Q, x[n], y[n]);
                    sums[half + n] = pqc_cfu_bfadd(DSA_Q, sums[half + n]);
                }
            }
        }
        pqc_cfu_bfmul(DSA_Q, sums[0], DSA_R_SQUARED);
        UNROLLED for (size_t n = 1; n < 8; n++)
            sums[n - 1] = pqc_cfu_bfmul(DSA_Q, sums[n], DSA_R_SQUARED);
        sums[7] = pqc_cfu_bfmul(DSA_Q, 0, 0);
        UNROLLED for (size_t n = 0; n < 8; n++) d->c[i + n] = sums[n];
    }
    return PQC_OK;
}

#else

/* For a modulus of 14 bits, a fraction of 32, and x below 2^32 / q. */
INLINE uint32_t short_times(uint32_t x, uint32_t fraction, uint32_t q) {
    return high_product(x * fraction, q);
}

/* 32 bits of the fractional part of x times a fraction of 64 bits, rounded down. */
INLINE uint32_t fractional_part(uint32_t x, uint32_t high, uint32_t low) {
    return x * high + high_product(x, low);
}

/* Algorithms 11 and 12 of FIPS 203. A sum of 8 products is below 2^27. */
int pqc_sw_kem_dot(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                   size_t count) {
    (void)dev;
    const uint32_t q = opaque(KEM_Q);
    for (size_t i = 0; i < PQC_N; i += 8) {
        uint32_t low[4] = {0}, middle[4] = {0}, high[4] = {0};
        for (size_t j = 0; j < count; j++) {
            const uint16_t *x = hidden(&a[j].c[i]), *y = hidden(&b[j].c[i]);
            UNROLLED for (size_t n = 0; n < 4; n++, x += 2, y += 2) {
                low[n] += x[0] * y[0];
                middle[n] += x[0] * y[1] + x[1] * y[0];
                high[n] += x[1] * y[1];
            }
        }
        UNROLLED for (size_t n = 0; n < 4; n++) {
            uint32_t small = high[n] - high_product(high[n], opaque(UINT32_MAX / KEM_Q)) * q;
            low[n] += short_times(small, kem_gammas[i / 2 + n], q);
            d->c[i + 2 * n] = low[n] - quotient(low[n], KEM_Q, 8) * q;
            d->c[i + 2 * n + 1] = middle[n] - quotient(middle[n], KEM_Q, 8) * q;
        }
    }
    return PQC_OK;
}

/* x / q is the sum of a fraction for each half of x. Each is rounded down by less than 2. */
INLINE uint32_t dsa_reduce(uint64_t x) {
    /* The first three words of 1 / q. */
    const uint32_t first = UINT32_MAX / DSA_Q, second = (uint32_t)(UINT64_MAX / DSA_Q);
    const uint32_t third = ((UINT64_MAX % DSA_Q + 1) << 32) / DSA_Q;
    uint32_t fraction = fractional_part(x, opaque(first), opaque(second));
    fraction += fractional_part(x >> 32, opaque(second), opaque(third));
    return high_product(fraction + 4, opaque(DSA_Q));
}

int pqc_sw_dsa_dot(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                   size_t count) {
    (void)dev;
    for (size_t i = 0; i < PQC_N; i += 4) {
        uint64_t sums[4];
        UNROLLED for (size_t n = 0; n < 4; n++) sums[n] = (uint64_t)a->c[i + n] * b->c[i + n];
        for (size_t j = 1; j < count; j++) {
            const uint32_t *x = hidden(&a[j].c[i]), *y = hidden(&b[j].c[i]);
            UNROLLED for (size_t n = 0; n < 4; n++) sums[n] += (uint64_t)x[n] * y[n];
        }
        UNROLLED for (size_t n = 0; n < 4; n++) d->c[i + n] = dsa_reduce(sums[n]);
    }
    return PQC_OK;
}

#endif

int pqc_sw_kem_multiply(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                        size_t count) {
    pqc_sw_kem_dot(dev, d, a, b, count);
    return pqc_sw_kem_intt(dev, d, d);
}

int pqc_sw_dsa_multiply(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                        size_t count) {
    pqc_sw_dsa_dot(dev, d, a, b, count);
    return pqc_sw_dsa_intt(dev, d, d);
}
