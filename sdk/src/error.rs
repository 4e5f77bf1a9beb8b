use std::fmt;

use crate::internal::bindings::tfwasm::plugin::types as wit;

pub use wit::ErrorKind;

/// A result whose error is usually an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The host adds the resource type, the last call and the API's reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// What the host is to make of it.
    pub kind: ErrorKind,
    /// The cause and the remedy.
    pub message: String,
    /// The attribute at fault, such as `health_check.0.port`.
    pub attribute: Option<String>,
    /// The HTTP status, when the API refused.
    pub status: Option<u16>,
    /// The API's own name for the error, when the plugin has read one.
    pub code: Option<String>,
}

impl Error {
    /// An ordinary failure.
    pub fn new(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Failed, message: message.into(), attribute: None, status: None, code: None }
    }

    /// The API said that the object does not exist.
    pub fn gone(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Gone, ..Error::new(message) }
    }

    /// Names the attribute at fault, so that Terraform shows its line.
    pub fn at(self, attribute: impl Into<String>) -> Error {
        Error { attribute: Some(attribute.into()), ..self }
    }

    /// Adds the API's own name for the error.
    pub fn with_code(self, code: impl Into<String>) -> Error {
        Error { code: Some(code.into()), ..self }
    }

    /// Whether the API said that the object does not exist.
    pub fn is_gone(&self) -> bool {
        self.kind == ErrorKind::Gone
    }

    /// Whether the API's own name for the error is this.
    pub fn has_code(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    pub(crate) fn from_wit(error: wit::Error) -> Error {
        Error { kind: error.kind, attribute: error.attribute, ..Error::new(error.message) }
    }

    pub(crate) fn into_wit(self) -> wit::Error {
        wit::Error { kind: self.kind, message: self.message, attribute: self.attribute }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Error {
        Error::new(format!("the API's reply is not the JSON that was expected: {cause}"))
    }
}

/// Returns an [`Error`] with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($format:tt)*) => { return Err($crate::Error::new(format!($($format)*))) };
}
