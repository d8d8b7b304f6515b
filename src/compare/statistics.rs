//! Confidence intervals and the significance test.
//!
//! Suites are small, so the methods are ones that hold for few cases: Wilson's interval for a pass rate, and an exact
//! sign-flip test for paired changes. The unit is the case and not the attempt, since attempts at one case are not
//! independent. Where the exact distribution is too large, it is sampled with a fixed seed, so the same results always
//! give the same p-value.

use std::collections::BTreeMap;

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;
/// Pass rates are counted in these parts, which any number of attempts up to 16 divides.
const PARTS: f64 = 720_720.0;
const MOST_SUMS: usize = 100_000;
const SAMPLES: u32 = 50_000;

/// Wilson's 95% interval for a share of `count` cases.
pub fn wilson(share: f64, count: usize) -> (f64, f64) {
    let n = count as f64;
    let centre = (share + Z * Z / (2.0 * n)) / (1.0 + Z * Z / n);
    let half = Z / (1.0 + Z * Z / n) * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    ((centre - half).max(0.0), (centre + half).min(1.0))
}

/// How often chance gives a sum as far from 0, if each case was as likely to move the other way.
/// With one attempt a case, every change is ±1 and this is McNemar's exact test.
pub fn sign_flip_p(changes: &[f64]) -> f64 {
    let steps: Vec<i64> =
        changes.iter().map(|change| (change * PARTS).round() as i64).filter(|step| *step != 0).collect();
    // Rounding must not split a tie.
    let observed = steps.iter().sum::<i64>().abs() - steps.len() as i64;
    let mut chances = BTreeMap::from([(0, 1.0)]);
    for step in &steps {
        let mut next = BTreeMap::new();
        for (sum, chance) in chances {
            *next.entry(sum + step).or_default() += chance / 2.0;
            *next.entry(sum - step).or_default() += chance / 2.0;
        }
        if next.len() > MOST_SUMS {
            return sampled_p(&steps, observed);
        }
        chances = next;
    }
    chances.iter().filter(|(sum, _)| sum.abs() >= observed).map(|(_, chance)| chance).sum::<f64>().min(1.0)
}

/// About how many cases that change as these do would show a winner. None if the changes cancel out.
pub fn cases_to_tell(changes: &[f64]) -> Option<usize> {
    // Fewer changes than this cannot reach 0.05, even if they all agree.
    const FEWEST_CHANGES: f64 = 6.0;
    let (sum, squares) = (changes.iter().sum::<f64>(), changes.iter().map(|change| change * change).sum::<f64>());
    let changed = changes.iter().filter(|change| **change != 0.0).count() as f64;
    let factor = (Z * Z * squares / (sum * sum)).max(FEWEST_CHANGES / changed).max(1.2);
    (sum.abs() > 1e-9).then(|| ((changes.len() as f64 * factor).ceil() as usize).next_multiple_of(10))
}

fn sampled_p(steps: &[i64], observed: i64) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut flipped = || steps.iter().map(|step| if random.bool() { *step } else { -step }).sum::<i64>();
    let as_far = (0..SAMPLES).filter(|_| flipped().abs() >= observed).count();
    (as_far + 1) as f64 / f64::from(SAMPLES + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From Newcombe, "Two-sided confidence intervals for the single proportion", Statistics in Medicine 17 (1998).
    #[test]
    fn wilson_intervals_are_the_published_ones() {
        let published = [
            (81, 263, "0.2553 0.3662"),
            (15, 148, "0.0624 0.1605"),
            (0, 20, "0.0000 0.1611"),
            (1, 29, "0.0061 0.1718"),
        ];
        for (passed, count, expected) in published {
            let (low, high) = wilson(f64::from(passed) / count as f64, count);
            assert_eq!(format!("{low:.4} {high:.4}"), expected);
        }
    }

    #[test]
    fn a_sampled_p_value_is_seeded_and_near_the_exact_one() {
        let steps = [-1000; 8];
        assert_eq!(sampled_p(&steps, 8000), sampled_p(&steps, 8000));
        assert!((sampled_p(&steps, 8000) - 0.007_812_5).abs() < 0.002);
    }

    #[test]
    fn two_equal_models_get_a_winner_at_most_once_in_twenty() {
        const TRIALS: usize = 2000;
        let mut random = fastrand::Rng::with_seed(7);
        for repeats in [1, 3, 5] {
            let mut has_winner = || {
                let mut change = || {
                    let chance = random.f64();
                    let mut passes = || (0..repeats).filter(|_| random.f64() < chance).count() as f64;
                    (passes() - passes()) / f64::from(repeats)
                };
                super::super::decide(&(0..30).map(|_| change()).collect::<Vec<_>>()).1 != super::super::Verdict::Unclear
            };
            let winners = (0..TRIALS).filter(|_| has_winner()).count();
            println!("{repeats} attempts: a winner in {winners} of {TRIALS}");
            assert!(winners > 0 && winners * 20 <= TRIALS);
        }
    }
}
