/* Unrolling by the preprocessor, for indices that must be constants at any optimisation level. */

#ifndef PQC_UNROLL_H
#define PQC_UNROLL_H

#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))

/* X(first) X(first + 1) ... */
#define REPEAT_2(X, first) X(first) X((first) + 1)
#define REPEAT_4(X, first) REPEAT_2(X, first) REPEAT_2(X, (first) + 2)
#define REPEAT_5(X, first) REPEAT_4(X, first) X((first) + 4)
#define REPEAT_8(X, first) REPEAT_4(X, first) REPEAT_4(X, (first) + 4)

/* For a loop of a constant length whose indices are merely better as constants. */
#define UNROLLED _Pragma("GCC unroll 128")

/* GCC's first scheduling pass hoists loads until the registers spill, and its loop patterns call a
 * memcpy that LiteX builds for size, a byte at a time. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-schedule-insns", "no-tree-loop-distribute-patterns")
#endif

#endif
