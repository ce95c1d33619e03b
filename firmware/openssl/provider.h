/* One loaded provider, and the tables by which OpenSSL calls it. */
#pragma once

#include "device.h"
#include "sets.h"
#include "slot_names.h"

typedef struct {
    error_queue errors;
    OSSL_LIB_CTX *library; /* has the application's other providers too */
    device device;
    bool offers[SET_COUNT];
    /* Those of the offered sets, and an end. */
    OSSL_ALGORITHM keys[SET_COUNT + 1], kems[SET_COUNT + 1], signatures[SET_COUNT + 1];
    OSSL_ALGORITHM encoders[SET_COUNT + 1], decoders[SET_COUNT + 2];
} provider;

/* An entry of a table. A function of the wrong type does not compile. */
#define ENTRY(NAME, name, function) \
    {OSSL_FUNC_##NAME, (void (*)(void))_Generic(function, OSSL_FUNC_##name##_fn *: function)}

extern const OSSL_DISPATCH *const key_functions[SET_COUNT];
extern const OSSL_DISPATCH kem_functions[], signature_functions[], store_functions[];
extern const OSSL_DISPATCH encoder_functions[], pem_decoder_functions[], key_decoder_functions[];
