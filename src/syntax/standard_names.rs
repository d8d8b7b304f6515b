//! The standard headers and modules that an answer may rely on. A prompt does not show a file's includes and imports,
//! so a model cannot know that one is missing.

use std::collections::{BTreeSet, HashSet};

use super::{Language, lexer};

const C_HEADERS: [(&str, &str); 14] = [
    ("assert.h", "assert static_assert"),
    (
        "ctype.h",
        "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper",
    ),
    (
        "errno.h",
        "errno EAGAIN EBADF EDOM EEXIST EFAULT EINTR EINVAL EIO ENOENT ENOMEM ENOSPC EOVERFLOW EPERM ERANGE EWOULDBLOCK",
    ),
    ("float.h", "DBL_EPSILON DBL_MAX DBL_MIN FLT_EPSILON FLT_MAX FLT_MIN"),
    ("inttypes.h", "PRId32 PRId64 PRIu32 PRIu64 PRIx32 PRIx64"),
    (
        "limits.h",
        "CHAR_BIT CHAR_MAX INT_MAX INT_MIN LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN SHRT_MAX SHRT_MIN SSIZE_MAX UCHAR_MAX UINT_MAX ULLONG_MAX ULONG_MAX USHRT_MAX",
    ),
    (
        "math.h",
        "HUGE_VAL INFINITY NAN ceil fabs floor fmax fmin fmod isfinite isinf isnan pow round signbit sqrt trunc",
    ),
    ("stdbool.h", "bool false true"),
    ("stddef.h", "NULL offsetof ptrdiff_t size_t"),
    (
        "stdint.h",
        "INT16_MAX INT32_MAX INT32_MIN INT64_C INT64_MAX INT64_MIN PTRDIFF_MAX SIZE_MAX UINT16_MAX UINT32_MAX UINT64_C UINT64_MAX UINT8_MAX int16_t int32_t int64_t int8_t intmax_t intptr_t uint16_t uint32_t uint64_t uint8_t uintmax_t uintptr_t",
    ),
    (
        "stdio.h",
        "EOF FILE fclose fflush fgets fopen fprintf fputs fread fwrite perror printf puts snprintf sprintf sscanf stderr stdout vsnprintf",
    ),
    (
        "stdlib.h",
        "EXIT_FAILURE abort abs atoi atol calloc exit free labs malloc qsort realloc strtod strtol strtoll strtoul strtoull",
    ),
    (
        "string.h",
        "memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strcspn strdup strerror strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr",
    ),
    ("strings.h", "strcasecmp strncasecmp"),
];

/// Those of ISO C and POSIX that are not in the table above.
const OTHER_SYSTEM_HEADERS: &str = "arpa/inet.h dirent.h dlfcn.h fcntl.h fnmatch.h grp.h libgen.h locale.h memory.h net/if.h netdb.h netinet/in.h \
    netinet/tcp.h poll.h pthread.h pwd.h regex.h sched.h setjmp.h signal.h stdarg.h stdatomic.h sys/ioctl.h sys/mman.h sys/param.h \
    sys/resource.h sys/select.h sys/socket.h sys/stat.h sys/time.h sys/types.h sys/uio.h sys/un.h sys/wait.h syslog.h termios.h time.h \
    unistd.h utime.h wchar.h";

/// The statement that imports a module of the standard library, by the name under which code uses it.
pub fn import_of(language: Language, name: &str) -> Option<String> {
    let mut modules = language.imports.standard_modules.split_whitespace();
    modules.find(|path| path.rsplit('/').next() == Some(name)).map(language.imports.statement_for)
}

pub fn header_of(language: Language, name: &str) -> Option<&'static str> {
    let mut headers = C_HEADERS.iter().chain(language.imports.standard_headers);
    headers.find(|(_, names)| names.split(' ').any(|own| own == name)).map(|(header, _)| *header)
}

pub fn is_system_header(name: &str) -> bool {
    C_HEADERS.iter().any(|(header, _)| *header == name)
        || OTHER_SYSTEM_HEADERS.split_whitespace().any(|header| header == name)
}

/// The headers of the standard names that `code` uses and `original` does not.
pub fn headers_for(language: Language, code: &str, original: &str) -> BTreeSet<&'static str> {
    let known: HashSet<_> = lexer::words(language, original).collect();
    let new: HashSet<_> = lexer::words(language, code).filter(|word| !known.contains(word)).collect();
    new.into_iter().filter_map(|name| header_of(language, name)).collect()
}
