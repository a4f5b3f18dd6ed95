mod examples;
mod expr;
mod inspecting;
#[cfg(unix)]
mod killing;
mod parked;
mod refusals;
#[cfg(unix)]
mod running;
mod support;
mod testing;
