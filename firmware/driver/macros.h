/* Shorthands for the driver and the BIOS commands. */
#pragma once

/* A value into a register's field, and out of it. */
#define PUT(mask, value) ((uint32_t)(value) << __builtin_ctz(mask))
#define GET(mask, word) (((word) & (mask)) >> __builtin_ctz(mask))

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* For a template, whose constant arguments leave each caller only the code that it needs. */
#ifdef PQC_SMALLEST /* where one shared copy matters more than speed */
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#define TRY(call)                  \
    do {                           \
        int error_ = (call);       \
        if (error_) return error_; \
    } while (0)
