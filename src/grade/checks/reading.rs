//! How far the edit that was read from an answer can be trusted to be the one that was meant.

use crate::answer::subject::Subject;
use crate::answer::{Guess, Reading};
use crate::grade::signal::{Observation, Signal};
use crate::suite::results::agent_work::Answer;

pub fn observe(subject: &Subject, answer: Answer, reading: &Reading) -> Vec<Observation> {
    let guess = reading.guess.map(|guess| match guess {
        Guess::Place => (Signal::GuessedPlace, "the place of its fragment is a guess"),
        Guess::UnreadChange => (Signal::UnreadChange, "it may mean a change that was not understood"),
        Guess::Alternatives => (Signal::SeveralReadings, "it offers more than one fix, and the first was judged"),
        Guess::TwoVersions => (Signal::SeveralReadings, "it gives two versions of a function, and the last was judged"),
        Guess::FragmentDiffers => {
            (Signal::SeveralReadings, "a fragment differs from the whole function, which was judged")
        }
    });
    let lacks_a_part = reading.has_unplaced || reading.version.elsewhere.iter().any(|hunk| hunk.path.is_empty());
    if reading.has_unplaced && reading.version == subject.unchanged() {
        return vec![Signal::NothingPlaced.because("It is unclear where its code goes")];
    }
    let all = [
        answer.is_empty().then_some((Signal::EmptyAnswer, "The answer is empty")),
        guess,
        lacks_a_part.then_some((Signal::UnplacedCode, "some of its code could not be placed")),
        (reading.is_beyond_the_case)
            .then_some((Signal::ChangesOtherFiles, "it also changes files that the case does not have")),
    ];
    all.into_iter().flatten().map(|(signal, reason)| signal.because(reason)).collect()
}
