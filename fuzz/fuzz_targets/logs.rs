#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| linkdoc::fuzz::run("logs", bytes));
