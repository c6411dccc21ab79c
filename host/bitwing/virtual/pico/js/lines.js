// A device's serial input: what a UART sends it, or what it makes of the edges that PIO drives.
'use strict';
const { LOW } = require('./pins');

// A start bit, eight of data and a stop bit.
const BITS = 10;

class Line {
  constructor({ chip, host }, wire) {
    Object.assign(this, { clock: chip.clock, host, wire, runs: [], edges: [], isLow: false });
    chip.gpio[wire.pin].addListener((state) => this.follow(state === LOW));
  }

  // The device judges the baud, since it may change its own.
  hear(byte, baud) {
    if (this.runs.at(-1)?.baud !== baud) this.runs.push({ baud, bytes: [] });
    this.runs.at(-1).bytes.push(byte);
  }

  // `edges` has the times of one byte's, from its start bit on.
  follow(isLow) {
    if (isLow === this.isLow) return;
    this.sample();
    this.isLow = isLow;
    if (isLow || this.edges.length) this.edges.push(this.clock.nanos);
  }

  // As a UART does, in the middle of each bit. A byte with no stop bit has no baud.
  sample() {
    const { edges, wire } = this;
    const bitNs = 1e9 / wire.baud;
    if (!edges.length || this.clock.nanos < edges[0] + (BITS - 0.5) * bitNs) return;
    let levels = 0, passed = 0;
    for (let bit = 0; bit < BITS; bit++) {
      while (edges[passed] <= edges[0] + (bit + 0.5) * bitNs) passed++;
      levels |= (~passed & 1) << bit;
    }
    const isFramed = !(levels & 1) && levels >> (BITS - 1);
    this.hear((levels >> 1) & 0xff, isFramed ? wire.baud : 0);
    edges.length = 0;
  }

  report() {
    this.sample();
    for (const { baud, bytes } of this.runs.splice(0)) {
      this.host.tell('heard', this.wire.pin, Buffer.from(bytes).toString('hex'), baud);
    }
  }
}

module.exports = { Line };
