// A growing open-addressed table of integers with removal, and a chained table that counts words.
#include "common.h"

typedef struct {
  uint64_t key;  // Zero in a free slot.
  uint32_t value;
} Slot;

typedef struct {
  Slot* slots;
  size_t mask, count;
} Table;

static size_t home(const Table* table, uint64_t key) {
  key *= 0x9e3779b97f4a7c15U;
  return (key ^ key >> 29) & table->mask;
}

static Slot* find(const Table* table, uint64_t key) {
  size_t at = home(table, key);
  while (table->slots[at].key != 0 && table->slots[at].key != key) at = (at + 1) & table->mask;
  return &table->slots[at];
}

static Table grown(Table old) {
  const Table table = {calloc(2 * old.mask + 2, sizeof(Slot)), 2 * old.mask + 1, old.count};
  for (size_t i = 0; i <= old.mask; ++i) {
    if (old.slots[i].key != 0) *find(&table, old.slots[i].key) = old.slots[i];
  }
  free(old.slots);
  return table;
}

static void add(Table* table, uint64_t key, uint32_t value) {
  if (4 * table->count >= 3 * table->mask) *table = grown(*table);
  Slot* slot = find(table, key);
  table->count += slot->key == 0;
  *slot = (Slot){key, slot->value + value};
}

static void erase(Table* table, uint64_t key) {
  size_t hole = find(table, key) - table->slots;
  if (table->slots[hole].key == 0) return;
  for (size_t at = hole; table->slots[at = (at + 1) & table->mask].key != 0;) {
    if (((at - home(table, table->slots[at].key)) & table->mask) < ((at - hole) & table->mask)) continue;
    table->slots[hole] = table->slots[at];
    hole = at;
  }
  table->slots[hole] = (Slot){0};
  --table->count;
}

static uint64_t churn_integers(uint64_t* random) {
  Table table = {calloc(8, sizeof(Slot)), 7, 0};
  uint64_t sum = 0;
  for (uint32_t i = 0; i < 60000; ++i) {
    const uint64_t key = next_random(random) % 9001 + 1;
    switch (i % 5) {
      case 0:
      case 1: add(&table, key, i); break;
      case 2: erase(&table, key); break;
      default: sum = mix(sum, find(&table, key)->value);
    }
  }
  free(table.slots);
  return mix(sum, table.count);
}

typedef struct Word {
  struct Word* next;
  uint32_t hash, count;
  char text[12];
} Word;

static uint64_t count_words(uint64_t* random) {
  enum { kWords = 20000, kBuckets = 2039 };
  static Word pool[kWords];
  Word* buckets[kBuckets] = {0};
  int used = 0;
  for (int i = 0; i < kWords; ++i) {
    Word* word = &pool[used];
    *word = (Word){.hash = 2166136261U};
    const int length = 2 + next_random(random) % 5;
    for (int at = 0; at < length; ++at) word->text[at] = "etaoi"[next_random(random) % 5];
    for (const char* c = word->text; *c; ++c) word->hash = (word->hash ^ *c) * 16777619;
    Word** link = &buckets[word->hash % kBuckets];
    while (*link && ((*link)->hash != word->hash || memcmp((*link)->text, word->text, 8) != 0))
      link = &(*link)->next;
    if (!*link) *link = &pool[used++];
    ++(*link)->count;
  }
  uint64_t sum = used;
  for (int i = 0; i < kBuckets; ++i) {
    for (const Word* word = buckets[i]; word; word = word->next) sum = mix(sum, word->count * word->hash);
  }
  return sum;
}

int main(int argc, char** argv) {
  uint64_t random = 2, integers = 0, words = 0;
  for (int round = size_argument(argc, argv); round > 0; --round) {
    integers = mix(integers, churn_integers(&random));
    words = mix(words, count_words(&random));
  }
  printf("integers %016" PRIx64 "\nwords %016" PRIx64 "\n", integers, words);
}
