#include "code_based.h"

#include "unroll.h"

#include <pqc_cfu.h>

#define BASE 9 /* words, of which two operands fit the registers */
#define PADDED (BASE << 6)

#if PQC_CFU_CARRYLESS

/* Column by column. ACC starts as zero, and ends so. */
INLINE void multiply_base(uint32_t *product, const uint32_t *left, const uint32_t *right) {
    uint32_t a[BASE], b[BASE], words[2 * BASE];
    UNROLLED for (int n = 0; n < BASE; n++) a[n] = left[n], b[n] = right[n];
    UNROLLED for (int column = 0; column < 2 * BASE - 1; column++) {
        int first = column < BASE ? 0 : column - BASE + 1, last = column - first;
        UNROLLED for (int n = first; n < last; n++) pqc_cfu_clmac(a[n], b[column - n]);
        words[column] = pqc_cfu_clmacs(a[last], b[first]);
    }
    words[2 * BASE - 1] = pqc_cfu_clmacs(0, 0);
    UNROLLED for (int n = 0; n < 2 * BASE; n++) product[n] = words[n];
}

#else

/* Integer products of every fourth bit, whose carries die in the gaps. */
INLINE uint64_t multiply_words(uint32_t a, uint32_t b) {
    uint64_t product = 0;
    UNROLLED for (unsigned phase = 0; phase < 4; phase++) {
        uint64_t sum = 0;
        UNROLLED for (unsigned n = 0; n < 4; n++)
            sum ^= (uint64_t)(a & 0x11111111u << n) * (b & 0x11111111u << (phase - n) % 4);
        product |= sum & 0x1111111111111111u << phase;
    }
    return product;
}

/* Karatsuba in three parts takes six products: of each part, and of the sum of each pair. These
 * are the five coefficients that they give. */
#define THREE_WAY(p0, p1, p2, p01, p02, p12) {p0, p01 ^ p0 ^ p1, p02 ^ p0 ^ p1 ^ p2, p12 ^ p1 ^ p2, p2}

NOINLINE void multiply_3(uint32_t product[6], const uint32_t a[3], const uint32_t b[3]) {
    uint64_t p0 = multiply_words(a[0], b[0]), p1 = multiply_words(a[1], b[1]);
    uint64_t p2 = multiply_words(a[2], b[2]), p01 = multiply_words(a[0] ^ a[1], b[0] ^ b[1]);
    uint64_t p02 = multiply_words(a[0] ^ a[2], b[0] ^ b[2]);
    uint64_t p12 = multiply_words(a[1] ^ a[2], b[1] ^ b[2]);
    uint64_t c[6] = THREE_WAY(p0, p1, p2, p01, p02, p12);
    UNROLLED for (unsigned n = 0; n < 6; n++)
        product[n] = (uint32_t)c[n] ^ (n ? (uint32_t)(c[n - 1] >> 32) : 0);
}

INLINE void multiply_base(uint32_t *product, const uint32_t *a, const uint32_t *b) {
    uint32_t p[6][6], left[3], right[3];
    for (unsigned part = 0; part < 3; part++) {
        unsigned own = 3 * part, next = part < 2 ? own + 3 : 0;
        multiply_3(p[part], a + own, b + own);
        UNROLLED for (unsigned n = 0; n < 3; n++)
            left[n] = a[own + n] ^ a[next + n], right[n] = b[own + n] ^ b[next + n];
        multiply_3(p[3 + part], left, right);
    }
    for (unsigned n = 0; n < 3; n++) {
#define WORD(n) THREE_WAY(p[0][n], p[1][n], p[2][n], p[3][n], p[5][n], p[4][n])
        uint32_t low[6] = WORD(n), high[5] = WORD(n + 3);
        UNROLLED for (unsigned k = 0; k < 6; k++) product[3 * k + n] = low[k] ^ (k ? high[k - 1] : 0);
    }
}

#endif

/* The last level's three products, which share one saving of registers. */
NOINLINE void multiply_bases(uint32_t *product, const uint32_t *a, const uint32_t *b,
                             uint32_t *scratch) {
    for (unsigned n = 0; n < 3; n++) {
        multiply_base(product, a, b);
        if (n) product = scratch + 2 * BASE, a = scratch, b = scratch + BASE;
        else product += 2 * BASE, a += BASE, b += BASE;
    }
}

/* `scratch` has 4 * words. */
static void multiply(uint32_t *product, const uint32_t *a, const uint32_t *b, unsigned words,
                     uint32_t *scratch) {
    unsigned half = words / 2;
    uint32_t *a_sum = scratch, *b_sum = scratch + half, *middle = scratch + words;
    for (unsigned at = 0; at < half; at += BASE)
        UNROLLED for (unsigned k = 0; k < BASE; k++) {
            uint32_t a0 = (a + at)[k], a1 = (a + half + at)[k];
            uint32_t b0 = (b + at)[k], b1 = (b + half + at)[k];
            (a_sum + at)[k] = a0 ^ a1, (b_sum + at)[k] = b0 ^ b1;
        }

    if (half == BASE) {
        multiply_bases(product, a, b, scratch);
    } else {
        multiply(product, a, b, half, middle + words);
        multiply(product + words, a + half, b + half, half, middle + words);
        multiply(middle, a_sum, b_sum, half, middle + words);
    }

    for (unsigned at = 0; at < half; at += BASE) {
        uint32_t *p0 = product + at, *p1 = p0 + half, *p2 = p1 + half, *p3 = p2 + half;
        const uint32_t *m0 = middle + at, *m1 = m0 + half;
        UNROLLED for (unsigned k = 0; k < BASE; k++) {
            uint32_t shared = p1[k] ^ p2[k], low = p0[k] ^ m0[k], high = p3[k] ^ m1[k];
            p1[k] = shared ^ low, p2[k] = shared ^ high;
        }
    }
}

void pqc_hqc128_multiply(uint32_t product[PQC_HQC128_WORDS], const uint32_t a[PQC_HQC128_WORDS],
                         const uint32_t b[PQC_HQC128_WORDS], pqc_hqc128_workspace *workspace) {
    _Static_assert(sizeof workspace->words == 8 * PADDED * sizeof(uint32_t), "the layout below");
    uint32_t *left = workspace->words, *right = left + PADDED, *full = right + PADDED;
    for (unsigned n = 0; n < PQC_HQC128_WORDS; n++) left[n] = a[n], right[n] = b[n];
    for (unsigned n = PQC_HQC128_WORDS; n < PADDED; n++) left[n] = right[n] = 0;
#if PQC_CFU_CARRYLESS
    pqc_cfu_clmacs(0, 0), pqc_cfu_clmacs(0, 0); /* whatever other code left in ACC */
#endif
    multiply(full, left, right, PADDED, full + 2 * PADDED);

    const unsigned used = PQC_HQC128_BITS % 32;
    const uint32_t *upper = full + PQC_HQC128_BITS / 32;
    for (unsigned n = 0; n < PQC_HQC128_WORDS; n++)
        product[n] = full[n] ^ upper[n] >> used ^ upper[n + 1] << (32 - used);
    product[PQC_HQC128_WORDS - 1] &= (1u << used) - 1;
}
