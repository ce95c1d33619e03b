#include "code_based.h"

#include "unroll.h"

#include <pqc_cfu.h>

/* The support is taken a `vector` at a time. A `total` gathers vectors whose lanes are to be added
 * up in the end. */

#define M 12
#define EACH(n, count) UNROLLED for (unsigned n = 0; n < (count); n++)

#if PQC_CFU_CARRYLESS

/* Two elements to a word. */
#define LANES 16
#define WORDS (LANES / 2)
#define TOTAL_WORDS 1

typedef struct {
    uint32_t w[WORDS];
} vector;

INLINE void load(vector *v, const uint16_t *elements) {
    EACH(n, WORDS) v->w[n] = elements[2 * n] | (uint32_t)elements[2 * n + 1] << 16;
}

INLINE void multiply(vector *v, const vector *by) {
    EACH(n, WORDS) v->w[n] = pqc_cfu_gfmul(M, v->w[n], by->w[n]);
}

INLINE void square(vector *v) { multiply(v, v); }
INLINE void add_scalar(vector *v, uint32_t element) { EACH(n, WORDS) v->w[n] ^= element * 0x10001; }

INLINE void keep_lanes(vector *v, const uint8_t *bits) {
    EACH(n, WORDS) {
        uint32_t pair = bits[n / 4] >> 2 * (n % 4);
        v->w[n] &= ((pair & 1) | (pair & 2) << 15) * 0xffff;
    }
}

INLINE void gather(uint32_t total[TOTAL_WORDS], const vector *v) {
    uint32_t sum = *total;
    EACH(n, WORDS) sum ^= v->w[n];
    *total = sum;
}

INLINE uint16_t add_up(const uint32_t total[TOTAL_WORDS]) { return (uint16_t)(*total ^ *total >> 16); }

#else

/* Bitsliced: word n has bit n of 32 elements. */
#define LANES 32
#define WORDS M
#define TOTAL_WORDS (M / 2)

typedef struct {
    uint32_t w[WORDS];
} vector;

NOINLINE void load(vector *v, const uint16_t *elements) {
    uint32_t w[M] = {0};
    for (unsigned lane = LANES; lane--;) EACH(n, M) w[n] = w[n] << 1 | (elements[lane] >> n & 1);
    EACH(n, M) v->w[n] = w[n];
}

/* From the top down, so that z^12 = z^3 + 1 folds each column into ones that are still to come. */
#define REDUCE(v, column_of) \
    uint32_t c[2 * M - 1]; \
    EACH(step, 2 * M - 1) { \
        unsigned k = 2 * M - 2 - step; \
        uint32_t sum = (k < M - 1 ? c[k + M] : 0) ^ (3 <= k && k < M + 2 ? c[k + M - 3] : 0); \
        column_of; \
        if (k < M) v->w[k] = sum; \
        else c[k] = sum; \
    }

NOINLINE void multiply(vector *v, const vector *by) {
    uint32_t a[M], b[M];
    EACH(n, M) a[n] = v->w[n], b[n] = by->w[n];
    REDUCE(v, EACH(n, M) if (k - n < M) {
        sum ^= a[n] & b[k - n];
        __asm__("" : "+r"(sum)); /* or GCC would make every term first, and spill them */
    })
}

NOINLINE void square(vector *v) {
    uint32_t a[M];
    EACH(n, M) a[n] = v->w[n];
    REDUCE(v, sum ^= k % 2 ? 0 : a[k / 2])
}

NOINLINE void add_scalar(vector *v, uint32_t element) { EACH(n, M) v->w[n] ^= -(element >> n & 1); }

INLINE void keep_lanes(vector *v, const uint8_t *bits) {
    uint32_t mask = bits[0] | bits[1] << 8 | bits[2] << 16 | (uint32_t)bits[3] << 24;
    EACH(n, M) v->w[n] &= mask;
}

/* Two words are folded into the halves of one, which keeps the totals within the data cache. */
INLINE void gather(uint32_t total[TOTAL_WORDS], const vector *v) {
    EACH(n, TOTAL_WORDS) {
        uint32_t even = v->w[2 * n], odd = v->w[2 * n + 1];
        total[n] ^= (even ^ even << 16) >> 16 ^ (odd ^ odd >> 16) << 16;
    }
}

NOINLINE uint16_t add_up(const uint32_t total[TOTAL_WORDS]) {
    uint32_t element = 0;
    for (unsigned n = 0; n < TOTAL_WORDS; n++) {
        uint32_t word = total[n];
        EACH(level, 4) word ^= word >> (1 << level);
        element |= ((word & 1) | (word >> 15 & 2)) << 2 * n;
    }
    return (uint16_t)element;
}

#endif

INLINE void copy(vector *to, const vector *from) { EACH(n, WORDS) to->w[n] = from->w[n]; }

/* v^(2^squarings) * by */
INLINE void raise(vector *v, unsigned squarings, const vector *by) {
    while (squarings--) square(v);
    multiply(v, by);
}

/* 1 / v^2 = v^(4 * (2^11 - 1)). Each name has the number of ones in its exponent. */
NOINLINE void invert_square(vector *v) {
    vector one, five;
    copy(&one, v);
    raise(v, 1, &one);
    copy(&five, v);
    raise(v, 2, &five);
    raise(v, 1, &one);
    copy(&five, v);
    raise(v, 5, &five);
    raise(v, 1, &one);
    square(v), square(v);
}

void pqc_mceliece_syndrome(uint16_t syndrome[2 * PQC_MCELIECE_T],
                           const uint16_t goppa[PQC_MCELIECE_T],
                           const uint16_t support[PQC_MCELIECE_N],
                           const uint8_t received[PQC_MCELIECE_N / 8]) {
    uint32_t totals[2 * PQC_MCELIECE_T][TOTAL_WORDS];
    for (unsigned j = 0; j < 2 * PQC_MCELIECE_T; j++) EACH(n, TOTAL_WORDS) totals[j][n] = 0;

    for (unsigned at = 0; at < PQC_MCELIECE_N; at += LANES) {
        vector points, term, inverse; /* the last lets the others stay in registers */
        load(&points, support + at);
        copy(&term, &points);
        add_scalar(&term, goppa[PQC_MCELIECE_T - 1]);
        for (unsigned j = PQC_MCELIECE_T - 1; j--;) {
            multiply(&term, &points);
            add_scalar(&term, goppa[j]);
        }
        copy(&inverse, &term);
        invert_square(&inverse);
        copy(&term, &inverse);
        keep_lanes(&term, received + at / 8);
        for (unsigned j = 0; j < 2 * PQC_MCELIECE_T; j++) {
            gather(totals[j], &term);
            multiply(&term, &points);
        }
    }
    for (unsigned j = 0; j < 2 * PQC_MCELIECE_T; j++) syndrome[j] = add_up(totals[j]);
}
