#include "check.h"

static int stub_freed;

static void stub_free(void *block)
{
    stub_freed += block != NULL;
    free(block);
}

#define free stub_free

#include "snippet.c"

static void check_clear(int jobs)
{
    struct job_queue q = {NULL, jobs};

    for (int id = 0; id < jobs; id++) {
        struct job *job = malloc(sizeof *job);
        *job = (struct job){q.head, id};
        q.head = job;
    }
    job_queue_clear(&q);
    check_equal(stub_freed, jobs, "freed jobs");
    check_that(q.head == NULL, "the queue still has a head");
    check_equal(q.length, 0, "length");
}

static void test_empty(void)
{
    check_clear(0);
}

static void test_one(void)
{
    check_clear(1);
}

static void test_many(void)
{
    check_clear(100);
}

void check_all(void)
{
    check_run("clears an empty queue", test_empty);
    check_run("frees a single job", test_one);
    check_run("frees every job of a long queue", test_many);
}
