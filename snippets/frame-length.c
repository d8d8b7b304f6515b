#include <stddef.h>
#include <stdint.h>

/* The size of the first frame in buf, or 0 until all of it has arrived. */
size_t frame_length(const char *buf, size_t len);

{{MODEL_FIX}}
