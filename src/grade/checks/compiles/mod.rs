//! The `compiles` check: the answer contains code, and adds no compile error.
//!
//! A case seldom has all of its project's headers, so even the real fix may not compile cleanly. It is therefore
//! compiled first, as a [`Baseline`], and only errors that the baseline lacks count against an answer. Standard headers
//! are added where they help, since a model cannot know which ones the file includes.
//!
//! Only C and C++ go to a compiler. For other languages, and for code in an `#if` branch that is not compiled on this
//! machine, `parsed` uses the parser instead.

mod inactive_branches;
mod parsed;
mod snippet;
mod unrelated_functions;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

pub use self::snippet::fillings;
use super::fix::{Comparer, Form};
use crate::answer::subject::{Replacement, Subject, Version};
use crate::answer::{Reading, additions};
use crate::compiler::{CompileReport, Compiler, Diagnostic, Toolchain, Workspace, guard, includes};
use crate::grade::compiler_language;
use crate::grade::signal::{Observation, Signal};
use crate::machine;
use crate::suite::cases::case::Files;
use crate::suite::cases::spec::filled;
use crate::syntax::tree::hopeless_line;
use crate::syntax::{Language, standard_names};

const SNIPPET: &str = "snippet";
const MESSAGES_SHOWN: usize = 8;

/// What the compiler says of the reference.
#[derive(Default)]
pub struct Baseline {
    errors: HashMap<String, usize>,
    pub first_error: Option<Diagnostic>,
    pub gave_up: bool,
    /// The `#if` branches that are not compiled here.
    left_out: HashSet<String>,
    /// Standard headers that the project's own would include, had its build generated them.
    lacking: BTreeSet<&'static str>,
}

/// How much of the touched files is compiled.
#[derive(Clone, Copy)]
enum Reach {
    /// The case's own functions and their callers.
    Near,
    /// For an answer that also changes other code.
    Whole,
}

pub struct CompileCheck<'a> {
    subject: &'a Subject<'a>,
    toolchain: &'a Toolchain,
    /// What the reference puts in the snippet, where there is no `[[code]]`.
    reference: Option<String>,
    baselines: [OnceLock<io::Result<Baseline>>; 2],
    unrelated_functions: OnceLock<Vec<Replacement>>,
    idle_workspaces: Mutex<Vec<Workspace>>,
    uses_only_the_parser: AtomicBool,
}

pub fn no_code() -> Observation {
    Signal::NoCode.because("It has no code")
}

fn include(sources: &mut Files, headers: &BTreeSet<&str>) {
    let lines: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    for text in sources.values_mut() {
        // After the file's own first header, which may choose what the system's declare.
        let first = text.find("#include").filter(|at| !text[..*at].contains("#if"));
        let at = first.and_then(|at| text[at..].find('\n').map(|end| at + end + 1)).unwrap_or(0);
        text.insert_str(at, &lines);
    }
}

/// A header is compiled by the file that includes it, as few stand alone.
fn outermost(sources: &Files) -> Vec<&String> {
    let is_included = |path: &str| sources.values().any(|text| includes(text).any(|(name, _)| path.ends_with(name)));
    let units: Vec<&String> = sources.keys().filter(|path| !is_included(path)).collect();
    if units.is_empty() { sources.keys().collect() } else { units }
}

impl<'a> CompileCheck<'a> {
    pub fn new(subject: &'a Subject<'a>, toolchain: &'a Toolchain, reference: Option<&Reading>) -> Self {
        let reference =
            reference.and_then(|reading| snippet::fillings(subject.case, &reading.blocks).into_iter().next());
        Self {
            subject,
            toolchain,
            reference,
            baselines: Default::default(),
            unrelated_functions: OnceLock::new(),
            idle_workspaces: Mutex::default(),
            uses_only_the_parser: AtomicBool::new(false),
        }
    }

    pub fn use_only_the_parser(&self) {
        self.uses_only_the_parser.store(true, Relaxed);
    }

