# shellcheck shell=sh
# Builds and runs test.c or test.cpp. The arguments are further compiler flags.
set -e

# An older AddressSanitizer fails at random when Linux loads the program at a random address.
if [ "$(uname)" = Linux ]; then
    set -- -no-pie "$@"
fi

if [ -f test.cpp ]; then
    c++ -O0 "$@" -x c++ test.cpp check.c -o test
else
    cc -O0 -std=gnu17 -Werror=implicit-function-declaration "$@" test.c check.c -o test
fi

# Leaks are counted by the tests, since the leak checker is not available everywhere.
ASAN_OPTIONS=detect_leaks=0:symbolize=0:abort_on_error=0 exec ./test
