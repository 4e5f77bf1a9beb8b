//! Fastly's VCL services, under their old name and their new one.
//!
//! The two types differ only in their schemas, so the code that they share works on untyped values.

mod api;
mod blocks;
mod read;
mod rules;
mod service;
mod service_v1;
mod service_vcl;
mod unmanaged;
mod write;

tfwasm_sdk::export! { resources: [service_v1::ServiceV1, service_vcl::ServiceVcl] }
