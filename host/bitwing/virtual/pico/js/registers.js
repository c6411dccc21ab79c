// A peripheral's registers, with the aliases that flip, set and clear bits.
'use strict';

class Registers {
  readUint32(address) {
    return this.read(address & 0xfff);
  }

  writeUint32Atomic(offset, bits, alias) {
    const old = this.stored[offset] ?? 0;
    this.write(offset, [bits, old ^ bits, old | bits, old & ~bits][alias]);
  }
}

module.exports = { Registers };
