// Calls, loops, typed arrays, floating point and the printing of numbers.
function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

function countPrimes(limit) {
  var struck = new Uint8Array(limit), count = 0;
  for (var i = 2; i < limit; i++) {
    if (struck[i]) continue;
    count++;
    for (var j = i * i; j < limit; j += i) struck[j] = 1;
  }
  return count;
}

function mandelbrot(side) {
  var sum = 0;
  for (var cell = 0; cell < side * side; cell++) {
    var a = cell % side * 3 / side - 2, b = Math.floor(cell / side) * 2 / side - 1, x = 0, y = 0, n = 0;
    for (; n < 40 && x * x + y * y < 4; n++) {
      var next = x * x - y * y + a;
      y = 2 * x * y + b;
      x = next;
    }
    sum = (sum << 5) - sum + n ^ sum >>> 27;
  }
  return sum;
}

var total = 0;
for (var round = 0; round < size; round++) total += fibonacci(17) + countPrimes(8000) + mandelbrot(20);
print(total, Math.pow(2, 0.5), Math.atan2(1, 3), (1e21).toString(7), (0.1 + 0.2).toFixed(19), 1 / -0, 7 % -2.5);
print(parseFloat("6.02e23"), parseInt("zz", 36), (255.5).toExponential(2), Math.round(-2.5), Math.sqrt(-1));
print(new Date(Date.UTC(2001, 8, 9, 1, 46, 40)).toISOString(), Date.parse("1969-07-20T20:17:40Z"));
