//! Models of the C library's string functions.

use super::arithmetic::{float, wrapped};
use super::fault::{FaultKind, Step, Stop};
use super::machine::{Machine, set};
use super::memory::{Label, ObjectKind, Value};
use super::program::{Call, Scalar};
use super::scenario::{ValueSource, mix};

const NO_LIMIT: u64 = u64::MAX;

fn plain(bytes: &[Value]) -> Vec<u8> {
    bytes.iter().map(|byte| byte.bits as u8).collect()
}

impl<'p> Machine<'p> {
    pub fn string_function(&mut self, model: &str, call: &'p Call, site: u64, arguments: &[Value]) -> Step<Value> {
        let [a, b, c] = [0, 1, 2].map(|at| arguments.get(at).copied().unwrap_or_default());
        let limit = |count: Value| {
            if model.starts_with("strn") || model.starts_with("mem") { count.bits as u64 } else { NO_LIMIT }
        };
        let found = |at: Option<usize>| at.map_or(Value::default(), |at| Value { origin: 0, ..a.plus(at as i64) });
        let terminated = |bytes: Vec<Value>| [bytes, vec![Value::default()]].concat();
        // The caller vouches for all these bytes, wherever the search ends.
        if model == "memchr"
            && a.is_pointer()
            && c.bits != 0
            && matches!(self.memory.object(a.object).kind, ObjectKind::Input)
        {
            self.memory.check(a, c.bits, FaultKind::ReadOutside, false)?;
        }
        Ok(match model {
            "strlen" | "strnlen" => Value::number(self.string(site, a, limit(b))?.len() as i64),
            "strdup" | "strndup" => {
                let bytes = terminated(self.string(site, a, limit(b))?);
                let copy = self.allocate("malloc", call, bytes.len() as i64);
                if copy.is_pointer() {
                    self.write_bytes(copy, &bytes)?;
                }
                copy
            }
            "strcpy" | "strcat" => {
                let end = if model == "strcat" { self.string(site, a, NO_LIMIT)?.len() as i64 } else { 0 };
                let bytes = terminated(self.string(site, b, NO_LIMIT)?);
                self.write_bytes(a.plus(end), &bytes).map(|()| a)?
            }
            "strncpy" => {
                let bytes = self.string(site, b, limit(c))?;
                self.memory.fill(a, 0, c.bits)?;
                self.write_bytes(a, &bytes).map(|()| a)?
            }
            "strchr" | "strrchr" | "memchr" => {
                let mut bytes: Vec<Value> =
                    if model == "memchr" { Vec::new() } else { terminated(self.string(site, a, NO_LIMIT)?) };
                let is_found = |bytes: &[Value]| bytes.last().is_some_and(|last| last.bits as u8 == b.bits as u8);
                while model == "memchr" && (bytes.len() as u64) < limit(c) && !is_found(&bytes) {
                    bytes.push(self.byte(a.plus(bytes.len() as i64))?);
                }
                bytes.iter().for_each(|byte| self.seen_comparisons.compare(!site, false, Scalar::BYTE, [*byte, b]));
                let (mut all, is_wanted) = (bytes.iter(), |byte: &Value| byte.bits as u8 == b.bits as u8);
                found(if model == "strrchr" { all.rposition(is_wanted) } else { all.position(is_wanted) })
            }
            "strstr" | "strspn" | "strcspn" | "strpbrk" => {
                let (text, other) = (plain(&self.string(site, a, NO_LIMIT)?), plain(&self.string(!site, b, NO_LIMIT)?));
                let stop = text.iter().position(|byte| other.contains(byte) != (model == "strspn"));
                match model {
                    "strstr" => self.suggest(site, a, other.clone()),
                    _ => other.iter().take(8).for_each(|byte| {
                        self.suggest(mix(site, (*byte).into()), a.plus(text.len() as i64 / 2), vec![*byte])
                    }),
                }
                match model {
                    "strstr" => found((0..=text.len()).find(|at| text[*at..].starts_with(&other))),
                    "strpbrk" => found(stop),
                    _ => Value::number(stop.unwrap_or(text.len()) as i64),
                }
            }
            _ if model.starts_with("ato") => self.number_in(model, site, a, Value::default(), 10)?,
            _ if model.starts_with("strto") => self.number_in(model, site, a, b, c.bits)?,
            "sprintf" | "snprintf" => {
                let (room, rest) = if model == "sprintf" { (NO_LIMIT, 1) } else { (b.bits as u64, 2) };
                let mut bytes = self.format(site, arguments.get(rest..).unwrap_or_default())?;
                let length = Value::number(bytes.len() as i64);
                bytes.truncate(room.saturating_sub(1).min(1 << 16) as usize);
                if room > 0 { self.write_bytes(a, &terminated(bytes)).map(|()| length)? } else { length }
            }
            _ => self.compare_strings(model, site, [a, b], limit(c))?,
        })
    }

