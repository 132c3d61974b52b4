// Rust's standard library: collections, formatting, traits, threads and panics.
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::panic;
use std::sync::{mpsc, Arc, Mutex};
use std::thread;

struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropping {} while panicking: {}", self.0, thread::panicking());
    }
}

struct Point(f64, i128);

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "({:.3}, {:#x})", self.0.sqrt(), self.1 / 7)
    }
}

#[inline(never)]
fn pick(numbers: &[i32], position: usize) -> i32 {
    let _guard = Noisy("the guard");
    numbers[position]
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    println!("{:?}", arguments);

    let mut counts = HashMap::new();
    for word in "the quick fox and the lazy dog and the end".split(' ') {
        *counts.entry(word.to_uppercase()).or_insert(0) += 1;
    }
    println!("{:?}", counts.into_iter().collect::<BTreeMap<_, _>>());

    let shown: Vec<Box<dyn fmt::Display>> = vec![Box::new(Point(2.0, 1 << 100)), Box::new("text")];
    for item in &shown {
        println!("{:>8}", item);
    }

    let total = Arc::new(Mutex::new(0u64));
    let (sender, receiver) = mpsc::channel();
    let workers: Vec<_> = (1..=4u64)
        .map(|number| {
            let (total, sender) = (Arc::clone(&total), sender.clone());
            thread::spawn(move || {
                *total.lock().unwrap() += (0..1000 * number).map(|x| x * x).sum::<u64>();
                sender.send(number).unwrap();
            })
        })
        .collect();
    let received: u64 = receiver.iter().take(4).sum();
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    println!("{} {}", received, total.lock().unwrap());

    panic::set_hook(Box::new(|_| {}));
    let failure = panic::catch_unwind(|| pick(&[1, 2, 3], arguments.len() + 5)).unwrap_err();
    println!("{:?}", failure.downcast_ref::<String>());
    println!("{:?}", "12x".parse::<i32>());
    std::process::exit(7);
}
