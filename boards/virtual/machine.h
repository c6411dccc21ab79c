// The port's part of the `machine` module, included by extmod/modmachine.c.
#include "py/mphal.h"

static void mp_machine_idle(void) {
    board_receive(1);
}

NORETURN static void mp_machine_reset(void) {
    for (;;) {
        board_call(SERVICE_RESET, 0, 0, 0);
    }
}

static mp_int_t mp_machine_reset_cause(void) {
    return 0;
}
