// Allocation, prototypes, closures, exceptions, coroutines and the collector.
function Tree(depth) {
  if (depth > 0) this.children = [new Tree(depth - 1), new Tree(depth - 1)];
}
Tree.prototype.count = function () {
  return (this.children || []).reduce(function (sum, child) { return sum + child.count(); }, 1);
};

function counter() {
  var count = 0;
  return {get next() { return ++count; }};
}

var total = 0, ticket = counter(), cleanups = 0;
for (var round = 0; round < size; round++) {
  total += new Tree(9).count();
  for (var i = 0; i < 200; i++) {
    try {
      if (ticket.next % 3 == 0) null.field;
      if (i % 5 == 0) throw new RangeError("at " + i);
    } catch (error) {
      total += error.name.length;
    } finally {
      cleanups++;
    }
  }
}
var squares = new Duktape.Thread(function (n) { for (;; n++) Duktape.Thread.yield(n * n); });
var doubled = new Proxy({}, {get: function (target, key) { return key + key; }});
Duktape.gc();
print(total, cleanups, Duktape.Thread.resume(squares, 5), Duktape.Thread.resume(squares), doubled.ab);
try { eval("1 +* 2"); } catch (error) { print(error.name); }
