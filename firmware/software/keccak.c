#include "keccak.h"

#include "unroll.h"

#include <pqc_cfu.h>

#define ROUNDS 24

static const uint64_t IOTA[ROUNDS] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

#if PQC_CFU_KECCAK

/* A custom instruction waits for loads and stores ahead of it, so they come in batches. */

INLINE void step_round(uint64_t constant) {
#define XOR5(x) pqc_cfu_xor5(x);
#define ROLX(n) pqc_cfu_rolx(2 * (n) % 5); /* in this order, no D overwrites a C that is needed */
#define XROL(a, b, c, d, e) \
    pqc_cfu_xrol(a), pqc_cfu_xrol(b), pqc_cfu_xrol(c), pqc_cfu_xrol(d), pqc_cfu_xrol(e);
#define ANDX(y) pqc_cfu_andx(y);
    REPEAT_5(XOR5, 0)
    REPEAT_5(ROLX, 0)
    /* Backwards along pi's cycle, so that each lane moves into the place just vacated. */
    XROL(0, 1, 6, 9, 22)
    XROL(14, 20, 2, 12, 13)
    XROL(19, 23, 15, 4, 24)
    XROL(21, 8, 16, 5, 3)
    XROL(18, 17, 11, 7, 10)
    pqc_cfu_unpark();
    REPEAT_5(ANDX, 0)
    pqc_cfu_xorcr(0, (uint32_t)constant, (uint32_t)(constant >> 32));
}

static void permute(void) {
    for (const uint64_t *iota = IOTA; iota < IOTA + ROUNDS; iota += 2) {
        uint64_t constants[2] = {iota[0], iota[1]};
#define ROUND(n) step_round(constants[n]);
        REPEAT_2(ROUND, 0)
    }
}

#define GET_LANE(n) ((uint64_t)pqc_cfu_rdcr(2 * (n) + 1) << 32 | pqc_cfu_rdcr(2 * (n)))

void pqc_keccak_f1600(uint64_t state[25]) {
    uint64_t row[5];
#define LOAD(n) row[(n) % 5] = state[n];
#define WRITE(n) pqc_cfu_wrcr(n, (uint32_t)row[(n) % 5], (uint32_t)(row[(n) % 5] >> 32));
#define READ(n) row[(n) % 5] = GET_LANE(n);
#define STORE(n) state[n] = row[(n) % 5];
#define ROW(first, second, y) REPEAT_5(first, 5 * y) REPEAT_5(second, 5 * y)
#define ROWS(...) \
    ROW(__VA_ARGS__, 0) ROW(__VA_ARGS__, 1) ROW(__VA_ARGS__, 2) ROW(__VA_ARGS__, 3) \
    ROW(__VA_ARGS__, 4)
    ROWS(LOAD, WRITE)
    permute();
    ROWS(READ, STORE)
    pqc_cfu_clrcr();
}

void pqc_keccak_reset(pqc_keccak *keccak) {
    (void)keccak;
    pqc_cfu_clrcr();
}

void pqc_keccak_permute(pqc_keccak *keccak) {
    (void)keccak;
    permute();
}

/* Both steps for each of `lanes` lanes: four lanes at a time, and then the rest singly. */
#define SINGLY(first, second, n) \
    if (lanes <= (n)) return; \
    first(n) second(n)
#define FOUR(first, second, n) \
    if (__builtin_expect(lanes < n + 4, 0)) { \
        SINGLY(first, second, n) SINGLY(first, second, n + 1) SINGLY(first, second, n + 2) return; \
    } \
    REPEAT_4(first, n) REPEAT_4(second, n)
#define EACH_LANE(...) \
    FOUR(__VA_ARGS__, 0) FOUR(__VA_ARGS__, 4) FOUR(__VA_ARGS__, 8) FOUR(__VA_ARGS__, 12) \
    FOUR(__VA_ARGS__, 16) FOUR(__VA_ARGS__, 20) SINGLY(__VA_ARGS__, 24)

void pqc_keccak_xor(pqc_keccak *keccak, const uint32_t *words, unsigned lanes) {
    uint32_t low[4], high[4];
    (void)keccak;
#define FETCH(n) low[(n) % 4] = words[2 * (n)], high[(n) % 4] = words[2 * (n) + 1];
#define ABSORB(n) pqc_cfu_xorcr(n, low[(n) % 4], high[(n) % 4]);
    EACH_LANE(FETCH, ABSORB)
}

void pqc_keccak_read(pqc_keccak *keccak, uint32_t *words, unsigned lanes) {
    uint32_t low[4], high[4];
    (void)keccak;
#define SQUEEZE(n) low[(n) % 4] = pqc_cfu_rdcr(2 * (n)), high[(n) % 4] = pqc_cfu_rdcr(2 * (n) + 1);
#define PUT(n) words[2 * (n)] = low[(n) % 4], words[2 * (n) + 1] = high[(n) % 4];
    EACH_LANE(SQUEEZE, PUT)
}

