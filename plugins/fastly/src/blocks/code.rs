//! VCL, and the tables that it can look things up in.

use tfwasm_sdk::prelude::*;

#[derive(Schema)]
pub struct Vcl {
    /// The name by which other files include this one.
    #[tf(key)]
    name: String,
    /// The source text.
    content: String,
    /// Whether Fastly starts from this file. Exactly one file must be the main one.
    #[tf(default = false)]
    main: bool,
}

#[derive(Schema)]
pub struct Snippet {
    /// A name that no other snippet has.
    #[tf(key)]
    name: String,
    /// The source text.
    content: String,
    /// The subroutine that it goes into. With `none`, your own VCL includes it.
    #[tf(rename = "type", one_of = "init, recv, hash, hit, miss, pass, fetch, error, deliver, log, none")]
    kind: String,
    /// Lower numbers come first.
    #[tf(default = 100)]
    priority: u32,
}

#[derive(Schema)]
pub struct DynamicSnippet {
    /// A name that no other snippet has.
    #[tf(key)]
    name: String,
    /// The subroutine that it goes into. With `none`, your own VCL includes it.
    #[tf(rename = "type", one_of = "init, recv, hash, hit, miss, pass, fetch, error, deliver, log, none")]
    kind: String,
    /// Lower numbers come first.
    #[tf(default = 100)]
    priority: u32,
    /// The source text. Unset leaves it to `fastly_service_dynamic_snippet_content` or another tool.
    #[tf(optional, computed)]
    content: Option<String>,
    /// Fastly's identifier for the snippet.
    #[tf(computed)]
    snippet_id: String,
}

#[derive(Schema)]
pub struct Dictionary {
    /// The name of its table in VCL.
    #[tf(key)]
    name: String,
    /// Whether its items can never be read back. A change makes a new, empty dictionary.
    #[tf(default = false)]
    write_only: bool,
    /// Lets a later apply remove it while it holds items.
    #[tf(default = false, local)]
    force_destroy: bool,
    /// Fastly's identifier for the dictionary.
    #[tf(computed)]
    dictionary_id: String,
}

#[derive(Schema)]
pub struct Acl {
    /// Its name in VCL.
    #[tf(key, pattern = r"[A-Za-z][\w\s]*")]
    name: String,
    /// Lets a later apply remove it while it holds entries.
    #[tf(default = false, local)]
    force_destroy: bool,
    /// Fastly's identifier for the ACL.
    #[tf(computed)]
    acl_id: String,
}
