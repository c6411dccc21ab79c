// The RP2040's I2C controller as a master, timed by its SCL. It raises no interrupt in the CPU.
'use strict';
const { Registers } = require('./registers');

const CON = 0x00, TAR = 0x04, DATA_CMD = 0x10, HCNT = 0x1c, LCNT = 0x20, RAW_INTR_STAT = 0x34;
const RX_TL = 0x38, TX_TL = 0x3c, ENABLE = 0x6c, STATUS = 0x70, TXFLR = 0x74, RXFLR = 0x78;
const TX_ABRT_SOURCE = 0x80, ENABLE_STATUS = 0x9c, SPKLEN = 0xa0;
const RX_UNDER = 1, RX_OVER = 2, RX_FULL = 4, TX_OVER = 8, TX_EMPTY = 0x10, TX_ABRT = 0x40;
const ACTIVITY = 0x100, STOP_DET = 0x200, START_DET = 0x400;
// The interrupts that a read of each of these registers clears.
const CLEARS = {
  0x40: ~0, 0x44: RX_UNDER, 0x48: RX_OVER, 0x4c: TX_OVER,
  0x54: TX_ABRT, 0x5c: ACTIVITY, 0x60: STOP_DET, 0x64: START_DET,
};
const READ = 0x100, STOP = 0x200, RESTART = 0x400;
const ADDRESS_NOT_ACKNOWLEDGED = 1, USER_ABORT = 1 << 16;
const TX_EMPTY_CTRL = 0x100, ABORT = 2;
const DEPTH = 16;
const I2C_FUNCTION = 3;

class I2c extends Registers {
  constructor(board, unit) {
    super();
    this.board = board;
    this.buses = board.wires.buses.filter((bus) => bus.unit === unit);
    this.alarm = board.chip.clock.createAlarm(() => {
      this.isClocking = false;
      this.advance();
    });
    this.reset();
  }

  reset() {
    this.endTransfer();
    this.stored = { [CON]: 0x65, [TAR]: 0x55, [HCNT]: 6, [LCNT]: 13, [SPKLEN]: 7 };
    Object.assign(this.stored, { [ENABLE]: 0, [RX_TL]: 0, [TX_TL]: 0 });
    Object.assign(this, { commands: [], rx: [], raised: 0, abortSource: 0 });
    // `pending` runs once its bits have been clocked. `command` is the one on the wire.
    Object.assign(this, { pending: null, isClocking: false, command: null });
    this.alarm.cancel();
  }

  get bus() {
    const isOurs = (pin) => this.board.chip.gpio[pin].functionSelect === I2C_FUNCTION;
    return this.buses.find(({ sda, scl }) => isOurs(sda) && isOurs(scl));
  }

  get isActive() {
    return Boolean(this.pending || this.transfer);
  }

  after(bits, action) {
    const cycles = this.stored[HCNT] + this.stored[SPKLEN] + 7 + this.stored[LCNT] + 1;
    this.pending = action;
    this.isClocking = true;
    this.alarm.schedule((bits * cycles * 1e9) / this.board.chip.clkSys);
  }

  // It waits for as long as a device holds SDA low.
  advance() {
    if (this.isClocking || this.bus?.heldFor > 0) return;
    const action = this.pending;
    this.pending = null;
    action?.();
    if (!this.pending && this.commands.length) this.begin(this.commands.shift());
  }

  begin(command) {
    const isRead = Boolean(command & READ);
    this.command = command;
    if (this.transfer?.isRead === isRead && !(command & RESTART)) return this.exchange();
    this.endTransfer();
    this.raised |= START_DET | ACTIVITY;
    this.after(10, () => {
      const sda = this.bus?.sda ?? null, address = this.stored[TAR] & 0x7f;
      const answer = this.board.host.ask('addressed', this.board.now, sda, address, isRead);
      if (!answer) return this.abort(ADDRESS_NOT_ACKNOWLEDGED);
      this.transfer = { sda, address, isRead, answer, bytes: [] };
      this.exchange();
    });
  }

  exchange() {
    this.after(9, () => {
      const { command, transfer: { isRead, answer, bytes } } = this;
      const byte = isRead ? (answer[bytes.length] ?? 0xff) : command & 0xff;
      bytes.push(byte);
      if (isRead && this.rx.length === DEPTH) this.raised |= RX_OVER;
      else if (isRead && this.stored[ENABLE] & 1) this.rx.push(byte);
      this.command = null;
      if (command & STOP) this.stop();
    });
  }

  stop() {
    this.after(1, () => {
      this.endTransfer();
      this.raised |= STOP_DET;
    });
  }

  endTransfer() {
    if (!this.transfer) return;
    const { sda, address, isRead, bytes } = this.transfer;
    const hex = Buffer.from(bytes).toString('hex');
    this.board.host.tell('transferred', this.board.now, sda, address, isRead, hex);
    this.transfer = null;
  }

  abort(source) {
    Object.assign(this, { commands: [], rx: [], command: null, abortSource: source });
    this.raised |= TX_ABRT;
    this.stop();
  }

  read(offset) {
    const { commands, rx, stored } = this;
    if (offset in CLEARS) {
      this.raised &= ~CLEARS[offset];
      if (CLEARS[offset] & TX_ABRT) this.abortSource = 0;
      return 0;
    }
    switch (offset) {
      case DATA_CMD:
        if (!rx.length) this.raised |= RX_UNDER;
        return rx.shift() ?? 0;
      case RAW_INTR_STAT: {
        const isSending = stored[CON] & TX_EMPTY_CTRL && this.command !== null;
        const isEmpty = commands.length <= stored[TX_TL] && !isSending;
        return this.raised | (isEmpty && TX_EMPTY) | (rx.length > stored[RX_TL] && RX_FULL);
      }
      case STATUS:
        return (
          (this.isActive && 0x21) |
          ((commands.length < DEPTH) << 1) |
          (!commands.length << 2) |
          ((rx.length > 0) << 3) |
          ((rx.length === DEPTH) << 4)
        );
      case TXFLR:
        return commands.length;
      case RXFLR:
        return rx.length;
      case TX_ABRT_SOURCE:
        return this.abortSource;
      case ENABLE_STATUS:
        return (stored[ENABLE] & 1) | this.isActive;
      default:
        return stored[offset] ?? 0;
    }
  }

  write(offset, value) {
    const isEnabled = this.stored[ENABLE] & 1;
    if (offset === DATA_CMD) {
      if (!isEnabled || this.raised & TX_ABRT) return;
      if (this.commands.length === DEPTH) this.raised |= TX_OVER;
      else this.commands.push(value);
      this.advance();
    } else if (offset === ENABLE) {
      this.stored[ENABLE] = value & ~ABORT;
      if (value & ABORT && isEnabled) this.abort(USER_ABORT);
      if (!(value & 1)) Object.assign(this, { commands: [], rx: [] });
    } else if (!isEnabled || ![CON, TAR, HCNT, LCNT, SPKLEN].includes(offset)) {
      this.stored[offset] = value;
    }
  }
}

module.exports = { I2c };
