// Regular expressions, JSON, sorting and the text codecs.
function digest(text) {
  var sum = 0;
  for (var i = 0; i < text.length; i += 7) sum = sum * 33 + text.charCodeAt(i) | 0;
  return sum;
}

var total = 0;
for (var round = 0; round < size; round++) {
  var records = [];
  for (var i = 0; i < 150; i++) {
    records.push({name: "item-" + (i * 7919 % 1009).toString(36), price: i * 1.25, tags: ["é", i % 3 == 0, null]});
  }
  records.sort(function (a, b) { return a.name < b.name ? -1 : a.name > b.name ? 1 : 0; });
  var text = JSON.stringify(JSON.parse(JSON.stringify(records)), null, 1);
  text = text.replace(/item-(\w)(\w*)/g, function (all, first, rest) { return rest + first.toUpperCase(); });
  total ^= digest(text.split(/\s+/).reverse().join("|")) + round;
}
print(total, encodeURIComponent("größe ≤ 5"), Duktape.enc("base64", "lockstep"), "ǆß".toUpperCase());
print(/^(a+?)(?=b)(b|c){2,}\1$/.exec("aabcbaa"), Duktape.enc("hex", CBOR.encode({a: [1.5, -2, 1e100]})));
