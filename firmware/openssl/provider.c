/* The provider's start and end, its settings, and what it offers. */

#include "provider.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/params.h>
#include <openssl/prov_ssl.h>
#include <stdlib.h>
#include <string.h>

#include "version.h"

#if !OPENSSL_VERSION_PREREQ(3, 5)
#error "The provider needs OpenSSL 3.5 or later."
#endif

#define OURS "provider=" PROVIDER_NAME

static const OSSL_ALGORITHM stores[] = {{PROVIDER_NAME, OURS, store_functions, NULL}, {0}};

static void append(OSSL_ALGORITHM *list, const char *names, const char *properties,
                   const OSSL_DISPATCH *functions) {
    while (list->algorithm_names) list++;
    *list = (OSSL_ALGORITHM){names, properties, functions, NULL};
}

/* A set that the core lacks stays with the other providers. With no core, the provider takes every
 * set, and fails at its use. If it did not load, OpenSSL would go on in software without a word. */
static void choose_sets(provider *self) {
    ERR_set_mark();
    pqc_device *core = device_acquire(&self->device);
    bool has[SET_COUNT];
    for (size_t n = 0; n < SET_COUNT; n++) has[n] = core && pqc_supports(core, sets[n].id);
    bool found = core && device_release(&self->device, PQC_OK, "", "");
    for (size_t n = 0; n < SET_COUNT; n++) self->offers[n] = has[n] || !found;
    ERR_pop_to_mark();
}

static void offer_sets(provider *self) {
    append(self->decoders, "DER", OURS ",input=pem", pem_decoder_functions);
    for (size_t n = 0; n < SET_COUNT; n++) {
        const char *names = sets[n].all_names;
        if (!self->offers[n]) continue;
        append(self->keys, names, OURS, key_functions[n]);
        if (sets[n].is_kem)
            append(self->kems, names, OURS, kem_functions);
        else
            append(self->signatures, names, OURS, signature_functions);
        append(self->encoders, names, OURS ",output=pem,structure=PrivateKeyInfo",
               encoder_functions);
        append(self->decoders, names, OURS ",input=der,structure=" SLOT_FILE_STRUCTURE,
               key_decoder_functions);
    }
}

static const OSSL_ALGORITHM *query_operation(void *context, int operation, int *no_store) {
    provider *self = context;
    *no_store = 0;
    switch (operation) {
    case OSSL_OP_KEYMGMT: return self->keys;
    case OSSL_OP_KEM: return self->kems;
    case OSSL_OP_SIGNATURE: return self->signatures;
    case OSSL_OP_ENCODER: return self->encoders;
    case OSSL_OP_DECODER: return self->decoders;
    case OSSL_OP_STORE: return stores;
    default: return NULL;
    }
}

/* libssl takes a signature scheme only from the provider whose keys it would use. It takes a group
 * from any, so the default provider's hybrids serve. They fetch their ML-KEM half as users do. */
static int get_capabilities(void *context, const char *capability, OSSL_CALLBACK *each,
                            void *data) {
    if (OPENSSL_strcasecmp(capability, "TLS-SIGALG")) return 1;
    for (const parameter_set *set = sets; set != sets + SET_COUNT; set++) {
        if (set->is_kem || !((provider *)context)->offers[set - sets]) continue;
        unsigned code = set->tls_code, bits = set->security_bits;
        int first = TLS1_3_VERSION, unlimited = 0, never = -1;
#define TEXT(name, text) \
    OSSL_PARAM_construct_utf8_string(OSSL_CAPABILITY_TLS_SIGALG_##name, (char *)text, 0)
        const OSSL_PARAM description[] = {
            TEXT(IANA_NAME, set->tls_name),
            TEXT(NAME, set->name),
            TEXT(OID, set->oid),
            OSSL_PARAM_uint(OSSL_CAPABILITY_TLS_SIGALG_CODE_POINT, &code),
            OSSL_PARAM_uint(OSSL_CAPABILITY_TLS_SIGALG_SECURITY_BITS, &bits),
            OSSL_PARAM_int(OSSL_CAPABILITY_TLS_SIGALG_MIN_TLS, &first),
            OSSL_PARAM_int(OSSL_CAPABILITY_TLS_SIGALG_MAX_TLS, &unlimited),
            OSSL_PARAM_int(OSSL_CAPABILITY_TLS_SIGALG_MIN_DTLS, &never),
            OSSL_PARAM_int(OSSL_CAPABILITY_TLS_SIGALG_MAX_DTLS, &never),
            OSSL_PARAM_END,
        };
        if (!each(description, data)) return 0;
    }
    return 1;
}

static const OSSL_PARAM *gettable_params(void *context) {
    static const OSSL_PARAM known[] = {
        OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_NAME, NULL, 0),
        OSSL_PARAM_utf8_ptr(OSSL_PROV_PARAM_VERSION, NULL, 0),
        OSSL_PARAM_int(OSSL_PROV_PARAM_STATUS, NULL),
        OSSL_PARAM_END,
    };
    return known;
}

