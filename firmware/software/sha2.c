#include "sha2.h"

#include "unroll.h"

#include <pqc_cfu.h>

/* SHA-256's constants are the high words of these. */
static const uint64_t INITIAL[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};
static const uint64_t K[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
};

#if PQC_CFU_SHA2

#define SIG0_32 pqc_cfu_sha256sig0
#define SIG1_32 pqc_cfu_sha256sig1
#define SUM0_32 pqc_cfu_sha256sum0
#define SUM1_32 pqc_cfu_sha256sum1

#define HALVES(low, high, x) \
    ((uint64_t)high((uint32_t)((x) >> 32), (uint32_t)(x)) << 32 | \
     low((uint32_t)(x), (uint32_t)((x) >> 32)))
#define SIG0_64(x) HALVES(pqc_cfu_sha512sig0l, pqc_cfu_sha512sig0h, x)
#define SIG1_64(x) HALVES(pqc_cfu_sha512sig1l, pqc_cfu_sha512sig1h, x)
#define SUM0_64(x) HALVES(pqc_cfu_sha512sum0r, pqc_cfu_sha512sum0r, x)
#define SUM1_64(x) HALVES(pqc_cfu_sha512sum1r, pqc_cfu_sha512sum1r, x)

#else

#define ROTATE(x, by) ((x) >> (by) | (x) << (8 * sizeof(x) - (by)))
#define SIG(x, a, b, c) (ROTATE(x, a) ^ ROTATE(x, b) ^ (x) >> (c))
#define SUM(x, a, b, c) (ROTATE(x, a) ^ ROTATE(x, b) ^ ROTATE(x, c))

#define SIG0_32(x) SIG(x, 7, 18, 3)
#define SIG1_32(x) SIG(x, 17, 19, 10)
#define SUM0_32(x) SUM(x, 2, 13, 22)
#define SUM1_32(x) SUM(x, 6, 11, 25)

#define SIG0_64(x) SIG(x, 1, 8, 7)
#define SIG1_64(x) SIG(x, 19, 61, 6)
#define SUM0_64(x) SUM(x, 28, 34, 39)
#define SUM1_64(x) SUM(x, 14, 18, 41)

#endif

INLINE uint32_t load32(const uint8_t *in) {
    return (uint32_t)in[0] << 24 | in[1] << 16 | in[2] << 8 | in[3];
}

INLINE uint64_t load64(const uint8_t *in) { return (uint64_t)load32(in) << 32 | load32(in + 4); }

/* Unlike memset, it cannot be optimised away. */
#define WIPE(type, array) \
    for (size_t n = 0; n < sizeof array / sizeof(type); n++) ((volatile type *)array)[n] = 0

#define EACH_STEP(first, end, unrolling) \
    for (size_t start = first; start < end; start += unrolling) \
        UNROLLED for (size_t t = start, step = 0; step < unrolling; t++, step++)

/* FIPS 180-4's sections 6.2 and 6.4, which differ in little but the width. `unrolling` is for the
 * rounds, as many as suit the instruction cache. */
#define SHA2(name, bits, rounds, unrolling) \
    static void compress##bits(uint##bits##_t state[8], uint##bits##_t w[rounds], \
                               const uint8_t *block) { \
        for (unsigned t = 0; t < 16; t++) w[t] = load##bits(block + bits / 8 * t); \
        EACH_STEP(16, rounds, 4) { \
            uint##bits##_t near = w[t - 2], far = w[t - 15], sum = w[t - 7] + w[t - 16]; \
            w[t] = sum + SIG1_##bits(near) + SIG0_##bits(far); \
        } \
        uint##bits##_t v[8]; \
        UNROLLED for (unsigned n = 0; n < 8; n++) v[n] = state[n]; \
        EACH_STEP(0, rounds, unrolling) { \
            uint##bits##_t first = v[7] + w[t] + (uint##bits##_t)(K[t] >> (64 - bits)); \
            first += (v[6] ^ (v[4] & (v[5] ^ v[6]))) + SUM1_##bits(v[4]); \
            uint##bits##_t second = (v[1] ^ ((v[0] ^ v[1]) & (v[1] ^ v[2]))) + SUM0_##bits(v[0]); \
            UNROLLED for (unsigned n = 7; n; n--) v[n] = v[n - 1]; \
            v[4] += first, v[0] = first + second; \
        } \
        UNROLLED for (unsigned n = 0; n < 8; n++) state[n] += v[n]; \
    } \
\
    void name(uint8_t digest[bits], const uint8_t *message, size_t length) { \
        uint##bits##_t state[8], w[rounds]; \
        uint8_t last[4 * bits]; \
        size_t rest = length; \
        for (unsigned n = 0; n < 8; n++) state[n] = (uint##bits##_t)(INITIAL[n] >> (64 - bits)); \
        for (; rest >= 2 * bits; rest -= 2 * bits, message += 2 * bits) \
            compress##bits(state, w, message); \
        size_t end = pad(last, 2 * bits, message, rest, length); \
        for (size_t at = 0; at < end; at += 2 * bits) compress##bits(state, w, last + at); \
        for (unsigned n = 0; n < 8; n++) \
            UNROLLED for (unsigned byte = 0; byte < bits / 8; byte++) \
                *digest++ = (uint8_t)(state[n] >> (bits - 8 - 8 * byte)); \
        while (rest--) ((volatile uint8_t *)last)[rest] = 0; \
        WIPE(uint##bits##_t, w); \
        WIPE(uint##bits##_t, state); \
    }

/* Fills one block or two with the `rest` of a message and its padding, and returns their size. */
static size_t pad(uint8_t *out, size_t block, const uint8_t *message, size_t rest, size_t length) {
    size_t end = rest < block - block / 8 ? block : 2 * block, at;
    for (at = 0; at < rest; at++) out[at] = message[at];
    out[at++] = 0x80;
    while (at < end) out[at++] = 0;
    for (uint64_t bits = 8 * (uint64_t)length; bits; bits >>= 8) out[--at] = (uint8_t)bits;
    return end;
}

SHA2(pqc_sha256, 32, 64, 8)
SHA2(pqc_sha512, 64, 80, 2)
