/* A test file includes this, then the snippet, and lists its tests in check_all. */
#ifndef CHECK_H
#define CHECK_H

/* An answer shows only functions, so it may take the usual headers for granted. */
#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_all(void);
void check_run(const char *name, void (*test)(void));
void check_that(bool holds, const char *reason);
void check_equal(long long got, long long expected, const char *what);
void check_text(const char *got, const char *expected);

/* An answer may bring a demonstration of its own. */
#define main answer_main

#endif
