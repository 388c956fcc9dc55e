//! Passes over assembler.
