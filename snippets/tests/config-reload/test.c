#include "check.h"

#include <sys/stat.h>

#include "snippet.c"

static const char *check_file(void)
{
    FILE *file = fopen("daemon.conf", "w");

    check_that(file && fputs("port=80", file) >= 0 && fclose(file) == 0, "cannot write the test's file");
    return "daemon.conf";
}

static int check_open_count(void)
{
    int count = 0;

    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void check_no_leak(const char *path)
{
    char buf[64];
    int before = check_open_count();

    for (int i = 0; i < 10; i++)
        config_read(path, buf, sizeof buf);
    check_equal(check_open_count() - before, 0, "leaked descriptors");
}

static void test_file(void)
{
    char buf[64] = "";

    check_equal(config_read(check_file(), buf, sizeof buf), 7, "result");
    check_text(buf, "port=80");
}

static void test_missing(void)
{
    char buf[64];

    check_equal(config_read("missing.conf", buf, sizeof buf), -1, "result");
}

static void test_directory(void)
{
    char buf[64];

    check_equal(config_read(".", buf, sizeof buf), -1, "result");
}

static void test_file_leak(void)
{
    check_no_leak(check_file());
}

static void test_directory_leak(void)
{
    check_no_leak(".");
}

void check_all(void)
{
    check_run("reads a file", test_file);
    check_run("reports a missing file", test_missing);
    check_run("reports a directory", test_directory);
    check_run("leaks no descriptor on a file", test_file_leak);
    check_run("leaks no descriptor on a directory", test_directory_leak);
}