    /// Reading a string to its end shows no intent to go further, so it leaves the object's reach alone.
    fn byte(&mut self, address: Value) -> Step<Value> {
        self.tick()?;
        let reach = address.is_pointer().then(|| self.memory.object(address.object).reach);
        self.memory.check(address, 1, FaultKind::ReadOutside, false)?;
        let object = self.memory.object_mut(address.object);
        (object.reach, object.scanned) = (reach.unwrap_or_default(), object.scanned.max(address.bits + 1));
        set(self.memory.peek(address, Scalar::BYTE, None))
    }

    fn string(&mut self, site: u64, address: Value, limit: u64) -> Step<Vec<Value>> {
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < limit {
            let byte = self.byte(address.plus(bytes.len() as i64))?;
            self.seen_comparisons.compare(site, false, Scalar::BYTE, [byte, Value::default()]);
            if byte.bits == 0 {
                break;
            }
            bytes.push(byte);
        }
        Ok(bytes)
    }

    fn suggest(&mut self, site: u64, address: Value, bytes: Vec<u8>) {
        if address.is_pointer() && matches!(self.memory.object(address.object).kind, ObjectKind::Input) {
            self.seen_comparisons.text(site, address, bytes);
        }
    }

    fn compare_strings(&mut self, model: &str, site: u64, [a, b]: [Value; 2], limit: u64) -> Step<Value> {
        for (own, other) in [(a, b), (b, a)].into_iter().filter(|(_, other)| other.is_pointer()) {
            if let ObjectKind::Text(text) = self.memory.object(other.object).kind {
                let site = mix(site, self.memory.object(other.object).key);
                let ended = |last: u8| text.iter().copied().chain([last]).collect();
                self.suggest(site, own, ended(0));
                self.suggest(!site, own, ended(b'x'));
                self.suggest(
                    site ^ 1,
                    own,
                    text.iter().map(|byte| byte ^ (32 * u8::from(byte.is_ascii_alphabetic()))).chain([0]).collect(),
                );
            }
        }
        for at in 0..limit {
            let pair = [self.byte(a.plus(at as i64))?, self.byte(b.plus(at as i64))?];
            self.seen_comparisons.compare(site, false, Scalar::BYTE, pair);
            let [x, y] =
                pair.map(
                    |byte| {
                        if model.contains("case") { (byte.bits as u8).to_ascii_lowercase() } else { byte.bits as u8 }
                    },
                );
            if x != y || x == 0 && model != "memcmp" {
                return Ok(Value::number(x.cmp(&y) as i64));
            }
        }
        Ok(Value::default())
    }

