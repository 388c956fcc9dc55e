//! Writes the user's files with lines of JML put in, and every other byte as it was.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;

use crate::analysis::java::shape;
use crate::diagnostic::{Place, Result, fail};
use crate::driver::input::Input;
use crate::driver::{Context, output};
use crate::ir::Ir;
use crate::report::infer::{line_edits, lines};

/// Writes each file under `folder`, by package, or without one over itself. `replaced` gives the places of the JML that
/// an earlier run wrote.
pub(crate) fn write(ir: &Ir, replaced: &[Place], folder: Option<&Path>, context: &mut Context) -> Result<()> {
    let mut files = Vec::new();
    for file in shape::files(ir) {
        let input = Input::new(file.place().source.path());
        let bytes = input.bytes()?;
        let text = input.text(context.settings.encoding)?;
        let encoding = Encoding::for_bom(&bytes).map(|found| found.0).or(context.settings.encoding).unwrap_or(UTF_8);
        if input.extension() != "java" || !encoding.is_ascii_compatible() {
            return fail(
                Place::file(&input.path),
                "JML can be put only in a .java file whose encoding keeps ASCII as it is, such as UTF-8",
            );
        }
        let edits = line_edits(file, &text, replaced, &mut context.warnings);
        let lines = lines(&bytes);
        let mut new = Vec::with_capacity(bytes.len());
        for (index, line) in lines.iter().enumerate() {
            // A new line ends as its neighbour does.
            let model = lines[index.saturating_sub(1)];
            let end = ["\r\n", "\r"].into_iter().find(|end| model.ends_with(end.as_bytes())).unwrap_or("\n");
            for jml in edits.inserted.get(&(index as u32 + 1)).into_iter().flatten() {
                let escaped = || {
                    jml.encode_utf16()
                        .map(
                            |unit| {
                                if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") }
                            },
                        )
                        .join("")
                };
                let (encoded, _, is_lossy) = encoding.encode(jml);
                new.extend(if is_lossy || bytes.is_ascii() { escaped().into_bytes() } else { encoded.into_owned() });
                new.extend(end.bytes());
            }
            if !edits.removed.contains(&(index as u32 + 1)) {
                new.extend_from_slice(line);
            }
        }
        let package = shape::package_of(file).split('.').collect::<PathBuf>();
        match folder {
            Some(_) => files.push((package.join(input.path.file_name().unwrap_or_default()), new)),
            None if new != bytes => files.push((input.path, new)),
            None => {}
        }
    }
    output::to_folder(folder.unwrap_or(Path::new("")), &files)
}
