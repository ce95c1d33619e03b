#include "engine.h"
#include "transform.h"

#define KEM RING(kem, KEM_Q, PQC_N, 7)
#define DSA RING(dsa, DSA_Q, PQC_N, 8)

int pqc_sw_kem_ntt(pqc_device *dev, kem_poly *d, const kem_poly *a) {
    (void)dev;
    transform(KEM, false, d->c, a->c);
    return PQC_OK;
}

int pqc_sw_kem_intt(pqc_device *dev, kem_poly *d, const kem_poly *a) {
    (void)dev;
    transform(KEM, true, d->c, a->c);
    return PQC_OK;
}

int pqc_sw_dsa_ntt(pqc_device *dev, dsa_poly *d, const dsa_poly *a) {
    (void)dev;
    transform(DSA, false, d->c, a->c);
    return PQC_OK;
}

int pqc_sw_dsa_intt(pqc_device *dev, dsa_poly *d, const dsa_poly *a) {
    (void)dev;
    transform(DSA, true, d->c, a->c);
    return PQC_OK;
}
