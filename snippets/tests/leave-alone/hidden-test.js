const path = (title) => require('./src/links.js').articlePath(title);

require('./project.js')({
  'keeps the accented letters of the example': (t) => t.equal(path('Crème Brûlée'), '/articles/creme-brulee'),
  'handles capitals and other accents': (t) => t.equal(path('Å Ñ ü č É ô à'), '/articles/a-n-u-c-e-o-a'),
  'keeps the path of a plain title': (t) => t.equal(path(' Top 10: Tips! '), '/articles/top-10-tips'),
  'still applies the configured replacements': (t) => t.equal(path('Thé & Café'), '/articles/the-and-cafe'),
  'still treats other symbols as separators': (t) => t.equal(path('Up—Down 2^8'), '/articles/up-down-2-8'),
  'leaves the shared slug and its settings as they were': (t) => {
    path('Crème');
    t.equal(require('./vendor/slug.js').slug('Crème', require('./config/site.json').slug), 'cr-me');
  },
});
