/* ML-KEM and ML-DSA, and the way to the other signatures. The CPU only checks lengths and frames
 * the context. */

#include "schemes.h"

#define KEM(set, lower, name) \
    {SHARED(set), .secret = REGION(set, SECRET), .output = REGION(set, CIPHERTEXT)},
#define DSA(set, lower, name) {SHARED(set), .output = REGION(set, SIGNATURE)},

/* A family's parameter sets have consecutive numbers. */
static const layout kems[] = {PQC_EACH_KEM(KEM)}, dsas[] = {PQC_EACH_DSA(DSA)};

static inline const layout *kem_layout(pqc_algorithm set) {
    size_t index = set - PQC_ML_KEM_512;
    return index < COUNT(kems) ? &kems[index] : NULL;
}

static inline const layout *dsa_layout(pqc_algorithm set) {
    size_t index = set - PQC_ML_DSA_44;
    return index < COUNT(dsas) ? &dsas[index] : NULL;
}

static inline const layout *signer_layout(pqc_algorithm set) {
    return dsa_layout(set) ? dsa_layout(set) : pqc_slh_layout(set);
}

const uint8_t pqc_slots[PQC_MAX_KEY_SLOTS] = {0};

const uint8_t *pqc_slot(unsigned slot) { return slot < sizeof pqc_slots ? &pqc_slots[slot] : NULL; }

void pqc_keep_key(pqc_device *dev, const uint8_t *pk) {
    dev->job.kept = pk;
    dev->job.uses_kept = dev->job.used_kept = false;
}

/* Returns the command's fields for the key. A kept key is loaded like any other, since the core
 * decides whether it needs it. */
static inline uint32_t load_public(pqc_device *dev, const layout *at, const uint8_t *pk) {
    pqc_job *job = &dev->job;
    load(dev, &at->public, pk);
    job->uses_kept = pk == job->kept;
    return job->uses_kept && job->used_kept ? PUT(PQC_COMMAND_KEY_SOURCE, PQC_KEY_SAME) : 0;
}

static inline void store(pqc_device *dev, const region *where, uint8_t *data) {
    add_store(dev, where->offset, data, where->size);
}

/* Begins a key generation. */
static inline int begin_with_seed(pqc_device *dev, pqc_algorithm set, const layout *at,
                                  const uint8_t *seed) {
    TRY(begin_with_random(dev, &at->seed, seed));
    if (set >= PQC_SLH_DSA_SHAKE_128S) pqc_slh_allow_time(dev, set);
    return PQC_OK;
}

static int keygen(pqc_device *dev, pqc_algorithm set, const layout *at, uint8_t *pk, uint8_t *sk,
                  const uint8_t *seed) {
    if (!at || !pk || !sk) return PQC_ERROR_ARGUMENT;
    TRY(begin_with_seed(dev, set, at, seed));
    add_start(dev, set, PQC_OPERATION_KEYGEN);
    store(dev, &at->public, pk);
    store(dev, &at->private, sk);
    wipe_secrets(dev, at, false);
    return pqc_job_launch(dev);
}

int pqc_kem_keygen_start(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                         const uint8_t *seed) {
    return keygen(dev, set, kem_layout(set), pk, sk, seed);
}

int pqc_dsa_keygen_start(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                         const uint8_t *seed) {
    return keygen(dev, set, signer_layout(set), pk, sk, seed);
}

int pqc_kem_encaps_start(pqc_device *dev, pqc_algorithm set, uint8_t *ct, uint8_t *secret,
                         const uint8_t *pk, const uint8_t *randomness) {
    const layout *at = kem_layout(set);
    if (!at || !ct || !secret || !pk) return PQC_ERROR_ARGUMENT;
    TRY(begin_with_random(dev, &at->randomness, randomness));
    add_keyed_start(dev, set, PQC_OPERATION_ENCAPS, load_public(dev, at, pk));
    store(dev, &at->output, ct);
    store(dev, &at->secret, secret);
    wipe_short_secrets(dev, at);
    return pqc_job_launch(dev);
}

int pqc_kem_decaps_start(pqc_device *dev, pqc_algorithm set, uint8_t *secret, const uint8_t *ct,
                         const uint8_t *sk) {
    const layout *at = kem_layout(set);
    if (!at || !secret || !ct || !sk) return PQC_ERROR_ARGUMENT;
    TRY(pqc_job_begin(dev));
    uint32_t slot = load_private(dev, at, sk);
    load(dev, &at->output, ct);
    add_keyed_start(dev, set, PQC_OPERATION_DECAPS, slot);
    store(dev, &at->secret, secret);
    wipe_secrets(dev, at, slot);
    return pqc_job_launch(dev);
}

