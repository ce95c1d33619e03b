/* Three words of random bits as four groups of three bytes, as the unit's samplers take them. */
#pragma once

#include "poly.h"

/* The byte at which group n starts, and the two words that hold it. */
#define WINDOW(words, n) 3 * (n) % 4, (words)[3 * (n) / 4], (words)[(3 * (n) + 2) / 4]

/* Its top byte is of no use. */
INLINE uint32_t window(unsigned byte, uint32_t low, uint32_t high) {
    return byte < 2 ? low >> 8 * byte : low >> 8 * byte | high << (32 - 8 * byte);
}
