/* ML-KEM, with the algorithm numbers of FIPS 203. */

#include "codec.h"
#include "engine.h"

#define KEY_POLY 384 /* bytes */
#define SEED 32

typedef struct {
    uint8_t k, eta1, eta2; /* the etas as filters */
    uint16_t public_size, ciphertext_size;
    const format *u, *v;
} parameters;

#define SET(set, k, eta1, eta2, du, dv)                                                       \
    {k, PQC_FILTER_CBD##eta1, PQC_FILTER_CBD##eta2, set##_PUBLIC_SIZE, set##_CIPHERTEXT_SIZE, \
     &pqc_sw_d##du, &pqc_sw_d##dv},
static const parameters sets[] = {EACH_KEM_SET(SET)};

static const parameters *find(pqc_algorithm set) {
    size_t index = set - PQC_ML_KEM_512;
    return index < COUNT(sets) ? &sets[index] : NULL;
}

/* All that an operation holds in secret, so that one wipe ends it. */
typedef struct __attribute__((aligned(4))) {
    uint8_t in[2 * SEED], out[2 * SEED]; /* of G */
    uint8_t rejection[SEED];
    kem_poly sum, noise, polys[]; /* two vectors */
} workspace;

#define WORKSPACE(p)                                                                  \
    word storage[(sizeof(workspace) + 2 * (p)->k * sizeof(kem_poly)) / sizeof(word)]; \
    workspace *w = (workspace *)storage

static int hash(pqc_device *dev, pqc_algorithm function, uint8_t *out, const uint8_t *in,
                size_t size) {
    return pqc_sw_hash(dev, function, out, function == PQC_SHA3_512 ? 2 * SEED : SEED, NULL, 0, in,
                       size);
}

static int noise(pqc_device *dev, unsigned filter, kem_poly *d, const uint8_t *seed,
                 unsigned nonce) {
    return pqc_sw_kem_sample(dev, filter, d, seed, SEED, nonce);
}

/* s or y, in the NTT domain. */
static int secret_vector(pqc_device *dev, const parameters *p, kem_poly *d, const uint8_t *seed) {
    for (size_t i = 0; i < p->k; i++) TRY(noise(dev, p->eta1, &d[i], seed, i));
    for (size_t i = 0; i < p->k; i++) TRY(pqc_sw_kem_ntt(dev, &d[i], &d[i]));
    return PQC_OK;
}

static int matrix_row(pqc_device *dev, const parameters *p, kem_poly *row, const uint8_t *rho,
                      unsigned i, bool transposed) {
    for (unsigned j = 0; j < p->k; j++)
        TRY(pqc_sw_kem_uniform(dev, &row[j], rho, SEED, transposed ? j << 8 | i : i << 8 | j));
    return PQC_OK;
}

/* Returns whether a coefficient had to be reduced. */
static bool unpack_vector(const parameters *p, kem_poly *d, const uint8_t *key) {
    bool unreduced = false;
    for (size_t i = 0; i < p->k; i++)
        unreduced |= pqc_sw_unpack(&pqc_sw_key12, &d[i], key + i * KEY_POLY);
    return unreduced;
}

/* Algorithms 13 and 16. */
static int keygen(pqc_device *dev, const parameters *p, workspace *w, uint8_t *pk, uint8_t *sk,
                  const uint8_t *seed) {
    kem_poly *s = w->polys, *row = s + p->k;
    const uint8_t *rho = w->out, *sigma = w->out + SEED;
    uint8_t *ek = sk + p->k * KEY_POLY, *ek_hash = ek + p->public_size;

    TRY(pqc_sw_draw(dev, w->in, seed, 2 * SEED));
    pqc_sw_copy(w->rejection, w->in + SEED, SEED);
    w->in[SEED] = p->k;
    TRY(hash(dev, PQC_SHA3_512, w->out, w->in, SEED + 1));
    DECLASSIFY(rho, SEED);
    TRY(secret_vector(dev, p, s, sigma));
    for (size_t i = 0; i < p->k; i++) {
        TRY(matrix_row(dev, p, row, rho, i, false));
        TRY(pqc_sw_kem_dot(dev, &w->sum, row, s, p->k));
        TRY(noise(dev, p->eta1, &w->noise, sigma, p->k + i));
        TRY(pqc_sw_kem_ntt(dev, &w->noise, &w->noise));
        pqc_sw_kem_add(&w->sum, &w->sum, &w->noise);
        pqc_sw_pack(&pqc_sw_key12, pk + i * KEY_POLY, &w->sum);
    }
    pqc_sw_copy(pk + p->k * KEY_POLY, rho, SEED);
    TRY(hash(dev, PQC_SHA3_256, ek_hash, pk, p->public_size));

    for (size_t i = 0; i < p->k; i++) pqc_sw_pack(&pqc_sw_key12, sk + i * KEY_POLY, &s[i]);
    pqc_sw_copy(ek, pk, p->public_size);
    pqc_sw_copy(ek_hash + SEED, w->rejection, SEED);
    return PQC_OK;
}

/* The inverse NTT of the product of the two vectors, plus noise. */
static int noisy_product(pqc_device *dev, const parameters *p, workspace *w, unsigned nonce) {
    TRY(pqc_sw_kem_multiply(dev, &w->sum, w->polys + p->k, w->polys, p->k));
    TRY(noise(dev, p->eta2, &w->noise, w->out + SEED, nonce));
    pqc_sw_kem_add(&w->sum, &w->sum, &w->noise);
    return PQC_OK;
}

/* G, and then algorithm 14. `in` holds the message and the key's hash, and the second vector t. */
static int encrypt(pqc_device *dev, const parameters *p, workspace *w, uint8_t *ct,
                   const uint8_t *ek) {
    kem_poly *y = w->polys, *row = y + p->k;
    TRY(hash(dev, PQC_SHA3_512, w->out, w->in, 2 * SEED));
    TRY(secret_vector(dev, p, y, w->out + SEED));

    TRY(noisy_product(dev, p, w, 2 * p->k));
    pqc_sw_unpack(&pqc_sw_d1, &w->noise, w->in);
    pqc_sw_kem_add(&w->sum, &w->sum, &w->noise);
    pqc_sw_pack(p->v, ct + p->k * p->u->size, &w->sum);

    for (size_t i = 0; i < p->k; i++) {
        TRY(matrix_row(dev, p, row, ek + p->k * KEY_POLY, i, true));
        TRY(noisy_product(dev, p, w, p->k + i));
        ct = pqc_sw_pack(p->u, ct, &w->sum);
    }
    return PQC_OK;
}

/* Algorithm 17, with the modulus check of section 7.2. */
static int encaps(pqc_device *dev, const parameters *p, workspace *w, uint8_t *ct, uint8_t *secret,
                  const uint8_t *pk, const uint8_t *randomness) {
    TRY(pqc_sw_draw(dev, w->in, randomness, SEED));
    if (unpack_vector(p, w->polys + p->k, pk)) return PQC_FAULT_PUBLIC_KEY;
    TRY(hash(dev, PQC_SHA3_256, w->in + SEED, pk, p->public_size));
    TRY(encrypt(dev, p, w, ct, pk));
    pqc_sw_copy(secret, w->out, SEED);
    return PQC_OK;
}

/* Algorithm 15, into `in`. */
static int decrypt(pqc_device *dev, const parameters *p, workspace *w, const uint8_t *ct,
                   const uint8_t *sk) {
    kem_poly *s = w->polys, *u = s + p->k;
    unpack_vector(p, s, sk);
    for (size_t i = 0; i < p->k; i++) pqc_sw_unpack(p->u, &u[i], ct + i * p->u->size);
    for (size_t i = 0; i < p->k; i++) TRY(pqc_sw_kem_ntt(dev, &u[i], &u[i]));
    TRY(pqc_sw_kem_multiply(dev, &w->sum, s, u, p->k));
    pqc_sw_unpack(p->v, &w->noise, ct + p->k * p->u->size);
    pqc_sw_kem_sub(&w->sum, &w->noise, &w->sum);
    pqc_sw_pack(&pqc_sw_d1, w->in, &w->sum);
    return PQC_OK;
}

/* Algorithm 18, with the hash check of section 7.3. `again` has room for a ciphertext. */
static int decaps(pqc_device *dev, const parameters *p, workspace *w, uint8_t *again,
                  uint8_t *secret, const uint8_t *ct, const uint8_t *sk) {
    const uint8_t *ek = sk + p->k * KEY_POLY, *ek_hash = ek + p->public_size, *z = ek_hash + SEED;
    TRY(hash(dev, PQC_SHA3_256, w->out, ek, p->public_size));
    pqc_sw_copy(w->in + SEED, ek_hash, SEED);
    if (pqc_sw_differ(w->out, w->in + SEED, SEED)) return PQC_FAULT_PRIVATE_KEY;

    TRY(pqc_sw_hash(dev, PQC_SHAKE256, w->rejection, SEED, z, SEED, ct, p->ciphertext_size));
    TRY(decrypt(dev, p, w, ct, sk));
    unpack_vector(p, w->polys + p->k, ek);
    TRY(encrypt(dev, p, w, again, ek));

    pqc_sw_copy(w->polys, ct, p->ciphertext_size); /* to align it */
    uint32_t forged = pqc_sw_differ(w->polys, again, p->ciphertext_size);
    for (size_t n = 0; n < SEED; n++)
        secret[n] = w->out[n] ^ (forged & (w->out[n] ^ w->rejection[n]));
    return PQC_OK;
}

/* Sets the top bit of `outside` if the sum, out of the NTT domain, exceeds eta1. */
static int note_norm(pqc_device *dev, const parameters *p, workspace *w, uint32_t *outside) {
    uint32_t eta = p->eta1 == PQC_FILTER_CBD3 ? 3 : 2;
    TRY(pqc_sw_kem_intt(dev, &w->sum, &w->sum));
    for (size_t n = 0; n < PQC_N; n++)
        *outside |= (eta - w->sum.c[n]) & (w->sum.c[n] - (KEM_Q - eta));
    return PQC_OK;
}

/* s and e = t - A s must be as small as key generation makes them, and H(ek) must be right. */
static int check_key(pqc_device *dev, const parameters *p, workspace *w, const uint8_t *sk) {
    kem_poly *s = w->polys, *row = s + p->k;
    const uint8_t *ek = sk + p->k * KEY_POLY;
    TRY(hash(dev, PQC_SHA3_256, w->out, ek, p->public_size));
    pqc_sw_copy(w->in, ek + p->public_size, SEED);
    uint32_t outside = pqc_sw_differ(w->out, w->in, SEED);
    unpack_vector(p, s, sk);
    for (size_t i = 0; i < p->k; i++) {
        TRY(matrix_row(dev, p, row, ek + p->k * KEY_POLY, i, false));
        TRY(pqc_sw_kem_dot(dev, &w->sum, row, s, p->k));
        outside |= -(uint32_t)pqc_sw_unpack(&pqc_sw_key12, &w->noise, ek + i * KEY_POLY);
        pqc_sw_kem_sub(&w->sum, &w->noise, &w->sum);
        TRY(note_norm(dev, p, w, &outside));
        pqc_sw_copy(&w->sum, &s[i], sizeof w->sum.c[0] * PQC_N);
        TRY(note_norm(dev, p, w, &outside));
    }
    return declassified(outside >> 31) ? PQC_FAULT_PRIVATE_KEY : PQC_OK;
}

int pqc_kem_check_key(pqc_device *dev, pqc_algorithm set, const uint8_t *sk) {
    const parameters *p = find(set);
    if (!p || !sk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(p);
    int error = check_key(dev, p, w, sk);
    pqc_sw_wipe(storage, sizeof storage);
    return error;
}

int pqc_kem_keygen(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                   const uint8_t *seed) {
    const parameters *p = find(set);
    if (!p || !pk || !sk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(p);
    int error = keygen(dev, p, w, pk, sk, seed);
    pqc_sw_wipe(storage, sizeof storage);
    return error;
}

int pqc_kem_encaps(pqc_device *dev, pqc_algorithm set, uint8_t *ct, uint8_t *secret,
                   const uint8_t *pk, const uint8_t *randomness) {
    const parameters *p = find(set);
    if (!p || !ct || !secret || !pk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(p);
    int error = encaps(dev, p, w, ct, secret, pk, randomness);
    pqc_sw_wipe(storage, sizeof storage);
    return error;
}

int pqc_kem_decaps(pqc_device *dev, pqc_algorithm set, uint8_t *secret, const uint8_t *ct,
                   const uint8_t *sk) {
    const parameters *p = find(set);
    if (!p || !secret || !ct || !sk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(p);
    word again[p->ciphertext_size / sizeof(word)];
    int error = decaps(dev, p, w, (uint8_t *)again, secret, ct, sk);
    pqc_sw_wipe(again, sizeof again);
    pqc_sw_wipe(storage, sizeof storage);
    return error;
}
