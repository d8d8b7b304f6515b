#include "check.h"

#include <pthread.h>

/* A worker is played at the moments when the lock is free, so the race needs no threads and no luck. */
static void stub_worker(bool *is_due);
static bool stub_due_before_lock;
static bool stub_due_after_unlock;

static int stub_lock(pthread_mutex_t *lock)
{
    stub_worker(&stub_due_before_lock);
    return pthread_mutex_lock(lock);
}

static int stub_unlock(pthread_mutex_t *lock)
{
    int result = pthread_mutex_unlock(lock);

    stub_worker(&stub_due_after_unlock);
    return result;
}

#define pthread_mutex_lock stub_lock
#define pthread_mutex_unlock stub_unlock

#include "snippet.c"

static struct logger check_logger = {.lock = PTHREAD_MUTEX_INITIALIZER};
static char check_lines[LOG_SLOTS];
static size_t check_pushed;

static void check_push(size_t count)
{
    while (count-- > 0)
        log_push(&check_logger, &check_lines[check_pushed++]);
}

static void stub_worker(bool *is_due)
{
    if (*is_due) {
        *is_due = false;
        check_push(1);
    }
}

static void check_all_arrive(void)
{
    size_t taken = 0;

    for (int round = 0; round < 3; round++) {
        char *batch[LOG_SLOTS] = {0};
        size_t n = log_take(&check_logger, batch);

        check_that(taken + n <= check_pushed, "more lines were taken than pushed");
        for (size_t i = 0; i < n; i++)
            check_that(batch[i] == &check_lines[taken++], "a line is missing, repeated or out of order");
    }
    check_that(!stub_due_before_lock && !stub_due_after_unlock, "the lock was not used");
    check_equal(taken, check_pushed, "lines");
}

static void test_empty(void)
{
    check_all_arrive();
}

static void test_full(void)
{
    check_push(LOG_SLOTS);
    check_all_arrive();
}

static void test_before_lock(void)
{
    check_push(3);
    stub_due_before_lock = true;
    check_all_arrive();
}

static void test_after_unlock(void)
{
    check_push(3);
    stub_due_after_unlock = true;
    check_all_arrive();
}

void check_all(void)
{
    check_run("takes nothing from an empty logger", test_empty);
    check_run("takes each line of a full logger once and in order", test_full);
    check_run("keeps a line pushed just before the lock is taken", test_before_lock);
    check_run("keeps a line pushed just after the lock is released", test_after_unlock);
}
