"""Stands in for `machine` on the virtual board: a Pico's peripherals, register by register.

A test sets `script`, which is called before each reading of the battery. None of it uses the heap.
"""

script = None
sticks = [992, 992, 172, 992, 172] + [992] * 11
radio_flags = [0]
duties = {}
highest = [0]
streamed = None


def Pin(number):
    return number


class I2C:
    """An MPU-6050 lying level. It sleeps, and reads zeros, until it is woken."""

    def __init__(self, bus, **pins):
        self.registers, self.reads, self.broken = bytearray(128), 0, False
        self.counts = [0, 0, 2048, 0, 5, -7, 3]
        self.writeto_mem(0x68, 0x6B, b"\x80")
        I2C.last = self

    def writeto_mem(self, address, register, data):
        self._set(address, register, data[0])

    def _set(self, address, register, value):
        if address != 0x68:
            raise OSError(19)
        self.registers[register] = value
        if register == 0x6B and value & 0x80:
            self.registers[:] = bytes(128)
            self.registers[0x6B], self.registers[0x75] = 0x40, 0x68

    def writeto(self, address, data):
        self._set(address, data[0], data[1])
        return len(data)

    def readfrom_mem_into(self, address, register, buffer):
        self.reads += 1
        if self.broken:
            raise OSError(5)
        if not self.registers[0x6B] & 0x40:
            self.counts[3] = self.reads & 255
            for n in range(7):
                # The counts are for the widest ranges. Narrower ones read more.
                word = self.counts[n] << 3 - (self.registers[0x1C if n < 3 else 0x1B] >> 3 & 3)
                self.registers[0x3B + 2 * n] = word >> 8 & 255
                self.registers[0x3C + 2 * n] = word & 255
        for n in range(len(buffer)):
            buffer[n] = self.registers[register + n]


class UART:
    """Number 1 receives SBUS in pieces of 10 bytes. Number 0 takes 70 bytes at a time."""

    INV_RX = 2

    def __init__(self, number, baud, bits=8, parity=None, stop=1, invert=0, **others):
        self.sbus = (baud, bits, parity, stop, invert) == (100_000, 8, 0, 2, 2)
        self.frame, self.sent = bytearray(25), 25

    def any(self):
        if self.sbus and self.sent == 25:
            for at in range(25):
                self.frame[at] = 0
            for bit in range(176):
                self.frame[1 + bit // 8] |= (sticks[bit // 11] >> bit % 11 & 1) << bit % 8
            self.frame[0], self.frame[23], self.sent = 0x0F, radio_flags[0], 0
        return min(25 - self.sent, 10)

    def readinto(self, buffer, count):
        for n in range(count):
            buffer[n] = self.frame[self.sent + n]
        self.sent += count
        return count

    def write(self, buffer, offset, count):
        count = min(count, 70)
        return streamed.write(buffer, offset, count) if streamed else count


class PWM:
    def __init__(self, pin, freq, duty_ns):
        self.pin = int(pin)
        duties[self.pin] = duty_ns

    def duty_ns(self, width):
        duties[self.pin] = width
        highest[0] = max(highest[0], width)


class ADC:
    def __init__(self, pin):
        self.reads = 0

    def read_u16(self):
        self.reads += 1
        if script:
            script(self.reads)
        return 28_900


class Watchdog:
    """The RP2040's: WDT() sets the enable bit, and a write to the clear alias of CTRL clears it."""

    enabled, feeds = False, 0

    def __call__(self, timeout):
        self.enabled = True
        return self

    def feed(self):
        self.feeds += 1

    def __setitem__(self, address, bits):
        if address == 0x4005B000 and bits >> 30 & 1:
            self.enabled = False


WDT = mem32 = Watchdog()
WDT.enabled, WDT.feeds = False, 0
