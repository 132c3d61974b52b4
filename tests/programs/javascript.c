// Duktape, running each script that is named after the size. Scripts see `size` and `print`.
#include "/usr/share/duktape/duktape.c"
#include "common.h"

static duk_ret_t print(duk_context* context) {
  const duk_idx_t count = duk_get_top(context);
  for (duk_idx_t i = 0; i < count; ++i)
    printf("%s%c", duk_safe_to_string(context, i), i + 1 < count ? ' ' : '\n');
  return 0;
}

int main(int argc, char** argv) {
  duk_context* context = duk_create_heap_default();
  duk_push_c_function(context, print, DUK_VARARGS);
  duk_put_global_string(context, "print");
  duk_push_int(context, size_argument(argc, argv));
  duk_put_global_string(context, "size");
  for (int i = 2; i < argc; ++i) {
    static char script[1 << 16];
    FILE* file = fopen(argv[i], "rb");
    require(file != NULL, "the script can be read");
    const size_t length = fread(script, 1, sizeof script, file);
    fclose(file);
    const int failed = duk_peval_lstring(context, script, length);
    require(!failed, duk_safe_to_string(context, -1));
    duk_pop(context);
  }
  duk_destroy_heap(context);
}
