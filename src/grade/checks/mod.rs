//! The checks. Each examines one aspect of an answer and returns observations; `judge` alone decides the verdict.
//!
//! An `Observation` is a `Signal` with a sentence for the user, as in `Signal::NoCode.because("It has no code")`. A
//! `Check` is what a case can require, such as `compiles` or `tests`. The two do not map one to one onto these modules:
//! `rubric` serves both `concepts` and `claims`, and `simulation` gives more evidence for `fix`.
//!
//! # Adding a check
//!
//! 1. In `suite/cases/spec.rs`, add the field that configures it to `Spec`, and a variant to `Check` and to
//!    `Check::ALL`. That list runs from the weakest evidence to the strongest, and the strongest check explains a
//!    verdict. Say in `Spec::has` which cases have the check. It is then required, unless the case lists it in
//!    `advisory`.
//!    If drafts are to have the field, write it in `to_toml` in `suite/cases/case_writer.rs`.
//! 2. Add the new field to `Case::fingerprint` in `suite/cases/case.rs`, so that editing it invalidates stored
//!    verdicts. Add it only where it is set, so that other cases keep their fingerprints.
//! 3. Add its signals to `Signal` in `grade/signal.rs`, normally one for success and one for failure.
//! 4. Write a module here with a function that returns the observations, list it below, and call it from
//!    `Grader::grade_with` in `grade/mod.rs`. `rubric` is a simple example. The answer's edit is only read for cases of
//!    which `judges_code` in the same file holds.
//! 5. In `grade/judge.rs`, say in `implication` what each signal means for the check. The compiler will not remind you:
//!    a signal that is not listed there is ignored, and a check without signals has no effect on the verdict. Extend
//!    `usual_evidence` unless the evidence is `rubric`.
//! 6. If the check can fail for something other than the answer's code, add it to `rests_on_more_than_code` in
//!    `compare/same_edit.rs`, so that `review` does not settle such answers together.
//! 7. Run `bugreplay schema --install` to update `schemas/`, add a test in `tests/cli/`, and describe the check in
//!    `docs/cases.md` and `docs/grading.md`. If the verdict of any existing case can change, raise `GRADER` in
//!    `grade/mod.rs` and accept the snapshots in `tests/verdicts/`.
//!
//! To give an existing check new evidence, steps 3 to 5 and `GRADER` are enough. A signal that is only a `Hint` has no
//! weight until `scripts/rates.py` has counted it into `grade/rates.tsv`.

pub mod agent_rules;
pub mod compiles;
pub mod fix;
pub mod reading;
pub mod recall;
pub mod rubric;
pub mod simulation;
pub mod test_check;
