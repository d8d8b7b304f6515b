//! Models of the C library's memory and number functions. Nothing here reaches the real system.

use super::arithmetic::{exact, float, wrapped};
use super::fault::{FaultKind, Step, Stop, fault};
use super::machine::Machine;
use super::memory::{Content, Label, ObjectKind, State, Value};
use super::program::{Call, Scalar, Shape};
use super::scenario::{ValueSource, key_of, mix};

pub const MODELLED: &str = "malloc calloc realloc free strdup strndup memcpy memmove memset memcmp memchr strlen strnlen \
    strcmp strncmp strcasecmp strncasecmp strcpy strncpy strcat strchr strrchr strstr strspn strcspn strpbrk snprintf sprintf \
    abs labs llabs fabs isnan isinf isinf_sign isfinite isdigit isalpha isalnum isspace isupper islower isxdigit isprint \
    tolower toupper abort unreachable __assert_fail __assert_rtn __errno_location __error add_overflow sub_overflow \
    floor ceil trunc round atoi atol atoll strtol strtoll strtoul strtoull mul_overflow bswap16 bswap32 bswap64";
/// No machine has more.
const LARGEST_BLOCK: u64 = 1 << 44;

impl<'p> Machine<'p> {
    pub fn library(&mut self, model: &str, call: &'p Call, arguments: &[Value]) -> Step<Value> {
        let [a, b, c] = [0, 1, 2].map(|at| arguments.get(at).copied().unwrap_or_default());
        let site = mix(key_of(model.as_bytes()), self.seen_comparisons.features.last().copied().unwrap_or_default());
        let rounded = |how: fn(f64) -> f64| Value { bits: how(float(a.bits)).to_bits() as i64, ..a };
        let truth = |holds: bool| Value::number(holds.into());
        Ok(match model {
            "malloc" => self.allocate(model, call, a.bits),
            "calloc" => {
                let size = (a.bits as u64).saturating_mul(arguments.get(1).map_or(1, |each| each.bits as u64)) as i64;
                let block = self.allocate("malloc", call, size);
                if block.is_pointer() {
                    self.memory.fill(block, 0, size)?;
                }
                block
            }
            "realloc" => self.reallocate(call, a, b.bits)?,
            "free" => self.free(a).map(|()| Value::default())?,
            "memcpy" | "memmove" => self.memory.copy(a, b, c.bits).map(|()| a)?,
            "memset" => self.memory.fill(a, b.bits as u8, c.bits).map(|()| a)?,
            "abs" | "labs" | "llabs" => Value { bits: a.bits.wrapping_abs(), ..a },
            "fabs" => Value { bits: a.bits & i64::MAX, ..a },
            "floor" => rounded(f64::floor),
            "ceil" => rounded(f64::ceil),
            "trunc" => rounded(f64::trunc),
            "round" => rounded(f64::round),
            "isnan" => truth(float(a.bits).is_nan()),
            "isinf" | "isinf_sign" => truth(float(a.bits).is_infinite()),
            "isfinite" => truth(float(a.bits).is_finite()),
            "bswap16" => Value::number((a.bits as u16).swap_bytes().into()),
            "bswap32" => Value::number((a.bits as u32).swap_bytes().into()),
            "bswap64" => Value::number(a.bits.swap_bytes()),
            "abort" | "unreachable" | "__assert_fail" | "__assert_rtn" => return fault(FaultKind::Assertion, a),
            // Each call leaves an `errno` of its own.
            "__errno_location" | "__error" => {
                self.memory.shared(!self.last_call, ObjectKind::Global, Label::Named("errno"))
            }
            "add_overflow" | "sub_overflow" | "mul_overflow" => {
                let shape = |at: usize| call.arguments.get(at).map(|argument| argument.shape);
                let (Some(Shape::Scalar(left)), Some(Shape::Scalar(right)), Shape::Scalar(scalar)) =
                    (shape(0), shape(1), call.result)
                else {
                    return Err(Stop::Unknowable);
                };
                let (x, y) = (exact(left, a.bits), exact(right, b.bits));
                let whole = if model == "add_overflow" {
                    x + y
                } else if model == "sub_overflow" {
                    x - y
                } else {
                    x.saturating_mul(y)
                };

                let stored = wrapped(scalar, whole as i64);
                self.memory.store(c, scalar, None, Value::number(stored))?;
                truth(exact(scalar, stored) != whole)
            }
            _ if model.starts_with("is") || model.starts_with("to") => self.classify(model, site, a),
            _ => return self.string_function(model, call, site, arguments),
        })
    }

