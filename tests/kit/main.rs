//! What toolsmiths and packagers rely on: dumps, back ends, filters, the manual and the shape of the source.

#[path = "../common/mod.rs"]
mod common;

mod back_ends;
mod dumps;
mod manual;
mod robustness;
mod source;
