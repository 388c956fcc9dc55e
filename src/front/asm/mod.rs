//! The assembler front end.
