//! A name or a number that could mean two things is not given one of them in silence.

use crate::common::{Folder, assert_contains, pipeline};

fn check(text: &str) -> crate::common::Run {
    pipeline(&["check", &Folder::new().write("a.md", text), "--strict"])
}

const FAN: &str = "## Machine fan\n|state \\ event|up|\n|-|-|\n|On|Faster|\n\n## Actions\n|name|effect|\n|-|-|\n|Faster|n ← (n + 1) % 4|\n\n\
    ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..3|0|\n\n## Checks\n|name|formula|\n|-|-|\n";

#[test]
fn states_and_variables_may_be_named_like_captions() {
    for word in ["Note", "comment", "Description", "備考", "No", "id", "name", "Event", "group"] {
        let design = |state: &str, variable: &str, properties: &str| {
            format!(
                "## Machine m\n|state \\ event|go|\n|-|-|\n|Idle|Set → {state}|\n|{state}|Clear → Idle|\n\n\
                ## Variables\n|name|values|initial|\n|-|-|-|\n|{variable}|off, on|off|\n|other|a|a|\n\n\
                ## Actions\n|name|effect|\n|-|-|\n|Set|{variable} ← on|\n|Clear|{variable} ← off|\n\n## Properties\n{properties}"
            )
        };
        for (state, variable) in [(word, "lamp"), ("Busy", word)] {
            for properties in [
                format!("||Idle|{state}|\n|-|-|-|\n|other|a|a|\n|{variable}|off|off|\n"),
                format!("||{state}|Idle|\n|-|-|-|\n|{variable}|off|off|\n|other|a|a|\n"),
                format!("||{variable}|other|\n|-|-|-|\n|{state}|off|a|\n|Idle|off|a|\n"),
            ] {
                let text = design(state, variable, &properties);
                assert_contains(&check(&text).exits(1), &format!("violated (property): {variable} = off in {state}"));
            }
        }
    }
}

#[test]
fn a_bare_number_is_no_condition() {
    for formula in ["n = 0 or 1 or 2", "n != 3, 2", "[] (n = 0 or -1)", "n < 9 and n = 0 or 1"] {
        assert_contains(&check(&format!("{FAN}|c|{formula}|\n")).refused(), "repeat the comparison");
    }
    for formula in ["1 or 2 = n", "n = 0 or n"] {
        assert_contains(&check(&format!("{FAN}|c|{formula}|\n")).exits(1), "repeat the comparison");
    }
}

#[test]
fn a_state_that_shares_its_name_gets_a_warning() {
    let text = FAN.replace("|n|0..3|0|", "|n|0..3|0|\n|On|true, false|true|") + "|c|On|\n";
    assert_contains(&check(&text).exits(1), "`On` is both a state and a variable");
}

#[test]
fn a_range_past_64_bits_names_the_limit() {
    for values in ["0..9223372036854775808", "-99999999999999999999..0", "0, 0xFFFFFFFFFFFFFFFFF"] {
        assert_contains(&check(&FAN.replace("0..3", values)).refused(), "limit of 64 bits");
    }
}

#[test]
fn machines_from_several_files_are_said_to_be_one_design() {
    let folder = Folder::new();
    let [a, b] = ["a", "b"].map(|name| {
        folder.write(&format!("{name}.md"), format!("## Machine {name}\n|state \\ event|go|\n|-|-|\n|S|→ S|\n"))
    });
    assert_contains(&pipeline(&["check", &a, &b]).exits(0), "b.md are one design");
}
