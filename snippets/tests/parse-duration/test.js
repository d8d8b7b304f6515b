require('./task.js')('parseDuration', {
  'reads each of the five units': (parse, t) =>
    t.equal(['7ms', '7s', '7m', '7h', '7d'].map((text) => parse(text)), [7, 7000, 420000, 25200000, 604800000]),
  'reads zero': (parse, t) => t.equal(parse('0s'), 0),
  'reads decimals': (parse, t) => t.equal([parse('1.5h'), parse('0.25s')], [5400000, 250]),
  'adds up several parts': (parse, t) => t.equal(parse('1d2h3m4s5ms'), 93784005),
  'takes units in any order and more than once': (parse, t) => t.equal(parse('30s1m30s'), 120000),
  'rounds the total, not the parts': (parse, t) =>
    t.equal([parse('1.005s'), parse('1.4ms'), parse('0.4ms0.4ms')], [1005, 1, 1]),
  'ignores the case of units': (parse, t) => t.equal([parse('1H30M'), parse('5Ms')], [5400000, 5]),
  'allows spaces around numbers and units': (parse, t) => t.equal(parse('  1 h  30m '), 5400000),
  'rejects an empty or blank string': (parse, t) => {
    for (const text of ['', '   ']) t.throws(parse, [text]);
  },
  'rejects a missing number or unit': (parse, t) => {
    for (const text of ['10', 'h', '1h30', '1h m']) t.throws(parse, [text]);
  },
  'rejects unknown units': (parse, t) => {
    for (const text of ['1w', '5min', '2sec', '1m s']) t.throws(parse, [text]);
  },
  'rejects malformed numbers': (parse, t) => {
    for (const text of ['-1s', '+1s', '.5s', '1.s', '1.2.3s', '1e3s', '1 0s']) t.throws(parse, [text]);
  },
  'rejects other text around or between parts': (parse, t) => {
    for (const text of ['about 1h', '1h!', '1h,30m']) t.throws(parse, [text]);
  },
  'rejects a value that is not a string': (parse, t) => {
    for (const value of [1000, null, undefined, ['1s']]) t.throws(parse, [value]);
  },
});
