// Gives rp2040js's SPI controller its timing, and the devices that a GPIO selects.
'use strict';
const { LOW } = require('./pins');

const SPI_FUNCTION = 1;

function timeSpi(board, unit) {
  const { chip, host } = board;
  const spi = chip.spi[unit];
  const isOurs = (pin) => chip.gpio[pin].functionSelect === SPI_FUNCTION;
  const devices = board.wires.selects
    .filter((wires) => wires.unit === unit)
    .map((wires) => ({ ...wires, bytes: [], answer: null }));

  for (const device of devices) {
    chip.gpio[device.cs].addListener(() => {
      const hex = Buffer.from(device.bytes.splice(0)).toString('hex');
      if (device.answer) host.tell('deselected', board.now, device.cs, hex);
      device.answer = null;
    });
  }

  function exchange(byte) {
    const device = devices.find(
      ({ cs, sck, mosi }) => chip.gpio[cs].value === LOW && isOurs(sck) && isOurs(mosi),
    );
    if (!device) return 0;
    if (!device.bytes.length) {
      // From the register, since rp2040js's `spiMode` swaps 2 and 3.
      const mode = ((spi.control0 >> 5) & 2) | ((spi.control0 >> 7) & 1);
      device.answer = host.ask('selected', board.now, device.cs, byte, mode, spi.clockFrequency);
    }
    device.bytes.push(byte);
    return (isOurs(device.miso) && device.answer?.[device.bytes.length - 1]) || 0;
  }

  let sent = 0;
  const done = chip.clock.createAlarm(() => spi.completeTransmit(exchange(sent)));
  spi.onTransmit = (byte) => {
    sent = byte;
    done.schedule((spi.dataBits * 1e9) / spi.clockFrequency);
  };
}

module.exports = { timeSpi };
