//! On seeded, generated functions, the interpreter gives what the compiler's code gives.

use std::process::Command;

use fastrand::Rng;

use super::machine::{Followed, parameter_key, run};
use super::program::Symbol;
use super::scenario::{ChosenValue, Scenario};

const FUNCTIONS: usize = 150;
const TYPES: [&str; 9] =
    ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long", "_Bool"];
const PLACES: [&str; 10] =
    ["x", "y", "z", "s.low", "s.bits", "p->inner.wide", "v[1]", "v[a & 3]", "*q", "u.bytes[b & 3]"];
const INPUTS: [[i64; 2]; 5] = [[0, 0], [1, -1], [7, 300], [-2147483648, 65535], [4294967297, -9000000000]];
const PREAMBLE: &str = "typedef struct { char low; unsigned bits : 5; struct { long wide; } inner; } record;
static const short table[] = { 3, -4, [3] = 0x7fff };
static int halved(long n) { return n / 2; }
";

struct Generator(Rng);

impl Generator {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.0.usize(..options.len())]
    }

    fn expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            let others =
                ["a", "b", "1", "255", "017", "'\\n'", "0x80000000", "3000000000", "5u", "sizeof s.inner", "u.whole"];
            return self.pick(&[&PLACES[..], &others].concat()).to_owned();
        }
        let [a, b, c] = [0; 3].map(|_| self.0.u32(..depth)).map(|depth| self.expression(depth));
        match self.0.u8(..12) {
            0 => format!("({} {a})", self.pick(&["-", "~", "!"])),
            1 => format!("(({}){a})", self.pick(&TYPES)),
            2 => format!("({a} ? {b} : {c})"),
            3 => format!("({a} {} ({b} & 15))", self.pick(&["<<", ">>"])),
            4 => format!("({a} {} (({b} & 127) + 1))", self.pick(&["/", "%"])),
            5 => format!("(table[{a} & 3] + halved({b}) + \"text\"[{c} & 3])"),
            6 => format!("(int)((short){a} * 1.5)"),
            _ => {
                let operators = ["+", "-", "*", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||"];
                format!("({a} {} {b} {} {c})", self.pick(&operators), self.pick(&operators))
            }
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (value, place) = (self.expression(3), self.pick(&PLACES));
        let kind = self.0.u8(..if depth == 0 { 3 } else { 9 });
        let [first, second] = [0; 2].map(|_| if kind < 3 { String::new() } else { self.statement(depth - 1) });
        let label = self.0.u32(..);
        match kind {
            0 | 1 => format!("{place} {}= {value};", self.pick(&["", "+", "-", "*", "^", "|"])),
            2 => self
                .pick(&["z = x++;", "y = --z;", "q = v + (x & 3);", "t = s; t.low++; s = t;", "x = q - v;"])
                .to_owned(),
            3 | 4 => format!("if ({value}) {{ {first} }} else {{ {second} }}"),
            5 => format!(
                "for (int i = 0; i < 3; i++) {{ {first} if ({value}) {}; {second} }}",
                self.pick(&["break", "continue"])
            ),
            6 => format!("switch ({value} & 3) {{ case 0: {first} default: x++; break; case 2: {second} }}"),
            7 => format!("if ({value}) goto l{label}; {first} l{label}: {second}"),
            _ => format!("{{ int n = 2; do {{ {first} }} while (--n); {second} }}"),
        }
    }

    fn function(&mut self, number: usize) -> String {
        let [x, y, z, element] = [0; 4].map(|_| self.pick(&TYPES));
        let body: String = (0..5).map(|_| self.statement(2) + "\n").collect();
        format!(
            "long f{number}(long a, long b) {{ {x} x = a; {y} y = b; {z} z = 9; {element} v[4] = {{ 1, a }}, *q = &v[2];
            record s = {{ .inner = {{ b }} }}, t, *p = &s; union {{ unsigned whole; unsigned char bytes[4]; }} u = {{ a }};
            {body} return x + 3L * y + 5L * z + s.low + 7 * s.bits + s.inner.wide + v[0] + v[1] + v[2] + v[3] + u.whole; }}\n"
        )
    }
}

#[test]
fn the_interpreter_agrees_with_the_compiler() {
    let mut generator = Generator(Rng::with_seed(1));
    let functions: Vec<String> = (0..FUNCTIONS).map(|number| generator.function(number)).collect();
    let source = PREAMBLE.to_owned() + &functions.concat();
    let trials = || (0..FUNCTIONS).flat_map(|number| INPUTS.map(|inputs| (number, inputs)));
    let prints: String =
        trials().map(|(number, [a, b])| format!("printf(\"%ld\\n\", f{number}({a}, {b}));\n")).collect();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), format!("#include <stdio.h>\n{source}int main(void) {{ {prints} }}"))
        .unwrap();
    let mut compiler = Command::new("cc");
    assert!(compiler.args(["-w", "-fwrapv", "-fsigned-char", "a.c"]).current_dir(&folder).status().unwrap().success());
    let printed = String::from_utf8(Command::new(folder.path().join("a.out")).output().unwrap().stdout).unwrap();
    assert_eq!(printed.lines().count(), trials().count());

    let (program, followed) = (super::c::lower(&source), Followed::from([Symbol::new("halved").key]));
    for ((number, inputs), expected) in trials().zip(printed.lines()) {
        let choices = (0..2).map(|at| (parameter_key(at), ChosenValue::Number(inputs[at]))).collect();
        let (scenario, function) =
            (Scenario { seed: 0, choices }, &program.functions[&Symbol::new(&format!("f{number}")).key]);
        let result = run(&program, function, &followed, &scenario).end.map(|value| value.bits.to_string());
        assert_eq!(result.as_deref().ok(), Some(expected), "{inputs:?} {result:?} {}", functions[number]);
    }
}
