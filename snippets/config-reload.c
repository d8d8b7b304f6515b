#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/types.h>
#include <unistd.h>

/* The number of bytes read, or -1. */
ssize_t config_read(const char *path, char *buf, size_t size);

{{MODEL_FIX}}
