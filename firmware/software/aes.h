/* The AES-128 and AES-256 block ciphers, in constant time. */

#ifndef PQC_AES_H
#define PQC_AES_H

#include <stddef.h>
#include <stdint.h>

#define PQC_AES_BLOCK_BYTES 16

/* An expanded key, which is as secret as the key. Wiping it is the caller's task. */
typedef struct {
    uint32_t keys[15][8];
    unsigned rounds;
} pqc_aes;

void pqc_aes128_init(pqc_aes *aes, const uint8_t key[16]);
void pqc_aes256_init(pqc_aes *aes, const uint8_t key[32]);

/* Each block by itself, for a mode to build on. `out` may equal `in`. */
void pqc_aes_encrypt(const pqc_aes *aes, uint8_t *out, const uint8_t *in, size_t blocks);
void pqc_aes_decrypt(const pqc_aes *aes, uint8_t *out, const uint8_t *in, size_t blocks);

#endif
