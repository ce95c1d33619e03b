#include "falcon_ntt.h"

#include "transform.h"

#define FALCON_512 RING(falcon_512, FALCON_Q, 512, 9)
#define FALCON_1024 RING(falcon_1024, FALCON_Q, 1024, 10)

void pqc_ntt_512(uint16_t *d, const uint16_t *a) { transform(FALCON_512, false, d, a); }

void pqc_intt_512(uint16_t *d, const uint16_t *a) { transform(FALCON_512, true, d, a); }

void pqc_ntt_1024(uint16_t *d, const uint16_t *a) { transform(FALCON_1024, false, d, a); }

void pqc_intt_1024(uint16_t *d, const uint16_t *a) { transform(FALCON_1024, true, d, a); }
