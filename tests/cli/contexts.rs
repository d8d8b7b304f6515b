//! What a prompt shows besides the code that the fix changes.

use crate::support::Folder;
use crate::support::repo::Repo;

/// The prompt of a fix that makes `edit` in the first file has each of `shown` and none of `left_out`.
#[track_caller]
fn assert_shows(files: &[(&str, &str)], edit: (&str, &str), shown: &[&str], left_out: &[&str]) {
    let folder = Folder::new();
    let repo = Repo::new(&folder, "project");
    files.iter().for_each(|(path, text)| _ = repo.write(path, text));
    repo.commit("Start");
    repo.edit(files[0].0, edit.0, edit.1).commit("Fix a wrong price");
    folder.ok("mine project --commit HEAD").never_says("unsound");
    let cases = folder.json("list --drafts");
    let prompt = cases[0]["prompt"].as_str().unwrap();
    shown.iter().for_each(|text| assert!(prompt.contains(text), "{text} is not in:\n{prompt}"));
    left_out.iter().for_each(|text| assert!(!prompt.contains(text), "{text} is in:\n{prompt}"));
}

const SIGN: (&str, &str) = (" - 1", " + 1");

#[test]
fn python_gets_imports_fields_methods_callers_and_what_it_imports() {
    let cart = "import os\nfrom .tax import rate, \\\n    rounded\n\n\nclass Cart:\n    \"\"\"Has\n    items: some.\n    \"\"\"\n\n    def __init__(self):\n        self.items = []\n        \
        self.owner = None\n\n    def count(self):\n        return len(self.items)\n\n    def price(self):\n        return rounded(self.count() * self.items[0]) - 1\n\n    \
        def bill(self):\n        return str(self.price())\n\n    def unrelated(self):\n        return 0\n";
    let files = [
        ("shop/cart.py", cart),
        ("shop/tax.py", "def rounded(x):\n    return x // 5\n"),
        ("shop/maths.py", "def rounded(x):\n    return 'namesake'\n"),
    ];
    let shown =
        ["import os", "class Cart:", "self.items = []", "return len(self.items)", "x // 5", "str(self.price())"];
    assert_shows(&files, SIGN, &shown, &["namesake", "unrelated", "self.owner", "items: some"]);
}

#[test]
fn go_gets_a_method_and_the_fields_from_other_files_of_its_package() {
    let files = [
        ("shop/price.go", "package shop\n\nfunc (c *Cart) Price() int {\n\treturn c.weight()*c.rate - 1\n}\n"),
        ("shop/box.go", "package shop\n\ntype Box struct{}\n\nfunc (b *Box) weight() int {\n\treturn 999\n}\n"),
        (
            "shop/cart.go",
            "package shop\n\ntype Cart struct {\n\trate int\n}\n\nfunc (c *Cart) weight() int {\n\treturn 42\n}\n",
        ),
    ];
    assert_shows(&files, SIGN, &["return 42", "rate int"], &["999"]);
}

#[test]
fn rust_gets_a_function_of_the_crate_and_a_field_but_not_its_setter() {
    let cart = "use crate::tax::rounded;\n\npub struct Cart {\n    rate: u32,\n}\n\nimpl Cart {\n    pub fn rate(&mut self, new: u32) {\n        self.rate = new;\n    }\n\n    \
        pub fn price(&self) -> u32 {\n        rounded(self.rate) + near() - 1\n    }\n}\n\npub(crate) fn near() -> u32 {\n    77\n}\n";
    let files = [("src/cart.rs", cart), ("src/tax.rs", "pub(crate) fn rounded(x: u32) -> u32 {\n    x / 5\n}\n")];
    assert_shows(&files, SIGN, &["use crate::tax", "x / 5", "77", "rate: u32,"], &["self.rate = new"]);
}

#[test]
fn typescript_gets_what_it_imports_and_no_namesake_of_a_package() {
    let cart = "import { rounded } from './tax'\nimport { floor } from 'lodash'\n\nexport const price = (n: number) => {\n  return floor(rounded(n)) - 1\n}\n";
    let files = [
        ("src/cart.ts", cart),
        ("src/tax.ts", "export const rounded = (x: number) => {\n  return x / 5\n}\n"),
        ("src/house.ts", "export function floor() {\n  return 'namesake'\n}\n"),
    ];
    assert_shows(&files, SIGN, &["x / 5", "from 'lodash'"], &["namesake"]);
}

