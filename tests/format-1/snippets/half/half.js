function half(n) {
  return n / 3;
}
module.exports = half;
