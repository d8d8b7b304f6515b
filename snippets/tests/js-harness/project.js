'use strict';
// Tests a project's CommonJS modules. Each test requires them itself, so that loading is under its time limit.

const vm = require('node:vm');
const { TIMEOUT_MS, checks, report } = require('./tap.js');

module.exports = (tests) => {
  // What the project prints must not be read as TAP.
  process.stdout.write = () => true;
  report(tests, (test) => {
    for (const path of Object.keys(require.cache)) delete require.cache[path];
    vm.runInNewContext('run()', { run: () => test(checks) }, { timeout: TIMEOUT_MS });
  });
};
