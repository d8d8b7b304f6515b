'use strict';
// Tests one function of answer.js. A test's source is evaluated in the answer's own fresh context, so that its
// arrays and errors are the answer's kind. It therefore cannot use the variables around it.

const fs = require('node:fs');
const vm = require('node:vm');
const { TIMEOUT_MS, Failure, checks, describe, isTimeout, report } = require('./tap.js');

const ignore = () => {};

function withoutModuleSyntax(source) {
  const required = (_, names, from) =>
    `const ${names.replace(/^\*\s*as\s+/, '').replace(/\s+as\s+/g, ': ')} = require(${from});`;
  return source
    .replace(/^[ \t]*import\s+([\w$]+|\*\s*as\s+[\w$]+|\{[^}]*\})\s*from\s*(['"][^'"]+['"]);?/gm, required)
    .replace(/^[ \t]*export\s*\{[^}]*\};?/gm, '')
    .replace(/^[ \t]*export\s+default\s+(?=function\s+[\w$])/gm, '')
    .replace(/^[ \t]*export\s+default\b/gm, ';module.exports.default =')
    .replace(/^[ \t]*export\s+(?=(?:async|class|const|function|let|var)\b)/gm, '')
    .replace(/\bimport\.meta\b/g, '({})');
}

function compile(source) {
  try {
    return new vm.Script(source);
  } catch {
    return new vm.Script(withoutModuleSyntax(source));
  }
}

// Enough of Node for an answer's examples to run, unheard.
function freshContext() {
  const module = { exports: {} };
  const stream = { write: ignore };
  // The real test runner would print TAP of its own.
  const runner = Object.assign(() => {}, { test: ignore, describe: ignore, it: ignore });
  const globals = {
    module,
    exports: module.exports,
    require: (name) => (name === 'node:test' ? runner : require(name)),
    console: new Proxy({}, { get: () => ignore }),
    process: { argv: [], env: {}, stdout: stream, stderr: stream, exit: ignore },
    setTimeout: ignore,
    structuredClone,
    performance,
    Buffer,
    TextEncoder,
  };
  return vm.createContext(globals);
}

function load(name, context) {
  let script;
  try {
    script = compile(fs.readFileSync(`${__dirname}/answer.js`, 'utf8'));
  } catch (thrown) {
    throw new Failure(`the code does not parse: ${describe(thrown)}`);
  }
  let cause = '';
  try {
    script.runInContext(context, { timeout: TIMEOUT_MS });
  } catch (thrown) {
    if (isTimeout(thrown)) throw thrown;
    // An example may throw on purpose, which is harmless once the function exists.
    cause = ` (the code threw ${describe(thrown)})`;
  }
  for (const place of [name, `module.exports.${name}`, 'module.exports.default', 'module.exports']) {
    const found = vm.runInContext(`try { ${place} } catch {}`, context, { timeout: TIMEOUT_MS });
    if (typeof found === 'function') return found;
  }
  throw new Failure(`there is no function ${name}${cause}`);
}

module.exports = (name, tests) =>
  report(tests, (test) => {
    const context = freshContext();
    context.testArguments = [load(name, context), checks];
    vm.runInContext(`(${test})(...globalThis.testArguments)`, context, { timeout: TIMEOUT_MS });
  });
