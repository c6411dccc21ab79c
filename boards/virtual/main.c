// Start-up, in the order of the real ports: mount, boot.py, main.py, REPL, and again on a soft reset.
#include "py/cstack.h"
#include "py/gc.h"
#include "py/mphal.h"
#include "py/runtime.h"
#include "shared/readline/readline.h"
#include "shared/runtime/gchelper.h"
#include "shared/runtime/pyexec.h"

extern char board_stack_limit[], board_stack_top[];
static char heap[BOARD_HEAP_BYTES] __attribute__((aligned(4096)));

static void run_until_soft_reset(void) {
    int status = pyexec_file_if_exists("boot.py");
    if (status && !(status & PYEXEC_FORCED_EXIT) && pyexec_mode_kind == PYEXEC_MODE_FRIENDLY_REPL) {
        status = pyexec_file_if_exists("main.py");
    }
    for (bool done = status & PYEXEC_FORCED_EXIT; !done;) {
        done = pyexec_mode_kind == PYEXEC_MODE_RAW_REPL ? pyexec_raw_repl() : pyexec_friendly_repl();
    }
}

NORETURN void _start(void) {
    mp_cstack_init_with_top(board_stack_top, board_stack_top - board_stack_limit);
    for (;;) {
        gc_init(heap, heap + sizeof(heap));
        mp_init();
        readline_init0();
        board_mount_flash();
        run_until_soft_reset();
        mp_printf(&mp_plat_print, "MPY: soft reboot\n");
        gc_sweep_all();
        mp_deinit();
    }
}

void gc_collect(void) {
    gc_collect_start();
    gc_helper_collect_regs_and_stack();
    gc_collect_end();
}

void nlr_jump_fail(void *exception) {
    __builtin_trap();
}
