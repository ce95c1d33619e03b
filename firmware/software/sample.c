/* The samplers of FIPS 203 and 204, with their SHAKEs. */

#include "binomial.h"
#include "codec.h"
#include "engine.h"
#include "sponge.h"
#include "window.h"

#define WORDS(bytes) ((bytes) / sizeof(word))

static void start(sponge *s, pqc_algorithm function, const void *seed, size_t seed_size,
                  uint16_t nonce, size_t nonce_size) {
    pqc_sw_sponge_open(s, function);
    pqc_sw_sponge_absorb(s, seed, seed_size);
    pqc_sw_sponge_absorb(s, &nonce, nonce_size);
    pqc_sw_sponge_pad(s);
}

/* `size` is a whole number of lanes. */
static void squeeze(sponge *s, word *out, size_t size) {
    for (size_t done = 0; done < size; done += s->rate)
        pqc_sw_sponge_squeeze(s, out + WORDS(done), size - done < s->rate ? size - done : s->rate);
}

/* ---- Uniform modulo q. The seed is public. A step takes three words, and may overshoot. ---- */

#if PQC_CFU_SAMPLING

INLINE uint32_t filter12(uint32_t *size, unsigned byte, uint32_t low, uint32_t high) {
    *size = pqc_cfu_rejn(byte, low, high);
    return pqc_cfu_rejh(byte, low, high);
}

INLINE uint16_t *accept12(uint16_t *next, const word *in) {
    uint32_t bits[3], pairs[4], sizes[4];
    fetch(bits, in, 3);
    UNROLLED for (unsigned n = 0; n < 4; n++) pairs[n] = filter12(&sizes[n], WINDOW(bits, n));
    UNROLLED for (unsigned n = 0; n < 4; n++) {
        next[0] = pairs[n];
        next[1] = pairs[n] >> 16;
        next = (uint16_t *)((uint8_t *)next + sizes[n]);
    }
    return next;
}

INLINE uint32_t candidate23(unsigned byte, uint32_t low, uint32_t high) {
    return pqc_cfu_rej(byte, low, high);
}

INLINE uint32_t rejects23(uint32_t candidate) { return candidate; }

#else

INLINE uint16_t *accept12(uint16_t *next, const word *in) {
    uint32_t bits[3] = {in[0], in[1], in[2]};
    UNROLLED for (unsigned n = 0; n < 8; n++) {
        uint32_t candidate = window(WINDOW(bits, n / 2)) >> n % 2 * 12 & 0xfff;
        *next = candidate;
        next += candidate < KEM_Q;
    }
    return next;
}

INLINE uint32_t candidate23(unsigned byte, uint32_t low, uint32_t high) {
    return window(byte, low, high) & 0x7fffff;
}

INLINE uint32_t rejects23(uint32_t candidate) { return DSA_Q - 1 - candidate; }

#endif

/* One candidate in a thousand is rejected, and then its `rejects23` is negative. */
INLINE uint32_t *accept23(uint32_t *next, const word *in) {
    uint32_t bits[3], candidates[4], any = 0;
    fetch(bits, in, 3);
    UNROLLED for (unsigned n = 0; n < 4; n++) candidates[n] = candidate23(WINDOW(bits, n));
    UNROLLED for (unsigned n = 0; n < 4; n++) {
        next[n] = candidates[n];
        any |= rejects23(candidates[n]);
    }
    if (__builtin_expect(!(any >> 31), true)) return next + 4;
    UNROLLED for (unsigned n = 0; n < 4; n++)
        if (!(rejects23(candidates[n]) >> 31)) *next++ = candidates[n];
    return next;
}

int pqc_sw_kem_uniform(pqc_device *dev, kem_poly *d, const void *seed, size_t seed_size,
                       uint16_t nonce) {
    (void)dev;
    sponge s;
    start(&s, PQC_SHAKE128, seed, seed_size, nonce, 2);
    for (uint16_t *next = d->c, *end = next + PQC_N; next < end;) {
        pqc_sw_sponge_squeeze(&s, s.block, SHAKE128_RATE);
        for (const word *in = s.block; in != s.block + WORDS(SHAKE128_RATE) && next < end; in += 6)
            next = accept12(accept12(next, in), in + 3);
    }
    return PQC_OK;
}

