//! Repeats the mistake of each configuration in `examples/`, as nearly as a plugin can.

pub mod types;

const FAULTY: bool = true;
