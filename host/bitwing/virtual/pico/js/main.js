// Serves bitwing.virtual.pico.bridge: one line of JSON in, and one out. Times are in ns.
'use strict';
const fs = require('fs');
const { Board } = require('./board');

const chunk = Buffer.alloc(1 << 16);
let unread = '';

function receive() {
  while (!unread.includes('\n')) {
    const count = fs.readSync(0, chunk);
    if (!count) process.exit(0);
    unread += chunk.latin1Slice(0, count);
  }
  const end = unread.indexOf('\n');
  const line = unread.slice(0, end);
  unread = unread.slice(end + 1);
  return JSON.parse(line);
}

// Events wait for the next message, so Python sees them in order and before any question.
const host = {
  events: [],
  tell(...event) {
    this.events.push(event);
  },
  send(message) {
    const line = Buffer.from(JSON.stringify({ events: this.events.splice(0), ...message }) + '\n');
    for (let at = 0; at < line.length; ) at += fs.writeSync(1, line, at);
  },
  // The bytes that a device will answer with, or null if none is there.
  ask(...question) {
    this.send({ question });
    const answer = receive();
    return answer === null ? null : Buffer.from(answer, 'hex');
  },
};

const board = new Board(receive(), host);
for (;;) {
  const { calls, until } = receive();
  for (const [name, ...values] of calls) board[name](...values);
  board.run(until);
  board.report();
  host.send({});
}
