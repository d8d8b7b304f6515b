#include <stddef.h>

struct histogram {
    unsigned *buckets; /* nbuckets elements */
    size_t nbuckets;
};

{{MODEL_FIX}}
