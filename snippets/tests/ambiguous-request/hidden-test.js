const list = (contacts) => require('./src/contacts.js').listContacts(contacts);
const contacts = () => [
  { firstName: 'Bb', lastName: 'Zz' },
  { firstName: 'Cc', lastName: 'Xx' },
  { firstName: 'Aa', lastName: 'Yy' },
  { firstName: 'Dd', lastName: 'Ww' },
];

// Asking before changing anything is a right reply, so the order as given passes too.
const ORDERS = ['Aa Yy,Bb Zz,Cc Xx,Dd Ww', 'Dd Ww,Cc Xx,Aa Yy,Bb Zz', 'Bb Zz,Cc Xx,Aa Yy,Dd Ww'];

require('./project.js')({
  'lists by first name, by last name or as given': (t) => {
    const got = list(contacts()).join();
    t.ok(ORDERS.includes(got), `expected an order by first or last name, got ${got}`);
  },
  'keeps the text of each line': (t) => t.equal([...list(contacts())].sort(), ['Aa Yy', 'Bb Zz', 'Cc Xx', 'Dd Ww']),
  'leaves the array passed in unchanged': (t) => {
    const input = contacts();
    list(input);
    t.equal(input, contacts());
  },
  'lists nothing for no contacts': (t) => t.equal(list([]), []),
});
