//! Windows gives a program's first thread 1 MiB of stack, which a run overflows. The other systems give 8.

const BYTES: u32 = 8 << 20;

pub fn main() {
    println!("cargo::rerun-if-changed=Cargo.toml");
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{BYTES}");
    } else if target.contains("windows") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{BYTES}");
    }
}
