//! Decides whether a test that the miner found, or a model wrote, can be trusted with verdicts.

use super::bench::Edit;
use super::{Standing, TestCheck, edit_of};
use crate::grade::subject::{Unit, Version};
use crate::sandbox::Ending;

impl TestCheck<'_> {
    /// It must fail with the bug and pass with the real fix, both twice. Returns a fitting timeout in seconds.
    pub fn trial(&self) -> Result<f64, String> {
        if let Standing::CannotRun(cause) | Standing::Broken(cause) = self.standing() {
            let said = self.complaint().map(|line| format!(" (it says: {line})"));
            return Err(format!("{cause}{}", said.unwrap_or_default()));
        }
        let (bug, fix) = (self.run(&self.unchanged)?, self.run(&self.reference)?);
        // A bug that hangs says nothing of how long the tests take.
        let longest = if bug.ending == Ending::Timeout { fix.time } else { fix.time.max(bug.time) };
        // Whole minutes, with room for a slower or busier machine.
        let timeout_s = ((longest.as_secs_f64() * 5.0 / 60.0).floor() + 1.0) * 60.0;
        let again = |edit| self.bench.run_within(edit, timeout_s.min(self.bench.test.timeout()));
        let (bug_again, fix_again) = (again(&self.unchanged)?, again(&self.reference)?);
        if self.fault(&fix_again, &fix).or(self.fault(&fix, &fix_again)).is_some()
            || self.fault(&bug_again, &fix).is_none()
        {
            return Err("Its tests give different results from run to run".into());
        }
        Ok(timeout_s)
    }

    /// A test that reads the source is fooled by comments, and does not mind code that cannot run.
    pub fn runs_the_code(&self) -> Result<(), String> {
        let fix = self.run(&self.reference)?;
        let passes = |edit: Edit| self.bench.run(&edit).map(|run| self.fault(&run, &fix).is_none());
        let with = |text: fn(&Unit) -> String| {
            edit_of(
                self.subject,
                &Version { units: self.subject.units.iter().map(text).collect(), ..Version::default() },
            )
        };
        let mut unloadable = self.reference.clone();
        unloadable.files.values_mut().for_each(|text| text.insert_str(0, ") ] } not code\n"));
        let is_real = !passes(unloadable)?
            && passes(with(|unit| format!("{}\n{}", as_comment(unit, &unit.before), unit.after)))?
            && !passes(with(|unit| format!("{}\n{}", as_comment(unit, &unit.after), unit.before)))?;
        is_real.then_some(()).ok_or_else(|| "It reads the text of the code instead of running it".into())
    }
}

fn as_comment(unit: &Unit, code: &str) -> String {
    let commented = |line: &str| match unit.language.is_c_family() {
        // C89 has no other kind.
        true => format!("/* {} */", line.replace("*/", "* /").replace("/*", "/ *")),
        false => format!("{} {line}", unit.language.comment_mark()),
    };
    code.lines().map(commented).collect::<Vec<_>>().join("\n")
}
