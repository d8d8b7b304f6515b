//! Mutated inputs for the parsers that this project wrote. Seeded and quick, unless FUZZ_SECONDS asks for more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

const QUICK_ROUNDS: usize = 300;
const LONGEST_INPUT: usize = 16 << 10;
const ODD_PIECES: [&str; 10] =
    ["\n", "\r", "\0", "é", "\u{2003}", "🦀", "\u{feff}", "\\", "-1", "18446744073709551615"];

fn mutate(input: &mut Vec<u8>, samples: &[&str], random: &mut fastrand::Rng) {
    let mut stretch = |length: usize| {
        let (start, most) = (random.usize(..=length), [2, 12, 200][random.usize(..3)]);
        start..(start + random.usize(..most)).min(length)
    };
    let place = stretch(input.len());
    let sample = samples[(place.start + place.end) % samples.len()].as_bytes();
    let foreign = &sample[stretch(sample.len())];
    let new = match random.u8(..12) {
        0..3 => Vec::new(),
        3..7 => foreign.to_vec(),
        7 => input[place.clone()].repeat(random.usize(2..60)),
        8 => vec![random.u8(..)],
        9 => return input.truncate(place.start),
        _ => ODD_PIECES[random.usize(..ODD_PIECES.len())].into(),
    };
    input.splice(if random.bool() { place } else { place.start..place.start }, new);
    input.truncate(LONGEST_INPUT);
}

/// `test` must not panic, whatever it is given.
pub fn fuzz(samples: &[&str], test: impl Fn(&[u8])) {
    let wanted = std::env::var("FUZZ_SECONDS").ok().map(|text| Duration::from_secs(text.parse().expect("seconds")));
    let mut random = wanted.map_or(fastrand::Rng::with_seed(1), |_| fastrand::Rng::new());
    let (start, mut rounds, mut slowest) = (Instant::now(), 0, Duration::ZERO);
    while wanted.map_or(rounds < QUICK_ROUNDS, |wanted| start.elapsed() < wanted) {
        let mut input = samples[rounds % samples.len()].as_bytes().to_vec();
        (0..random.usize(..8)).for_each(|_| mutate(&mut input, samples, &mut random));
        let began = Instant::now();
        assert!(
            catch_unwind(AssertUnwindSafe(|| test(&input))).is_ok(),
            "with the input b\"{}\"",
            input.escape_ascii()
        );
        (rounds, slowest) = (rounds + 1, slowest.max(began.elapsed()));
    }
    println!("{rounds} inputs; the slowest took {slowest:.2?}");
}
