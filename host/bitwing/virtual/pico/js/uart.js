// A PL011 UART whose FIFOs fill and drain at the baud rate.
'use strict';
const { Registers } = require('./registers');

const DR = 0x00, FR = 0x18, IBRD = 0x24, FBRD = 0x28, LCR_H = 0x2c, CR = 0x30, IFLS = 0x34;
const IMSC = 0x38, RIS = 0x3c, MIS = 0x40, ICR = 0x44, DMACR = 0x48;
const RX_INTERRUPT = 1 << 4, TX_INTERRUPT = 1 << 5, TIMEOUT_INTERRUPT = 1 << 6;
const OVERRUN_INTERRUPT = 1 << 10;
const SENDS = 0x101, RECEIVES = 0x201;
const TRIGGER_LEVELS = [4, 8, 16, 24, 28];
const TIMEOUT_BITS = 32;
const UART_FUNCTION = 2;

class Uart extends Registers {
  constructor({ chip, lines }, unit) {
    super();
    const { irq, dreq } = chip.uart[unit];
    Object.assign(this, { chip, irq, dreq });
    this.lines = lines.filter(({ wire }) => wire.unit === unit);
    this.byteSent = chip.clock.createAlarm(() => this.finishByte());
    this.timeout = chip.clock.createAlarm(() => this.raise(this.rx.length && TIMEOUT_INTERRUPT));
    this.reset();
  }

  reset() {
    this.stored = { [IBRD]: 0, [FBRD]: 0, [LCR_H]: 0, [CR]: 0x300, [IFLS]: 0x12 };
    Object.assign(this, { rx: [], tx: [], sending: null, raised: 0 });
    this.byteSent.cancel();
    this.update();
  }

  get bitNs() {
    return (16e9 * (this.stored[IBRD] + this.stored[FBRD] / 64)) / this.chip.clkPeri;
  }

  get format() {
    const bits = this.stored[LCR_H];
    const parity = bits & 2 ? (bits & 4 ? 'E' : 'O') : 'N';
    return { dataBits: 5 + ((bits >> 5) & 3), parity, stopBits: bits & 8 ? 2 : 1 };
  }

  get depth() {
    return this.stored[LCR_H] & 0x10 ? 32 : 1;
  }

  get rxLevel() {
    return Math.min(TRIGGER_LEVELS[(this.stored[IFLS] >> 3) & 7], this.depth);
  }

  get txLevel() {
    return Math.min(TRIGGER_LEVELS[this.stored[IFLS] & 7], this.depth - 1);
  }

  // Whether both ends of a line agree, but for the baud. Neither looks for a second stop bit.
  suits(line, override) {
    const pin = this.chip.gpio[line.pin];
    const { dataBits, parity } = this.format;
    return (
      pin.functionSelect === UART_FUNCTION &&
      pin[override] === Number(line.inverted) &&
      dataBits === 8 &&
      parity === line.parity
    );
  }

  // A device's bytes, back to back from `delay` on. A null is one that is lost.
  receive(line, delay, bytes) {
    let next = 0;
    const arrival = this.chip.clock.createAlarm(() => {
      const byte = bytes[next++];
      const isInTune = Math.abs((line.baud * this.bitNs) / 1e9 - 1) < line.tolerance;
      if (byte !== null && isInTune && this.suits(line, 'inputOverride')) this.accept(byte);
      if (next < bytes.length) arrival.schedule(line.byte_ns);
    });
    arrival.schedule(Math.max(delay + line.byte_ns, 0));
  }

  accept(byte) {
    if ((this.stored[CR] & RECEIVES) !== RECEIVES) return;
    if (this.rx.length === this.depth) return this.raise(OVERRUN_INTERRUPT);
    this.rx.push(byte);
    this.timeout.schedule(TIMEOUT_BITS * this.bitNs);
    this.raise(this.rx.length >= this.rxLevel && RX_INTERRUPT);
  }

  startByte() {
    if (this.sending !== null || !this.tx.length || (this.stored[CR] & SENDS) !== SENDS) return;
    const { dataBits, parity, stopBits } = this.format;
    this.sending = this.tx.shift();
    this.sendingBitNs = this.bitNs;
    this.byteSent.schedule((1 + dataBits + (parity !== 'N') + stopBits) * this.bitNs);
    this.raise(this.tx.length === this.txLevel && TX_INTERRUPT);
  }

  finishByte() {
    // A change of baud spoils the byte that is leaving.
    const baud = this.bitNs === this.sendingBitNs ? 1e9 / this.bitNs : 0;
    for (const line of this.lines) {
      if (this.suits(line.wire, 'outputOverride')) line.hear(this.sending, baud);
    }
    this.sending = null;
    this.startByte();
  }

  raise(interrupts) {
    this.raised |= interrupts;
    this.update();
  }

  update() {
    const { chip, stored, dreq } = this;
    const request = (line, wanted) => (wanted ? chip.dma.setDREQ(line) : chip.dma.clearDREQ(line));
    chip.setInterrupt(this.irq, Boolean(this.raised & stored[IMSC]));
    request(dreq.rx, stored[DMACR] & 1 && this.rx.length);
    request(dreq.tx, stored[DMACR] & 2 && this.tx.length < this.depth);
  }

  read(offset) {
    const { rx, tx, depth } = this;
    switch (offset) {
      case DR: {
        const byte = rx.shift() ?? 0;
        if (rx.length < this.rxLevel) this.raised &= ~RX_INTERRUPT;
        if (!rx.length) this.raised &= ~TIMEOUT_INTERRUPT;
        this.update();
        return byte;
      }
      case FR:
        return (
          ((this.sending !== null || tx.length > 0) << 3) |
          (!rx.length << 4) |
          ((tx.length >= depth) << 5) |
          ((rx.length >= depth) << 6) |
          (!tx.length << 7)
        );
      case RIS:
        return this.raised;
      case MIS:
        return this.raised & this.stored[IMSC];
      default:
        return this.stored[offset] ?? 0;
    }
  }

  write(offset, value) {
    if (offset === DR) {
      if (this.tx.length < this.depth) this.tx.push(value & 0xff);
      if (this.tx.length > this.txLevel) this.raised &= ~TX_INTERRUPT;
    } else if (offset === ICR) {
      this.raised &= ~value;
    } else {
      this.stored[offset] = value;
    }
    this.startByte();
    this.update();
  }
}

module.exports = { Uart };
