/* The operations on throw-away keys, whose seeds are the public test pattern 00 01 02 ... */
#pragma once

#include "console.h"

typedef struct {
    uint8_t pattern[256], secret[32], recovered[32];
    const uint8_t *message;
    size_t message_size;
    uint8_t *signature; /* `output`, unless that is too small */
    union {
        struct {
            uint8_t public[PQC_ML_DSA_87_PUBLIC_SIZE], private[PQC_ML_DSA_87_PRIVATE_SIZE];
            uint8_t output[PQC_ML_DSA_87_SIGNATURE_SIZE];
        };
        uint32_t polynomials[3][PQC_N];
    };
} workspace;

typedef struct {
    const char *name;
    int (*run)(const algorithm *set);
} operation;

#define OPERATIONS 3

extern workspace work;
/* Each works on what the one before left in `work`. */
const operation *operations_of(const algorithm *set);

/* What the ROM knows of an algorithm: a digest of its outputs, or a signature to verify. */
typedef struct {
    pqc_algorithm id;
    const char *digest, *public, *message, *signature;
    size_t message_size, signature_size;
} known_answer;

/* NULL if there is none. */
const known_answer *answer_of(const algorithm *tested);
/* Verifies the known signature, on its own message if `message` is NULL. */
int verify_known(const known_answer *known, const void *message);

/* Lays out the pattern, and makes its first 32 bytes the message. */
void prepare_trial(void);
