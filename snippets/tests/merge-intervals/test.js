require('./task.js')('mergeIntervals', {
  'gives an empty list for an empty list': (merge, t) => t.equal(merge([]), []),
  'keeps separate intervals apart': (merge, t) => t.equal(merge([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
  'merges overlapping intervals': (merge, t) => t.equal(merge([[1, 4], [2, 6], [8, 9]]), [[1, 6], [8, 9]]),
  'merges touching intervals': (merge, t) => t.equal(merge([[1, 2], [2, 3], [3, 5]]), [[1, 5]]),
  'absorbs contained intervals': (merge, t) => t.equal(merge([[1, 10], [2, 3], [4, 5]]), [[1, 10]]),
  'sorts by the value of the start': (merge, t) =>
    t.equal(merge([[100, 101], [9, 9.5], [-3, -1], [20, 21]]), [[-3, -1], [9, 9.5], [20, 21], [100, 101]]),
  'accepts single points': (merge, t) => t.equal(merge([[5, 5], [1, 1], [5, 5]]), [[1, 1], [5, 5]]),
  'leaves the input unchanged': (merge, t) => {
    const input = [[5, 8], [1, 3], [2, 6]];
    t.equal(merge(input), [[1, 8]]);
    t.equal(input, [[5, 8], [1, 3], [2, 6]]);
  },
  'rejects input that is not an array': (merge, t) => {
    for (const input of [null, undefined, '', 7, {}]) t.throws(merge, [input], { type: TypeError });
  },
  'rejects an interval that is not a pair': (merge, t) => {
    for (const bad of [[], [1], [1, 2, 3], '12', null]) t.throws(merge, [[[0, 1], bad]], { type: TypeError });
  },
  'rejects a bound that is not a finite number': (merge, t) => {
    for (const bad of [['1', 2], [1, NaN], [1, Infinity], [null, 2]]) t.throws(merge, [[bad]], { type: TypeError });
  },
  'rejects a start after its end': (merge, t) => {
    for (const input of [[[3, 1]], [[0, 9], [3, 1]]]) t.throws(merge, [input], { type: RangeError });
  },
});
