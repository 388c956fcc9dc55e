//! Passes over Java.

pub(crate) mod parenthesize;
