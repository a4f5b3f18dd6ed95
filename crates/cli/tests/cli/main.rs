mod examples;
mod expr;
mod importing;
mod inspecting;
#[cfg(unix)]
mod killing;
mod parked;
mod refusals;
#[cfg(unix)]
mod running;
mod support;
mod testing;
