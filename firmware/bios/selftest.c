/* Known answers, which were put in when the BIOS was built. */

#include <string.h>

#include "trial.h"

#define DIGEST_SIZE 32

/* The digest of one output, and then that of all so far. */
typedef struct {
    uint8_t latest[DIGEST_SIZE], all[DIGEST_SIZE];
} transcript;

static int record(transcript *log, const void *output, size_t size) {
    TRY(pqc_hash(&device, PQC_SHA3_256, log->latest, DIGEST_SIZE, output, size));
    return pqc_hash(&device, PQC_SHA3_256, log->all, DIGEST_SIZE, log, sizeof *log);
}

static int test_hash(const algorithm *function, transcript *log) {
    size_t size = function->output_size;
    TRY(pqc_hash(&device, function->id, work.output, size, work.pattern, sizeof work.pattern));
    return record(log, work.output, size);
}

static int refused(const algorithm *set, int error) {
    return error == PQC_ERROR_SIGNATURE ? PQC_OK : fail("%s: a bad signature passed", set->name);
}

static int test_scheme(const algorithm *set, transcript *log) {
    const operation *steps = operations_of(set), *last = &steps[OPERATIONS - 1];
    for (const operation *each = steps; each <= last; each++) TRY(each->run(set));
    TRY(record(log, work.public, set->public_size));
    TRY(record(log, work.private, set->private_size));
    TRY(record(log, work.output, set->output_size));
    if (set->family == KEM) {
        if (memcmp(work.secret, work.recovered, sizeof work.secret))
            return fail("%s: the secrets differ", set->name);
        TRY(record(log, work.secret, sizeof work.secret));
    }

    work.output[0] ^= 1;
    int error = last->run(set);
    if (set->family == KEM)
        return error ? error : record(log, work.recovered, sizeof work.recovered);
    return refused(set, error);
}

/* SLH-DSA's signatures take millions of cycles, and more memory than the BIOS has. */
static int test_keygen(const algorithm *set, transcript *log) {
    TRY(operations_of(set)->run(set));
    TRY(record(log, work.public, set->public_size));
    return record(log, work.private, set->private_size);
}

static int test_verify(const algorithm *set, const known_answer *known) {
    int error = verify_known(known, NULL);
    if (error == PQC_ERROR_SIGNATURE) return fail("%s: a good signature failed", set->name);
    TRY(error);
    return refused(set, verify_known(known, work.pattern));
}

static int test(const algorithm *each, const known_answer *known, const char **checks) {
    transcript log = {0};
    if (known->signature) {
        *checks = "verify, bad signature";
        return test_verify(each, known);
    } else if (each->family == HASH) {
        *checks = "digest";
        TRY(test_hash(each, &log));
    } else if (each->family == SLH_DSA) {
        *checks = "keygen";
        TRY(test_keygen(each, &log));
    } else {
        *checks = each->family == KEM ? "keygen, encaps, decaps, implicit rejection"
                                      : "keygen, sign, verify, bad signature";
        TRY(test_scheme(each, &log));
    }
    if (memcmp(known->digest, log.all, DIGEST_SIZE))
        return fail("%s: not the known answer", each->name);
    return PQC_OK;
}

static int selftest(int count, char **arguments) {
    (void)count, (void)arguments;
    prepare_trial();
    for (const algorithm *each = algorithms; each->name; each++) {
        if (!pqc_supports(&device, each->id)) continue;
        const known_answer *known = answer_of(each);
        const char *checks;
        if (known) {
            TRY(test(each, known, &checks));
            printf("%-11s ok: %s\n", each->name, checks);
        } else if (each->family == SLH_DSA) {
            printf("%-11s skipped: the core has no quick operation of it\n", each->name);
        } else {
            printf("%-11s skipped: the core lacks some of its operations\n", each->name);
        }
    }
    puts("Self-test passed");
    return PQC_OK;
}
COMMAND(pqc_selftest, selftest, 0, "Check the post-quantum core against known answers");
