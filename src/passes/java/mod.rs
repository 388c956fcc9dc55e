//! Passes over Java.
