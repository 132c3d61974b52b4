// An aggregation over records, written as a query compiler writes it: each operator is a call of a small
// helper, and each value is a struct with a null flag.
#include "common.h"

typedef struct {
  int32_t customer;
  int32_t day;
  int64_t cents;
  uint16_t items;
  uint8_t region;
  uint8_t missing;
} Order;

typedef struct {
  int64_t number;
  _Bool is_null;
} Cell;

typedef struct {
  const Order* next;
  const Order* end;
} Cursor;

typedef struct {
  int64_t sum;
  int64_t count;
  int64_t largest;
} Totals;

static Cell cell(int64_t number, _Bool is_null) { return (Cell){number, is_null}; }
static Cell literal(int64_t number) { return cell(number, 0); }
static Cell column(const Order* order, int64_t number, int bit) {
  return cell(number, (order->missing >> bit) & 1);
}
static Cell plus(Cell a, Cell b) { return cell(a.number + b.number, a.is_null || b.is_null); }
static Cell times(Cell a, Cell b) { return cell(a.number * b.number, a.is_null || b.is_null); }
static Cell over(Cell a, Cell b) {
  return b.is_null || b.number == 0 ? cell(0, 1) : cell(a.number / b.number, a.is_null);
}
static Cell coalesce(Cell a, Cell b) { return a.is_null ? b : a; }
static _Bool holds_less(Cell a, Cell b) { return !a.is_null && !b.is_null && a.number < b.number; }
static const Order* fetch(Cursor* cursor) { return cursor->next == cursor->end ? NULL : cursor->next++; }

static void aggregate(Totals* totals, Cell value) {
  if (value.is_null) return;
  totals->sum += value.number;
  totals->count++;
  if (value.number > totals->largest) totals->largest = value.number;
}

static void query(Cursor cursor, Totals* by_region, int first_day) {
  for (const Order* order = fetch(&cursor); order; order = fetch(&cursor)) {
    if (holds_less(column(order, order->day, 0), literal(first_day))) continue;
    const Cell items = coalesce(column(order, order->items, 1), literal(1));
    const Cell gross = times(column(order, order->cents, 2), items);
    aggregate(&by_region[order->region], plus(gross, over(times(gross, literal(19)), literal(100))));
  }
}

int main(int argc, char** argv) {
  enum { kOrders = 8000, kRegions = 16 };
  static Order orders[kOrders];
  uint64_t state = 3;
  for (int i = 0; i < kOrders; i++) {
    const uint32_t bits = next_random(&state);
    orders[i] =
        (Order){i, i / 20, bits % 50000, 1 + bits % 9, (bits >> 20) % kRegions, i % 100 == 0 ? bits % 8 : 0};
  }
  Totals totals[kRegions] = {{0}};
  for (int round = 0; round < 10 * size_argument(argc, argv); round++)
    query((Cursor){orders, orders + kOrders}, totals, round % 40);
  printf("%" PRIu64 "\n", mix_bytes(0, totals, sizeof totals));
}
