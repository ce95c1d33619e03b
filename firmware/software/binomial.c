#include "binomial.h"

#include "window.h"

#if PQC_CFU_SAMPLING

/* A store holds up the unit's next instruction, so they come in batches. */
void pqc_sw_binomial2(kem_poly *d, const word *in) {
    for (word *out = (word *)d, *end = out + PQC_N / 2; out != end; out += 16, in += 4) {
        uint32_t bits[4], pairs[16];
        fetch(bits, in, 4);
        UNROLLED for (unsigned n = 0; n < 16; n++) pairs[n] = pqc_cfu_snd2(n % 4, bits[n / 4], 0);
        UNROLLED for (unsigned n = 0; n < 16; n++) out[n] = pairs[n];
    }
}

INLINE uint32_t snd3(unsigned half, unsigned byte, uint32_t low, uint32_t high) {
    return pqc_cfu_snd3(byte + 4 * half, low, high);
}

void pqc_sw_binomial3(kem_poly *d, const word *in) {
    for (word *out = (word *)d, *end = out + PQC_N / 2; out != end; out += 16, in += 6) {
        uint32_t bits[6], pairs[16];
        fetch(bits, in, 6);
        UNROLLED for (unsigned n = 0; n < 16; n++) pairs[n] = snd3(n % 2, WINDOW(bits, n / 2));
        UNROLLED for (unsigned n = 0; n < 16; n++) out[n] = pairs[n];
    }
}

#else

/* From two fields of `bits` bits at the bottom of x, whose low 4 are in two's complement. */
INLINE uint32_t pair(uint32_t x, unsigned bits) {
    uint32_t lanes = (x & 0xf) | (x << (16 - bits) & 0xf0000);
    return lanes + (lanes >> 3 & 0x10001) * opaque(KEM_Q - 16);
}

/* All the sums of a word are made at once. The 8 keeps each difference from borrowing. */
void pqc_sw_binomial2(kem_poly *d, const word *in) {
    for (word *out = (word *)d, *end = out + PQC_N / 2; out != end; out += 8, in += 2) {
        uint32_t bits[2] = {in[0], in[1]};
        UNROLLED for (unsigned i = 0; i < 2; i++) {
            uint32_t sums = bits[i] - (bits[i] >> 1 & 0x55555555);
            uint32_t fields = (sums & 0x33333333) + 0x88888888 - (sums >> 2 & 0x33333333);
            UNROLLED for (unsigned n = 0; n < 4; n++)
                out[4 * i + n] = pair((fields ^ 0x88888888) >> 8 * n, 4);
        }
    }
}

void pqc_sw_binomial3(kem_poly *d, const word *in) {
    for (word *out = (word *)d, *end = out + PQC_N / 2; out != end; out += 8, in += 3) {
        uint32_t bits[3] = {in[0], in[1], in[2]};
        UNROLLED for (unsigned i = 0; i < 4; i++) {
            uint32_t x = window(WINDOW(bits, i));
            uint32_t sums = (x & 0x249249) + (x >> 1 & 0x249249) + (x >> 2 & 0x249249);
            uint32_t fields = (sums & 0x0c30c3) + 0x208208 - (sums >> 3 & 0x0c30c3);
            UNROLLED for (unsigned n = 0; n < 2; n++)
                out[2 * i + n] = pair((fields ^ 0x208208) >> 12 * n, 6);
        }
    }
}

#endif
