#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| snugfit_fuzz::query_grid(bytes));
