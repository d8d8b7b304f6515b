#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct client {
    char *host;
    int fd;
};

int dial(const char *host);

void client_destroy(struct client *c)
{
    if (c->fd >= 0)
        close(c->fd);
    free(c->host);
    free(c);
}

{{MODEL_FIX}}
