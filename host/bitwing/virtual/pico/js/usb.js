// The host's end of the USB serial port. rp2040js sends empty packets where a host sends nothing.
'use strict';

const FOUND_AFTER_NS = 100e3;
// Nothing is typed until then, since a Ctrl-C would stop the firmware mounting its filesystem.
const OPENS_AFTER_NS = 300e6;
// A full packet at 12 Mbit/s.
const PACKET_US = 50;

class Usb {
  constructor({ chip, host, rp2040js }) {
    Object.assign(this, { chip, host, typed: Buffer.alloc(0), printed: [], room: 0 });
    this.port = new rp2040js.USBCDC(chip.usbCtrl);
    this.port.onSerialData = (data) => this.printed.push(data);
    chip.usbCtrl.onEndpointRead = (endpoint, room) => {
      if (endpoint !== this.port.outEndpoint) return;
      this.room = room;
      this.deliver();
    };
    // It is found at once, so that what main.py first prints is not lost.
    chip.usbCtrl.resetDevice = () => chip.usbCtrl.resetAlarm.schedule(FOUND_AFTER_NS);
    chip.clock.createAlarm(() => this.deliver()).schedule(OPENS_AFTER_NS);
  }

  type(data) {
    this.typed = Buffer.concat([this.typed, data]);
    this.deliver();
  }

  deliver() {
    if (!this.room || !this.typed.length || this.chip.clock.nanos < OPENS_AFTER_NS) return;
    const packet = this.typed.subarray(0, this.room);
    this.typed = this.typed.subarray(packet.length);
    this.room = 0;
    this.chip.usbCtrl.endpointReadDone(this.port.outEndpoint, packet, PACKET_US);
  }

  report() {
    if (!this.printed.length) return;
    this.host.tell('printed', Buffer.concat(this.printed.splice(0)).toString('hex'));
  }
}

module.exports = { Usb };
