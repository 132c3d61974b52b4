// The smallest use of the C API: cc embed.c $(pkg-config --cflags --libs lockstep)
#include <lockstep/lockstep.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const char* text = "define i32 @times(i32 %a, i32 %b) {\n  %r = mul i32 %a, %b\n  ret i32 %r\n}\n";
  lockstep_error* error = NULL;
  lockstep_module* module = lockstep_compile(text, strlen(text), NULL, &error);
  lockstep_function times =
      module ? lockstep_module_function(module, "times", "i32 (i32, i32)", &error) : NULL;
  if (times) {
    printf("%d\n", ((int (*)(int, int))times)(6, 7));
  } else {
    fprintf(stderr, "%s\n", lockstep_error_message(error));
  }
  lockstep_error_free(error);
  lockstep_module_free(module);
  return times ? 0 : 1;
}
