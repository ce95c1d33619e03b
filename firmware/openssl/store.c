/* The URI of a slot's key, such as pqchw:slot=0: see provider-storemgmt(7). */

#include <openssl/crypto.h>
#include <openssl/store.h>

#include "params.h"
#include "slot_names.h"
#include "slots.h"

typedef struct {
    provider *provider;
    key *key; /* until it has been loaded */
    unsigned expected;
} store;

static bool parse(const provider *owner, const char *uri, unsigned *slot) {
    return slot_of_uri(uri, slot) ||
           FAIL(&owner->errors, ARGUMENT, "expected a URI like " SLOT_URI_PREFIX "0, not %s", uri);
}

/* It reads the slot here, since a caller may take a failed `load` for an object to skip. */
static void *open_slot(void *owner, const char *uri) {
    unsigned slot;
    store *self = parse(owner, uri, &slot) ? OPENSSL_zalloc(sizeof *self) : NULL;
    if (!self) return NULL;
    self->provider = owner;
    if ((self->key = slot_load(owner, slot))) return self;
    OPENSSL_free(self);
    return NULL;
}

static const OSSL_PARAM *settable_params(void *owner) {
    static const OSSL_PARAM known[] = {
        OSSL_PARAM_int(OSSL_STORE_PARAM_EXPECT, NULL),
        OSSL_PARAM_END,
    };
    return known;
}

static int set_params(void *data, const OSSL_PARAM params[]) {
    store *self = data;
    return get_number(ERRORS(self), params, OSSL_STORE_PARAM_EXPECT, &self->expected);
}

static int load(void *data, OSSL_CALLBACK *callback, void *argument,
                OSSL_PASSPHRASE_CALLBACK *passphrase, void *passphrase_argument) {
    store *self = data;
    key *found = self->key;
    if (!found) return 0;
    self->key = NULL;
    found->in_slot = self->expected != OSSL_STORE_INFO_PUBKEY;
    return hand_over(found->set, found, callback, argument);
}

static int at_end(void *self) { return !((store *)self)->key; }

static int close_slot(void *self) {
    key_free(((store *)self)->key);
    OPENSSL_free(self);
    return 1;
}

static int erase(void *owner, const char *uri, const OSSL_PARAM params[],
                 OSSL_PASSPHRASE_CALLBACK *passphrase, void *passphrase_argument) {
    unsigned slot;
    return parse(owner, uri, &slot) && slot_erase(owner, slot);
}

/* With no `export_object`, the key can go to no other provider. */
const OSSL_DISPATCH store_functions[] = {
    ENTRY(STORE_OPEN, store_open, open_slot),
    ENTRY(STORE_SETTABLE_CTX_PARAMS, store_settable_ctx_params, settable_params),
    ENTRY(STORE_SET_CTX_PARAMS, store_set_ctx_params, set_params),
    ENTRY(STORE_LOAD, store_load, load),
    ENTRY(STORE_EOF, store_eof, at_end),
    ENTRY(STORE_CLOSE, store_close, close_slot),
    ENTRY(STORE_DELETE, store_delete, erase),
    OSSL_DISPATCH_END,
};
