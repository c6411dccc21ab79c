// Steps PIO state machines on the chip's clock. rp2040js runs them on the host's, with no divider.
'use strict';

function clockPio(chip, pio) {
  const wakers = pio.machines.map((machine) => clockMachine(chip, pio, machine));
  const write = pio.writeUint32.bind(pio);
  pio.run = () => {};
  pio.writeUint32 = (offset, value) => {
    write(offset, value);
    pio.checkChangedPins();
    for (const wake of wakers) wake(1);
  };
}

// Gives the function that schedules its next instruction, if it can run and none is due.
function clockMachine(chip, pio, machine) {
  let isDue = false;
  const next = chip.clock.createAlarm(() => {
    const before = machine.cycles;
    if (machine.enabled && !machine.waiting) machine.step();
    pio.checkChangedPins();
    isDue = false;
    wake(Math.max(machine.cycles - before, 1));
  });

  function wake(cycles) {
    if (isDue || !machine.enabled || machine.waiting) return;
    const divider = (machine.clockDivInt || 65536) + machine.clockDivFrac / 256;
    isDue = true;
    next.schedule((cycles * divider * 1e9) / chip.clkSys);
  }

  // A stalled instruction ends here, and its delay follows.
  const checkWait = machine.checkWait.bind(machine);
  machine.checkWait = () => {
    if (!machine.waiting) return;
    checkWait();
    pio.checkChangedPins();
    wake(1 + machine.waitDelay);
  };
  return wake;
}

module.exports = { clockPio };
