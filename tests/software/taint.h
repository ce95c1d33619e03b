/* To Valgrind, a secret is memory that was never written: it reports any branch or address that
 * depends on one. */
#pragma once

#include <valgrind/memcheck.h>

#define CLASSIFY(data, size) ((void)VALGRIND_MAKE_MEM_UNDEFINED(data, size))
#define DECLASSIFY(data, size) ((void)VALGRIND_MAKE_MEM_DEFINED(data, size))
