/* The sponge of FIPS 202. With the instructions its state is the unit's register file, so one is
 * open at a time. */
#pragma once

#include "keccak.h"
#include "poly.h"

#define SHAKE128_RATE 168
#define SHAKE256_RATE 136

typedef struct {
    pqc_keccak state;
    word block[SHAKE128_RATE / sizeof(word)]; /* the input that is not yet in the state */
    size_t rate, used;
    uint8_t suffix;
} sponge;

void pqc_sw_sponge_open(sponge *s, pqc_algorithm function);
void pqc_sw_sponge_absorb(sponge *s, const void *data, size_t size);
/* Ends the input. */
void pqc_sw_sponge_pad(sponge *s);
/* The first `size` bytes of the next block of output, rounded up to whole lanes. */
void pqc_sw_sponge_squeeze(sponge *s, word *out, size_t size);
/* Leaves no secret behind. */
void pqc_sw_sponge_close(sponge *s);
