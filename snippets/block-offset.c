#include <stdint.h>

struct image {
    uint64_t data_start;
    uint32_t block_size;
    uint32_t block_count;
};

{{MODEL_FIX}}