    /// Invented strings are too short for large numbers, so a scenario may also say what a 9 and its sequel amount to.
    fn number_in(&mut self, model: &str, site: u64, text: Value, end: Value, base: i64) -> Step<Value> {
        let bytes = plain(&self.string(site, text, NO_LIMIT)?);
        for (example, at) in ["7\0", "12\0", "9\0", "-3\0", " 1\0", "1x\0"].into_iter().zip(0..) {
            self.suggest(mix(site, at), text, example.into());
        }
        let blanks = bytes.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let start = blanks + usize::from(matches!(bytes.get(blanks), Some(b'-' | b'+')));
        let radix = if (2..=36).contains(&base) { base as u32 } else { 10 };
        let digits: Vec<u32> = bytes[start..].iter().map_while(|byte| char::from(*byte).to_digit(radix)).collect();
        if end.is_pointer() {
            let length = if digits.is_empty() { 0 } else { start + digits.len() };
            self.memory.store(end, Scalar::Pointer { stride: 1 }, None, text.plus(length as i64))?;
        }
        let scalar = if model == "atoi" { Scalar::INT } else { Scalar::LONG };
        if bytes.first() == Some(&b'9') {
            let key = mix(self.memory.object(text.object).key, !text.bits as u64);
            let value = self.memory.invent(
                key,
                Scalar::LONG,
                ValueSource::Data,
                Label::Named("the number that begins with 9"),
                &[],
            );
            return Ok(Value { bits: wrapped(scalar, value.bits), ..value });
        }
        let size =
            digits.iter().fold(0i64, |sum, digit| sum.saturating_mul(radix.into()).saturating_add((*digit).into()));
        Ok(Value::number(wrapped(scalar, if bytes.get(blanks) == Some(&b'-') { -size } else { size })))
    }

    fn format(&mut self, site: u64, arguments: &[Value]) -> Step<Vec<Value>> {
        let mut arguments = arguments.iter().copied();
        let mut next = || arguments.next().ok_or(Stop::Unknowable);
        let format = plain(&self.string(site, next()?, NO_LIMIT)?);
        let (mut rest, mut bytes) = (format.as_slice(), Vec::new());
        let as_values = |text: &[u8]| text.iter().map(|byte| Value::number((*byte).into())).collect::<Vec<_>>();
        while let Some(start) = rest.iter().position(|byte| *byte == b'%') {
            bytes.extend(as_values(&rest[..start]));
            let length =
                rest[start + 1..].iter().position(|byte| b"diuxXocspfgeEG%".contains(byte)).ok_or(Stop::Unknowable)?;
            let (flags, conversion) = (&rest[start + 1..start + 1 + length], rest[start + 1 + length]);
            rest = &rest[start + length + 2..];
            let given = flags.contains(&b'*').then(&mut next).transpose()?;
            let digits =
                flags.iter().skip_while(|flag| !flag.is_ascii_digit()).take_while(|flag| flag.is_ascii_digit());
            let width = digits.take(2).fold(0, |width, digit| width * 10 + usize::from(digit - b'0'));
            let text = match conversion {
                b'%' => "%".to_owned(),
                b's' => {
                    let limit = given.map_or(width as u64, |given| given.bits as u64);
                    bytes.extend(self.string(!site, next()?, if flags.contains(&b'.') { limit } else { NO_LIMIT })?);
                    continue;
                }
                b'c' => char::from(next()?.bits as u8 & 127).to_string(),
                b'd' | b'i' => next()?.bits.to_string(),
                b'u' => (next()?.bits as u64).to_string(),
                b'x' | b'p' => format!("{:x}", next()?.bits),
                b'X' => format!("{:X}", next()?.bits),
                b'o' => format!("{:o}", next()?.bits),
                _ => format!("{:.width$e}", float(next()?.bits)),
            };
            let padding = if flags.contains(&b'.') || flags.starts_with(b"0") { "0" } else { " " }
                .repeat(width.saturating_sub(text.len()));
            let sign = if flags.contains(&b'+') || flags.contains(&b'#') { "+" } else { "" };
            let parts = if flags.contains(&b'-') { [sign, &text, &padding] } else { [&padding, sign, &text] };
            bytes.extend(as_values(parts.concat().as_bytes()));
        }
        Ok([bytes, as_values(rest)].concat())
    }
}
