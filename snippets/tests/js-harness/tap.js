'use strict';
// Runs tests and prints TAP. Shared by task.js and project.js.

const fs = require('node:fs');
const util = require('node:util');

const TIMEOUT_MS = 1000;

class Failure extends Error {}

const show = (value) => util.inspect(value, { breakLength: Infinity, compact: true, depth: 4 });
const isError = (value) => util.types.isNativeError(value) || value instanceof Error;
const describe = (thrown) => (isError(thrown) ? `${thrown.name}: ${thrown.message}` : show(thrown));
const isTimeout = (thrown) => thrown?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
const print = (line) => fs.writeSync(1, `${line}\n`);

const checks = {
  ok(holds, reason) {
    if (!holds) throw new Failure(reason);
  },

  equal(got, expected) {
    // Cloning brings both into one realm, where their prototypes compare equal.
    const same = util.isDeepStrictEqual(structuredClone(got), structuredClone(expected));
    checks.ok(same, `expected ${show(expected)}, got ${show(got)}`);
  },

  throws(fn, args, { type = Error, message = /(?:)/ } = {}) {
    const wanted = `expected ${type.name} for ${args.map(show).join(', ')}`;
    let result;
    try {
      result = fn(...args);
    } catch (thrown) {
      const got = `${wanted}, got ${describe(thrown)}`;
      // A misspelt name or endless recursion throws too, but rejects nothing.
      checks.ok(isError(thrown) && thrown.name !== 'ReferenceError' && !/call stack/.test(thrown.message), got);
      checks.ok(type.name === 'Error' || thrown instanceof type || thrown.name === type.name, got);
      checks.ok(message.test(thrown.message), `expected a message matching ${message}, got ${describe(thrown)}`);
      return;
    }
    throw new Failure(`${wanted}, got ${show(result)}`);
  },
};

function reason(thrown) {
  if (isTimeout(thrown)) return `timed out after ${TIMEOUT_MS} ms`;
  return thrown instanceof Failure ? thrown.message : `threw ${describe(thrown)}`;
}

function report(tests, run) {
  const entries = Object.entries(tests);
  let failed = false;
  print(`1..${entries.length}`);
  entries.forEach(([name, test], index) => {
    try {
      run(test);
      print(`ok ${index + 1} - ${name}`);
    } catch (thrown) {
      failed = true;
      print(`not ok ${index + 1} - ${name}`);
      print(`# ${reason(thrown).replace(/\s*[\r\n]\s*/g, ' ').slice(0, 300)}`);
    }
  });
  // Timers and promises that the answer left behind must not keep the run going.
  process.exit(failed ? 1 : 0);
}

module.exports = { TIMEOUT_MS, Failure, checks, describe, isTimeout, report };
