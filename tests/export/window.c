/* The exported driver on the machine that runs the tests, with plain memory for a core. */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "pqc.h"

int main(void) {
    uint32_t *core = calloc(2, PQC_WINDOW_OFFSET);
    pqc_device dev = PQC_DEVICE_AT(core);
    assert(pqc_init(&dev) == PQC_ERROR_DEVICE);
    core[PQC_REG_ID] = PQC_IDENTITY;
    core[PQC_REG_CAPACITY] = PQC_CAPACITY_WINDOW_WORDS;
    assert(pqc_init(&dev) == PQC_OK);

    char text[] = "on the stack, far above 4 GiB", copy[sizeof text];
    assert(pqc_window_write(&dev, 5, text, sizeof text) == PQC_OK);
    assert(!strcmp((char *)core + PQC_WINDOW_OFFSET + 5, text));
    assert(pqc_window_read(&dev, 5, copy, sizeof copy) == PQC_OK);
    assert(!strcmp(copy, text));

    dev.dma = true;
    if ((uintptr_t)copy > UINT32_MAX) {
        assert(pqc_window_read(&dev, 5, copy, sizeof copy) == PQC_ERROR_ARGUMENT);
        assert(!core[PQC_REG_DMA_LIST]);
    }
    return 0;
}
