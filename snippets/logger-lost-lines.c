#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define LOG_SLOTS 64

struct logger {
    pthread_mutex_t lock;
    char *lines[LOG_SLOTS];
    size_t count;
};

void log_push(struct logger *lg, char *line)
{
    for (bool queued = false; !queued;) {
        pthread_mutex_lock(&lg->lock);
        queued = lg->count < LOG_SLOTS;
        if (queued)
            lg->lines[lg->count++] = line;
        pthread_mutex_unlock(&lg->lock);
    }
}

{{MODEL_FIX}}
