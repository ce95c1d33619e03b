#include "aes.h"

#include "unroll.h"

#include <pqc_cfu.h>
#include <stdbool.h>

/* A word is a column of the state, with row 0 in its low byte. */

static uint32_t load_column(const uint8_t *in) {
    return in[0] | in[1] << 8 | in[2] << 16 | (uint32_t)in[3] << 24;
}

static void store_column(uint8_t *out, uint32_t column) {
    UNROLLED for (unsigned row = 0; row < 4; row++) out[row] = (uint8_t)(column >> 8 * row);
}

INLINE uint32_t rotate_right(uint32_t word, unsigned by) { return word >> by | word << (32 - by); }

#if PQC_CFU_AES

/* A round's eight words of key are four for encrypting, then four for decrypting. */

#define BATCH 1

#define COLUMN(step, key, a, b, c, d) step(3, step(2, step(1, step(0, key, a), b), c), d)

/* Row by row, so that no instruction needs the result of the one just before it. */
#define ROUND(step, state, key, shift) \
    do { \
        uint32_t next[4] = {(key)[0], (key)[1], (key)[2], (key)[3]}; \
        ROW(step, 0, state, shift) ROW(step, 1, state, shift) \
        ROW(step, 2, state, shift) ROW(step, 3, state, shift) \
        UNROLLED for (unsigned n = 0; n < 4; n++) state[n] = next[n]; \
    } while (0)
#define ROW(step, row, state, shift) \
    UNROLLED for (unsigned n = 0; n < 4; n++) \
        next[n] = step(row, next[n], state[(n + row * shift) % 4]);

static uint32_t sub_word(uint32_t w) { return COLUMN(pqc_cfu_aes32esi, 0, w, w, w, w); }

static void arrange_key(uint32_t key[8], bool inner) {
    for (unsigned n = 0; n < 4; n++) {
        uint32_t w = sub_word(key[n]); /* which the next step undoes, leaving InvMixColumns */
        key[4 + n] = inner ? COLUMN(pqc_cfu_aes32dsmi, 0, w, w, w, w) : key[n];
    }
}

INLINE void encrypt(const pqc_aes *aes, uint32_t state[4]) {
    const uint32_t(*key)[8] = aes->keys, (*last)[8] = key + aes->rounds;
    UNROLLED for (unsigned n = 0; n < 4; n++) state[n] ^= (*key)[n];
    while (++key < last) ROUND(pqc_cfu_aes32esmi, state, *key, 1);
    ROUND(pqc_cfu_aes32esi, state, *key, 1);
}

INLINE void decrypt(const pqc_aes *aes, uint32_t state[4]) {
    const uint32_t(*key)[8] = aes->keys + aes->rounds;
    UNROLLED for (unsigned n = 0; n < 4; n++) state[n] ^= (*key)[n];
    while (--key > aes->keys) ROUND(pqc_cfu_aes32dsmi, state, *key + 4, 3);
    ROUND(pqc_cfu_aes32dsi, state, *key, 3);
}

#else

/* Two blocks, bitsliced: bit 8 * row + 2 * column + block of word n is bit n of that byte. */

#define BATCH 2

#define EACH_PLANE UNROLLED for (unsigned n = 0; n < 8; n++)

/* From the columns of two blocks in turn to planes, and back. */
static void transpose(uint32_t w[8]) {
    static const uint32_t MASKS[] = {0x55555555, 0x33333333, 0x0f0f0f0f};
    UNROLLED for (unsigned level = 0; level < 3; level++) EACH_PLANE {
        unsigned step = 1u << level;
        if (n & step) continue;
        uint32_t moved = (w[n] >> step ^ w[n + step]) & MASKS[level];
        w[n + step] ^= moved, w[n] ^= moved << step;
    }
}

/* Bit k of rows[n] says whether in[k] goes into out[n]. */
INLINE void transform(uint32_t *out, const uint32_t *in, const uint8_t *rows, unsigned size) {
    UNROLLED for (unsigned n = 0; n < size; n++) {
        out[n] = 0;
        UNROLLED for (unsigned k = 0; k < size; k++) out[n] ^= rows[n] >> k & 1 ? in[k] : 0;
    }
}

