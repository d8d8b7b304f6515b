#include "check.h"
#include "snippet.c"

static size_t check_frame(int payload, size_t arrived)
{
    char buf[512] = {(char)payload};

    return frame_length(buf, arrived);
}

static void test_small(void)
{
    check_equal(check_frame(100, 101), 101, "length");
}

static void test_large(void)
{
    check_equal(check_frame(200, 201), 201, "length");
}

static void test_all(void)
{
    for (int payload = 0; payload <= 255; payload++)
        check_equal(check_frame(payload, 512), payload + 1, "length");
}

static void test_incomplete(void)
{
    for (int payload = 1; payload <= 255; payload++)
        check_equal(check_frame(payload, payload), 0, "length");
}

static void test_empty(void)
{
    check_equal(check_frame(0, 0), 0, "length");
}

void check_all(void)
{
    check_run("accepts a payload of 100 bytes", test_small);
    check_run("accepts a payload of 200 bytes", test_large);
    check_run("measures every payload size when more data follows", test_all);
    check_run("waits for the last byte of a frame", test_incomplete);
    check_run("waits when nothing has arrived", test_empty);
}
