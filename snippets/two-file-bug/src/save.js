'use strict';

function saveTags(tags) {
  return tags.join(',');
}

module.exports = { saveTags };
