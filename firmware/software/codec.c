#include "codec.h"

/* A getter makes a field of coefficient i. A setter does the reverse, and its result is negative
 * if the field is out of range. */
typedef uint32_t getter(const void *poly, size_t i, unsigned bits);
typedef uint32_t setter(void *poly, size_t i, uint32_t field, unsigned bits);

/* After so many fields, one starts at bit 0 of a word again. */
#define PERIOD(bits) (32u >> __builtin_ctz(bits))

INLINE void pack(word *restrict out, const void *restrict poly, unsigned bits, getter *get) {
    const size_t period = PERIOD(bits);
    for (size_t i = 0; i < PQC_N; i += period) {
        uint32_t pending = 0;
        UNROLLED for (size_t n = 0; n < period; n++) {
            uint32_t field = get(poly, i + n, bits), at = n * bits % 32;
            pending |= field << at;
            if (at + bits < 32) continue;
            *out++ = pending;
            pending = at + bits > 32 ? field >> (32 - at) : 0;
        }
    }
}

INLINE uint32_t unpack(void *restrict poly, const word *restrict in, unsigned bits, setter *set) {
    const size_t period = PERIOD(bits);
    uint32_t faults = 0;
    for (size_t i = 0; i < PQC_N; i += period, in += period * bits / 32)
        UNROLLED for (size_t n = 0; n < period; n++) {
            uint32_t at = n * bits % 32, field = in[n * bits / 32] >> at;
            if (at + bits > 32) field |= in[n * bits / 32 + 1] << (32 - at);
            faults |= set(poly, i + n, field & ((1u << bits) - 1), bits);
        }
    return faults;
}

#define KEM(poly) ((kem_poly *)(poly))->c
#define DSA(poly) ((dsa_poly *)(poly))->c

static inline uint32_t get_key(const void *poly, size_t i, unsigned bits) {
    (void)bits;
    return KEM(poly)[i];
}

static inline uint32_t set_key(void *poly, size_t i, uint32_t field, unsigned bits) {
    (void)bits;
    uint32_t excess = sign_mask(KEM_Q - 1 - field);
    KEM(poly)[i] = field - (KEM_Q & excess);
    return excess;
}

static inline uint32_t compress(const void *poly, size_t i, unsigned bits) {
    return quotient((KEM(poly)[i] << bits) + KEM_Q / 2, KEM_Q, bits > 5 ? 3 : 0) % (1u << bits);
}

static inline uint32_t decompress(void *poly, size_t i, uint32_t field, unsigned bits) {
    KEM(poly)[i] = (opaque(field) * opaque(KEM_Q) + (1u << (bits - 1))) >> bits;
    return 0;
}

/* BitPack stores bound - x. The bound is eta for the two short fields, and else half the range. */
#define BOUND(bits) ((bits) == 3 ? 2u : (bits) == 4 ? 4u : 1u << ((bits) - 1))

static inline uint32_t get_bounded(const void *poly, size_t i, unsigned bits) {
    return lift(BOUND(bits) - DSA(poly)[i], DSA_Q);
}

static inline uint32_t set_bounded(void *poly, size_t i, uint32_t field, unsigned bits) {
    DSA(poly)[i] = lift(BOUND(bits) - field, DSA_Q);
    return bits <= 4 ? 2 * BOUND(bits) - field : 0;
}

static inline uint32_t get_t0(const void *poly, size_t i, unsigned bits) {
    return (BOUND(bits) - DSA(poly)[i]) % (1u << bits);
}

static inline uint32_t get_t1(const void *poly, size_t i, unsigned bits) {
    (void)bits;
    return (DSA(poly)[i] + BOUND(DSA_D) - 1) >> DSA_D;
}

static inline uint32_t set_t1(void *poly, size_t i, uint32_t field, unsigned bits) {
    (void)bits;
    DSA(poly)[i] = field << DSA_D;
    return 0;
}

static inline uint32_t get_high(const void *poly, size_t i, unsigned bits) {
    return high_bits(DSA(poly)[i], bits);
}

#define PACKER(name, bits, get) \
    static void pack_##name(word *out, const void *poly) { pack(out, poly, bits, get); }
#define ONE_WAY(name, bits, get) \
    PACKER(name, bits, get)      \
    const format pqc_sw_##name = {bits * PQC_N / 8, pack_##name, NULL}
#define FORMAT(name, bits, get, set)                            \
    PACKER(name, bits, get)                                     \
    static uint32_t unpack_##name(void *poly, const word *in) { \
        return unpack(poly, in, bits, set);                     \
    }                                                           \
    const format pqc_sw_##name = {bits * PQC_N / 8, pack_##name, unpack_##name}

FORMAT(key12, 12, get_key, set_key);
FORMAT(d1, 1, compress, decompress);
FORMAT(d4, 4, compress, decompress);
FORMAT(d5, 5, compress, decompress);
FORMAT(d10, 10, compress, decompress);
FORMAT(d11, 11, compress, decompress);
FORMAT(eta2, 3, get_bounded, set_bounded);
FORMAT(eta4, 4, get_bounded, set_bounded);
FORMAT(z18, 18, get_bounded, set_bounded);
FORMAT(z20, 20, get_bounded, set_bounded);
FORMAT(t0, DSA_D, get_t0, set_bounded);
FORMAT(t1, 10, get_t1, set_t1);
ONE_WAY(high6, 6, get_high);
ONE_WAY(high4, 4, get_high);

uint8_t *pqc_sw_pack(const format *as, uint8_t *out, const void *poly) {
    if (is_aligned(out)) {
        as->pack((word *)out, poly);
    } else {
        word aligned[MAX_PACKED / sizeof(word)];
        as->pack(aligned, poly);
        pqc_sw_copy(out, aligned, as->size);
        pqc_sw_wipe(aligned, as->size);
    }
    return out + as->size;
}

bool pqc_sw_unpack(const format *as, void *poly, const uint8_t *in) {
    if (is_aligned(in)) return as->unpack(poly, (const word *)in) >> 31;
    word aligned[MAX_PACKED / sizeof(word)];
    pqc_sw_copy(aligned, in, as->size);
    uint32_t faults = as->unpack(poly, aligned);
    pqc_sw_wipe(aligned, as->size);
    return faults >> 31;
}
