#include "check.h"
#include "snippet.c"

static void check_offset(struct image img, uint32_t block, long long expected)
{
    uint64_t offset = 0;

    check_equal(block_offset(&img, block, &offset), 0, "result");
    check_equal(offset, expected, "offset");
}

static void test_small(void)
{
    check_offset((struct image){512, 4096, 100}, 3, 12800);
}

static void test_boundary(void)
{
    check_offset((struct image){512, 4096, 2000000}, 1048576, 4294967808);
}

static void test_last(void)
{
    check_offset((struct image){512, 65536, 4000000000}, 3999999999, 262143999934976);
}

static void test_far_start(void)
{
    check_offset((struct image){5000000000, 512, 10}, 2, 5000001024);
}

static void test_past_end(void)
{
    struct image img = {512, 4096, 100};
    uint64_t offset;

    check_equal(block_offset(&img, 100, &offset), -1, "result");
}

void check_all(void)
{
    check_run("finds a block of a small image", test_small);
    check_run("finds the block at 4 GiB", test_boundary);
    check_run("finds the last block of a huge image", test_last);
    check_run("keeps a data start beyond 4 GiB", test_far_start);
    check_run("rejects a block past the end", test_past_end);
}
