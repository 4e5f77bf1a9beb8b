//! The machine and the process: files, the log, time, and the Terraform command that started us.

pub mod digest;
pub mod files;
pub mod log;
pub mod terraform;
pub mod timing;
pub mod unix;