int pqc_dsa_sign_start(pqc_device *dev, pqc_algorithm set, uint8_t *sig, const void *message,
                       size_t message_size, const void *context, size_t context_size,
                       const uint8_t *sk, const uint8_t *randomness) {
    const layout *at = dsa_layout(set);
    const text text = {message, context, message_size, context_size};
    if (!sig || !sk || !can_frame(&text)) return PQC_ERROR_ARGUMENT;
    if (!at) return pqc_slh_sign(dev, set, sig, &text, sk, randomness);
    TRY(begin_with_random(dev, &at->randomness, randomness));
    uint32_t slot = load_private(dev, at, sk);
    add_keyed_start(dev, set, PQC_OPERATION_SIGN, slot);
    frame(dev, &text);
    store(dev, &at->output, sig);
    wipe_secrets(dev, at, slot);
    return pqc_job_launch(dev);
}

int pqc_dsa_verify_start(pqc_device *dev, pqc_algorithm set, const uint8_t *sig, size_t sig_size,
                         const void *message, size_t message_size, const void *context,
                         size_t context_size, const uint8_t *pk) {
    const layout *at = dsa_layout(set);
    const text text = {message, context, message_size, context_size};
    if (!pk || !can_frame(&text)) return PQC_ERROR_ARGUMENT;
    if (set >= PQC_FALCON_512) return pqc_falcon_verify(dev, set, sig, sig_size, &text, pk);
    if (!at) return pqc_slh_verify(dev, set, sig, sig_size, &text, pk);
    if (!sig || sig_size != at->output.size) return PQC_ERROR_SIGNATURE;
    TRY(pqc_job_begin(dev));
    dev->job.verifies = true;
    load(dev, &at->output, sig);
    add_keyed_start(dev, set, PQC_OPERATION_VERIFY, load_public(dev, at, pk));
    frame(dev, &text);
    return pqc_job_launch(dev);
}

static inline int wait(pqc_device *dev, int error) { return error ? error : pqc_finish(dev); }

int pqc_kem_keygen(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                   const uint8_t *seed) {
    return wait(dev, pqc_kem_keygen_start(dev, set, pk, sk, seed));
}

int pqc_keygen_in_slot(pqc_device *dev, pqc_algorithm set, uint8_t *pk, unsigned slot,
                       const uint8_t *seed, bool lock) {
    const layout *at = kem_layout(set) ? kem_layout(set) : signer_layout(set);
    if (!at || !pk || !pqc_slot(slot)) return PQC_ERROR_ARGUMENT;
    TRY(begin_with_seed(dev, set, at, seed));
    add_keyed_start(dev, set, PQC_OPERATION_KEYGEN, in_slot(slot) | PUT(PQC_COMMAND_LOCK, lock));
    store(dev, &at->public, pk);
    wipe_short_secrets(dev, at);
    return pqc_job_run(dev);
}

int pqc_kem_encaps(pqc_device *dev, pqc_algorithm set, uint8_t *ct, uint8_t *secret,
                   const uint8_t *pk, const uint8_t *randomness) {
    return wait(dev, pqc_kem_encaps_start(dev, set, ct, secret, pk, randomness));
}

int pqc_kem_decaps(pqc_device *dev, pqc_algorithm set, uint8_t *secret, const uint8_t *ct,
                   const uint8_t *sk) {
    return wait(dev, pqc_kem_decaps_start(dev, set, secret, ct, sk));
}

int pqc_dsa_keygen(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                   const uint8_t *seed) {
    return wait(dev, pqc_dsa_keygen_start(dev, set, pk, sk, seed));
}

int pqc_dsa_sign(pqc_device *dev, pqc_algorithm set, uint8_t *sig, const void *message,
                 size_t message_size, const void *context, size_t context_size, const uint8_t *sk,
                 const uint8_t *randomness) {
    return wait(dev, pqc_dsa_sign_start(dev, set, sig, message, message_size, context,
                                        context_size, sk, randomness));
}

int pqc_dsa_verify(pqc_device *dev, pqc_algorithm set, const uint8_t *sig, size_t sig_size,
                   const void *message, size_t message_size, const void *context,
                   size_t context_size, const uint8_t *pk) {
    return wait(dev, pqc_dsa_verify_start(dev, set, sig, sig_size, message, message_size, context,
                                          context_size, pk));
}