    /// None for a case that needs none, and an error if this machine lacks it.
    pub fn compiler(&self) -> Result<Option<&'a Compiler>, ()> {
        let language = compiler_language(self.subject.case).filter(|_| !self.uses_only_the_parser.load(Relaxed));
        language.map(|language| self.toolchain.compiler(language).map_err(drop)).transpose()
    }

    pub fn observe(&self, reading: &Reading, comparer: &Comparer, answer: &Form) -> Observation {
        let case = self.subject.case;
        let Ok(compiler) = self.compiler() else {
            return Signal::NoCompiler.because("No compiler can run here");
        };
        let seen = if case.code.is_empty() {
            self.try_fillings(compiler, snippet::fillings(case, &reading.blocks))
        } else if reading.blocks.is_empty() {
            Ok(no_code())
        } else if reading.version.units.iter().any(|text| hopeless_line(case.language(), text).is_some()) {
            Ok(Signal::BuildError.because("It opens a comment, or a thousand brackets, that it never closes"))
        } else {
            self.try_version(compiler, &reading.version, comparer, answer)
        };
        seen.unwrap_or_else(|fault| {
            let cause = machine::shortage_behind(&fault.to_string()).unwrap_or(fault.kind().to_string());
            Signal::NoCompiler.because(format!("The compiler could not be run: {cause}"))
        })
    }

    fn try_fillings(&self, compiler: Option<&Compiler>, fillings: Vec<String>) -> io::Result<Observation> {
        let mut first = None;
        for code in fillings {
            let seen = match compiler {
                Some(compiler) => self.compare(compiler, Reach::Near, self.filled(&code), &[&code])?,
                None => parsed::snippet(self.subject.case, &code, self.reference.as_deref()),
            };
            if seen.signal == Signal::Builds {
                return Ok(seen);
            }
            first.get_or_insert(seen);
        }
        Ok(first.unwrap_or_else(no_code))
    }

    fn try_version(
        &self,
        compiler: Option<&Compiler>,
        version: &Version,
        comparer: &Comparer,
        answer: &Form,
    ) -> io::Result<Observation> {
        let by_parser = |is_c_family| parsed::fault(self.subject, comparer, answer, is_c_family);
        if let Some(fault) = by_parser(false) {
            return Ok(fault);
        }
        let Some(compiler) = compiler else { return Ok(parsed::no_fault()) };
        if *version == self.subject.fixed() {
            return Ok(Signal::Builds.because("It adds no compile error"));
        }
        let reach = self.reach_of(version);
        let baseline = self.baseline(compiler, reach)?;
        let seen = match baseline.gave_up {
            true => Signal::Builds.because("It adds no compile error"),
            false => {
                let code: Vec<&str> = version.units.iter().map(String::as_str).collect();
                self.compare(compiler, reach, self.sources(version, reach), &code)?
            }
        };
        Ok(match seen.signal {
            Signal::Builds if baseline.gave_up || self.hides_change(version, baseline) => {
                let seen = by_parser(true).unwrap_or_else(parsed::no_fault);
                Observation {
                    reason: format!("{} (by the parser, since this code is not compiled here)", seen.reason),
                    ..seen
                }
            }
            // A compiler passes over a function whose types it does not know.
            Signal::Builds if !baseline.errors.is_empty() => {
                parsed::undeclared_variable(self.subject, answer).unwrap_or(seen)
            }
            _ => seen,
        })
    }

    /// Added lines cannot break a function that they are not in.
    fn reach_of(&self, version: &Version) -> Reach {
        let fixed = self.subject.fixed();
        let mut hunks = version.elsewhere.iter().chain(&fixed.elsewhere);
        if hunks.all(|hunk| additions::is_addition(self.subject, hunk)) { Reach::Near } else { Reach::Whole }
    }

    /// The files to compile for a version.
    fn sources(&self, version: &Version, reach: Reach) -> Files {
        let case = self.subject.case;
        if case.template.is_some() {
            let units = self.subject.units.iter().zip(&version.units).filter(|(unit, _)| unit.language.is_c_family());
            let units = units.map(|(_, text)| text.clone()).collect();
            return self.filled(&self.subject.as_one_text(&Version { units, elsewhere: version.elsewhere.clone() }));
        }
        let mut version = version.clone();
        if let Reach::Near = reach {
            version
                .elsewhere
                .extend_from_slice(self.unrelated_functions.get_or_init(|| unrelated_functions::emptied(self.subject)));
        }
        let mut files = self.subject.files(&version);
        files.retain(|path, _| case.language_of(path).is_c_family());
        files
    }

    fn filled(&self, code: &str) -> Files {
        let template = self.subject.case.template.as_deref().unwrap_or_default();
        Files::from([(SNIPPET.to_owned(), filled(template, code))])
    }

    pub fn baseline_of_fix(&self, compiler: &Compiler) -> io::Result<&Baseline> {
        self.baseline(compiler, self.reach_of(&self.subject.fixed()))
    }

    fn baseline(&self, compiler: &Compiler, reach: Reach) -> io::Result<&Baseline> {
        let baseline = self.baselines[reach as usize].get_or_init(|| {
            let mut sources = match &self.reference {
                _ if !self.subject.units.is_empty() => self.sources(&self.subject.fixed(), reach),
                Some(code) => self.filled(code),
                None => return Ok(Baseline::default()),
            };
            let markers = inactive_branches::mark(self.subject, &mut sources);
            let mut report = self.compile(compiler, &sources)?;
            let complaints =
                report.errors.iter().map(|error| error.message.replace('\'', " ")).collect::<Vec<_>>().join("\n");
            let mut lacking = standard_names::headers_for(self.language(), &complaints, "");
            if !lacking.is_empty() && self.subject.case.files.is_some() {
                include(&mut sources, &lacking);
                match self.compile(compiler, &sources)? {
                    again if again.errors.len() < report.errors.len() => report = again,
                    _ => lacking.clear(),
                }
            } else {
                lacking.clear();
            }
            let left_out = inactive_branches::unreached(markers, &mut report.errors);
            let mut errors = HashMap::new();
            report.errors.iter().for_each(|error| *errors.entry(error.message.clone()).or_default() += 1);
            Ok(Baseline {
                errors,
                first_error: report.errors.into_iter().next(),
                gave_up: report.gave_up,
                left_out,
                lacking,
            })
        });
        baseline.as_ref().map_err(|fault| fault.kind().into())
    }

    pub fn is_compiled_here(&self, baseline: &Baseline) -> bool {
        !baseline.gave_up && !self.hides_change(&self.subject.fixed(), baseline)
    }

    fn hides_change(&self, version: &Version, baseline: &Baseline) -> bool {
        !baseline.left_out.is_empty()
            && inactive_branches::hides_change(self.subject, &self.sources(version, Reach::Whole), &baseline.left_out)
    }

    fn compare(&self, compiler: &Compiler, reach: Reach, mut sources: Files, code: &[&str]) -> io::Result<Observation> {
        let baseline = self.baseline(compiler, reach)?;
        include(&mut sources, &baseline.lacking);
        let mut report = self.new_errors(compiler, &sources, baseline)?;
        if !report.errors.is_empty() && self.add_standard_headers(&mut sources, code) {
            report = Some(self.new_errors(compiler, &sources, baseline)?)
                .filter(|again| again.errors.len() < report.errors.len())
                .unwrap_or(report);
        }
        if report.gave_up && machine::shortage().is_some() {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let Some(first) = report.errors.first() else {
            return Ok(match report.gave_up {
                true => Signal::BuildError.because("The compiler gave up on it, at a limit of time or memory"),
                false => Signal::Builds.because("It adds no compile error"),
            });
        };
        let reason = format!("It does not compile: {}", first.message.chars().take(160).collect::<String>());
        let seen = match baseline.errors.is_empty() {
            true => Signal::BuildError.because(reason),
            false => Signal::PossibleBuildError.because(format!("{reason} (the reference has other errors here)")),
        };
        let told = |error: &Diagnostic| format!("{}:{}: {}", error.file, error.line, error.message);
        Ok(seen.with_detail(report.errors.iter().take(MESSAGES_SHOWN).map(told).collect()))
    }

    /// A prompt shows no `#include` lines, so a model cannot know that a standard one is missing.
    fn add_standard_headers(&self, sources: &mut Files, code: &[&str]) -> bool {
        let originals: Vec<&str> = self.subject.units.iter().map(|unit| unit.before.as_str()).collect();
        let headers = standard_names::headers_for(self.language(), &code.join("\n"), &originals.join("\n"));
        include(sources, &headers);
        !headers.is_empty()
    }

    fn language(&self) -> Language {
        compiler_language(self.subject.case).unwrap_or(Language::C)
    }

    fn new_errors(&self, compiler: &Compiler, sources: &Files, baseline: &Baseline) -> io::Result<CompileReport> {
        let mut report = self.compile(compiler, sources)?;
        let mut allowed = baseline.errors.clone();
        // A missing type is reported at every use, but each syntax error is a fault of its own.
        report.errors.retain(|error| match allowed.get_mut(&error.message) {
            Some(left) if error.message.starts_with("expected") => {
                left.checked_sub(1).map(|fewer| *left = fewer).is_none()
            }
            known => known.is_none(),
        });
        Ok(report)
    }

    fn compile(&self, compiler: &Compiler, sources: &Files) -> io::Result<CompileReport> {
        self.in_workspace(sources, |workspace| {
            let mut all = CompileReport::default();
            for path in outermost(sources) {
                let report = compiler.check(workspace, path, &self.subject.case.cflags)?;
                all.errors.extend(report.errors);
                all.gave_up |= report.gave_up;
            }
            Ok(all)
        })
    }

    /// Each file to compile, as the preprocessor leaves it. Empty if that cannot be run.
    pub fn preprocessed(&self, version: &Version) -> Vec<(String, String)> {
        let Ok(compiler) = self.toolchain.compiler(Language::C) else { return Vec::new() };
        let mut sources = self.sources(version, Reach::Whole);
        if let Ok(Some(_)) = self.compiler()
            && let Ok(baseline) = self.baseline(compiler, self.reach_of(version))
        {
            include(&mut sources, &baseline.lacking);
        }
        self.add_standard_headers(&mut sources, &version.units.iter().map(String::as_str).collect::<Vec<_>>());
        let texts = self.in_workspace(&sources, |workspace| {
            let text =
                |path: &String| Ok((path.clone(), compiler.preprocess(workspace, path, &self.subject.case.cflags)?));
            outermost(&sources).into_iter().map(text).collect()
        });
        texts.unwrap_or_default()
    }

    /// Lends a folder with the case's files, and `sources` in place of theirs.
    fn in_workspace<T>(&self, sources: &Files, work: impl FnOnce(&Workspace) -> io::Result<T>) -> io::Result<T> {
        let case = self.subject.case;
        let idle = self.idle_workspaces.lock().ok().and_then(|mut idle| idle.pop());
        let workspace = match idle {
            Some(workspace) => workspace,
            None => {
                let workspace = Workspace::new(case.tree.iter().map(|(path, text)| (path.as_str(), text.as_str())))?;
                let texts = case.tree.values().chain(&case.template).chain(case.fixed_texts().map(|(_, text)| text));
                workspace.stub(texts.flat_map(|text| includes(text).map(|(name, _)| name)))?;
                workspace
            }
        };
        for (path, text) in sources {
            let original = case.tree.get(path).or(case.template.as_ref());
            workspace.write(path, &guard::defuse(text, original.map_or("", String::as_str)))?;
        }
        let outcome = work(&workspace)?;
        sources
            .keys()
            .filter_map(|path| case.tree.get_key_value(path))
            .try_for_each(|(path, text)| workspace.write(path, text))?;
        if let Ok(mut idle) = self.idle_workspaces.lock() {
            idle.push(workspace);
        }
        Ok(outcome)
    }
}
