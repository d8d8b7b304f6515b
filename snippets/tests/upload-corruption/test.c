#include "check.h"

#include <sys/socket.h>

static char stub_received[1000];
static size_t stub_used;
static size_t stub_most = sizeof stub_received;
static int stub_calls;
static int stub_second_errno;

/* A slow peer: takes at most stub_most bytes a call, and can fail the second call. */
static ssize_t stub_write(int fd, const void *buf, size_t len)
{
    (void)fd;
    if (++stub_calls == 2 && stub_second_errno) {
        errno = stub_second_errno;
        return -1;
    }
    if (len > stub_most)
        len = stub_most;
    check_that(len <= sizeof stub_received - stub_used, "too many bytes were sent");
    memcpy(stub_received + stub_used, buf, len);
    stub_used += len;
    return len;
}

#define write stub_write
#define send(fd, buf, len, flags) stub_write(fd, buf, len)

#include "snippet.c"

static void check_upload(void)
{
    char data[sizeof stub_received];

    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (char)(i % 251);
    check_equal(write_all(STDOUT_FILENO, data, sizeof data), 0, "result");
    check_equal(stub_used, sizeof data, "bytes sent");
    check_that(memcmp(stub_received, data, sizeof data) == 0, "the bytes that arrived differ from the upload");
}

static void test_whole(void)
{
    check_upload();
}

static void test_pieces(void)
{
    stub_most = 7;
    check_upload();
}

static void test_interrupted(void)
{
    stub_most = 300;
    stub_second_errno = EINTR;
    check_upload();
}

static void test_error(void)
{
    stub_most = 2;
    stub_second_errno = EPIPE;
    check_equal(write_all(STDOUT_FILENO, "abcdef", 6), -1, "result");
    check_equal(errno, EPIPE, "errno");
}

void check_all(void)
{
    check_run("sends data that is taken at once", test_whole);
    check_run("sends data that is taken in pieces", test_pieces);
    check_run("carries on after an interruption", test_interrupted);
    check_run("reports an error part of the way through", test_error);
}