#else

/* RV32IM has no and-not, so six lanes are kept complemented, which spares most of chi's NOTs
 * (Bertoni et al., "Keccak implementation overview"). It has no rotation either, so a lane's costs
 * six instructions whether or not its bits are interleaved, and they are not. */
#define COMPLEMENTED (1u << 1 | 1u << 2 | 1u << 8 | 1u << 12 | 1u << 17 | 1u << 20)

static const uint8_t RHO[25] = {
    0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14,
};

INLINE unsigned lane_flag(unsigned lane) { return COMPLEMENTED >> lane & 1; }
INLINE uint64_t lane_mask(unsigned lane) { return -(uint64_t)lane_flag(lane); }

INLINE unsigned column_flag(unsigned x) {
    return lane_flag(x) ^ lane_flag(x + 5) ^ lane_flag(x + 10) ^ lane_flag(x + 15) ^
           lane_flag(x + 20);
}

INLINE uint64_t rotate(uint64_t lane, unsigned by) { return lane << by | lane >> (-by & 63); }

/* a ^ (~b & c), complemented if `flip`, from a `b` and a `c` that are so if their flags are set. */
INLINE uint64_t chi(uint64_t a, uint64_t b, uint64_t c, unsigned flip, unsigned b_flag,
                    unsigned c_flag) {
    if (b_flag != c_flag) return (flip == c_flag ? a : ~a) ^ (b_flag ? b & c : b | c);
    if (flip) return a ^ (b_flag ? ~b | c : b | ~c);
    return a ^ (b_flag ? b & ~c : ~b & c);
}

/* A round is 2 KiB of code, and only one fits the cache. So it goes from one copy to the other. */
void pqc_keccak_permute(pqc_keccak *keccak) {
    uint64_t *from = keccak->lanes[0], *to = keccak->lanes[1], parity[5];
    UNROLLED for (unsigned x = 0; x < 5; x++)
        parity[x] = from[x] ^ from[x + 5] ^ from[x + 10] ^ from[x + 15] ^ from[x + 20];

    for (const uint64_t *iota = IOTA; iota < IOTA + ROUNDS; iota++) {
        uint64_t effect[5];
        UNROLLED for (unsigned x = 0; x < 5; x++)
            effect[x] = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);

        UNROLLED for (unsigned y = 0; y < 5; y++) {
            uint64_t row[5];
            unsigned flags[5];
            UNROLLED for (unsigned x = 0; x < 5; x++) {
                unsigned column = (x + 3 * y) % 5, lane = column + 5 * x;
                row[x] = rotate(from[lane] ^ effect[column], RHO[lane]);
                flags[x] =
                    lane_flag(lane) ^ column_flag((column + 4) % 5) ^ column_flag((column + 1) % 5);
            }
            UNROLLED for (unsigned x = 0; x < 5; x++) {
                unsigned b = (x + 1) % 5, c = (x + 2) % 5, flip = flags[x] ^ lane_flag(x + 5 * y);
                uint64_t lane = chi(row[x], row[b], row[c], flip, flags[b], flags[c]);
                to[x + 5 * y] = lane = x + y ? lane : lane ^ *iota;
                parity[x] = y ? parity[x] ^ lane : lane;
            }
        }
        uint64_t *spent = from;
        from = to, to = spent;
    }
}

/* The rest are loops, so that they fit the cache beside the round. */

static void complement(uint64_t lanes[25]) {
    UNROLLED for (unsigned n = 0; n < 25; n++) lanes[n] ^= lane_mask(n);
}

void pqc_keccak_reset(pqc_keccak *keccak) {
    volatile pqc_keccak *wiped = keccak;
    for (unsigned n = 0; n < 25; n++) wiped->lanes[0][n] = 0, wiped->lanes[1][n] = 0;
    complement(keccak->lanes[0]);
}

void pqc_keccak_xor(pqc_keccak *keccak, const uint32_t *words, unsigned lanes) {
    for (unsigned n = 0; n < lanes; n++)
        keccak->lanes[0][n] ^= (uint64_t)words[2 * n + 1] << 32 | words[2 * n];
}

void pqc_keccak_read(pqc_keccak *keccak, uint32_t *words, unsigned lanes) {
    for (unsigned n = 0; n < lanes; n++) {
        uint64_t lane = keccak->lanes[0][n] ^ lane_mask(n);
        words[2 * n] = (uint32_t)lane, words[2 * n + 1] = (uint32_t)(lane >> 32);
    }
}

void pqc_keccak_f1600(uint64_t state[25]) {
    pqc_keccak keccak;
    for (unsigned n = 0; n < 25; n++) keccak.lanes[0][n] = state[n];
    complement(keccak.lanes[0]);
    pqc_keccak_permute(&keccak);
    for (unsigned n = 0; n < 25; n++) state[n] = keccak.lanes[0][n];
    complement(state);
    pqc_keccak_reset(&keccak);
}

#endif
