//! One line a figure.

use std::fmt::Display;

pub fn figure(what: &str, value: impl Display) {
    println!("  {what:<62} {value}");
}

pub fn at_least(what: &str, value: f64, unit: &str, target: f64) {
    judged(what, value, unit, format!("at least {target}"), value >= target);
}

pub fn at_most(what: &str, value: f64, unit: &str, target: f64) {
    judged(what, value, unit, format!("at most {target}"), value <= target);
}

fn judged(what: &str, value: f64, unit: &str, target: String, is_met: bool) {
    figure(what, format!("{value:.2} {unit} ({target}{})", if is_met { "" } else { ": SHORT" }));
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
