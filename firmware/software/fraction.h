/* Modular products without the instructions.
 *
 * A constant w is kept as the binary fraction w / q. Multiplying by x and dropping the whole part
 * leaves (x w mod q) / q, and that times q is the reduced product, as in Plantard's "Efficient Word
 * Size Modular Arithmetic". The fraction must err upwards, and by less than 1 / q in the end. */
#pragma once

#include "poly.h"

#define SHORT_FRACTION(w, q) ((uint32_t)(((uint64_t)(w) << 32) / (q) + 1))

/* 32 bits of the fractional part of x times a fraction of 64 bits, rounded down. */
INLINE uint32_t fractional_part(uint32_t x, uint32_t high, uint32_t low) {
    return x * high + high_product(x, low);
}

/* For a modulus of 14 bits, and x below 2^32 / q. */
INLINE uint32_t short_times(uint32_t x, uint32_t fraction, uint32_t q) {
    return high_product(x * fraction, q);
}

/* For a modulus of 23 bits, and x from q to 32 q. The fraction is FRACTION_BIAS too large, which
 * times such an x makes up for the rounding. */
INLINE uint32_t long_times(uint32_t x, uint64_t fraction, uint32_t q) {
    return high_product(fractional_part(x, fraction >> 32, fraction), q);
}
