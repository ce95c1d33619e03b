/* An NTT for any ring, in passes of up to four layers on groups that stay in registers.
 *
 * Both directions use the Cooley-Tukey butterfly. Without the instructions an element is a
 * coefficient. With them it is a word, and so two coefficients of the small moduli. */
#pragma once

#include "poly.h"

#define MAX_GROUP 16

typedef struct {
    uint32_t q;
    unsigned degree, layers;
    const void *forward, *inverse, *twist;
} ring;

#define RING(name, q, degree, layers) \
    ((ring){q, degree, layers, name##_forward, name##_inverse, name##_twist})

typedef struct {
    ring ring;
    bool inverse;
    unsigned first, layers; /* of those between elements */
} pass;

INLINE bool is_wide(ring r) { return r.q == DSA_Q; }

/* Of the butterfly's two elements in a layer of the pass, the first is this far from the second. */
INLINE unsigned distance(pass p, unsigned layer) {
    return 1u << (p.inverse ? layer : p.layers - 1 - layer);
}

/* The first element of butterfly n. Butterflies that share a twiddle follow each other. */
INLINE unsigned upper(pass p, unsigned layer, unsigned n) {
    unsigned sharing = 1u << (p.layers - 1 - layer), twiddle = n / sharing;
    return p.inverse ? twiddle + (n % sharing << (layer + 1)) : 2 * sharing * twiddle + n % sharing;
}

/* Where a layer's twiddle n lies in the table, for the groups of one `set`. */
INLINE size_t twiddle_index(pass p, size_t set, unsigned layer, unsigned n) {
    size_t start = (size_t)1 << (p.first + layer);
    return start + (p.inverse ? set + (n << p.first) : (set << layer) + n);
}

#if PQC_CFU_MODULAR

#define BATCH 8

INLINE unsigned elements(ring r) { return is_wide(r) ? r.degree : r.degree / 2; }

/* ML-KEM's lanes never meet. Falcon's do, in a layer of their own. */
INLINE unsigned element_layers(ring r) { return r.layers - (r.q == FALCON_Q); }

INLINE bool is_lanewise(pass p) { return is_wide(p.ring) || (p.inverse && p.ring.q == FALCON_Q); }

INLINE uint32_t load(ring r, const void *poly, size_t i) {
    (void)r;
    return now(((const word *)poly)[i]);
}

INLINE void store(ring r, void *poly, size_t i, uint32_t x) {
    (void)r;
    ((word *)poly)[i] = x;
}

INLINE uint32_t load_twiddle(pass p, const void *table, size_t i) {
    return now(is_lanewise(p) ? ((const word *)table)[i] : ((const uint16_t *)table)[i]);
}

/* Starts a product, and returns the difference of the butterfly before. */
INLINE uint32_t start(pass p, uint32_t x, uint32_t w) {
    if (is_lanewise(p)) return pqc_cfu_bfmul(p.ring.q, x, w);
    return pqc_cfu_bfmull(p.ring.q, x, w);
}

/* A load holds up the next instruction of the unit, so twiddles come in two batches. */
INLINE void butterflies(pass p, uint32_t *v, const void *table, size_t set, uint32_t q) {
    (void)q;
    uint32_t w[MAX_GROUP];
    uint32_t unused, *pending = &unused;
    const unsigned count = 1u << p.layers, half = count / 2;
    UNROLLED for (unsigned layer = 0; layer < p.layers; layer++) {
        UNROLLED for (unsigned n = 1; n < count; n++) {
            unsigned user = 31 - __builtin_clz(n);
            if (layer == (user < 3 ? 0 : 3))
                w[n] = load_twiddle(p, table, twiddle_index(p, set, user, n - (1 << user)));
        }
        UNROLLED for (unsigned n = 0; n < half; n++) {
            uint32_t *a = &v[upper(p, layer, n)], *b = a + distance(p, layer);
            *pending = start(p, *b, w[(1 << layer) + (n >> (p.layers - 1 - layer))]);
            *a = pqc_cfu_bfadd(p.ring.q, *a);
            pending = b;
        }
    }
    *pending = start(p, 0, 0);
}

INLINE void twist(pass p, uint32_t v[BATCH], const void *table, size_t step, uint32_t q) {
    (void)q;
    uint32_t w[BATCH];
    UNROLLED for (unsigned n = 0; n < BATCH; n++) w[n] = load_twiddle(p, table, n * step);
    start(p, v[0], w[0]);
    UNROLLED for (unsigned n = 1; n < BATCH; n++) v[n - 1] = start(p, v[n], w[n]);
    v[BATCH - 1] = start(p, 0, 0);
}

INLINE size_t twiddle_size(pass p) { return is_lanewise(p) ? sizeof(word) : sizeof(uint16_t); }

INLINE void reduce(pass p, uint32_t v[BATCH], uint32_t q) { (void)p, (void)v, (void)q; }

#else

#define BATCH 4

INLINE unsigned elements(ring r) { return r.degree; }

INLINE unsigned element_layers(ring r) { return r.layers; }

INLINE uint32_t load(ring r, const void *poly, size_t i) {
    return now(is_wide(r) ? ((const uint32_t *)poly)[i] : ((const uint16_t *)poly)[i]);
}

INLINE void store(ring r, void *poly, size_t i, uint32_t x) {
    if (is_wide(r))
        ((uint32_t *)poly)[i] = x;
    else
        ((uint16_t *)poly)[i] = x;
}

INLINE size_t twiddle_size(pass p) { return is_wide(p.ring) ? sizeof(uint64_t) : sizeof(uint32_t); }

/* Multiplies each of four values by an entry of the table, and reduces it. A load or a product
 * takes three cycles, so the four go through each step together.
 *
 * An entry is the binary fraction w / q. Multiplying by x and dropping the whole part leaves
 * (x w mod q) / q, and that times q is the result, if the fraction errs upwards by less than 1 / q.
 * 32 bits suffice for the small moduli while x is below 2^32 / q. The wide one takes 64, and x from
 * q to 32 q: its entries are a little too large, which then makes up for the bits that are cut. */
INLINE void times(ring r, uint32_t *const x[4], const void *table, const size_t index[4],
                  uint32_t q) {
    const word *words = table;
    uint32_t low[4], high[4];
    UNROLLED for (unsigned n = 0; n < 4; n++) {
        bool shared = n && index[n] == index[n - 1];
        low[n] = shared ? low[n - 1] : now(words[index[n] << is_wide(r)]);
    }
    if (is_wide(r)) {
        UNROLLED for (unsigned n = 0; n < 4; n++) {
            bool shared = n && index[n] == index[n - 1];
            high[n] = shared ? high[n - 1] : now(words[2 * index[n] + 1]);
            low[n] = now(high_product(*x[n], low[n]));
        }
        UNROLLED for (unsigned n = 0; n < 4; n++) *x[n] = now(*x[n] * high[n]);
        UNROLLED for (unsigned n = 0; n < 4; n++) *x[n] = now(*x[n] + low[n]);
    } else {
        UNROLLED for (unsigned n = 0; n < 4; n++) *x[n] = now(*x[n] * low[n]);
    }
    UNROLLED for (unsigned n = 0; n < 4; n++) *x[n] = now(high_product(*x[n], q));
}

/* Sums are not reduced, so each layer widens their range by q. Falcon's would outgrow 16 bits. */
INLINE bool reduces_each_pass(ring r) { return r.q == FALCON_Q; }

/* A multiple of q in the first layer keeps every later difference positive. */
INLINE void butterflies(pass p, uint32_t *v, const void *table, size_t set, uint32_t q) {
    const ring r = p.ring;
    const unsigned half = 1u << (p.layers - 1);
    const uint32_t margin = reduces_each_pass(r) ? p.layers : p.first ? 0 : r.layers + is_wide(r);
    UNROLLED for (unsigned layer = 0; layer < p.layers; layer++)
        UNROLLED for (unsigned first = 0; first < half; first += 4) {
            uint32_t *a[4], *b[4];
            size_t index[4];
            UNROLLED for (unsigned n = 0; n < 4; n++) {
                a[n] = &v[upper(p, layer, first + n)];
                b[n] = a[n] + distance(p, layer);
                index[n] = twiddle_index(p, set, layer, (first + n) >> (p.layers - 1 - layer));
                if (layer || !margin) continue;
                *a[n] = now(*a[n] + margin * r.q);
                if (is_wide(r)) *b[n] = now(*b[n] + margin * r.q);
            }
            times(r, b, table, index, q);
            UNROLLED for (unsigned n = 0; n < 4; n++) {
                uint32_t product = *b[n];
                *b[n] = now(*a[n] - product);
                *a[n] = now(*a[n] + product);
            }
        }
}

INLINE void twist(pass p, uint32_t v[BATCH], const void *table, size_t step, uint32_t q) {
    times(p.ring, (uint32_t *const[]){v, v + 1, v + 2, v + 3}, table,
          (const size_t[]){0, step, 2 * step, 3 * step}, q);
}

INLINE void reduce(pass p, uint32_t v[BATCH], uint32_t q) {
    const ring r = p.ring;
    uint32_t t[BATCH];
    if (!reduces_each_pass(r) && p.first + p.layers < r.layers) return;
    if (is_wide(r)) {
        const uint32_t reciprocal = opaque(RECIPROCAL(r.q, 20));
        UNROLLED for (unsigned n = 0; n < BATCH; n++) t[n] = now(high_product(v[n], reciprocal));
        UNROLLED for (unsigned n = 0; n < BATCH; n++) t[n] = now((t[n] >> 20) * q);
        UNROLLED for (unsigned n = 0; n < BATCH; n++) v[n] -= t[n];
    } else {
        const uint32_t one = opaque(RECIPROCAL(r.q, 0));
        UNROLLED for (unsigned n = 0; n < BATCH; n++) t[n] = now(v[n] * one);
        UNROLLED for (unsigned n = 0; n < BATCH; n++) v[n] = now(high_product(t[n], q));
    }
}

#endif

/* The inverse runs from near neighbours to far ones, and the forward transform the other way. */
INLINE void run_pass(pass p, void *d, const void *a) {
    const ring r = p.ring;
    const unsigned count = 1u << p.layers, width = elements(r) >> element_layers(r);
    const size_t stride = p.inverse ? width << p.first : elements(r) >> (p.first + p.layers);
    const uint32_t q = opaque(r.q);
    const uint8_t *twists = hidden(r.twist);
    const void *table = hidden(p.inverse ? r.inverse : r.forward);

    for (size_t block = 0; block < elements(r) / (count * stride); block++)
        for (size_t offset = 0; offset < stride; offset++) {
            size_t base = block * count * stride + offset;
            uint32_t v[MAX_GROUP];
            UNROLLED for (unsigned n = 0; n < count; n++) v[n] = load(r, a, base + n * stride);
            butterflies(p, v, table, p.inverse ? offset / width : block, q);
            UNROLLED for (unsigned first = 0; first < count; first += BATCH) {
                size_t at = base + first * stride;
                if (p.inverse && p.first + p.layers == element_layers(r))
                    twist(p, v + first, twists + at / width * twiddle_size(p), stride / width, q);
                else
                    reduce(p, v + first, q);
                UNROLLED for (unsigned n = 0; n < BATCH; n++)
                    store(r, d, at + n * stride, v[first + n]);
            }
        }
}

/* The layer between the two lanes of a word: the last, or the inverse's first. */
INLINE void cross_lanes(ring r, bool inverse, void *d, const void *a) {
#if PQC_CFU_MODULAR
    const word *twiddles = (const word *)hidden(r.forward) + r.degree / 4;
    const uint32_t ones = 0x10001u * ((const uint16_t *)r.inverse)[1];
    for (size_t i = 0; i < r.degree / 2; i += 8) {
        uint32_t v[8], w[4], unused, *pending = &unused;
        UNROLLED for (unsigned n = 0; n < 8; n++) v[n] = load(r, a, i + n);
        UNROLLED for (unsigned n = 0; n < 4; n++) w[n] = inverse ? ones : now(twiddles[i / 2 + n]);
        UNROLLED for (unsigned n = 0; n < 8; n += 2) {
            uint32_t highs = pqc_cfu_packu(v[n], v[n + 1]), lows = pqc_cfu_pack(v[n], v[n + 1]);
            *pending = pqc_cfu_bfmul(r.q, highs, w[n / 2]);
            v[n] = pqc_cfu_bfadd(r.q, lows);
            pending = &v[n + 1];
        }
        *pending = pqc_cfu_bfmul(r.q, 0, 0);
        UNROLLED for (unsigned n = 0; n < 8; n += 2) {
            uint32_t sums = v[n], differences = v[n + 1];
            v[n] = pqc_cfu_pack(sums, differences);
            v[n + 1] = pqc_cfu_packu(sums, differences);
        }
        UNROLLED for (unsigned n = 0; n < 8; n++) store(r, d, i + n, v[n]);
    }
#else
    (void)r, (void)inverse, (void)d, (void)a;
#endif
}

/* In as few passes as there can be, of three or four layers. */
INLINE void transform(ring r, bool inverse, void *d, const void *a) {
    const unsigned layers = element_layers(r), passes = (layers + 3) / 4;
    if (layers < r.layers && inverse) {
        cross_lanes(r, inverse, d, a);
        a = d;
    }
    UNROLLED for (unsigned n = 0; n < passes; n++) {
        unsigned first = layers * n / passes, end = layers * (n + 1) / passes;
        run_pass((pass){r, inverse, first, end - first}, d, n ? d : a);
    }
    if (layers < r.layers && !inverse) cross_lanes(r, inverse, d, d);
}
