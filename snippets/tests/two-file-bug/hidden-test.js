const save = (tags) => require('./src/save.js').saveTags(tags);
const load = (text) => require('./src/load.js').loadTags(text);

function roundTrip(t, tags) {
  const text = save([...tags]);
  t.equal(typeof text, 'string');
  // As after a restart, only the string is left.
  for (const path of Object.keys(require.cache)) delete require.cache[path];
  t.equal(load(text), tags);
}

require('./project.js')({
  'saves plain tags as before': (t) => t.equal(save(['red', 'dark-blue', 'A4']), 'red,dark-blue,A4'),
  'loads plain tags stored before': (t) => t.equal(load('red,dark-blue,A4'), ['red', 'dark-blue', 'A4']),
  'brings back an empty array': (t) => roundTrip(t, []),
  'brings back a tag with a comma': (t) => roundTrip(t, ['salt, pepper', 'oil']),
  'brings back commas at the ends of tags': (t) => roundTrip(t, [',a', 'b,', ',', ',,']),
  'brings back tags that look like escapes': (t) => {
    for (const tag of ['a\\', '\\,', '%2C', '%25', '100%', '"a,b"', '"', '["a"]', '&#44;', 'a;b|c']) {
      roundTrip(t, [tag]);
      roundTrip(t, [tag, 'x,y']);
    }
  },
  'brings back white space and other scripts': (t) => roundTrip(t, [' a ', 'b\nc', 'é,日本']),
});
