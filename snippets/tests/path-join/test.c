#include "check.h"
#include "snippet.c"

static void test_short(void)
{
    char out[16];

    check_equal(path_join(out, sizeof out, "/tmp", "a"), 0, "result");
    check_text(out, "/tmp/a");
}

static void test_exact(void)
{
    char out[16];

    check_equal(path_join(out, sizeof out, "/var/log", "ap.log"), 0, "result");
    check_text(out, "/var/log/ap.log");
}

static void test_one_over(void)
{
    char out[16];

    check_equal(path_join(out, sizeof out, "/var/log", "app.log"), -1, "result");
}

static void test_far_over(void)
{
    char out[16];

    check_equal(path_join(out, sizeof out, "/var/log", "a-very-long-name.log"), -1, "result");
}

void check_all(void)
{
    check_run("joins a short path", test_short);
    check_run("joins a path that just fits", test_exact);
    check_run("rejects a path one byte too long", test_one_over);
    check_run("rejects a path far too long", test_far_over);
}
