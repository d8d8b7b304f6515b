#include <stddef.h>
#include <stdlib.h>

struct job {
    struct job *next;
    int id;
};

struct job_queue {
    struct job *head;
    size_t length;
};

{{MODEL_FIX}}
