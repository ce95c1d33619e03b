/* The costly steps of the schemes. Either the CPU does them, in sponge.c, sample.c, ntt.c and
 * product.c, or the core, in on_core.c. Only the core can fail. */
#pragma once

#include "poly.h"

#define MAX_HEAD 328

/* Of `head`, which has at most MAX_HEAD bytes, and then `body`. */
int pqc_sw_hash(pqc_device *dev, pqc_algorithm function, void *out, size_t out_size,
                const void *head, size_t head_size, const void *body, size_t body_size);

/* `filter` is a PQC_FILTER_ code of the scheme's modulus, other than the uniform one. */
int pqc_sw_kem_sample(pqc_device *dev, unsigned filter, kem_poly *d, const void *seed,
                      size_t seed_size, uint16_t nonce);
int pqc_sw_dsa_sample(pqc_device *dev, unsigned filter, dsa_poly *d, const void *seed,
                      size_t seed_size, uint16_t nonce);
int pqc_sw_kem_uniform(pqc_device *dev, kem_poly *d, const void *seed, size_t seed_size,
                       uint16_t nonce);
int pqc_sw_dsa_uniform(pqc_device *dev, dsa_poly *d, const void *seed, size_t seed_size,
                       uint16_t nonce);

/* These may work in place. */
int pqc_sw_kem_ntt(pqc_device *dev, kem_poly *d, const kem_poly *a);
int pqc_sw_kem_intt(pqc_device *dev, kem_poly *d, const kem_poly *a);
int pqc_sw_dsa_ntt(pqc_device *dev, dsa_poly *d, const dsa_poly *a);
int pqc_sw_dsa_intt(pqc_device *dev, dsa_poly *d, const dsa_poly *a);

/* The sum of `count` products in the NTT domain: 1 to 4 for ML-KEM, and 1 to 8 for ML-DSA. `d`
 * may be the first of `a` or of `b`. */
int pqc_sw_kem_dot(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                   size_t count);
int pqc_sw_dsa_dot(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                   size_t count);

/* The inverse NTT of that sum, which the core keeps to itself in between. */
int pqc_sw_kem_multiply(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                        size_t count);
int pqc_sw_dsa_multiply(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                        size_t count);
