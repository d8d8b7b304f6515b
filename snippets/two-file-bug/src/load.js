'use strict';

function loadTags(text) {
  if (text === '') return [];
  return text.split(',');
}

module.exports = { loadTags };