#[test]
fn java_gets_a_field_and_a_method_of_its_type() {
    let cart = "package shop;\n\nclass Cart {\n    private Tax tax;\n    private int other;\n\n    int price(java.util.Deque<Integer> all) {\n        return tax.rounded(all.peekLast()) - 1;\n    }\n}\n";
    let tax = "package shop;\n\nclass Tax {\n    int rounded(int x) {\n        return x / 5;\n    }\n\n    int peekLast() {\n        return 999;\n    }\n}\n";
    assert_shows(
        &[("src/shop/Cart.java", cart), ("src/shop/Tax.java", tax)],
        SIGN,
        &["private Tax tax;", "x / 5"],
        &["999", "other"],
    );
}

#[test]
fn c_gets_a_callees_body_and_the_fields_used_but_no_scraps() {
    let fields: String = (0..30).map(|number| format!("    int unused{number};\n")).collect();
    let header = format!(
        "struct tax {{\n    int rate;\n}};\nstruct cart {{\n{fields}    struct tax *tax;\n}};\nint rounded(int x);\n\
        #ifdef DEBUG\n#define TRACE() abort()\n#else\n#define TRACE()\n#endif\n#define strlen(s) own_length(s)\nstatic int total;\n"
    );
    let price = "#include \"cart.h\"\n\nint price(struct cart *cart)\n{\n    int total = strlen(\"\");\n    TRACE();\n    return total + rounded(cart->tax->rate) - 1;\n}\n";
    let files = [("price.c", price), ("cart.h", &header), ("cart.c", "int rounded(int x)\n{\n    return x / 5;\n}\n")];
    assert_shows(&files, SIGN, &["x / 5", "struct tax *tax;", "int rate;"], &["unused", "#define", "static int total"]);
}

#[test]
fn c_gets_a_field_named_like_a_keyword_and_a_function_behind_an_export_macro() {
    let fields: String = (0..30).map(|number| format!("    int unused{number};\n")).collect();
    let header = format!("#define EXPORT(type) type\nstruct cart {{\n{fields}    char *string;\n    int type;\n}};\n");
    let price = "#include \"cart.h\"\n\nint price(struct cart *cart)\n{\n    return rounded(cart->type) + *cart->string - 1;\n}\n";
    let rounded = "#include \"cart.h\"\n\nEXPORT(int) rounded(int x)\n{\n    return x / 5;\n}\n";
    let files = [("price.c", price), ("cart.h", &header), ("cart.c", rounded)];
    assert_shows(&files, SIGN, &["x / 5", "char *string;", "int type;"], &["unused"]);
}

#[test]
fn a_constant_that_only_the_fix_uses_is_shown_among_its_neighbours() {
    let text = "#define LEAST 0\n#define FIRST 1\n#define MOST 9\n\nint price(int n)\n{\n    return n - 1;\n}\n";
    assert_shows(&[("a.c", text)], ("- 1", "+ FIRST"), &["#define LEAST", "#define FIRST", "#define MOST"], &[]);
}

#[test]
fn a_file_with_a_secret_lends_nothing() {
    let tax = format!("password = \"{}\"\n\n\ndef rounded(x):\n    return x // 5\n", ["hunter", "2x9Q"].concat());
    let cart = "from .tax import rounded\n\n\ndef price(n):\n    return rounded(n) - 1\n";
    assert_shows(&[("shop/cart.py", cart), ("shop/tax.py", &tax)], SIGN, &["import rounded"], &["x // 5"]);
}

#[test]
fn a_function_that_only_the_fix_calls_is_shown_among_its_neighbours() {
    let helpers = ["clamp", "double", "halve"].map(|name| format!("def {name}(x):\n    return x\n\n\n")).concat();
    let text = format!("{helpers}def price(n):\n    return n - 1\n");
    assert_shows(&[("a.py", &text)], ("n - 1", "clamp(n - 1)"), &["def clamp", "def double", "def halve"], &[]);
}

#[test]
fn a_header_of_cpp_is_read_as_that_and_a_method_is_no_free_function() {
    let text = "#ifdef _WIN32\n#include <windows.h>\n#endif\n#include <chrono>\n\ntemplate <class T> int ticks() { return 999; }\n\n\
        template <class T> class Cart {\n public:\n  int rate() const { return 42; }\n  int price(T time) const {\n    return time.ticks() * rate() - 1;\n  }\n};\n";
    assert_shows(&[("cart.h", text)], SIGN, &["class Cart {", "return 42", "<chrono>"], &["999", "windows.h"]);
}
