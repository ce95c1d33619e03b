/* Known answers, which the model computed when the BIOS was built. */

#include <string.h>

#include "trial.h"

#define DIGEST_SIZE 32

static const struct {
    pqc_algorithm id;
    char digest[DIGEST_SIZE + 1];
} answers[] = {
#include <pqc_known_answers.h>
};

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

static int test_scheme(const algorithm *set, transcript *log) {
    const operation *steps = operations[set->family], *last = &steps[OPERATIONS - 1];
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
    return error == PQC_ERROR_SIGNATURE ? PQC_OK : fail("%s: a bad signature passed", set->name);
}

static const char *known_answer(const algorithm *tested) {
    for (size_t n = 0; n < COUNT(answers); n++)
        if (answers[n].id == tested->id) return answers[n].digest;
    return NULL;
}

static int selftest(int count, char **arguments) {
    static const char *const checks[] = {
        [KEM] = "keygen, encaps, decaps, implicit rejection",
        [DSA] = "keygen, sign, verify, bad signature",
        [HASH] = "digest",
    };
    (void)count, (void)arguments;
    prepare_trial();
    for (const algorithm *each = algorithms; each->name; each++) {
        if (!pqc_supports(&device, each->id)) continue;
        const char *answer = known_answer(each);
        if (!answer) {
            printf("%-11s skipped: the core lacks some of its operations\n", each->name);
            continue;
        }
        transcript log = {0};
        TRY(each->family == HASH ? test_hash(each, &log) : test_scheme(each, &log));
        if (memcmp(answer, log.all, DIGEST_SIZE))
            return fail("%s: not the known answer", each->name);
        printf("%-11s ok: %s\n", each->name, checks[each->family]);
    }
    puts("Self-test passed");
    return PQC_OK;
}
COMMAND(pqc_selftest, selftest, 0, "Check the post-quantum core against known answers");
