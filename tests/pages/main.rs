//! The pages of `--report`, in headless Chromium. With `PIPELINE_SCREENSHOTS=DIR`, they are also saved as pictures.

#[path = "../common/mod.rs"]
mod common;

mod browser;
mod code;
#[path = "../tables/design.rs"]
mod design;
mod designs;
mod several;
