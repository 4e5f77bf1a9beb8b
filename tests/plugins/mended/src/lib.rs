//! The types of `../reports` without their mistakes.

#[path = "../../reports/src/types/mod.rs"]
pub mod types;

const FAULTY: bool = false;
