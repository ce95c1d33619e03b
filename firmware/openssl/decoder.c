/* Reading a slot's file: see provider-decoder(7). It takes two steps, since OpenSSL's loader of
 * files turns PEM into bytes before it looks for a key in them.
 *
 * Each step is offered every file that a program reads. It returns 1 for one that is not ours. */

#include <openssl/core_object.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

#include "params.h"
#include "slot_names.h"
#include "slots.h"

static void *new_context(void *owner) { return owner; }

static void free_context(void *owner) {}

static int decode_pem(void *context, OSSL_CORE_BIO *stream, int selection, OSSL_CALLBACK *callback,
                      void *argument, OSSL_PASSPHRASE_CALLBACK *passphrase, void *unused) {
    const provider *owner = context;
    BIO *in = BIO_new_from_core_bio(owner->library, stream);
    if (!in) return 0;
    char *label = NULL, *header = NULL;
    unsigned char *body = NULL;
    long size = 0;
    ERR_set_mark();
    /* "Secure", since the block may be some other private key, which must then be wiped. */
    unsigned flags = PEM_FLAG_SECURE | PEM_FLAG_EAY_COMPATIBLE;
    int found = PEM_read_bio_ex(in, &label, &header, &body, &size, flags);
    ERR_pop_to_mark();
    BIO_free(in);
    if (!found) return 1;

    int type = OSSL_OBJECT_PKEY;
    const OSSL_PARAM object[] = {
        OSSL_PARAM_int(OSSL_OBJECT_PARAM_TYPE, &type),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_STRUCTURE, SLOT_FILE_STRUCTURE, 0),
        OSSL_PARAM_octet_string(OSSL_OBJECT_PARAM_DATA, body, size),
        OSSL_PARAM_END,
    };
    int goes_on = strcmp(label, SLOT_FILE_LABEL) || callback(object, argument);
    OPENSSL_secure_free(label);
    OPENSSL_secure_free(header);
    OPENSSL_secure_clear_free(body, size);
    return goes_on;
}

static size_t read_up_to(BIO *in, void *data, size_t room) {
    size_t size = 0, count;
    while (size < room && BIO_read_ex(in, (uint8_t *)data + size, room - size, &count))
        size += count;
    return size;
}

/* Returns its size, or 0 if it does not begin as ours do. */
static size_t read_file(const provider *owner, OSSL_CORE_BIO *stream, slot_file *file) {
    BIO *in = BIO_new_from_core_bio(owner->library, stream);
    size_t size = in ? read_up_to(in, file, SLOT_FILE_HEADER) : 0;
    size = is_slot_file(file, size) ? size + read_up_to(in, file->public, sizeof file->public) : 0;
    BIO_free(in);
    return size;
}

static key *load_named(provider *owner, const slot_file *file, size_t size) {
    if (file->version != SLOT_FILE_VERSION) {
        (void)FAIL(&owner->errors, KEY, "the slot's file has version %d, and not %d", file->version,
                   SLOT_FILE_VERSION);
        return NULL;
    }
    key *found = slot_load(owner, file->slot);
    if (!found) return NULL;
    if (slot_file_has_key(file, size, found->public, found->set->public_size)) return found;
    key_free(found);
    (void)FAIL(&owner->errors, SLOT, "slot %d does not hold the key of this file", file->slot);
    return NULL;
}

static int decode_key(void *context, OSSL_CORE_BIO *stream, int selection, OSSL_CALLBACK *callback,
                      void *argument, OSSL_PASSPHRASE_CALLBACK *passphrase, void *unused) {
    provider *owner = context;
    slot_file file;
    size_t size = read_file(owner, stream, &file), first = 0;
    if (!size) return 1;
    key *found = load_named(owner, &file, size);
    if (found) return hand_over(found->set, found, callback, argument);
    /* OpenSSL's loader of files drops a decoder's errors, unless a key manager's `load` fails. */
    while (!owner->offers[first]) first++;
    hand_over(&sets[first], NULL, callback, argument);
    return 0;
}

static int does_selection(void *owner, int selection) {
    return !selection || selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY;
}

/* OpenSSL calls it if a property query has ruled out this provider's key manager. */
static int refuse_export(void *context, const void *reference, size_t size, OSSL_CALLBACK *callback,
                         void *argument) {
    return FAIL(&((provider *)context)->errors, SLOT, "the private key cannot leave its slot");
}

const OSSL_DISPATCH pem_decoder_functions[] = {
    ENTRY(DECODER_NEWCTX, decoder_newctx, new_context),
    ENTRY(DECODER_FREECTX, decoder_freectx, free_context),
    ENTRY(DECODER_DECODE, decoder_decode, decode_pem),
    OSSL_DISPATCH_END,
};

const OSSL_DISPATCH key_decoder_functions[] = {
    ENTRY(DECODER_NEWCTX, decoder_newctx, new_context),
    ENTRY(DECODER_FREECTX, decoder_freectx, free_context),
    ENTRY(DECODER_DOES_SELECTION, decoder_does_selection, does_selection),
    ENTRY(DECODER_DECODE, decoder_decode, decode_key),
    ENTRY(DECODER_EXPORT_OBJECT, decoder_export_object, refuse_export),
    OSSL_DISPATCH_END,
};
