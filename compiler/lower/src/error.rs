//! Why a program could not be lowered.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("malformed input: {0}")]
    Malformed(String),
    #[error("not supported: {0}")]
    Unsupported(String),
    #[error("link error: {0}")]
    Link(String),
    #[error("past a limit of the compiler: {0}")]
    Limit(String),
    /// The front end could not compile the maths that the program calls.
    #[error("the built-in library did not compile: {0}")]
    Library(String),
    #[error("internal compiler error: {0}")]
    Internal(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Adds where it happened.
    pub(crate) fn within(mut self, place: impl std::fmt::Display) -> Self {
        let (Self::Malformed(text)
        | Self::Unsupported(text)
        | Self::Link(text)
        | Self::Limit(text)
        | Self::Library(text)
        | Self::Internal(text)) = &mut self;
        *text = format!("{text}, in {place}");
        self
    }
}

/// `error!(Kind, "format", ...)` makes an [`Error`].
macro_rules! error {
    ($kind:ident, $($text:tt)*) => { $crate::Error::$kind(format!($($text)*)) };
}

macro_rules! bail {
    ($($error:tt)*) => { return Err($crate::error::error!($($error)*)) };
}

macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::bail!($($error)*);
        }
    };
}

pub(crate) use {bail, ensure, error};
