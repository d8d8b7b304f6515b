//! The results that ISO C and POSIX allow their functions, so that no scenario has `fclose` return 1.

use std::ops::RangeInclusive;

use super::memory::Value;

const ZERO_OR_MINUS_ONE: &str = "fclose fflush fseek fseeko close closedir pipe stat fstat lstat access unlink remove rename \
    mkdir rmdir chdir chmod fchmod chown fchown link symlink truncate ftruncate fsync fdatasync utime utimes bind listen \
    connect shutdown socketpair setsockopt getsockopt getsockname getpeername gethostname munmap mprotect kill sigaction \
    sigprocmask gettimeofday clock_gettime nanosleep usleep setenv unsetenv getrlimit setrlimit tcgetattr tcsetattr";
const COUNT_OR_MINUS_ONE: &str = "open openat creat mkstemp fileno dup dup2 socket accept fork waitpid poll select ftell ftello \
    lseek getline getdelim sendmsg recvmsg readv writev scanf fscanf sscanf printf fprintf vprintf vfprintf vsnprintf puts fputs";
/// Their third argument is the most that they can return.
const TRANSFERS: &str = "read write pread pwrite recv recvfrom send sendto readlink";
const CHARACTER_OR_EOF: &str = "getc fgetc getchar putc fputc putchar ungetc";

/// None for any other function.
pub fn results(name: &str, arguments: &[Value]) -> Option<RangeInclusive<i64>> {
    let is_in = |names: &str| names.split_whitespace().any(|own| own == name);
    let count = arguments.get(2).map(|it| it.bits).filter(|count| *count >= 0).unwrap_or(i64::MAX);
    Some(match name {
        "fread" | "fwrite" => 0..=count,
        _ if is_in(ZERO_OR_MINUS_ONE) => -1..=0,
        _ if is_in(COUNT_OR_MINUS_ONE) => -1..=i64::MAX,
        _ if is_in(TRANSFERS) => -1..=count,
        _ if is_in(CHARACTER_OR_EOF) => -1..=255,
        _ => return None,
    })
}
