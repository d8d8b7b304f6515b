console.log(require('./half.js')(4) === 2 ? 'ok 1 - halves' : 'not ok 1 - halves');
