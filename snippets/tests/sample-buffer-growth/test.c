#include "check.h"

static bool stub_out_of_memory;

#define malloc(size) (stub_out_of_memory ? NULL : malloc(size))
#define calloc(count, size) (stub_out_of_memory ? NULL : calloc(count, size))
#define realloc(block, size) (stub_out_of_memory ? NULL : realloc(block, size))
#define reallocarray(block, count, size) realloc(block, (count) * (size))

#include "snippet.c"

static void check_kept(const struct samples *s, size_t count)
{
    check_equal(s->count, count, "count");
    for (size_t i = 0; i < count; i++)
        check_that(s->values[i] == i + 0.5, "a stored sample has changed");
}

static struct samples check_record(size_t count)
{
    struct samples s = {0};

    for (size_t i = 0; i < count; i++)
        check_equal(samples_add(&s, i + 0.5), 0, "result");
    check_kept(&s, count);
    return s;
}

static void test_one(void)
{
    check_record(1);
}

static void test_handful(void)
{
    check_record(10);
}

static void test_many(void)
{
    check_record(5000);
}

static void test_no_memory(void)
{
    struct samples s = check_record(1);
    size_t count = 1;

    stub_out_of_memory = true;
    while (count < 100000 && samples_add(&s, count + 0.5) == 0)
        count++;
    check_kept(&s, count);
}

void check_all(void)
{
    check_run("stores one sample", test_one);
    check_run("stores a handful of samples", test_handful);
    check_run("keeps every sample as the buffer grows", test_many);
    check_run("keeps the samples when memory runs out", test_no_memory);
}
