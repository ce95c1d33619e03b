/* The library's functions by name, on byte strings. soc/calls.py writes the requests. */
#pragma once

#include <pqc.h>

#define MAX_BUFFERS 6

/* The contents of its inputs follow it, each padded to whole words. */
typedef struct {
    char name[24];               /* empty after the last request */
    uint32_t choice;             /* a parameter set or a hash */
    uint32_t warm;               /* whether to time it with warm caches, in its best placement */
    uint32_t skew;               /* how far past a word's boundary each buffer starts */
    uint32_t outputs;            /* so many of the buffers come first, and start as zeros */
    uint32_t sizes[MAX_BUFFERS]; /* a buffer without bytes is NULL */
} request;

typedef int call(pqc_device *dev, const request *r, void *const *buffers);

/* NULL if this build has none of that name. */
call *find_call(const char *name);
