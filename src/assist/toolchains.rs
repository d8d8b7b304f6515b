//! What a written test can count on here, as the sandbox sees it.

use crate::grade::Tools;
use crate::suite::cases::spec::Spec;

/// Each program that is there, with the first line of its version; then the packages that it can load.
const PROBE: &str = r#"for program in cc c++ clang make cmake meson python3 python2 node go cargo java mvn bash zsh perl; do
  command -v "$program" > /dev/null || continue
  flag=--version; [ "$program" = go ] && flag=version
  version=$("$program" "$flag" 2>&1) && echo "$program: $(echo "$version" | grep . | head -n 1)"
done
python3 -c 'import importlib.metadata as m; print("Python packages:", *sorted({d.metadata["Name"] or "" for d in m.distributions()})[:80])' 2> /dev/null
[ -d node_modules/.bin ] && echo "In node_modules/.bin:" $(ls node_modules/.bin/ | head -n 80)
true"#;

pub fn describe(case: &Spec, tools: &Tools) -> String {
    // Maven prints colour codes even into a pipe.
    console::strip_ansi_codes(&tools.checkout_of(case).probe(&tools.sandbox, PROBE)).into_owned()
}
