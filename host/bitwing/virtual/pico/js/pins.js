// The levels on the pins: what the chip reads back, the I2C pull-ups, and the edges that loads see.
'use strict';

// rp2040js's states of a pin.
const LOW = 0, HIGH = 1, PULLED_UP = 3;

class Pins {
  constructor(board) {
    this.board = board;
    this.gpio = board.chip.gpio;
    this.buses = board.wires.buses;
    this.loads = board.wires.loads.map((pin) => this.recordEdges(pin));
    for (const pin of this.gpio) pin.addListener(() => this.settle(pin));
    for (const bus of this.buses) {
      this.gpio[bus.scl].addListener((state) => state === LOW && this.clocked(bus));
      for (const pin of [bus.sda, bus.scl]) this.settle(this.gpio[pin]);
    }
  }

  settle(pin) {
    const { index, value } = pin;
    const bus = this.buses.find(({ sda, scl }) => index === sda || index === scl);
    const isHeld = bus?.sda === index && bus.heldFor > 0;
    pin.setInputValue(bus ? value !== LOW && !isHeld : value === HIGH || value === PULLED_UP);
  }

  // A device holds each bus's SDA low for this many more clocks.
  holdSda(clocks) {
    for (const bus of this.buses) {
      bus.heldFor = clocks;
      this.settle(this.gpio[bus.sda]);
    }
  }

  clocked(bus) {
    if (bus.heldFor > 0 && --bus.heldFor === 0) {
      this.settle(this.gpio[bus.sda]);
      for (const controller of this.board.i2cs) controller.advance();
    }
  }

  // Edges alternate, and the first ever is a rise.
  recordEdges(pin) {
    const load = { pin, isHigh: false, edges: [] };
    this.gpio[pin].addListener((state) => this.drive(load, state === HIGH));
    return load;
  }

  drive(load, isHigh) {
    if (isHigh !== load.isHigh) load.edges.push(Math.round(this.board.now));
    load.isHigh = isHigh;
  }

  release() {
    for (const load of this.loads) this.drive(load, false);
  }

  report() {
    for (const { pin, edges } of this.loads) {
      if (edges.length) this.board.host.tell('edges', pin, edges.splice(0));
    }
  }
}

module.exports = { Pins, LOW };
