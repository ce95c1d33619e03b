/* SHA-3 and SHAKE. */

#include "job.h"

static bool gives(pqc_algorithm function, size_t size) {
    switch (function) {
#define HASH(hash, digest_size, name) \
    case hash: return digest_size == 0 || size == digest_size;
        PQC_EACH_HASH(HASH)
    default: return false;
    }
}

int pqc_hash(pqc_device *dev, pqc_algorithm function, void *out, size_t out_size, const void *in,
             size_t in_size) {
    if (!gives(function, out_size) || !is_buffer(out, out_size) || !is_buffer(in, in_size))
        return PQC_ERROR_ARGUMENT;
    TRY(pqc_job_begin(dev));
    REG(dev, ARGUMENT) = out_size;
    add_start(dev, function, PQC_OPERATION_RUN);
    add_send(dev, in, in_size, true);
    add_receive(dev, out, out_size);
    return pqc_job_run(dev);
}
