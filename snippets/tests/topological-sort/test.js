require('./task.js')('topologicalSort', {
  'gives an empty order for no nodes': (sort, t) => t.equal(sort([], []), []),
  'follows a chain of edges': (sort, t) => t.equal(sort(['a', 'b', 'c'], [['c', 'b'], ['b', 'a']]), ['c', 'b', 'a']),
  'orders unconnected nodes by code unit': (sort, t) =>
    t.equal(sort(['b', 'a', '9', 'B', '10'], []), ['10', '9', 'B', 'a', 'b']),
  'waits for every predecessor': (sort, t) =>
    t.equal(sort(['a', 'b', 'c', 'd'], [['d', 'c'], ['d', 'b'], ['b', 'a'], ['c', 'a']]), ['d', 'b', 'c', 'a']),
  'puts a newly freed node before larger waiting ones': (sort, t) =>
    t.equal(sort(['z', 'b', 'a'], [['b', 'a']]), ['b', 'a', 'z']),
  'gives the smallest of several valid orders': (sort, t) =>
    t.equal(sort(['a', 'b', 'c', 'd'], [['d', 'a'], ['b', 'c']]), ['b', 'c', 'd', 'a']),
  'counts a repeated edge once': (sort, t) => t.equal(sort(['a', 'b'], [['b', 'a'], ['b', 'a']]), ['b', 'a']),
  'accepts any string as a name': (sort, t) =>
    t.equal(sort(['__proto__', 'constructor', ''], [['constructor', '__proto__']]), ['', 'constructor', '__proto__']),
  'leaves the input unchanged': (sort, t) => {
    const nodes = ['c', 'a', 'b'];
    const edges = [['c', 'b'], ['b', 'a']];
    t.equal(sort(nodes, edges), ['c', 'b', 'a']);
    t.equal([nodes, edges], [['c', 'a', 'b'], [['c', 'b'], ['b', 'a']]]);
  },
  'rejects a cycle': (sort, t) =>
    t.throws(sort, [['a', 'b', 'c', 'd'], [['b', 'c'], ['c', 'd'], ['d', 'b']]], { message: /cycle/i }),
  'rejects an edge from a node to itself': (sort, t) => t.throws(sort, [['a'], [['a', 'a']]], { message: /cycle/i }),
  'rejects an edge with an unknown node': (sort, t) => {
    for (const edge of [['a', 'x'], ['x', 'a']]) t.throws(sort, [['a'], [edge]], { message: /unknown/i });
  },
  'rejects a node listed twice': (sort, t) => t.throws(sort, [['a', 'b', 'a'], []], { message: /duplicate/i }),
});
