/* The costly steps as calls of the core's driver. The CPU keeps the sums, rounding and packing. */

#include "engine.h"

static uint32_t code(pqc_algorithm function) {
    return function == PQC_SHA3_256   ? PQC_FUNCTION_SHA3_256
           : function == PQC_SHA3_512 ? PQC_FUNCTION_SHA3_512
                                      : PQC_FUNCTION_SHAKE256;
}

/* As a program, since the core would scrub itself between a built-in hash and the next step. */
int pqc_sw_hash(pqc_device *dev, pqc_algorithm function, void *out, size_t out_size,
                const void *head, size_t head_size, const void *body, size_t body_size) {
    static const word zeros[MAX_HEAD / sizeof(word)];
    uint32_t program[5], *next = program;
    *next++ = PQC_OP_HASH(code(function));
    if (head_size) {
        TRY(pqc_window_write(dev, 0, head, head_size));
        *next++ = PQC_OP_ABSORB(0, head_size);
    }
    *next++ = PQC_OP_ABSORBS(0);
    *next++ = PQC_OP_EMIT(PQC_IN_REGISTER(1));
    *next++ = PQC_OP_HALT(0);
    int error = pqc_run(dev, program, next - program, out_size, out, out_size, body, body_size);
    int wiping = head_size ? pqc_window_write(dev, 0, zeros, head_size) : PQC_OK;
    return error ? error : wiping;
}

int pqc_sw_kem_sample(pqc_device *dev, unsigned filter, kem_poly *d, const void *seed,
                      size_t seed_size, uint16_t nonce) {
    return pqc_sample(dev, filter, d, seed, seed_size, nonce);
}

int pqc_sw_dsa_sample(pqc_device *dev, unsigned filter, dsa_poly *d, const void *seed,
                      size_t seed_size, uint16_t nonce) {
    return pqc_sample(dev, filter, d, seed, seed_size, nonce);
}

int pqc_sw_kem_uniform(pqc_device *dev, kem_poly *d, const void *seed, size_t seed_size,
                       uint16_t nonce) {
    return pqc_sample(dev, PQC_FILTER_UR12, d, seed, seed_size, nonce);
}

int pqc_sw_dsa_uniform(pqc_device *dev, dsa_poly *d, const void *seed, size_t seed_size,
                       uint16_t nonce) {
    return pqc_sample(dev, PQC_FILTER_UR23, d, seed, seed_size, nonce);
}

int pqc_sw_kem_ntt(pqc_device *dev, kem_poly *d, const kem_poly *a) {
    return pqc_ntt(dev, PQC_Q_3329, d, a);
}

int pqc_sw_kem_intt(pqc_device *dev, kem_poly *d, const kem_poly *a) {
    return pqc_intt(dev, PQC_Q_3329, d, a);
}

int pqc_sw_dsa_ntt(pqc_device *dev, dsa_poly *d, const dsa_poly *a) {
    return pqc_ntt(dev, PQC_Q_8380417, d, a);
}

int pqc_sw_dsa_intt(pqc_device *dev, dsa_poly *d, const dsa_poly *a) {
    return pqc_intt(dev, PQC_Q_8380417, d, a);
}

int pqc_sw_kem_dot(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                   size_t count) {
    return pqc_poly_dot(dev, PQC_Q_3329, d, a, b, count, sizeof *a, false);
}

int pqc_sw_dsa_dot(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                   size_t count) {
    return pqc_poly_dot(dev, PQC_Q_8380417, d, a, b, count, sizeof *a, false);
}

int pqc_sw_kem_multiply(pqc_device *dev, kem_poly *d, const kem_poly *a, const kem_poly *b,
                        size_t count) {
    return pqc_poly_dot(dev, PQC_Q_3329, d, a, b, count, sizeof *a, true);
}

int pqc_sw_dsa_multiply(pqc_device *dev, dsa_poly *d, const dsa_poly *a, const dsa_poly *b,
                        size_t count) {
    return pqc_poly_dot(dev, PQC_Q_8380417, d, a, b, count, sizeof *a, true);
}
