// An RP2040 from rp2040js with what that lacks, and its flash and wires, which outlast a reset.
'use strict';
const fs = require('fs');
const { Flash } = require('./flash');
const { I2c } = require('./i2c');
const { Line } = require('./lines');
const { Pins } = require('./pins');
const { clockPio } = require('./pio');
const { timeSpi } = require('./spi');
const { Uart } = require('./uart');
const { Usb } = require('./usb');

const FLASH_ADDRESS = 0x10000000;
const SRAM_ADDRESS = 0x20000000;
// Keys of rp2040js's table of peripherals.
const RESETS = 0x4000c, TIMER = 0x40054, WATCHDOG = 0x40058;
const UARTS = [0x40034, 0x40038], I2CS = [0x40044, 0x40048];
const I2C_RESET_BIT = 3, UART_RESET_BIT = 22;
const TIMERAWL = 0x28;
// A loop that reads the timer this often, this many times running, is only waiting.
const POLL_CYCLES = 100, POLLS = 4, JUMP_NS = 4000;

class WatchdogReset extends Error {}

// Instructions, until an alarm or `end` is due, or the CPU sleeps or is in the ROM.
function executeBurst(core, clock, cycleNs, end, romBytes) {
  const { registers } = core;
  for (;;) {
    const spent = core.executeInstruction() * cycleNs;
    const now = clock.nanosCounter + spent;
    const alarm = clock.nextAlarm;
    const isDue = now >= end || (alarm !== null && now >= alarm.nanos);
    if (isDue || core.waiting || registers[15] < romBytes) return clock.tick(spent);
    clock.nanosCounter = now;
  }
}

class Board {
  constructor(setup, host) {
    this.rp2040js = require(setup.emulator);
    this.host = host;
    this.wires = setup.wires;
    this.rom = fs.readFileSync(setup.rom);
    this.flash = new Flash(setup.flash, setup.cut_at_write);
    this.bootedAt = 0;
    this.boot();
  }

  get now() {
    return this.bootedAt + this.chip.clock.nanos;
  }

  boot() {
    const chip = (this.chip = new this.rp2040js.RP2040());
    const ignore = () => {};
    chip.logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
    chip.loadBootrom(new Uint32Array(Uint8Array.from(this.rom).buffer));
    chip.onBreak = () => {
      this.host.tell('crashed', chip.core.PC);
      this.hang();
      chip.core.waiting = true;
    };
    chip.peripherals[WATCHDOG].onWatchdogTrigger = () => {
      throw new WatchdogReset();
    };
    this.romRoutines = this.flash.fit(chip, this.rom);
    this.pins = new Pins(this);
    this.usb = new Usb(this);
    this.lines = this.wires.listeners.map((wire) => new Line(this, wire));
    this.uarts = UARTS.map((key, unit) => (chip.peripherals[key] = new Uart(this, unit)));
    this.i2cs = I2CS.map((key, unit) => (chip.peripherals[key] = new I2c(this, unit)));
    chip.spi.forEach((_, unit) => timeSpi(this, unit));
    chip.pio.forEach((pio) => clockPio(chip, pio));
    this.followResets();
    this.skipPolls();
    this.shortenStores();
    // The CPU does nothing until then, by the chip's own clock.
    this.stalledUntil = 0;
    this.watched = { trigger: -1 };
    this.snapshot = null;
    chip.core.PC = FLASH_ADDRESS;
  }

  followResets() {
    const resets = this.chip.peripherals[RESETS];
    const write = resets.writeUint32.bind(resets);
    resets.writeUint32 = (offset, value) => {
      write(offset, value);
      for (const unit of [0, 1]) {
        if (resets.reset & (1 << (I2C_RESET_BIT + unit))) this.i2cs[unit].reset();
        if (resets.reset & (1 << (UART_RESET_BIT + unit))) this.uarts[unit].reset();
      }
    };
  }

  skipPolls() {
    const { core, clock, peripherals } = this.chip;
    const read = peripherals[TIMER].readUint32.bind(peripherals[TIMER]);
    let readAt = 0, polls = 0;
    peripherals[TIMER].readUint32 = (offset) => {
      if (offset === TIMERAWL) {
        polls = core.cycles - readAt < POLL_CYCLES ? polls + 1 : 0;
        readAt = core.cycles;
        if (polls > POLLS) clock.tick(Math.min(JUMP_NS, clock.nanosToNextAlarm || JUMP_NS));
      }
      return read(offset);
    };
  }

  // rp2040js looks for a peripheral before it tries SRAM.
  shortenStores() {
    const { chip } = this;
    const write = chip.writeUint32.bind(chip);
    chip.writeUint32 = (address, value) => {
      const offset = address - SRAM_ADDRESS;
      if (offset < 0 || offset > chip.sram.length - 4) return write(address, value);
      if (offset === this.watched.trigger) {
        this.snapshot = chip.sram.slice(this.watched.start, this.watched.end);
      }
      chip.sramView.setUint32(offset, value, true);
    };
  }

  run(until) {
    for (;;) {
      try {
        return this.execute(until - this.bootedAt);
      } catch (error) {
        if (!(error instanceof WatchdogReset)) throw error;
        const { reason, scratchData } = this.chip.peripherals[WATCHDOG];
        this.restart();
        Object.assign(this.chip.peripherals[WATCHDOG], { reason, scratchData });
      }
    }
  }

  execute(end) {
    const { chip, romRoutines } = this;
    const { core, clock } = chip;
    const { registers } = core;
    const romBytes = this.rom.length;
    while (clock.nanosCounter < end) {
      const left = end - clock.nanosCounter;
      if (clock.nanosCounter < this.stalledUntil) {
        clock.tick(Math.max(1, Math.min(left, this.stalledUntil - clock.nanosCounter)));
      } else if (core.waiting) {
        clock.tick(Math.max(1, Math.min(left, clock.nextAlarm ? clock.nanosToNextAlarm : left)));
      } else if (registers[15] < romBytes && romRoutines.has(registers[15] & ~1)) {
        this.stalledUntil = clock.nanosCounter + romRoutines.get(registers[15] & ~1)(...registers);
        registers[15] = registers[14] & ~1;
      } else {
        executeBurst(core, clock, 1e9 / chip.clkSys, end, romBytes);
      }
    }
  }

  report() {
    for (const each of [this.pins, this.usb, ...this.lines]) each.report();
    if (this.snapshot) this.host.tell('snapshot', Buffer.from(this.snapshot).toString('hex'));
    this.snapshot = null;
  }

  // The rest are Python's calls.

  restart() {
    this.pins.release();
    this.report();
    this.host.tell('restarted');
    this.bootedAt = this.now;
    this.boot();
  }

  hang() {
    this.stalledUntil = Infinity;
  }

  type(hex) {
    this.usb.type(Buffer.from(hex, 'hex'));
  }

  transmit(line, start, bytes) {
    this.uarts[line.unit].receive(line, start - this.now, bytes);
  }

  convert(channel, counts) {
    this.chip.adc.channelValues[channel] = counts;
  }

  holdSda(clocks) {
    this.pins.holdSda(clocks ?? Infinity);
  }

  dump() {
    this.host.tell('dumped', Buffer.from(this.chip.sram).toString('hex'));
  }

  watch(start, end, trigger) {
    this.watched = { start, end, trigger };
  }
}

module.exports = { Board };