static bool is_reachable(provider *self) {
    return device_acquire(&self->device) && device_release(&self->device, PQC_OK, "", "");
}

static int get_params(void *context, OSSL_PARAM params[]) {
    OSSL_PARAM *name = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_NAME);
    OSSL_PARAM *version = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_VERSION);
    OSSL_PARAM *status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);
    return (!name || OSSL_PARAM_set_utf8_ptr(name, "pqc-hw")) &&
           (!version || OSSL_PARAM_set_utf8_ptr(version, PQC_HW_VERSION)) &&
           (!status || OSSL_PARAM_set_int(status, is_reachable(context)));
}

static const OSSL_ITEM *get_reason_strings(void *context) { return reason_texts; }

static void teardown(void *context) {
    provider *self = context;
    device_close(&self->device);
    OSSL_LIB_CTX_free(self->library);
    OPENSSL_clear_free(self, sizeof *self);
}

static const OSSL_DISPATCH provider_functions[] = {
    ENTRY(PROVIDER_QUERY_OPERATION, provider_query_operation, query_operation),
    ENTRY(PROVIDER_GET_CAPABILITIES, provider_get_capabilities, get_capabilities),
    ENTRY(PROVIDER_GETTABLE_PARAMS, provider_gettable_params, gettable_params),
    ENTRY(PROVIDER_GET_PARAMS, provider_get_params, get_params),
    ENTRY(PROVIDER_GET_REASON_STRINGS, provider_get_reason_strings, get_reason_strings),
    ENTRY(PROVIDER_TEARDOWN, provider_teardown, teardown),
    OSSL_DISPATCH_END,
};

static const OSSL_DISPATCH *find(const OSSL_DISPATCH *functions, int id) {
    while (functions->function_id && functions->function_id != id) functions++;
    return functions;
}

/* The environment's, unless the program is set-uid, or else that of the configuration file. */
static const char *setting(const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core,
                           const char *name, const char *variable) {
    const char *value = secure_getenv(variable);
    if (value && *value) return value;
    OSSL_PARAM request[] = {OSSL_PARAM_utf8_ptr(name, &value, 0), OSSL_PARAM_END};
    value = NULL;
    OSSL_FUNC_core_get_params(find(core, OSSL_FUNC_CORE_GET_PARAMS))(handle, request);
    return value ? value : "";
}

static bool start(provider *self, const OSSL_CORE_HANDLE *handle, const OSSL_DISPATCH *core) {
    self->errors = (error_queue){
        handle,
        OSSL_FUNC_core_new_error(find(core, OSSL_FUNC_CORE_NEW_ERROR)),
        OSSL_FUNC_core_set_error_debug(find(core, OSSL_FUNC_CORE_SET_ERROR_DEBUG)),
        OSSL_FUNC_core_vset_error(find(core, OSSL_FUNC_CORE_VSET_ERROR)),
    };
    const char *path = setting(handle, core, "device", "PQC_HW_DEVICE");
    const char *log = setting(handle, core, "log", "PQC_HW_LOG");
    if (!device_init(&self->device, &self->errors, path, *log && strcmp(log, "0"))) return false;
    choose_sets(self);
    offer_sets(self);
    return (self->library = OSSL_LIB_CTX_new_child(handle, core));
}

__attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE *handle,
                                                              const OSSL_DISPATCH *core,
                                                              const OSSL_DISPATCH **functions,
                                                              void **context) {
    provider *self = OPENSSL_zalloc(sizeof *self);
    if (!self) return 0;
    if (!start(self, handle, core)) {
        teardown(self);
        return 0;
    }
    *functions = provider_functions;
    *context = self;
    return 1;
}
