//! Runs the system's C and C++ compilers, to check syntax and to preprocess. Nothing is linked or executed.
//!
//! A verdict should depend on the machine as little as possible, so `CFLAGS` is ignored, and the standard and the
//! errors on which gcc and clang differ by default are set explicitly. Each compiler is tried once on a known error
//! before it is trusted.
//!
//! The code comes from a model and is compiled outside the sandbox. So `guard` keeps it from including files of its
//! choice, and `process` limits the compiler's time and memory.

mod diagnostics;
pub mod guard;
mod process;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

pub use diagnostics::{CompileReport, Diagnostic};
pub use workspace::{Workspace, includes};

use crate::machine;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    C,
    Cpp,
}

/// The compilers of this machine, each looked for when first needed.
#[derive(Default)]
pub struct Toolchain {
    c: OnceLock<Result<Compiler, String>>,
    cpp: OnceLock<Result<Compiler, String>>,
}

impl Toolchain {
    /// The compiler for C or C++, or why there is none and what to do.
    pub fn compiler(&self, dialect: impl Into<Dialect>) -> Result<&Compiler, &str> {
        let dialect = dialect.into();
        let slot = if dialect == Dialect::Cpp { &self.cpp } else { &self.c };
        slot.get_or_init(|| Compiler::find(dialect)).as_ref().map_err(String::as_str)
    }
}

/// Preprocessed, it gives the compiler's name and the three numbers of its version.
pub const VERSION_SOURCE: &str = "#ifdef __clang__\nclang __clang_major__ __clang_minor__ __clang_patchlevel__\n#else\ngcc __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__\n#endif\n";

pub fn version_in(preprocessed: &str) -> String {
    preprocessed.split_whitespace().collect::<Vec<_>>().join(".").replacen('.', " ", 1)
}

/// `command` is the value of CC or CXX.
fn is_installed(command: &str) -> bool {
    let program = command.split_whitespace().next().unwrap_or("cc");
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

pub struct Compiler {
    program: PathBuf,
    flags: Vec<OsString>,
    version: OnceLock<String>,
}

impl Compiler {
    fn find(dialect: Dialect) -> Result<Self, String> {
        let (title, variable) = if dialect == Dialect::Cpp { ("C++", "CXX") } else { ("C", "CC") };
        let missing = |cause: String| {
            // What is there but fails may fail for any shortage.
            let is_absent = std::env::var(variable).is_ok_and(|name| !is_installed(&name));
            match machine::shortage_behind(if is_absent { &cause } else { "" }) {
                Some(shortage) => format!("the {title} compiler cannot run, since {shortage}"),
                None => format!("no working {title} compiler: {cause}. Install gcc or clang, or set {variable}"),
            }
        };
        let tool = cc::Build::new()
            .cpp(dialect == Dialect::Cpp)
            .target(env!("BUGREPLAY_TARGET"))
            .host(env!("BUGREPLAY_TARGET"))
            .opt_level(0)
            .debug(false)
            .cargo_metadata(false)
            .cargo_warnings(false)
            .try_get_compiler()
            .map_err(|error| missing(error.to_string()))?;
        // The bare path leaves out CFLAGS, which must not decide a verdict.
        let program = tool.path().to_owned();
        let mut flags = vec!["-fdiagnostics-color=never", "-fmessage-length=0"];
        if tool.is_like_clang() {
            flags.extend([
                "-ferror-limit=0",
                "-fno-caret-diagnostics",
                "-fno-spell-checking",
                "-fno-crash-diagnostics",
            ]);
        } else {
            flags.extend(["-fno-diagnostics-show-caret", "-ftrack-macro-expansion=0"]);
        }
        if dialect == Dialect::Cpp {
            flags.extend(["-xc++", "-std=gnu++20"]);
        } else {
            // Compilers differ in their defaults; these make them agree.
            flags.extend(["-xc", "-std=gnu17", "-Werror=implicit-function-declaration", "-Werror=implicit-int"]);
            flags.extend(["-Werror=int-conversion", "-Wno-error=incompatible-pointer-types"]);
        }
        let compiler =
            Self { program, flags: flags.into_iter().map(OsString::from).collect(), version: OnceLock::new() };
        compiler.prove().map_err(|cause| missing(format!("`{}` {cause}", compiler.program.display())))?;
        Ok(compiler)
    }

    /// As "gcc 12.2.0", whatever it is called here and whoever packaged it.
    pub fn version(&self) -> &str {
        self.version.get_or_init(|| {
            let workspace = Workspace::new([("version.c", VERSION_SOURCE)]);
            version_in(&workspace.and_then(|it| self.preprocess(&it, "version.c", &[])).unwrap_or_default())
        })
    }

    /// One trial tells a compiler from a program that accepts, or refuses, everything.
    fn prove(&self) -> Result<(), String> {
        let workspace =
            Workspace::new([("trial.c", "int good;\nint bad = undeclared;\n")]).map_err(|error| error.to_string())?;
        let report = self.check(&workspace, "trial.c", &[]).map_err(|error| format!("cannot be started ({error})"))?;
        match report.errors.as_slice() {
            [only] if only.line == 2 => Ok(()),
            _ => Err("does not report errors as a compiler does".to_owned()),
        }
    }

    /// Compiles one file of the workspace, syntax only.
    pub fn check(&self, workspace: &Workspace, path: &str, cflags: &[String]) -> std::io::Result<CompileReport> {
        let mut command = self.command(workspace, path, cflags);
        command.arg("-fsyntax-only");
        Ok(CompileReport::read(&process::run_limited(command)?))
    }

    /// What the preprocessor makes of a file, whatever its errors.
    pub fn preprocess(&self, workspace: &Workspace, path: &str, cflags: &[String]) -> std::io::Result<String> {
        let mut command = self.command(workspace, path, cflags);
        // With line numbers, an edit would change every `assert` below it. The others keep library calls as calls.
        command.args([
            "-E",
            "-P",
            "-w",
            "-D__LINE__=0",
            "-D__NO_CTYPE",
            "-D_DONT_USE_CTYPE_INLINE_",
            "-D_FORTIFY_SOURCE=0",
        ]);
        Ok(process::run_limited(command)?.output)
    }

    fn command(&self, workspace: &Workspace, path: &str, cflags: &[String]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.flags).args(cflags).arg("-idirafter").arg(workspace.stubs());
        command.arg(format!("./{path}")).current_dir(workspace.sources());
        command
    }
}
