/* Around a program's main: the UART before it, and the end of a simulation after it. */

#include <generated/csr.h>
#include <irq.h>
#include <libbase/uart.h>
#include <pqc_cfu.h>
#include <stdio.h>

int __real_main(void);
int __wrap_main(void);

int __wrap_main(void) {
#ifdef CONFIG_CPU_HAS_INTERRUPT
    irq_setmask(0);
    irq_setie(1);
#endif
    pqc_cfu_enable();
    uart_init();
    int status = __real_main();
    if (status) printf("error: main returned %d\n", status);
#ifdef CSR_SIMULATOR_FINISH_ADDR
    uart_sync();
    while (!uart_txempty_read()) continue;
    simulator_finish_write(1);
    /* A CPU with no cache would hold the bus in its idle loop, so wait for that store. */
    (void)simulator_finish_read();
#endif
    return status;
}
