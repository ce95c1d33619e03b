/* SHA-256 and SHA-512, in a time that depends only on the length. */

#ifndef PQC_SHA2_H
#define PQC_SHA2_H

#include <stddef.h>
#include <stdint.h>

void pqc_sha256(uint8_t digest[32], const uint8_t *message, size_t length);
void pqc_sha512(uint8_t digest[64], const uint8_t *message, size_t length);

#endif
