const decimals = (count) => Array.from(require('./src/fibonacci.js').fibonacci(count), String);

require('./project.js')({
  'starts with F0 = 0': (t) => t.equal(decimals(8), ['0', '1', '1', '2', '3', '5', '8', '13']),
  'gives as many numbers as asked for': (t) => {
    for (const count of [0, 1, 2, 100]) t.equal(decimals(count).length, count);
  },
  'gives F79 exactly': (t) => t.equal(decimals(100)[79], '14472334024676221'),
  'gives F99 exactly': (t) => t.equal(decimals(100)[99], '218922995834555169026'),
  'gives all of the first 100 exactly': (t) => {
    const got = decimals(100);
    let [current, next] = [0n, 1n];
    for (let index = 0; index < 100; index++) {
      t.ok(got[index] === String(current), `expected F${index} = ${current}, got ${got[index]}`);
      [current, next] = [next, current + next];
    }
  },
});
