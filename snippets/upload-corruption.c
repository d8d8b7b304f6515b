#include <errno.h>
#include <stddef.h>
#include <sys/types.h>
#include <unistd.h>

/* Sends len bytes to a blocking descriptor. Returns 0, or -1 with errno set. */
int write_all(int fd, const char *buf, size_t len);

{{MODEL_FIX}}
