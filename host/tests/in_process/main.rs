//! The tests that need the upper layers but no Terraform. They are one binary, since linking the host is slow.

mod matching;
mod network;
mod shared_secrets;
mod sweep;
mod version5;
