/* ML-DSA from the message representative on, for callers that frame or hash the message. */
#pragma once

#include "pqc.h"

#define PQC_MU_SIZE 64

int pqc_dsa_sign_mu(pqc_device *dev, pqc_algorithm set, uint8_t *sig, const uint8_t *mu,
                    const uint8_t *sk, const uint8_t *randomness);
int pqc_dsa_verify_mu(pqc_device *dev, pqc_algorithm set, const uint8_t *sig, size_t sig_size,
                      const uint8_t *mu, const uint8_t *pk);
