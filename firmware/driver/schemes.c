/* ML-KEM and ML-DSA. The CPU only checks lengths and frames the context. */

#include "job.h"

typedef struct {
    uint16_t offset, size;
} region;

/* The short secrets lie before `public`. `output` is the ciphertext or the signature. */
typedef struct {
    region seed, randomness, secret, public, private, output;
} layout;

#define REGION(set, name) {set##_##name##_OFFSET, set##_##name##_SIZE}
#define SHARED(set)                                                   \
    .seed = REGION(set, SEED), .randomness = REGION(set, RANDOMNESS), \
    .public = REGION(set, PUBLIC), .private = REGION(set, PRIVATE)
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

/* Only their addresses matter. */
static const uint8_t slots[PQC_MAX_KEY_SLOTS];

const uint8_t *pqc_slot(unsigned slot) { return slot < sizeof slots ? &slots[slot] : NULL; }

static inline uint32_t in_slot(unsigned slot) {
    return PUT(PQC_COMMAND_KEY_SOURCE, PQC_KEY_SLOT) | PUT(PQC_COMMAND_KEY_SLOT, slot);
}

void pqc_keep_key(pqc_device *dev, const uint8_t *pk) {
    dev->job.kept = pk;
    dev->job.uses_kept = dev->job.used_kept = false;
}

static inline void load(pqc_device *dev, const region *where, const uint8_t *data) {
    add_load(dev, where->offset, data, where->size);
}

/* These two return the command's fields for the key. A kept key is loaded like any other, since
 * the core decides whether it needs it. */
static inline uint32_t load_public(pqc_device *dev, const layout *at, const uint8_t *pk) {
    pqc_job *job = &dev->job;
    load(dev, &at->public, pk);
    job->uses_kept = pk == job->kept;
    return job->uses_kept && job->used_kept ? PUT(PQC_COMMAND_KEY_SOURCE, PQC_KEY_SAME) : 0;
}

static inline uint32_t load_private(pqc_device *dev, const layout *at, const uint8_t *sk) {
    uintptr_t slot = (uintptr_t)sk - (uintptr_t)slots;
    if (slot < sizeof slots) return in_slot(slot);
    load(dev, &at->private, sk);
    return 0;
}

/* Begins a call with the load of `bytes`, which are drawn if they are NULL. */
static inline int begin_with_random(pqc_device *dev, const region *where, const uint8_t *bytes) {
    TRY(bytes ? pqc_job_begin(dev) : pqc_job_begin_drawing(dev, where->size));
    load(dev, where, bytes ? bytes : (const uint8_t *)dev->job.randomness);
    return PQC_OK;
}

static inline void store(pqc_device *dev, const region *where, uint8_t *data) {
    add_store(dev, where->offset, data, where->size);
}

static inline void wipe_short_secrets(pqc_device *dev, const layout *at) {
    add_wipe(dev, 0, at->public.offset);
}

static inline void wipe_secrets(pqc_device *dev, const layout *at, bool from_slot) {
    wipe_short_secrets(dev, at);
    if (!from_slot) add_wipe(dev, at->private.offset, at->private.size);
}

static bool can_frame(const void *message, size_t size, const void *context, size_t context_size) {
    return is_buffer(message, size) && is_buffer(context, context_size) && context_size <= 255;
}

/* M' of FIPS 204, algorithm 2, line 10. */
static void frame(pqc_device *dev, const void *message, size_t size, const void *context,
                  size_t context_size) {
    uint8_t *prefix = dev->job.prefix;
    prefix[0] = 0;
    prefix[1] = context_size;
    add_send(dev, prefix, sizeof dev->job.prefix, false);
    if (context_size) add_send(dev, context, context_size, false);
    add_send(dev, message, size, true);
}

static int keygen(pqc_device *dev, pqc_algorithm set, const layout *at, uint8_t *pk, uint8_t *sk,
                  const uint8_t *seed) {
    if (!at || !pk || !sk) return PQC_ERROR_ARGUMENT;
    TRY(begin_with_random(dev, &at->seed, seed));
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
    return keygen(dev, set, dsa_layout(set), pk, sk, seed);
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
    if (!at || !sig || !sk || !can_frame(message, message_size, context, context_size))
        return PQC_ERROR_ARGUMENT;
    TRY(begin_with_random(dev, &at->randomness, randomness));
    uint32_t slot = load_private(dev, at, sk);
    add_keyed_start(dev, set, PQC_OPERATION_SIGN, slot);
    frame(dev, message, message_size, context, context_size);
    store(dev, &at->output, sig);
    wipe_secrets(dev, at, slot);
    return pqc_job_launch(dev);
}

int pqc_dsa_verify_start(pqc_device *dev, pqc_algorithm set, const uint8_t *sig, size_t sig_size,
                         const void *message, size_t message_size, const void *context,
                         size_t context_size, const uint8_t *pk) {
    const layout *at = dsa_layout(set);
    if (!at || !pk || !can_frame(message, message_size, context, context_size))
        return PQC_ERROR_ARGUMENT;
    if (!sig || sig_size != at->output.size) return PQC_ERROR_SIGNATURE;
    TRY(pqc_job_begin(dev));
    dev->job.verifies = true;
    load(dev, &at->output, sig);
    add_keyed_start(dev, set, PQC_OPERATION_VERIFY, load_public(dev, at, pk));
    frame(dev, message, message_size, context, context_size);
    return pqc_job_launch(dev);
}

static inline int wait(pqc_device *dev, int error) { return error ? error : pqc_finish(dev); }

int pqc_kem_keygen(pqc_device *dev, pqc_algorithm set, uint8_t *pk, uint8_t *sk,
                   const uint8_t *seed) {
    return wait(dev, pqc_kem_keygen_start(dev, set, pk, sk, seed));
}

int pqc_keygen_in_slot(pqc_device *dev, pqc_algorithm set, uint8_t *pk, unsigned slot,
                       const uint8_t *seed, bool lock) {
    const layout *at = kem_layout(set) ? kem_layout(set) : dsa_layout(set);
    if (!at || !pk || !pqc_slot(slot)) return PQC_ERROR_ARGUMENT;
    TRY(begin_with_random(dev, &at->seed, seed));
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
