//! Numbers as a 64-bit machine has them.

use super::program::{Operator, Scalar};

pub fn float(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

pub fn float_bits(value: f64, scalar: Scalar) -> i64 {
    (if scalar.size() == 4 { f64::from(value as f32) } else { value }).to_bits() as i64
}

/// The number that some bits stand for.
pub fn exact(scalar: Scalar, bits: i64) -> i128 {
    match scalar {
        Scalar::Int { signed: true, .. } => bits.into(),
        _ => (bits as u64).into(),
    }
}

pub fn wrapped(scalar: Scalar, value: i64) -> i64 {
    match scalar {
        Scalar::Int { bits: bits @ 1..64, signed: true, .. } => value << (64 - bits) >> (64 - bits),
        Scalar::Int { bits: bits @ 1..64, .. } => value & ((1 << bits) - 1),
        _ => value,
    }
}

pub fn largest(scalar: Scalar) -> i64 {
    match scalar {
        Scalar::Int { bits, signed, .. } => (u64::MAX >> (64 - bits.max(2) + u8::from(signed))) as i64,
        _ => i64::MAX,
    }
}

pub fn convert(from: Scalar, to: Scalar, bits: i64) -> i64 {
    match (from, to) {
        (Scalar::Float { .. }, Scalar::Float { .. }) => float_bits(float(bits), to),
        (Scalar::Float { .. }, _) => wrapped(to, float(bits) as i128 as i64),
        (_, Scalar::Float { .. }) => float_bits(exact(from, bits) as f64, to),
        _ => wrapped(to, bits),
    }
}

/// The result, and whether it did not fit. None for a division by zero.
pub fn apply(operator: Operator, scalar: Scalar, left: i64, right: i64) -> Option<(i64, bool)> {
    if let Scalar::Float { .. } = scalar {
        return Some((apply_to_floats(operator, scalar, float(left), float(right)), false));
    }
    let (a, b) = (exact(scalar, left), exact(scalar, right));
    let width = scalar.size() * 8;
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a.checked_div(b)?,
        Operator::Remainder => a.checked_rem(b)?,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft => a << right.rem_euclid(width),
        Operator::ShiftRight => a >> right.rem_euclid(width),
        Operator::Equal => (a == b).into(),
        Operator::Unequal => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::AtMost => (a <= b).into(),
    };
    let bits = wrapped(scalar, result as i64);
    let shifts_too_far = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight) && !(0..width).contains(&right);
    let has_no_quotient = operator == Operator::Remainder && b == -1 && a < -i128::from(largest(scalar));
    Some((bits, exact(scalar, bits) != result || shifts_too_far || has_no_quotient))
}

fn apply_to_floats(operator: Operator, scalar: Scalar, a: f64, b: f64) -> i64 {
    match operator {
        Operator::Add => float_bits(a + b, scalar),
        Operator::Subtract => float_bits(a - b, scalar),
        Operator::Multiply => float_bits(a * b, scalar),
        Operator::Equal => (a == b).into(),
        Operator::Unequal => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::AtMost => (a <= b).into(),
        _ => float_bits(a / b, scalar),
    }
}
