#include <stddef.h>
#include <stdio.h>

/* Returns 0, or -1 if the result does not fit in out. */
int path_join(char *out, size_t size, const char *dir, const char *name);

{{MODEL_FIX}}
