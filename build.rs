fn main() {
    // The starter cases are built into the program, which cargo cannot see from the sources.
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=snippets");
    // The cc crate needs to be told the platform when it runs outside a build script.
    println!("cargo::rustc-env=BUGREPLAY_TARGET={}", std::env::var("TARGET").expect("cargo sets TARGET"));
}
