// The serial port and the clock.
#include "py/mphal.h"
#include "py/ringbuf.h"
#include "py/runtime.h"
#include "py/stream.h"

uint16_t board_jumps;

// As on a Pico's USB port, a full buffer holds the host off.
static uint8_t received_bytes[512];
static ringbuf_t received = {received_bytes, sizeof(received_bytes)};

// A supervisor call traps to the emulator, which answers in the first argument register.
__attribute__((naked, noinline))
uintptr_t board_call(enum service service, uintptr_t a, uintptr_t b, uintptr_t c) {
    #if defined(__riscv)
    __asm__ volatile ("ecall\n ret");
    #else
    __asm__ volatile ("svc 0\n bx lr");
    #endif
}

void board_receive(int wait_ms) {
    uint8_t bytes[sizeof(received_bytes)];
    size_t count = board_call(SERVICE_RECEIVE, (uintptr_t)bytes, ringbuf_free(&received), wait_ms);
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == mp_interrupt_char) {
            // TinyUSB ports also discard what came before Ctrl-C.
            received.iget = received.iput;
            mp_sched_keyboard_interrupt();
        } else {
            ringbuf_put(&received, bytes[i]);
        }
    }
}

int mp_hal_stdin_rx_chr(void) {
    for (;;) {
        int byte = ringbuf_get(&received);
        if (byte >= 0) {
            return byte;
        }
        board_receive(100);
        mp_handle_pending(true);
    }
}

uintptr_t mp_hal_stdio_poll(uintptr_t flags) {
    if (!ringbuf_avail(&received)) {
        board_receive(0);
    }
    return flags & (MP_STREAM_POLL_WR | (ringbuf_avail(&received) ? MP_STREAM_POLL_RD : 0));
}

mp_uint_t mp_hal_stdout_tx_strn(const char *text, size_t length) {
    return board_call(SERVICE_SEND, (uintptr_t)text, length, 0);
}

mp_uint_t mp_hal_ticks_us(void) {
    return board_call(SERVICE_CLOCK, 1000000, 0, 0);
}

mp_uint_t mp_hal_ticks_ms(void) {
    return board_call(SERVICE_CLOCK, 1000, 0, 0);
}

mp_uint_t mp_hal_ticks_cpu(void) {
    return board_call(SERVICE_INSTRUCTIONS, 0, 0, 0);
}

uint64_t mp_hal_time_ns(void) {
    return mp_hal_ticks_ms() * 1000000ULL;
}

void mp_hal_delay_us(mp_uint_t us) {
    for (mp_uint_t start = mp_hal_ticks_us(); mp_hal_ticks_us() - start < us;) {
    }
}

void mp_hal_delay_ms(mp_uint_t ms) {
    mp_uint_t start = mp_hal_ticks_ms();
    do {
        board_receive(ms > 0);
        mp_handle_pending(true);
    } while (mp_hal_ticks_ms() - start < ms);
}
