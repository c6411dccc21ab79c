#include "shared/runtime/interrupt_char.h"

// The peripherals are Python: bitwing.virtual.peripherals answers these in the same order.
enum service {
    SERVICE_RECEIVE, // buffer, room, wait in ms -> bytes received
    SERVICE_SEND, // buffer, length
    SERVICE_CLOCK, // units per second -> time since reset
    SERVICE_INSTRUCTIONS, // -> instructions counted so far
    SERVICE_FLASH_WRITE, // buffer, length, offset
    SERVICE_FLASH_ERASE, // length, offset
    SERVICE_FLASH_SIZE, // -> bytes
    SERVICE_RESET,
};

// Where the flash can be read, as bitwing.virtual.peripherals maps it.
#define BOARD_FLASH ((const uint8_t *)0x60000000)

uintptr_t board_call(enum service service, uintptr_t a, uintptr_t b, uintptr_t c);
void board_mount_flash(void);
