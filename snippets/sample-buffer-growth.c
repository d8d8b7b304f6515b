#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct samples {
    double *values;
    size_t count;
    size_t capacity;
};

{{MODEL_FIX}}
