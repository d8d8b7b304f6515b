#include "check.h"
#include "snippet.c"

static unsigned check_peak(unsigned *buckets, size_t nbuckets)
{
    struct histogram h = {buckets, nbuckets};

    return histogram_peak(&h);
}

static void test_first(void)
{
    unsigned buckets[] = {9, 2, 5};

    check_equal(check_peak(buckets, 3), 9, "peak");
}

static void test_last(void)
{
    unsigned buckets[] = {1, 2, 7};

    check_equal(check_peak(buckets, 3), 7, "peak");
}

static void test_large(void)
{
    unsigned buckets[] = {1, 4000000000, 7};

    check_equal(check_peak(buckets, 3), 4000000000, "peak");
}

static void test_neighbour(void)
{
    unsigned memory[] = {3, 8, 4, 999999};

    check_equal(check_peak(memory, 3), 8, "peak");
}

static void test_empty(void)
{
    unsigned memory[] = {999999};

    check_equal(check_peak(memory, 0), 0, "peak");
}

void check_all(void)
{
    check_run("finds a peak in the first bucket", test_first);
    check_run("finds a peak in the last bucket", test_last);
    check_run("finds a peak that really is huge", test_large);
    check_run("ignores what lies after the buckets", test_neighbour);
    check_run("gives 0 without buckets", test_empty);
}
