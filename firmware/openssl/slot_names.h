/* The two ways to name a slot's key: a URI, and a file for programs that want a private key in PEM.
 * These read users' input, and need no OpenSSL, so that they can be fuzzed alone. */
#pragma once

#include "sets.h"

#define PROVIDER_NAME "pqchw"
#define SLOT_URI_PREFIX PROVIDER_NAME ":slot="

#define SLOT_FILE_LABEL "PQC-HW KEY SLOT"
#define SLOT_FILE_STRUCTURE "PqcHwKeySlot"
#define SLOT_FILE_MAGIC "pqchw"
#define SLOT_FILE_VERSION 1

/* It ends where the set's public key does. */
typedef struct {
    char magic[sizeof SLOT_FILE_MAGIC];
    uint8_t version, slot, public[PUBLIC_ROOM];
} slot_file;

#define SLOT_FILE_HEADER offsetof(slot_file, public)

bool slot_of_uri(const char *uri, unsigned *slot);

/* `size` counts the bytes of `file` that were read. */
bool is_slot_file(const slot_file *file, size_t size);
bool slot_file_has_key(const slot_file *file, size_t size, const uint8_t *public, size_t key_size);
