'use strict';

const site = require('../config/site.json');
const { slug } = require('../vendor/slug.js');

function articlePath(title) {
  return `${site.articleRoot}/${slug(title, site.slug)}`;
}

module.exports = { articlePath };
