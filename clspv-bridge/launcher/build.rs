fn main() {
    // An executable exports nothing unless asked, and the library looks the placeholders up by name.
    println!("cargo::rustc-link-arg-bins=-rdynamic");
}
