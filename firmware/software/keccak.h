/* Keccak-f[1600], in constant time. */

#ifndef PQC_KECCAK_H
#define PQC_KECCAK_H

#include <stdint.h>

/* Lane (x, y) is state[x + 5 * y]. With the custom instructions, this overwrites the register
 * file and leaves it clear. */
void pqc_keccak_f1600(uint64_t state[25]);

/* A state for a sponge. With the custom instructions it stays in the register file, so only one
 * can be in use at a time, and pqc_keccak_f1600 destroys it. */
typedef struct {
    uint64_t lanes[2][25];
} pqc_keccak;

/* Zeroes the state and all that was derived from it, so it also serves as the wipe. */
void pqc_keccak_reset(pqc_keccak *keccak);
void pqc_keccak_permute(pqc_keccak *keccak);

/* For the first `lanes` lanes, at most 25. Each is two words, the low one first. */
void pqc_keccak_xor(pqc_keccak *keccak, const uint32_t *words, unsigned lanes);
void pqc_keccak_read(pqc_keccak *keccak, uint32_t *words, unsigned lanes);

#endif
