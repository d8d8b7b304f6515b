/* Prints TAP. Each test has its own process, so that a crash or a hang hides no other test. */
#include "check.h"
#undef main

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { SECONDS = 2 };

static const char PASSED[] = "passed";
static int verdict_fd;
static int count;
static int failures;

static void finish(const char *verdict)
{
    _exit(write(verdict_fd, verdict, strlen(verdict)) < 0);
}

void check_that(bool holds, const char *reason)
{
    if (!holds)
        finish(reason);
}

void check_equal(long long got, long long expected, const char *what)
{
    char reason[256];

    snprintf(reason, sizeof reason, "expected %s %lld, got %lld", what, expected, got);
    check_that(got == expected, reason);
}

void check_text(const char *got, const char *expected)
{
    char reason[256];

    snprintf(reason, sizeof reason, "expected \"%.100s\", got \"%.100s\"", expected, got);
    check_that(strcmp(got, expected) == 0, reason);
}

/* Keeps the start, but reads to the end so that the writer never blocks. */
static void drain(int fd, char *text, size_t size)
{
    char chunk[4096];
    size_t used = 0;
    ssize_t n;

    while ((n = read(fd, chunk, sizeof chunk)) > 0) {
        for (ssize_t i = 0; i < n && used + 1 < size; i++)
            text[used++] = chunk[i];
    }
    text[used] = '\0';
    close(fd);
}

static void explain(int status, const char *verdict, const char *log)
{
    static const char MARK[] = "SUMMARY: AddressSanitizer: ";
    const char *report = strstr(log, MARK);

    if (report) {
        report += strlen(MARK);
        printf("# crashed: %.*s\n", (int)strcspn(report, " \n"), report);
    } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        printf("# timed out after %d s\n", SECONDS);
    } else if (WIFSIGNALED(status)) {
        printf("# crashed: signal %d\n", WTERMSIG(status));
    } else if (verdict[0] == '\0') {
        printf("# crashed: exit status %d\n", WEXITSTATUS(status));
    } else {
        printf("# %.*s\n", (int)strcspn(verdict, "\n"), verdict);
    }
}

void check_run(const char *name, void (*test)(void))
{
    int verdict_pipe[2], log_pipe[2], status = 0;
    char verdict[256], log[16384];
    pid_t child;

    fflush(stdout);
    if (pipe(verdict_pipe) < 0 || pipe(log_pipe) < 0 || (child = fork()) < 0) {
        perror("cannot start a test");
        exit(2);
    }
    if (child == 0) {
        /* What the answer prints must not be read as TAP. */
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        dup2(log_pipe[1], STDERR_FILENO);
        verdict_fd = verdict_pipe[1];
        alarm(SECONDS);
        test();
        finish(PASSED);
    }
    close(verdict_pipe[1]);
    close(log_pipe[1]);
    drain(log_pipe[0], log, sizeof log);
    drain(verdict_pipe[0], verdict, sizeof verdict);
    waitpid(child, &status, 0);

    bool passed = strcmp(verdict, PASSED) == 0;
    printf("%s %d - %s\n", passed ? "ok" : "not ok", ++count, name);
    if (!passed) {
        failures++;
        explain(status, verdict, log);
    }
}

int main(void)
{
    const struct rlimit no_core = {0, 0};

    setrlimit(RLIMIT_CORE, &no_core);
    check_all();
    printf("1..%d\n", count);
    return failures > 0;
}
