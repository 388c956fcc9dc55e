//! What toolsmiths and packagers rely on: dumps, back ends, filters, the manual and the shape of the source.

#[path = "../common/mod.rs"]
mod common;

#[path = "../tables/random.rs"]
mod random;

mod back_ends;
mod damage;
mod dumps;
mod extensions;
mod manual;
mod murphi;
mod projects;
mod results;
mod robustness;
mod source;
mod templates;
