//! Trace reading, inference and proof obligations.
