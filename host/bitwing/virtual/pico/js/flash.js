// The boot ROM's flash routines, on a flash chip that is kept in a file.
'use strict';
const fs = require('fs');

// A W25Q16JV's typical times.
const ERASE_NS_PER_BYTE = 45e6 / 4096, PROGRAM_NS_PER_BYTE = 0.4e6 / 256;
const FUNCTION_TABLE_POINTER = 0x14;

class Flash {
  constructor(path, cutAtWrite) {
    this.file = fs.openSync(path, 'r+');
    this.contents = fs.readFileSync(path);
    this.writesLeft = cutAtWrite;
  }

  // Gives the routines by their addresses. Each takes the CPU's registers, and returns its time.
  fit(chip, rom) {
    chip.flash.set(this.contents);
    const instant = () => 0;
    const byCode = {
      IF: instant,
      EX: instant,
      FC: instant,
      CX: instant,
      RE: (start, count) => {
        this.change(chip, start, Buffer.alloc(count, 0xff));
        return count * ERASE_NS_PER_BYTE;
      },
      RP: (start, source, count) => {
        const old = this.contents.subarray(start, start + count);
        this.change(chip, start, old.map((byte, n) => byte & chip.readUint8(source + n)));
        return count * PROGRAM_NS_PER_BYTE;
      },
    };
    const routines = new Map();
    for (let at = rom.readUInt16LE(FUNCTION_TABLE_POINTER); rom.readUInt16LE(at); at += 4) {
      const routine = byCode[rom.latin1Slice(at, at + 2)];
      if (routine) routines.set(rom.readUInt16LE(at + 2) & ~1, routine);
    }
    return routines;
  }

  change(chip, start, bytes) {
    const isCut = --this.writesLeft === 0;
    fs.writeSync(this.file, bytes, 0, isCut ? bytes.length >> 1 : bytes.length, start);
    if (isCut) process.exit(0);
    this.contents.set(bytes, start);
    chip.flash.set(bytes, start);
  }
}

module.exports = { Flash };
