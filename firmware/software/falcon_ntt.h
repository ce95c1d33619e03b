/* The NTTs of Falcon's ring, modulo 12289 and X^512 + 1 or X^1024 + 1.
 *
 * Coefficients are from 0 to 12288, in arrays that are aligned to 4 bytes; `d` may be `a`. Entry i
 * of a transform is the polynomial's value at g^(2 r + 1), where r is i with its bits reversed, and
 * g is 49 for degree 512 and 7 for 1024. */
#pragma once

#include <stdint.h>

void pqc_ntt_512(uint16_t *d, const uint16_t *a);
void pqc_intt_512(uint16_t *d, const uint16_t *a);
void pqc_ntt_1024(uint16_t *d, const uint16_t *a);
void pqc_intt_1024(uint16_t *d, const uint16_t *a);
