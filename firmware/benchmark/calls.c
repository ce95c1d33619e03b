#include "calls.h"

#include <string.h>

#ifndef DRIVER_ONLY
#include <aes.h>
#include <binomial.h>
#include <code_based.h>
#include <engine.h>
#include <falcon_ntt.h>
#include <keccak.h>
#include <ml_dsa.h>
#include <sha2.h>
#endif

#define SET r->choice
#define SIZED(n) b[n], r->sizes[n]

#define DRIVER_CALLS(X)                                                       \
    X(hash, pqc_hash(dev, SET, SIZED(0), SIZED(1)))                           \
    X(kem_keygen, pqc_kem_keygen(dev, SET, b[0], b[1], b[2]))                 \
    X(kem_encaps, pqc_kem_encaps(dev, SET, b[0], b[1], b[2], b[3]))           \
    X(kem_decaps, pqc_kem_decaps(dev, SET, b[0], b[1], b[2]))                 \
    X(dsa_keygen, pqc_dsa_keygen(dev, SET, b[0], b[1], b[2]))                 \
    X(dsa_sign, pqc_dsa_sign(dev, SET, b[0], SIZED(1), SIZED(2), b[3], b[4])) \
    X(dsa_verify, pqc_dsa_verify(dev, SET, SIZED(0), SIZED(1), SIZED(2), b[3]))

#ifdef DRIVER_ONLY
#define LIBRARY_CALLS(X)
#else
static void encrypt(void (*init)(pqc_aes *, const uint8_t *), uint8_t *out, const uint8_t *key,
                    const uint8_t *in, size_t size) {
    pqc_aes aes;
    init(&aes, key);
    pqc_aes_encrypt(&aes, out, in, size / PQC_AES_BLOCK_BYTES);
}

#define DONE(statement) ((statement), PQC_OK)
#define LIBRARY_CALLS(X)                                                              \
    X(dsa_sign_mu, pqc_dsa_sign_mu(dev, SET, b[0], b[1], b[2], b[3]))                 \
    X(dsa_verify_mu, pqc_dsa_verify_mu(dev, SET, SIZED(0), b[1], b[2]))               \
    X(kem_ntt, pqc_sw_kem_ntt(dev, b[0], b[1]))                                       \
    X(kem_intt, pqc_sw_kem_intt(dev, b[0], b[1]))                                     \
    X(dsa_ntt, pqc_sw_dsa_ntt(dev, b[0], b[1]))                                       \
    X(dsa_intt, pqc_sw_dsa_intt(dev, b[0], b[1]))                                     \
    X(ntt_512, DONE(pqc_ntt_512(b[0], b[1])))                                         \
    X(intt_512, DONE(pqc_intt_512(b[0], b[1])))                                       \
    X(ntt_1024, DONE(pqc_ntt_1024(b[0], b[1])))                                       \
    X(intt_1024, DONE(pqc_intt_1024(b[0], b[1])))                                     \
    X(kem_dot, pqc_sw_kem_dot(dev, b[0], b[1], b[2], r->sizes[1] / sizeof(kem_poly))) \
    X(dsa_dot, pqc_sw_dsa_dot(dev, b[0], b[1], b[2], r->sizes[1] / sizeof(dsa_poly))) \
    X(keccak_f1600, DONE(pqc_keccak_f1600(b[0])))                                     \
    X(binomial2, DONE(pqc_sw_binomial2(b[0], b[1])))                                  \
    X(binomial3, DONE(pqc_sw_binomial3(b[0], b[1])))                                  \
    X(kem_uniform, pqc_sw_kem_uniform(dev, b[0], SIZED(1), 0))                        \
    X(dsa_uniform, pqc_sw_dsa_uniform(dev, b[0], SIZED(1), 0))                        \
    X(hqc128_multiply, DONE(pqc_hqc128_multiply(b[0], b[1], b[2], b[3])))             \
    X(hqc128_rs_decode, DONE(pqc_hqc128_rs_decode(b[0], b[1])))                       \
    X(mceliece_syndrome, DONE(pqc_mceliece_syndrome(b[0], b[1], b[2], b[3])))         \
    X(aes128, DONE(encrypt(pqc_aes128_init, b[0], b[1], SIZED(2))))                   \
    X(aes256, DONE(encrypt(pqc_aes256_init, b[0], b[1], SIZED(2))))                   \
    X(sha256, DONE(pqc_sha256(b[0], SIZED(1))))                                       \
    X(sha512, DONE(pqc_sha512(b[0], SIZED(1))))
#endif

#define DEFINE(name, expression)                                                \
    static int call_##name(pqc_device *dev, const request *r, void *const *b) { \
        (void)dev, (void)r;                                                     \
        return expression;                                                      \
    }
DRIVER_CALLS(DEFINE)
LIBRARY_CALLS(DEFINE)

call *find_call(const char *name) {
#define MATCH(each, expression) \
    if (!strcmp(name, #each)) return call_##each;
    DRIVER_CALLS(MATCH)
    LIBRARY_CALLS(MATCH)
    return NULL;
}