int pqc_sw_dsa_uniform(pqc_device *dev, dsa_poly *d, const void *seed, size_t seed_size,
                       uint16_t nonce) {
    (void)dev;
    sponge s;
    start(&s, PQC_SHAKE128, seed, seed_size, nonce, 2);
    for (uint32_t *next = d->c, *end = next + PQC_N; next < end;) {
        pqc_sw_sponge_squeeze(&s, s.block, SHAKE128_RATE);
        for (const word *in = s.block; in != s.block + WORDS(SHAKE128_RATE) && next < end; in += 6)
            next = accept23(accept23(next, in), in + 3);
    }
    return PQC_OK;
}

/* ---- From secret seeds ---- */

int pqc_sw_kem_sample(pqc_device *dev, unsigned filter, kem_poly *d, const void *seed,
                      size_t seed_size, uint16_t nonce) {
    (void)dev;
    sponge s;
    word bits[WORDS(3 * 64)];
    size_t size = filter == PQC_FILTER_CBD2 ? 2 * 64 : 3 * 64;
    start(&s, PQC_SHAKE256, seed, seed_size, nonce, 1);
    squeeze(&s, bits, size);
    (filter == PQC_FILTER_CBD2 ? pqc_sw_binomial2 : pqc_sw_binomial3)(d, bits);
    pqc_sw_wipe(bits, size);
    pqc_sw_sponge_close(&s);
    return PQC_OK;
}

/* RejBoundedPoly. Which half-bytes are rejected tells nothing of the others. */
INLINE void bounded(sponge *s, dsa_poly *d, unsigned eta) {
    for (uint32_t *next = d->c, *end = next + PQC_N; next < end;) {
        pqc_sw_sponge_squeeze(s, s->block, SHAKE256_RATE);
        for (size_t i = 0; i < WORDS(SHAKE256_RATE) && next < end; i++) {
            uint32_t bits = s->block[i];
            UNROLLED for (unsigned n = 0; n < 8; n++) {
                uint32_t half = bits >> 4 * n & 0xf;
                *next = lift(eta - (eta == 2 ? half - 5 * quotient(half, 5, 0) : half), DSA_Q);
                next += declassified(half < (eta == 2 ? 15 : 9));
            }
        }
    }
}

static void mask(sponge *s, dsa_poly *d, const format *as) {
    word bits[WORDS(MAX_PACKED)];
    squeeze(s, bits, as->size);
    as->unpack(d, bits);
    pqc_sw_wipe(bits, as->size);
}

/* SampleInBall. Its time and addresses depend on the seed, as in the designers' own code. */
static void ball(sponge *s, dsa_poly *d, unsigned tau) {
    const uint8_t *bytes = (const uint8_t *)s->block;
    pqc_sw_wipe(d, sizeof *d);
    pqc_sw_sponge_squeeze(s, s->block, SHAKE256_RATE);
    uint64_t signs = s->block[0] | (uint64_t)s->block[1] << 32;
    for (size_t i = PQC_N - tau, used = sizeof signs; i < PQC_N;) {
        if (used == SHAKE256_RATE) {
            pqc_sw_sponge_squeeze(s, s->block, SHAKE256_RATE);
            used = 0;
        }
        size_t j = bytes[used++];
        if (j > i) continue;
        d->c[i++] = d->c[j];
        d->c[j] = lift(1 - 2 * (signs & 1), DSA_Q);
        signs >>= 1;
    }
}

int pqc_sw_dsa_sample(pqc_device *dev, unsigned filter, dsa_poly *d, const void *seed,
                      size_t seed_size, uint16_t nonce) {
    (void)dev;
    sponge s;
    start(&s, PQC_SHAKE256, seed, seed_size, nonce, filter < PQC_FILTER_SIB39 ? 2 : 0);
    switch (filter) {
    case PQC_FILTER_UE2: bounded(&s, d, 2); break;
    case PQC_FILTER_UE4: bounded(&s, d, 4); break;
    case PQC_FILTER_UG18: mask(&s, d, &pqc_sw_z18); break;
    case PQC_FILTER_UG20: mask(&s, d, &pqc_sw_z20); break;
    case PQC_FILTER_SIB39: ball(&s, d, 39); break;
    case PQC_FILTER_SIB49: ball(&s, d, 49); break;
    case PQC_FILTER_SIB60: ball(&s, d, 60); break;
    }
    pqc_sw_sponge_close(&s);
    return PQC_OK;
}