/* In GF(16) = GF(2)[x] / (x^4 + x + 1). */
INLINE void multiply16(uint32_t out[4], const uint32_t a[4], const uint32_t b[4]) {
    uint32_t a03 = a[0] ^ a[3], a23 = a[2] ^ a[3], a12 = a[1] ^ a[2];
    out[0] = (a[0] & b[0]) ^ (a[3] & b[1]) ^ (a[2] & b[2]) ^ (a[1] & b[3]);
    out[1] = (a[1] & b[0]) ^ (a03 & b[1]) ^ (a23 & b[2]) ^ (a12 & b[3]);
    out[2] = (a[2] & b[0]) ^ (a[1] & b[1]) ^ (a03 & b[2]) ^ (a23 & b[3]);
    out[3] = (a[3] & b[0]) ^ (a[2] & b[1]) ^ (a[1] & b[2]) ^ (a03 & b[3]);
}

INLINE void invert16(uint32_t out[4], const uint32_t a[4]) {
    uint32_t a12 = a[1] & a[2], odd = a[1] ^ a[2] ^ a[3];
    out[0] = odd ^ a12 ^ (a[0] & ~a[2]) ^ (a12 & (a[0] ^ a[3]));
    out[1] = (a[0] & (a[1] ^ a[2])) ^ a12 ^ (a[3] & (a[0] | ~a[1]));
    out[2] = a[2] ^ a[3] ^ (a[0] & (a[1] ^ (a[2] | a[3])));
    out[3] = odd ^ (a[3] & (a[0] ^ (a[1] | a[2])));
}

/* The S-box inverts in GF(16)[y] / (y^2 + y + 14), where 1 / (hy + l) is (hy + h + l) over
 * 14 h^2 + l (h + l). `into` and `back` change the basis, and one of them is also the affine
 * map. */
INLINE void substitute(uint32_t w[8], const uint8_t into[8], const uint8_t back[8]) {
    static const uint8_t SCALED_SQUARE[4] = {0x06, 0x01, 0x0b, 0x03};
    uint32_t tower[8], sum[4], norm[4], square[4], inverse[4], result[8];
    transform(tower, w, into, 8);
    const uint32_t *low = tower, *high = tower + 4;
    UNROLLED for (unsigned n = 0; n < 4; n++) sum[n] = low[n] ^ high[n];
    multiply16(norm, low, sum);
    transform(square, high, SCALED_SQUARE, 4);
    UNROLLED for (unsigned n = 0; n < 4; n++) norm[n] ^= square[n];
    invert16(inverse, norm);
    multiply16(result, inverse, sum);
    multiply16(result + 4, inverse, high);
    transform(w, result, back, 8);
}

INLINE void add_affine_constant(uint32_t w[8]) { EACH_PLANE w[n] ^= -(0x63u >> n & 1); }

INLINE void sub_bytes(uint32_t w[8]) {
    static const uint8_t INTO[8] = {0x43, 0xcc, 0x94, 0xc6, 0xae, 0x72, 0x0c, 0xa0};
    static const uint8_t BACK[8] = {0x63, 0x81, 0x37, 0x03, 0x9d, 0x8e, 0xb0, 0x86};
    substitute(w, INTO, BACK);
    add_affine_constant(w);
}

INLINE void inverse_sub_bytes(uint32_t w[8]) {
    static const uint8_t INTO[8] = {0xc4, 0xcc, 0x8a, 0xa0, 0x38, 0xbe, 0xb7, 0xc6};
    static const uint8_t BACK[8] = {0x3f, 0xd0, 0x9a, 0xda, 0x32, 0x2c, 0xee, 0xac};
    add_affine_constant(w);
    substitute(w, INTO, BACK);
}

/* Rows 2 and 3 turn by two columns, and then rows 1 and 3 by `by` bits. */
INLINE void shift_rows(uint32_t w[8], unsigned by) {
    uint32_t odd = 0xff00ff00, stay = (0xffu >> by) * 0x01000100;
    EACH_PLANE {
        uint32_t moved = (w[n] >> 4 ^ w[n]) & 0x0f0f0000, x = w[n] ^ moved ^ moved << 4;
        w[n] = (x & ~odd) | (x >> by & stay) | (x << (8 - by) & (odd ^ stay));
    }
}

INLINE void times_x(uint32_t w[8]) {
    uint32_t top = w[7];
    EACH_PLANE w[7 - n] = (n < 7 ? w[6 - n] : 0) ^ (0x1b >> (7 - n) & 1 ? top : 0);
}

INLINE void mix_columns(uint32_t w[8]) {
    uint32_t pairs[8];
    EACH_PLANE {
        uint32_t next = rotate_right(w[n], 8);
        pairs[n] = w[n] ^ next;
        w[n] = next ^ rotate_right(pairs[n], 16);
    }
    times_x(pairs);
    EACH_PLANE w[n] ^= pairs[n];
}

