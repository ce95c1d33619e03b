/* A generator of randomness, on pqc_hash. */

#include "macros.h"
#include "pqc.h"

#define SEED_SIZE 32
#define DRAW_SIZE 64

/* SHAKE256 of the state is the next state, and then the output. */
static int generate(void *context, uint8_t *out, size_t size) {
    pqc_generator *generator = context;
    uint8_t block[sizeof generator->state + DRAW_SIZE] __attribute__((aligned(4)));
    int error = PQC_OK;
    while (size) {
        error = pqc_hash(generator->dev, PQC_SHAKE256, block, sizeof block, generator->state,
                         sizeof generator->state);
        if (error) break;
        size_t n = 0;
        for (; n < sizeof generator->state; n++) generator->state[n] = block[n];
        for (; n < sizeof block && size; size--) *out++ = block[n++];
    }
    pqc_wipe(block, sizeof block);
    return error;
}

int pqc_generator_seed(pqc_device *dev, pqc_generator *generator, const void *seed, size_t size) {
    if (!generator || size < SEED_SIZE) return PQC_ERROR_ARGUMENT;
    TRY(pqc_hash(dev, PQC_SHAKE256, generator->state, sizeof generator->state, seed, size));
    generator->dev = dev;
    dev->random = generate;
    dev->random_context = generator;
    return PQC_OK;
}
