/* The life of a call: begin, launch, then polls or interrupts, and finish. */

#include "job.h"

/* The DMA and the interrupt handler see memory behind the compiler's back. */
static inline void barrier(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

int pqc_job_begin_drawing(pqc_device *dev, size_t size) {
    pqc_job *job = &dev->job;
    if (job->running) return PQC_ERROR_BUSY;

    /* The source may itself use the core, so it goes first. */
    bool failed = !dev->random || dev->random(dev->random_context, (void *)job->randomness, size);
    int error = failed ? PQC_ERROR_RANDOM : pqc_job_begin(dev);
    job->holds_randomness = true;
    if (error) pqc_job_forget(dev);
    return error;
}

static void fill_queue(pqc_device *dev) {
    pqc_job *job = &dev->job;
    size_t room = (1u << GET(PQC_CAPACITY_QUEUE_BITS, REG(dev, CAPACITY))) - REG(dev, QUEUE_LEVEL);
    size_t count = room < job->unqueued ? room : job->unqueued;
    const uint32_t *word = job->program;
    job->program += count;
    job->unqueued -= count;
    while (word != job->program) REG(dev, QUEUE) = *word++;
}

int pqc_job_launch(pqc_device *dev) {
    pqc_job *job = &dev->job;
    job->next->head = PQC_ACTION_END;
    job->running = true;
#if UINTPTR_MAX > UINT32_MAX
    if (dev->dma && (uintptr_t)job->next >> 32) job->error = PQC_ERROR_ARGUMENT;
    if (job->error) return PQC_OK; /* pqc_finish reports it */
#endif
    if (job->program) fill_queue(dev);
    if (dev->dma) {
        barrier();
        REG(dev, DMA_LIST) = (uintptr_t)job->steps;
    } else {
        job->next = job->resume = job->steps;
        job->served = true;
        job->received = 0;
        pqc_cpu_walk(dev);
    }
    return PQC_OK;
}

/* One poll. The driver's own errors end the call too. */
static bool has_ended(pqc_device *dev) {
    pqc_job *job = &dev->job;
    if (job->error) return true;
    if (job->unqueued) {
        fill_queue(dev);
    } else if (job->program && GET(PQC_STATUS_WANT, REG(dev, STATUS)) == PQC_WANT_INSTRUCTIONS) {
        job->error = PQC_ERROR_STARVED;
        return true;
    }
    if (!dev->dma) return pqc_cpu_walk(dev);

    uint32_t status = REG(dev, DMA_STATUS), error = GET(PQC_DMA_STATUS_ERROR, status);
    if (error) job->error = error == PQC_DMA_ERROR_BUS ? PQC_ERROR_BUS : PQC_ERROR_STARVED;
    return !(status & PQC_DMA_STATUS_BUSY);
}

static inline void silence(pqc_device *dev) {
    dev->job.on_done = NULL;
    REG(dev, NOTIFY) = 0;
}

int pqc_notify(pqc_device *dev, void (*on_done)(void *context), void *context) {
    if (!dev->job.running || !on_done) return PQC_ERROR_ARGUMENT;
    dev->job.context = context;
    barrier();
    dev->job.on_done = on_done;
    REG(dev, NOTIFY) = PQC_NOTIFY_ENABLE;
    return PQC_OK;
}

void pqc_interrupt(pqc_device *dev) {
    void (*on_done)(void *) = dev->job.on_done;
    if (on_done && !has_ended(dev)) return;
    silence(dev);
    if (on_done) on_done(dev->job.context);
}

void pqc_job_forget(pqc_device *dev) {
    pqc_job *job = &dev->job;
    if (job->on_done) silence(dev);
    if (job->holds_randomness)
        for (size_t n = 0; n < COUNT(job->randomness); n++)
            ((volatile uint32_t *)job->randomness)[n] = 0;
    job->program = NULL;
    job->unqueued = 0;
    job->error = PQC_OK;
    job->running = job->has_command = job->verifies = false;
    job->writes_memory = job->holds_randomness = job->uses_kept = false;
}

int pqc_finish(pqc_device *dev) {
    pqc_job *job = &dev->job;
    if (!job->running) return PQC_ERROR_ARGUMENT;
    silence(dev); /* from here on, an interrupt leaves the job alone */
    barrier();
    while (!has_ended(dev))
        if (!job->polls--) job->error = PQC_ERROR_TIMEOUT;
    barrier();

    int error = job->error;
    if (error)
        pqc_stop(dev, PQC_CONTROL_ABORT);
    else if (job->has_command)
        error = GET(PQC_STATUS_FAULT, REG(dev, STATUS));
    if (error) pqc_cpu_wipe(dev);
    if (!error && job->verifies && REG(dev, RESULT) != 1) error = PQC_ERROR_SIGNATURE;
    if (job->program) REG(dev, CONTROL) = PQC_CONTROL_FLUSH; /* it may have halted early */

    job->used_kept = job->uses_kept && (!error || error == PQC_ERROR_SIGNATURE);
    bool stale = job->writes_memory && dev->dma && dev->invalidate_cache;
    pqc_job_forget(dev);
    if (stale) dev->invalidate_cache();
    return error;
}

int pqc_job_run(pqc_device *dev) {
    pqc_job_launch(dev);
    return pqc_finish(dev);
}
