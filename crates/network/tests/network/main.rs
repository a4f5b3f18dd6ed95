//! HTTP processors and listeners.