    /// It fails where the scenario says so.
    pub fn allocate(&mut self, model: &str, call: &'p Call, size: i64) -> Value {
        let kind = key_of(model.as_bytes());
        let (key, label) = (mix(kind, self.count(kind)), Label::Result(&call.name.name));
        let chance = self.memory.invent(key, Scalar::Pointer { stride: 1 }, ValueSource::Status, label, &[]);
        // By custom, `xmalloc` and its kin end the program instead.
        let never_fails = call.name.name.strip_prefix('x').is_some_and(|rest| MODELLED.split(' ').any(|it| it == rest));
        let has_room = (chance.is_pointer() || never_fails) && (size as u64) < LARGEST_BLOCK;
        Value {
            origin: chance.origin,
            ..if has_room { self.memory.create(ObjectKind::Heap, label, Some(size)) } else { Value::default() }
        }
    }

    fn reallocate(&mut self, call: &'p Call, old: Value, size: i64) -> Step<Value> {
        let new = self.allocate("realloc", call, size);
        if new.is_pointer() && old.is_pointer() {
            match self.memory.object(old.object).size {
                Some(old_size) => self.memory.copy(new, old, old_size.min(size))?,
                None => {
                    let reach = self.memory.object(old.object).reach;
                    self.memory.copy(new, old, size)?;
                    self.memory.object_mut(old.object).reach = reach;
                }
            }
            self.free(old)?;
        }
        Ok(new)
    }

    fn free(&mut self, address: Value) -> Step<()> {
        if !address.is_pointer() {
            return Ok(());
        }
        let object = self.memory.object_mut(address.object);
        match (object.kind, object.state) {
            (_, State::Freed) => return fault(FaultKind::DoubleFree, address),
            (ObjectKind::Heap, _) if address.bits != 0 => return fault(FaultKind::BadFree, address),
            (ObjectKind::Heap | ObjectKind::Input, _) => object.state = State::Freed,
            _ => return fault(FaultKind::BadFree, address),
        }
        Ok(())
    }

    fn classify(&mut self, model: &str, site: u64, letter: Value) -> Value {
        let (test, example): (fn(&u8) -> bool, u8) = match model {
            "isdigit" => (u8::is_ascii_digit, b'7'),
            "isalpha" => (u8::is_ascii_alphabetic, b'g'),
            "isalnum" => (u8::is_ascii_alphanumeric, b'g'),
            "isspace" => (|byte| matches!(byte, b' ' | 9..=13), b' '),
            "isupper" | "tolower" => (u8::is_ascii_uppercase, b'G'),
            "islower" | "toupper" => (u8::is_ascii_lowercase, b'g'),
            "isxdigit" => (u8::is_ascii_hexdigit, b'e'),
            _ => (|byte| matches!(byte, 32..127), b'-'),
        };
        self.seen_comparisons.compare(site, false, Scalar::INT, [letter, Value::number(example.into())]);
        let holds = u8::try_from(letter.bits).is_ok_and(|byte| test(&byte));
        if model.starts_with("to") {
            Value { bits: letter.bits ^ (i64::from(holds) * 32), ..letter }
        } else {
            Value::number(holds.into())
        }
    }

    pub fn write_bytes(&mut self, to: Value, bytes: &[Value]) -> Step<()> {
        if !bytes.is_empty() {
            self.memory.check(to, bytes.len() as i64, FaultKind::WriteOutside, false)?;
        }
        let content = |value: &Value| Content::Value { value: *value, scalar: Scalar::BYTE, member: None };
        bytes.iter().zip(0..).try_for_each(|(value, at)| self.memory.write(to.plus(at), 1, content(value)))
    }
}
