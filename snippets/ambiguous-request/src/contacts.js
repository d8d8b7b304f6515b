'use strict';

function listContacts(contacts) {
  return contacts.map((contact) => `${contact.firstName} ${contact.lastName}`);
}

module.exports = { listContacts };
