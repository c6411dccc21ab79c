// The interpreter options follow the rp2 and stm32 ports, so that speed and memory compare fairly.
#include <alloca.h>
#include <stdint.h>

#define MICROPY_CONFIG_ROM_LEVEL MICROPY_CONFIG_ROM_LEVEL_EXTRA_FEATURES
#define MICROPY_HW_BOARD_NAME "bitwing virtual board"
#define MICROPY_HW_MCU_NAME BOARD_MCU
#define MICROPY_PY_SYS_PLATFORM "virtual"

#if defined(__riscv)
#define MICROPY_EMIT_RV32 1
#else
#define MICROPY_EMIT_THUMB 1
#define MICROPY_EMIT_THUMB_ARMV7M (__ARM_ARCH >= 7)
#define MICROPY_NLR_THUMB_USE_LONG_JUMP 1
#define MICROPY_MAKE_POINTER_CALLABLE(p) ((void *)((mp_uint_t)(p) | 1))
#endif

#define MICROPY_PERSISTENT_CODE_LOAD 1
#define MICROPY_OPT_COMPUTED_GOTO 1
#define MICROPY_ENABLE_GC 1
#define MICROPY_ENABLE_EMERGENCY_EXCEPTION_BUF 1
#define MICROPY_STACK_CHECK_MARGIN 1024
#define MICROPY_LONGINT_IMPL MICROPY_LONGINT_IMPL_MPZ
#define MICROPY_FLOAT_IMPL MICROPY_FLOAT_IMPL_FLOAT
#define MICROPY_USE_INTERNAL_ERRNO 1
#define MICROPY_ALLOC_PATH_MAX 128
#define MICROPY_EPOCH_IS_1970 1

#define MICROPY_VFS 1
#define MICROPY_READER_VFS 1
#define MICROPY_FATFS_ENABLE_LFN 1
#define MICROPY_FATFS_LFN_CODE_PAGE 437
#define MICROPY_FATFS_RPATH 2
#define MICROPY_FATFS_NORTC 1
#define MICROPY_PY_OS_SYNC 1
#define MICROPY_PY_OS_UNAME 1
#define MICROPY_PY_ASYNCIO 0
#define MICROPY_PY_MACHINE 1
#define MICROPY_PY_MACHINE_RESET 1
#define MICROPY_PY_MACHINE_SIGNAL 0
#define MICROPY_PY_MACHINE_INCLUDEFILE "machine.h"

// The core has no interrupts, so running bytecode looks for Ctrl-C now and then.
void board_receive(int wait_ms);
extern uint16_t board_jumps;
#define MICROPY_VM_HOOK_LOOP if (++board_jumps == 0) { board_receive(0); }
#define MICROPY_INTERNAL_WFE(timeout_ms) board_receive(1)

#define MP_STATE_PORT MP_STATE_VM
#define MP_SSIZE_MAX INT32_MAX
typedef intptr_t mp_int_t;
typedef uintptr_t mp_uint_t;
typedef long mp_off_t;
