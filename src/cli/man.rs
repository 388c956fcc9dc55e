//! `pipeline man`: one page for all commands, made from their flags.

use std::io::{self, Write};

use clap_mangen::Man;

const END: &str = r#".SH "EXIT STATUS"
.TP
0
All holds, or the work is done.
.TP
1
A claim is violated or refuted.
.TP
2
The input or the command line is wrong.
.TP
3
A claim is undecided, as when the search did not finish.
.SH ENVIRONMENT
.TP
.BR PIPELINE_SPIN ", " PIPELINE_GCC ", " PIPELINE_NUSMV ", " PIPELINE_CPP ", " PIPELINE_Z3
The path of an outside program that is not on PATH.
.TP
.B PIPELINE_VERIFY_EACH
Verify the meaning of the IR after each built-in pass.
.TP
.B RAYON_NUM_THREADS
The number of threads, and of designs that are checked at once.
.TP
.B NO_COLOR
Print errors without colour.
.SH FILES
.TP
.I pipeline.toml
The jobs of a project, which
.B pipeline check
runs when it is given no input. It is looked for in the current folder and those above it.
"#;

pub(super) fn write(mut command: clap::Command, out: &mut dyn Write) -> io::Result<()> {
    command = command.disable_help_subcommand(true);
    command.build();
    let page = Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    for subcommand in command.get_subcommands() {
        let part = Man::new(subcommand.clone());
        let mut text = Vec::new();
        part.render_description_section(&mut text)?;
        part.render_synopsis_section(&mut text)?;
        part.render_options_section(&mut text)?;
        let text = String::from_utf8_lossy(&text).replace(".SH DESCRIPTION\n", "").replace(".SH SYNOPSIS", ".PP");
        let spell = |c: char| if c.is_ascii() { c.to_string() } else { format!("\\[u{:04X}]", u32::from(c)) };
        let text: String = text.chars().map(spell).collect();
        write!(out, ".SH \"PIPELINE {}\"\n{}", subcommand.get_name().to_uppercase(), text.replace(".SH ", ".SS "))?;
    }
    out.write_all(END.as_bytes())
}