/* InvMixColumns is MixColumns after a product with 4 y^2 + 5. */
INLINE void inverse_mix_columns(uint32_t w[8]) {
    uint32_t opposite[8];
    EACH_PLANE opposite[n] = w[n] ^ rotate_right(w[n], 16);
    times_x(opposite), times_x(opposite);
    EACH_PLANE w[n] ^= opposite[n];
    mix_columns(w);
}

static uint32_t sub_word(uint32_t word) {
    uint32_t w[8], result = 0;
    EACH_PLANE w[n] = word >> n;
    sub_bytes(w);
    EACH_PLANE result |= (w[n] & 0x01010101) << n;
    return result;
}

static void arrange_key(uint32_t key[8], bool inner) {
    (void)inner;
    EACH_PLANE key[7 - n] = key[(7 - n) / 2];
    transpose(key);
}

INLINE void encrypt(const pqc_aes *aes, uint32_t state[8]) {
    uint32_t w[8];
    transpose(state);
    EACH_PLANE w[n] = state[n] ^ aes->keys[0][n];
    for (unsigned round = 1; round <= aes->rounds; round++) {
        sub_bytes(w);
        shift_rows(w, 2);
        if (round < aes->rounds) mix_columns(w);
        EACH_PLANE w[n] ^= aes->keys[round][n];
    }
    EACH_PLANE state[n] = w[n];
    transpose(state);
}

INLINE void decrypt(const pqc_aes *aes, uint32_t state[8]) {
    uint32_t w[8];
    transpose(state);
    EACH_PLANE w[n] = state[n] ^ aes->keys[aes->rounds][n];
    for (unsigned round = aes->rounds; round--;) {
        shift_rows(w, 6);
        inverse_sub_bytes(w);
        EACH_PLANE w[n] ^= aes->keys[round][n];
        if (round) inverse_mix_columns(w);
    }
    EACH_PLANE state[n] = w[n];
    transpose(state);
}

#endif

/* FIPS 197, algorithm 2. Word n of the schedule is WORD(n) until the keys are arranged. */
static void expand(pqc_aes *aes, const uint8_t *key, unsigned key_words) {
#define WORD(n) aes->keys[(n) / 4][(n) % 4]
    aes->rounds = key_words + 6;
    for (unsigned n = 0; n < key_words; n++) WORD(n) = load_column(key + 4 * n);
    for (unsigned n = key_words, constant = 1; n < 4 * (aes->rounds + 1); n++) {
        uint32_t word = WORD(n - 1);
        if (n % 4 == 0) word = sub_word(word);
        if ((n & (key_words - 1)) == 0) {
            word = rotate_right(word, 8) ^ constant;
            constant = constant << 1 ^ (constant >> 7) * 0x11b;
        }
        WORD(n) = WORD(n - key_words) ^ word;
    }
    for (unsigned round = 0; round <= aes->rounds; round++)
        arrange_key(aes->keys[round], 0 < round && round < aes->rounds);
}

void pqc_aes128_init(pqc_aes *aes, const uint8_t key[16]) { expand(aes, key, 4); }
void pqc_aes256_init(pqc_aes *aes, const uint8_t key[32]) { expand(aes, key, 8); }

INLINE void each_batch(const pqc_aes *aes, uint8_t *out, const uint8_t *in, size_t blocks,
                       bool forward) {
    while (blocks) {
        size_t count = blocks < BATCH ? blocks : BATCH;
        uint32_t state[4 * BATCH] = {0};
        for (size_t block = 0; block < count; block++, in += PQC_AES_BLOCK_BYTES)
            UNROLLED for (unsigned n = 0; n < 4; n++)
                state[BATCH * n + block] = load_column(in + 4 * n);
        forward ? encrypt(aes, state) : decrypt(aes, state);
        for (size_t block = 0; block < count; block++, out += PQC_AES_BLOCK_BYTES)
            UNROLLED for (unsigned n = 0; n < 4; n++)
                store_column(out + 4 * n, state[BATCH * n + block]);
        blocks -= count;
    }
}

void pqc_aes_encrypt(const pqc_aes *aes, uint8_t *out, const uint8_t *in, size_t blocks) {
    each_batch(aes, out, in, blocks, true);
}

void pqc_aes_decrypt(const pqc_aes *aes, uint8_t *out, const uint8_t *in, size_t blocks) {
    each_batch(aes, out, in, blocks, false);
}
