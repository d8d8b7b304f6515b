'use strict';

function fibonacci(count) {
  const numbers = [];
  let [current, next] = [0, 1];
  while (numbers.length < count) {
    numbers.push(current);
    [current, next] = [next, current + next];
  }
  return numbers;
}

module.exports = { fibonacci };
