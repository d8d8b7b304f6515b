#include "check.h"

static int stub_live_blocks;
static bool stub_reachable;

static void *stub_counted(void *block)
{
    stub_live_blocks += block != NULL;
    return block;
}

static void stub_free(void *block)
{
    stub_live_blocks -= block != NULL;
    free(block);
}

#define malloc(size) stub_counted(malloc(size))
#define calloc(count, size) stub_counted(calloc(count, size))
#define strdup(text) ((char *)stub_counted(strdup(text)))
#define strndup(text, size) ((char *)stub_counted(strndup(text, size)))
#define free stub_free

#include "snippet.c"

int dial(const char *host)
{
    check_text(host, "server");
    return stub_reachable ? dup(STDERR_FILENO) : -1;
}

static void test_unreachable(void)
{
    check_that(client_connect("server") == NULL, "expected NULL, got a client");
}

static void test_no_leak(void)
{
    client_connect("server");
    check_equal(stub_live_blocks, 0, "live blocks");
}

static void test_reachable(void)
{
    stub_reachable = true;
    struct client *c = client_connect("server");

    check_that(c != NULL, "expected a client, got NULL");
    check_that(c->fd >= 0, "the client has no descriptor");
    check_text(c->host, "server");
    client_destroy(c);
    check_equal(stub_live_blocks, 0, "live blocks");
}

void check_all(void)
{
    check_run("reports an unreachable server", test_unreachable);
    check_run("leaks nothing after a failed connection", test_no_leak);
    check_run("connects to a reachable server", test_reachable);
}
