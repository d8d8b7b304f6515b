//! How far a count can be trusted.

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

fn sampled_p(steps: &[i64], observed: i64) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let mut flipped = || steps.iter().map(|step| if random.bool() { *step } else { -step }).sum::<i64>();
    let as_far = (0..SAMPLES).filter(|_| flipped().abs() >= observed).count();
    (as_far + 1) as f64 / f64::from(SAMPLES + 1)
}
