//! Runs each fuzz target on deterministic mutations of its seeds.

use std::panic::{AssertUnwindSafe, catch_unwind};

use caffeine_benches::{FuzzFixture, TARGETS};
use fastrand::Rng;

const NUMBERS: [&str; 10] =
    ["0", "-1", "7", "0.1", "-0.0", "1e38", "1e999", "2147483647", "4294967296", "nan"];

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let offset = random.usize(..bytes.len());
    let end = (offset + random.usize(1..24)).min(bytes.len());
    match random.u8(..8) {
        0 => bytes[offset] ^= 1 << random.u8(..8),
        1 => bytes[offset] = random.u8(..),
        2 => bytes.truncate(offset + 1),
        3 => drop(bytes.drain(offset + 1..end)),
        4 => {
            let copy = bytes[offset..end].to_vec();
            let destination = random.usize(..bytes.len());
            bytes.splice(destination..destination, copy);
        }
        // Replacing a number keeps text well-formed, so this mutation reaches the deepest code.
        _ => {
            let start = (offset..bytes.len())
                .find(|&index| bytes[index].is_ascii_digit())
                .unwrap_or(offset);
            let digit_count =
                bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            bytes.splice(start..start + digit_count, random.choice(NUMBERS).unwrap().bytes());
        }
    }
}

/// Runs target `name` on `count` mutations, and returns how many loaded. If the target panics,
/// panics with the input.
fn run_mutations(name: &str, count: usize) -> usize {
    let target = TARGETS.iter().find(|target| target.name == name).unwrap();
    let fixture = FuzzFixture::default();
    let mut random = Rng::with_seed(1);
    let read = |bytes: &[u8]| {
        catch_unwind(AssertUnwindSafe(|| (target.read)(&fixture, bytes)))
            .unwrap_or_else(|_| panic!("the input was b\"{}\"", bytes.escape_ascii()))
    };
    let seeds = (target.seeds)(&fixture);
    for seed in &seeds {
        assert!(read(seed), "the seed was rejected: {}", seed.escape_ascii());
    }
    let mutated = seeds.iter().cycle().take(count).cloned().map(|mut bytes| {
        for _ in 0..random.u8(1..3) {
            mutate(&mut bytes, &mut random);
        }
        bytes
    });
    mutated.filter(|bytes| read(bytes)).count()
}

#[test]
fn each_reader_survives_mutations_and_saves_what_it_loads() {
    for target in &TARGETS {
        // The Lumin target creates a whole project per input.
        let count = if target.name == "lumin" { 40 } else { 500 };
        assert!(
            run_mutations(target.name, count) > 0,
            "target {} rejected every mutation",
            target.name
        );
    }
}
