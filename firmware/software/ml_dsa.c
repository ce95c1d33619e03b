/* ML-DSA, with the algorithm numbers of FIPS 204. */

#include "ml_dsa.h"

#include "codec.h"
#include "engine.h"

#define SEED 32
#define LONG_SEED 64
#define MAX_W1 1024 /* bytes */
#define MAX_CONTEXT 255

/* A private key is rho, K and tr, and then the vectors. */
#define KEY_OFFSET SEED
#define TR_OFFSET (2 * SEED)
#define VECTORS_OFFSET (TR_OFFSET + LONG_SEED)

typedef struct {
    uint8_t k, l, beta, w1_bits, omega, challenge_size;
    uint8_t secret_filter, mask_filter, challenge_filter;
    uint16_t public_size, private_size, signature_size;
    uint32_t gamma1, gamma2;
    const format *secret, *z, *w1;
} parameters;

#define SET(set, k, l, eta, tau, z_bits, w1_bits, omega, challenge_size) \
    {k, l, tau * eta, w1_bits, omega, challenge_size,                    \
     PQC_FILTER_UE##eta, PQC_FILTER_UG##z_bits, PQC_FILTER_SIB##tau,     \
     set##_PUBLIC_SIZE, set##_PRIVATE_SIZE, set##_SIGNATURE_SIZE,        \
     1u << (z_bits - 1), GAMMA2(w1_bits),                                \
     &pqc_sw_eta##eta, &pqc_sw_z##z_bits, &pqc_sw_high##w1_bits},
static const parameters sets[] = {EACH_DSA_SET(SET)};

static const parameters *find(pqc_algorithm set) {
    size_t index = set - PQC_ML_DSA_44;
    return index < COUNT(sets) ? &sets[index] : NULL;
}

/* All that an operation holds in secret, so that one wipe ends it. */
typedef struct __attribute__((aligned(4))) {
    uint8_t seeds[2 * LONG_SEED], challenge[LONG_SEED];
    uint8_t commitment[PQC_MU_SIZE + MAX_W1]; /* mu, and then w1 */
    dsa_poly c, product, polys[];
} workspace;

#define WORKSPACE(count)                                                           \
    word storage[(sizeof(workspace) + (count) * sizeof(dsa_poly)) / sizeof(word)]; \
    workspace *w = (workspace *)storage

static int shake(pqc_device *dev, uint8_t *out, size_t out_size, const uint8_t *in, size_t size) {
    return pqc_sw_hash(dev, PQC_SHAKE256, out, out_size, NULL, 0, in, size);
}

static int ntt_each(pqc_device *dev, dsa_poly *d, const dsa_poly *a, size_t count) {
    for (size_t i = 0; i < count; i++) TRY(pqc_sw_dsa_ntt(dev, &d[i], &a[i]));
    return PQC_OK;
}

static int matrix_row(pqc_device *dev, const parameters *p, dsa_poly *row, const uint8_t *rho,
                      unsigned i) {
    for (unsigned j = 0; j < p->l; j++)
        TRY(pqc_sw_dsa_uniform(dev, &row[j], rho, SEED, i << 8 | j));
    return PQC_OK;
}

/* Of the commitment, into `challenge`. */
static int hash_commitment(pqc_device *dev, const parameters *p, workspace *w) {
    size_t size = PQC_MU_SIZE + p->k * p->w1->size;
    return shake(dev, w->challenge, p->challenge_size, w->commitment, size);
}

static int sample_challenge(pqc_device *dev, const parameters *p, dsa_poly *c,
                            const uint8_t *seed) {
    TRY(pqc_sw_dsa_sample(dev, p->challenge_filter, c, seed, p->challenge_size, 0));
    return pqc_sw_dsa_ntt(dev, c, c);
}

/* ---- Norms and hints. Each looks at a whole polynomial, whatever it finds. ---- */

/* Whether the infinity norm is at least `bound`. */
static bool reaches(const dsa_poly *a, uint32_t bound) {
    uint32_t outside = 0;
    for (size_t i = 0; i < PQC_N; i += 8)
        UNROLLED for (size_t n = i; n < i + 8; n++)
            outside |= (bound - 1 - a->c[n]) & (a->c[n] - (DSA_Q - bound + 1));
    return declassified(outside >> 31);
}

/* Subtracts `b` from `a`. Returns whether the norm of its low bits is then at least `bound`. */
INLINE bool low_bits_reach(dsa_poly *restrict a, const dsa_poly *restrict b, int32_t bound,
                           unsigned w1_bits) {
    uint32_t outside = 0;
    for (size_t i = 0; i < PQC_N; i += 8)
        UNROLLED for (size_t n = i; n < i + 8; n++) {
            a->c[n] = lift(a->c[n] - b->c[n], DSA_Q);
            int32_t low = low_bits(a->c[n], w1_bits);
            outside |= (bound - 1 - low) | (bound - 1 + low);
        }
    return declassified(outside >> 31);
}

/* Replaces each coefficient of `r` by whether adding that of `z` changes its high bits. Returns
 * how many do. */
INLINE unsigned make_hints(dsa_poly *restrict r, const dsa_poly *restrict z, unsigned w1_bits) {
    unsigned count = 0;
    for (size_t i = 0; i < PQC_N; i += 4)
        UNROLLED for (size_t n = i; n < i + 4; n++) {
            uint32_t sum = lift(r->c[n] + z->c[n] - DSA_Q, DSA_Q);
            r->c[n] = -opaque(high_bits(sum, w1_bits) ^ high_bits(r->c[n], w1_bits)) >> 31;
            count += r->c[n];
        }
    return count;
}

/* Moves x to the middle of the step that algorithm 40 gives for a hint of 1. */
INLINE uint32_t use_hint(uint32_t x, unsigned w1_bits) {
    uint32_t step = high_bits(x, w1_bits) + (low_bits(x, w1_bits) > 0 ? 1 : STEPS(w1_bits) - 1);
    return (step - (step < STEPS(w1_bits) ? 0 : STEPS(w1_bits))) * 2 * GAMMA2(w1_bits);
}

/* Calls one of the three above with a constant for its last argument. */
#define FOR_SET(p, function, ...) \
    ((p)->w1_bits == 6 ? function(__VA_ARGS__, 6) : function(__VA_ARGS__, 4))

/* Algorithm 20. */
static void pack_hints(const parameters *p, uint8_t *out, const dsa_poly *hints) {
    size_t count = 0;
    DECLASSIFY(hints, p->k * sizeof *hints);
    for (size_t i = 0; i < p->k; i++) {
        for (size_t j = 0; j < PQC_N; j += 8)
            UNROLLED for (size_t n = j; n < j + 8; n++)
                if (hints[i].c[n]) out[count++] = n;
        out[p->omega + i] = count;
    }
    while (count < p->omega) out[count++] = 0;
}

/* The checks of algorithm 21. */
static bool hints_are_canonical(const parameters *p, const uint8_t *hints) {
    size_t next = 0;
    for (size_t i = 0; i < p->k; i++) {
        size_t end = hints[p->omega + i];
        if (end < next || end > p->omega) return false;
        for (size_t first = next; next < end; next++)
            if (next > first && hints[next - 1] >= hints[next]) return false;
    }
    while (next < p->omega)
        if (hints[next++]) return false;
    return true;
}

/* ---- Algorithm 6 ---- */

static int keygen(pqc_device *dev, const parameters *p, workspace *w, uint8_t *pk, uint8_t *sk,
                  const uint8_t *seed) {
    dsa_poly *s1 = w->polys, *row = s1 + p->l, *s2 = &w->c, *t = &w->product;
    const uint8_t *rho = w->seeds, *secret_seed = rho + SEED, *key = secret_seed + LONG_SEED;
    uint8_t *xi = w->challenge, *next = sk + VECTORS_OFFSET;
    uint8_t *t0 = next + (p->l + p->k) * p->secret->size, *t1 = pk + SEED;

    TRY(pqc_sw_draw(dev, xi, seed, SEED));
    xi[SEED] = p->k;
    xi[SEED + 1] = p->l;
    TRY(shake(dev, w->seeds, sizeof w->seeds, xi, SEED + 2));
    DECLASSIFY(rho, SEED);
    for (size_t j = 0; j < p->l; j++) {
        TRY(pqc_sw_dsa_sample(dev, p->secret_filter, &s1[j], secret_seed, LONG_SEED, j));
        next = pqc_sw_pack(p->secret, next, &s1[j]);
    }
    TRY(ntt_each(dev, s1, s1, p->l));
    for (size_t i = 0; i < p->k; i++) {
        TRY(matrix_row(dev, p, row, rho, i));
        TRY(pqc_sw_dsa_multiply(dev, t, row, s1, p->l));
        TRY(pqc_sw_dsa_sample(dev, p->secret_filter, s2, secret_seed, LONG_SEED, p->l + i));
        next = pqc_sw_pack(p->secret, next, s2);
        pqc_sw_dsa_add(t, t, s2);
        t0 = pqc_sw_pack(&pqc_sw_t0, t0, t);
        t1 = pqc_sw_pack(&pqc_sw_t1, t1, t);
    }
    pqc_sw_copy(pk, rho, SEED);
    pqc_sw_copy(sk, rho, SEED);
    pqc_sw_copy(sk + KEY_OFFSET, key, SEED);
    return shake(dev, sk + TR_OFFSET, LONG_SEED, pk, p->public_size);
}

int pqc_dsa_keygen(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                   const uint8_t *seed) {
    const parameters *p = find(set);
    if (!p || !pk || !sk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(2 * p->l);
    int error = keygen(dev, p, w, pk, sk, seed);
    pqc_sw_wipe(storage, sizeof storage);
    return error;
}

/* t = A s1 + s2 must give the key's t0, and a public key whose hash is its tr. */
static int check_key(pqc_device *dev, const parameters *p, workspace *w, uint8_t *pk,
                     const uint8_t *sk) {
    dsa_poly *s1 = w->polys, *row = s1 + p->l, *s2 = &w->c, *t = &w->product;
    const uint8_t *next = sk + VECTORS_OFFSET, *t0 = next + (p->l + p->k) * p->secret->size;
    uint8_t *t1 = pk + SEED, *computed = w->commitment, *stored = computed + pqc_sw_t0.size;
    uint32_t damaged = 0;

    pqc_sw_copy(pk, sk, SEED);
    DECLASSIFY(pk, SEED);
    for (size_t j = 0; j < p->l; j++, next += p->secret->size)
        damaged |= pqc_sw_unpack(p->secret, &s1[j], next);
    TRY(ntt_each(dev, s1, s1, p->l));
    for (size_t i = 0; i < p->k; i++, next += p->secret->size, t0 += pqc_sw_t0.size) {
        TRY(matrix_row(dev, p, row, pk, i));
        TRY(pqc_sw_dsa_multiply(dev, t, row, s1, p->l));
        damaged |= pqc_sw_unpack(p->secret, s2, next);
        pqc_sw_dsa_add(t, t, s2);
        t1 = pqc_sw_pack(&pqc_sw_t1, t1, t);
        pqc_sw_pack(&pqc_sw_t0, computed, t);
        pqc_sw_copy(stored, t0, pqc_sw_t0.size); /* to align it */
        damaged |= pqc_sw_differ(computed, stored, pqc_sw_t0.size);
    }
    TRY(shake(dev, computed, LONG_SEED, pk, p->public_size));
    pqc_sw_copy(stored, sk + TR_OFFSET, LONG_SEED);
    damaged |= pqc_sw_differ(computed, stored, LONG_SEED);
    return declassified(damaged) ? PQC_FAULT_PRIVATE_KEY : PQC_OK;
}

int pqc_dsa_check_key(pqc_device *dev, pqc_algorithm set, const uint8_t *sk) {
    const parameters *p = find(set);
    if (!p || !sk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(2 * p->l);
    word pk[p->public_size / sizeof(word)];
    int error = check_key(dev, p, w, (uint8_t *)pk, sk);
    pqc_sw_wipe(storage, sizeof storage);
    return error;
}

/* ---- Algorithm 7 ---- */

#define REJECTED (-1)

/* Where signing keeps its vectors. The matrix is public, and comes last to be spared the wipe. */
typedef struct {
    dsa_poly *s1, *s2, *t0, *y, *y_hat, *w, *matrix;
} signer;

static int expand_key(pqc_device *dev, const parameters *p, const signer *s, const uint8_t *sk) {
    const uint8_t *next = sk + VECTORS_OFFSET;
    bool out_of_range = false;
    for (size_t i = 0; i < p->l + p->k; i++, next += p->secret->size)
        out_of_range |= pqc_sw_unpack(p->secret, &s->s1[i], next);
    if (declassified(out_of_range)) return PQC_FAULT_PRIVATE_KEY;
    for (size_t i = 0; i < p->k; i++, next += pqc_sw_t0.size)
        pqc_sw_unpack(&pqc_sw_t0, &s->t0[i], next);
    TRY(ntt_each(dev, s->s1, s->s1, p->l + 2 * p->k));
    for (size_t i = 0; i < p->k; i++) TRY(matrix_row(dev, p, &s->matrix[i * p->l], sk, i));
    return PQC_OK;
}

/* Leaves z in place of y, and the hints in place of w. The likeliest rejection is tried first. */
static int attempt(pqc_device *dev, const parameters *p, workspace *w, const signer *s,
                   unsigned kappa) {
    dsa_poly *c = &w->c, *product = &w->product;
    uint8_t *w1 = w->commitment + PQC_MU_SIZE;
    for (size_t j = 0; j < p->l; j++)
        TRY(pqc_sw_dsa_sample(dev, p->mask_filter, &s->y[j], w->seeds, LONG_SEED, kappa + j));
    TRY(ntt_each(dev, s->y_hat, s->y, p->l));
    for (size_t i = 0; i < p->k; i++) {
        TRY(pqc_sw_dsa_multiply(dev, &s->w[i], &s->matrix[i * p->l], s->y_hat, p->l));
        w1 = pqc_sw_pack(p->w1, w1, &s->w[i]);
    }
    TRY(hash_commitment(dev, p, w));
    DECLASSIFY(w->challenge, p->challenge_size);
    TRY(sample_challenge(dev, p, c, w->challenge));

    for (size_t i = 0; i < p->k; i++) {
        TRY(pqc_sw_dsa_multiply(dev, product, c, &s->s2[i], 1));
        if (FOR_SET(p, low_bits_reach, &s->w[i], product, p->gamma2 - p->beta)) return REJECTED;
    }
    for (size_t j = 0; j < p->l; j++) {
        TRY(pqc_sw_dsa_multiply(dev, product, c, &s->s1[j], 1));
        pqc_sw_dsa_add(&s->y[j], &s->y[j], product);
        if (reaches(&s->y[j], p->gamma1 - p->beta)) return REJECTED;
    }
    unsigned hints = 0;
    for (size_t i = 0; i < p->k; i++) {
        TRY(pqc_sw_dsa_multiply(dev, product, c, &s->t0[i], 1));
        if (reaches(product, p->gamma2)) return REJECTED;
        hints += FOR_SET(p, make_hints, &s->w[i], product);
    }
    return declassified(hints > p->omega) ? REJECTED : PQC_OK;
}

static int sign(pqc_device *dev, const parameters *p, workspace *w, const signer *s, uint8_t *sig,
                const uint8_t *mu, const uint8_t *sk, const uint8_t *randomness) {
    uint8_t *in = w->commitment; /* K, rnd and mu, before it holds its own */
    TRY(pqc_sw_draw(dev, in + SEED, randomness, SEED));
    pqc_sw_copy(in, sk + KEY_OFFSET, SEED);
    pqc_sw_copy(in + 2 * SEED, mu, PQC_MU_SIZE);
    TRY(shake(dev, w->seeds, LONG_SEED, in, 2 * SEED + PQC_MU_SIZE));
    pqc_sw_copy(w->commitment, mu, PQC_MU_SIZE);
    TRY(expand_key(dev, p, s, sk));

    int outcome = REJECTED;
    for (unsigned n = 0; n < MAX_ATTEMPTS && outcome == REJECTED; n++)
        outcome = attempt(dev, p, w, s, n * p->l);
    if (outcome) return outcome == REJECTED ? PQC_FAULT_ATTEMPTS : outcome;

    pqc_sw_copy(sig, w->challenge, p->challenge_size);
    sig += p->challenge_size;
    for (size_t j = 0; j < p->l; j++) sig = pqc_sw_pack(p->z, sig, &s->y[j]);
    pack_hints(p, sig, s->w);
    return PQC_OK;
}

int pqc_dsa_sign_mu(pqc_device *dev, pqc_algorithm set, uint8_t *sig, const uint8_t *mu,
                    const uint8_t *sk, const uint8_t *randomness) {
    const parameters *p = find(set);
    if (!p || !sig || !mu || !sk) return PQC_ERROR_ARGUMENT;
    WORKSPACE(3 * (p->k + p->l) + p->k * p->l);
    signer s = {.s1 = w->polys};
    s.s2 = s.s1 + p->l;
    s.t0 = s.s2 + p->k;
    s.y = s.t0 + p->k;
    s.y_hat = s.y + p->l;
    s.w = s.y_hat + p->l;
    s.matrix = s.w + p->k;
    int error = sign(dev, p, w, &s, sig, mu, sk, randomness);
    pqc_sw_wipe(storage, (uint8_t *)s.matrix - (uint8_t *)storage);
    return error;
}

/* ---- Algorithm 8 ---- */

int pqc_dsa_verify_mu(pqc_device *dev, pqc_algorithm set, const uint8_t *sig, size_t sig_size,
                      const uint8_t *mu, const uint8_t *pk) {
    const parameters *p = find(set);
    if (!p || !mu || !pk) return PQC_ERROR_ARGUMENT;
    if (!sig || sig_size != p->signature_size) return PQC_ERROR_SIGNATURE;
    const uint8_t *packed = sig + p->challenge_size, *hints = packed + p->l * p->z->size;
    if (!hints_are_canonical(p, hints)) return PQC_ERROR_SIGNATURE;

    /* With -c after z, and t1 after a row of the matrix, a row of w is one dot product. */
    WORKSPACE(2 * (p->l + 1));
    dsa_poly *z = w->polys, *c = z + p->l, *row = c + 1, *t1 = row + p->l, *approx = &w->product;
    for (size_t j = 0; j < p->l; j++) {
        pqc_sw_unpack(p->z, &z[j], packed + j * p->z->size);
        if (reaches(&z[j], p->gamma1 - p->beta)) return PQC_ERROR_SIGNATURE;
    }
    TRY(ntt_each(dev, z, z, p->l));
    TRY(sample_challenge(dev, p, &w->c, sig));
    pqc_sw_wipe(c, sizeof *c);
    pqc_sw_dsa_sub(c, c, &w->c);

    pqc_sw_copy(w->commitment, mu, PQC_MU_SIZE);
    for (size_t i = 0, next = 0; i < p->k; i++) {
        TRY(matrix_row(dev, p, row, pk, i));
        pqc_sw_unpack(&pqc_sw_t1, t1, pk + SEED + i * pqc_sw_t1.size);
        TRY(pqc_sw_dsa_ntt(dev, t1, t1));
        TRY(pqc_sw_dsa_multiply(dev, approx, row, z, p->l + 1));
        for (; next < hints[p->omega + i]; next++)
            approx->c[hints[next]] = FOR_SET(p, use_hint, approx->c[hints[next]]);
        pqc_sw_pack(p->w1, w->commitment + PQC_MU_SIZE + i * p->w1->size, approx);
    }
    TRY(hash_commitment(dev, p, w));
    pqc_sw_copy(w->seeds, sig, p->challenge_size); /* to align it */
    return pqc_sw_differ(w->seeds, w->challenge, p->challenge_size) ? PQC_ERROR_SIGNATURE : PQC_OK;
}

/* ---- Algorithms 2 and 3 ---- */

static bool can_frame(const void *message, size_t size, const void *context, size_t context_size) {
    return (message || !size) && (context || !context_size) && context_size <= MAX_CONTEXT;
}

/* mu replaces tr at the start of `head`. */
static int represent(pqc_device *dev, uint8_t *head, const void *message, size_t size,
                     const void *context, size_t context_size) {
    head[LONG_SEED] = 0;
    head[LONG_SEED + 1] = context_size;
    pqc_sw_copy(head + LONG_SEED + 2, context, context_size);
    return pqc_sw_hash(dev, PQC_SHAKE256, head, PQC_MU_SIZE, head, LONG_SEED + 2 + context_size,
                       message, size);
}

int pqc_dsa_sign(pqc_device *dev, pqc_algorithm set, uint8_t *sig, const void *message,
                 size_t message_size, const void *context, size_t context_size, const uint8_t *sk,
                 const uint8_t *randomness) {
    if (!find(set) || !sk || !can_frame(message, message_size, context, context_size))
        return PQC_ERROR_ARGUMENT;
    uint8_t head[MAX_HEAD] __attribute__((aligned(4)));
    pqc_sw_copy(head, sk + TR_OFFSET, LONG_SEED);
    TRY(represent(dev, head, message, message_size, context, context_size));
    return pqc_dsa_sign_mu(dev, set, sig, head, sk, randomness);
}

int pqc_dsa_verify(pqc_device *dev, pqc_algorithm set, const uint8_t *sig, size_t sig_size,
                   const void *message, size_t message_size, const void *context,
                   size_t context_size, const uint8_t *pk) {
    const parameters *p = find(set);
    if (!p || !pk || !can_frame(message, message_size, context, context_size))
        return PQC_ERROR_ARGUMENT;
    uint8_t head[MAX_HEAD] __attribute__((aligned(4)));
    TRY(shake(dev, head, LONG_SEED, pk, p->public_size));
    TRY(represent(dev, head, message, message_size, context, context_size));
    return pqc_dsa_verify_mu(dev, set, sig, sig_size, head, pk);
}
