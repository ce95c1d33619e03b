/* The operations on throw-away keys, whose seeds are the public test pattern 00 01 02 ... */
#pragma once

#include "console.h"

typedef struct {
    uint8_t pattern[256], secret[PQC_SECRET_ROOM], recovered[PQC_SECRET_ROOM];
    const uint8_t *message;
    size_t message_size;
    uint8_t *signature; /* `output`, unless that is too small */
    union {
        struct {
            uint8_t public[PQC_BIOS_PUBLIC_ROOM], private[PQC_BIOS_PRIVATE_ROOM];
            uint8_t output[PQC_BIOS_OUTPUT_ROOM];
        };
        uint32_t polynomials[3][PQC_N];
    };
} workspace;

typedef struct {
    const char *name;
    int (*run)(const algorithm *set);
} operation;

#define OPERATIONS 3

/* The workspace, and below it a signature that is too large for that, may borrow the end of
 * main_ram. */
#ifdef PQC_LEAN
#define FREE_RAM ((MAIN_RAM_SIZE - sizeof(workspace)) & ~15)
#define work (*(workspace *)(MAIN_RAM_BASE + FREE_RAM))
#else
#define FREE_RAM MAIN_RAM_SIZE
extern workspace work;
#endif

/* Each works on what the one before left in `work`. */
const operation *operations_of(const algorithm *set);

/* Verifies the known signature, on its own message if `message` is NULL. */
int verify_known(const algorithm *known, const void *message);

/* Lays out the pattern, and makes its first 32 bytes the message. */
void reset_workspace(void);
