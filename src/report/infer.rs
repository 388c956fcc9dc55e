//! The results of `infer`, as text and JSON.
