/* Writing a private key as PEM: see provider-encoder(7). */

#include <openssl/encoder.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#include "macros.h"
#include "params.h"
#include "slot_names.h"

#define OTHERS "provider!=" PROVIDER_NAME

static const OSSL_PARAM known[] = {
    OSSL_PARAM_utf8_string(OSSL_ENCODER_PARAM_CIPHER, NULL, 0), /* first: see `write_slot` */
    OSSL_PARAM_utf8_string(OSSL_ENCODER_PARAM_PROPERTIES, NULL, 0),
    OSSL_PARAM_utf8_string("output_formats", NULL, 0), /* of OpenSSL 4.0 */
    OSSL_PARAM_END,
};

typedef struct {
    provider *provider;
    char *values[COUNT(known) - 1];
} encoder;

static void *new_context(void *owner) {
    encoder *self = OPENSSL_zalloc(sizeof *self);
    if (self) self->provider = owner;
    return self;
}

static void free_context(void *data) {
    encoder *self = data;
    for (size_t n = 0; self && n < COUNT(self->values); n++) OPENSSL_free(self->values[n]);
    OPENSSL_free(self);
}

static const OSSL_PARAM *settable_params(void *owner) { return known; }

static int set_params(void *data, const OSSL_PARAM params[]) {
    encoder *self = data;
    for (size_t n = 0; n < COUNT(self->values); n++) {
        const OSSL_PARAM *param = OSSL_PARAM_locate_const(params, known[n].key);
        if (!param) continue;
        OPENSSL_free(self->values[n]);
        self->values[n] = NULL;
        if (param->data && !OSSL_PARAM_get_utf8_string(param, &self->values[n], 0)) return 0;
    }
    return 1;
}

static int does_selection(void *owner, int selection) {
    return selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY;
}

static bool write_slot(const encoder *self, BIO *out, const key *written) {
    if (self->values[0])
        return FAIL(ERRORS(self), ARGUMENT, "a password cannot protect the key in slot %u",
                    written->slot);
    slot_file file = {SLOT_FILE_MAGIC, SLOT_FILE_VERSION, written->slot, {0}};
    memcpy(file.public, written->public, written->set->public_size);
    long size = SLOT_FILE_HEADER + written->set->public_size;
    return PEM_write_bio(out, SLOT_FILE_LABEL, "", (unsigned char *)&file, size) > 0;
}

static EVP_PKEY *in_other_provider(const key *given) {
    OSSL_PARAM parts[KEY_PARTS_ROOM];
    EVP_PKEY *copy = NULL;
    EVP_PKEY_CTX *maker =
        EVP_PKEY_CTX_new_from_name(given->provider->library, given->set->name, OTHERS);
    list_parts(given, OSSL_KEYMGMT_SELECT_KEYPAIR, parts);
    if (maker && EVP_PKEY_fromdata_init(maker) > 0)
        EVP_PKEY_fromdata(maker, &copy, EVP_PKEY_KEYPAIR, parts);
    EVP_PKEY_CTX_free(maker);
    return copy;
}

/* OpenSSL tries no second encoder, so this one must pass on the keys that are in memory. */
static bool write_pkcs8(const encoder *self, BIO *out, const key *written, int selection,
                        OSSL_PASSPHRASE_CALLBACK *passphrase, void *argument) {
    OSSL_PARAM params[COUNT(known)] = {0}, *next = params;
    for (size_t n = 0; n < COUNT(self->values); n++)
        if (self->values[n])
            *next++ = OSSL_PARAM_construct_utf8_string(known[n].key, self->values[n], 0);
    EVP_PKEY *copy = in_other_provider(written);
    if (!copy) return false;
    OSSL_ENCODER_CTX *other =
        OSSL_ENCODER_CTX_new_for_pkey(copy, selection, "PEM", "PrivateKeyInfo", OTHERS);
    bool done = other && OSSL_ENCODER_CTX_set_params(other, params) &&
                OSSL_ENCODER_CTX_set_passphrase_cb(other, passphrase, argument) &&
                OSSL_ENCODER_to_bio(other, out);
    OSSL_ENCODER_CTX_free(other);
    EVP_PKEY_free(copy);
    return done;
}

static int encode(void *data, OSSL_CORE_BIO *stream, const void *object,
                  const OSSL_PARAM abstract[], int selection, OSSL_PASSPHRASE_CALLBACK *passphrase,
                  void *argument) {
    const encoder *self = data;
    const key *written = object;
    if (!written || !has_private(written)) return FAIL(ERRORS(self), KEY, "it has no private key");
    BIO *out = BIO_new_from_core_bio(self->provider->library, stream);
    bool done = out && (written->in_slot
                            ? write_slot(self, out, written)
                            : write_pkcs8(self, out, written, selection, passphrase, argument));
    BIO_free(out);
    return done;
}

/* With no `import_object`, it is given only this provider's keys. */
const OSSL_DISPATCH encoder_functions[] = {
    ENTRY(ENCODER_NEWCTX, encoder_newctx, new_context),
    ENTRY(ENCODER_FREECTX, encoder_freectx, free_context),
    ENTRY(ENCODER_SET_CTX_PARAMS, encoder_set_ctx_params, set_params),
    ENTRY(ENCODER_SETTABLE_CTX_PARAMS, encoder_settable_ctx_params, settable_params),
    ENTRY(ENCODER_DOES_SELECTION, encoder_does_selection, does_selection),
    ENTRY(ENCODER_ENCODE, encoder_encode, encode),
    OSSL_DISPATCH_END,
};
