//! Iterators, enums, trait objects, sorting, 128-bit arithmetic and `core::fmt`, on the C library alone.
#![no_std]
#![no_main]

use core::fmt::{self, Write};

#[link(name = "c")]
extern "C" {
    fn putchar(c: i32) -> i32;
    fn atoi(text: *const u8) -> i32;
    fn exit(status: i32) -> !;
}

struct Output;

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            unsafe { putchar(byte.into()) };
        }
        Ok(())
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let _ = writeln!(Output, "{info}");
    unsafe { exit(101) }
}

/// The precompiled `core` names this, though nothing unwinds.
#[no_mangle]
extern "C" fn rust_eh_personality() {}

struct Random(u128);

impl Iterator for Random {
    type Item = u64;
    fn next(&mut self) -> Option<u64> {
        self.0 = self.0.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
        Some(((self.0 >> 64) as u64 ^ self.0 as u64).rotate_right((self.0 >> 122) as u32))
    }
}

#[derive(Debug, Clone, Copy)]
enum Shape {
    Point,
    Circle(f32),
    Box { width: u16, height: f64 },
}

trait Measured: fmt::Debug {
    fn area(&self) -> Option<f64>;
}

impl Measured for Shape {
    fn area(&self) -> Option<f64> {
        match *self {
            Shape::Point => None,
            Shape::Circle(radius) => Some(f64::from(radius * radius) * core::f64::consts::PI),
            Shape::Box { width, height } => Some(f64::from(width) * height),
        }
    }
}

fn power(mut base: u64, mut exponent: u64, modulus: u64) -> u64 {
    let times = |a: u64, b: u64| (u128::from(a) * u128::from(b) % u128::from(modulus)) as u64;
    let mut result = 1;
    while exponent != 0 {
        if exponent & 1 == 1 {
            result = times(result, base);
        }
        base = times(base, base);
        exponent >>= 1;
    }
    result
}

fn report(size: i32) -> fmt::Result {
    let mut random = Random(8);
    let mut keys = [0u64; 2000];
    let mut sum = 0u128;
    for _ in 0..size {
        keys.iter_mut().zip(&mut random).for_each(|(key, value)| *key = value);
        keys.sort_unstable_by_key(|key| key.swap_bytes());
        sum += keys.windows(2).map(|pair| u128::from(pair[0].saturating_sub(pair[1]))).sum::<u128>();
        sum ^= keys.iter().filter(|&&key| power(2, key & !1, key | 1) == 1).count() as u128;
        sum += keys.iter().map(|key| u128::from(key.count_ones() + key.leading_zeros())).sum::<u128>();
    }
    writeln!(Output, "{sum} {sum:#x} {:?}", keys[0].checked_mul(keys[1]))?;
    let boxed = Shape::Box { width: keys[3] as u16, height: keys[4] as f64 / 3e17 };
    for shape in [Shape::Point, Shape::Circle(size as f32 / 3.0), boxed] {
        let shape: &dyn Measured = core::hint::black_box(&shape);
        writeln!(Output, "{shape:?} {:>14.5?} {}", shape.area(), shape.area().unwrap_or(f64::NAN) as i8)?;
    }
    for word in core::hint::black_box("größe 12 -7.5e-3 ∞").split_whitespace() {
        writeln!(Output, "{word:^9}{} {:?} {:?}", word.chars().count(), word.parse::<i32>(), word.parse::<f64>())?;
    }
    Ok(())
}

#[no_mangle]
unsafe extern "C" fn main(argc: i32, argv: *const *const u8) -> i32 {
    report(if argc > 1 { atoi(*argv.add(1)) } else { 1 }).is_err().into()
}
