//! Large designs mean what small ones do, though they are handled in other ways.

use crate::common::{Folder, assert_contains, pipeline};
use crate::design::{long_list, many_checks, many_variables};

#[test]
fn a_long_list_means_what_its_whole_table_does() {
    let folder = Folder::new();
    let more = "\n## Events\n|name|condition|effect|\n|-|-|-|\n|e7|n < 2|n ← n + 1|\n\n## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..2|0|\n\n\
        ## Checks\n|name|formula|\n|-|-|\n|a|reach S0 and n = 2|\n|b|[] <> S3|\n|c|AG (S1 -> EX S1)|\n";
    let path = folder.write("a.md", long_list(150) + more);
    assert_eq!(pipeline(&["run", &path]).exits(0).matches("<cell ").count(), 150);
    assert_eq!(pipeline(&["run", &path, "--emit", "table"]).exits(0).matches(" / |").count(), 150 * 149);
    for flags in [&[][..], &["--no-fairness"], &["--blank", "impossible"]] {
        let [sparse, whole] = [&[][..], &["--pass", "fill-cells"]].map(|pass| {
            let report = pipeline(&[&["check", &path, "--format", "json"], pass, flags].concat()).json();
            let checks = report["results"].as_array().unwrap().iter().filter(|result| result["kind"] != "impossible");
            (
                checks.map(|result| result["verdict"].clone()).collect::<Vec<_>>(),
                report["states"].clone(),
                report["verdict"].clone(),
            )
        });
        assert_eq!(sparse, whole, "{flags:?}");
    }
}

#[test]
fn runs_past_the_limit_are_not_shown_and_still_decide() {
    let folder = Folder::new();
    let path = folder.write("a.md", many_checks(1000) + "|wrong|never S999|\n|none|reach S1 and S2|\n");
    let report = pipeline(&["check", &path, "--format", "json"]).json();
    let results = report["results"].as_array().unwrap();
    assert!(results[..1000].iter().all(|result| result["verdict"] == "holds"));
    assert_eq!(results[200]["trace"].as_array().unwrap().len(), 200);
    assert_contains(results[999]["message"].as_str().unwrap(), "its run is not shown");
    assert_eq!(results[1000]["trace"].as_array().unwrap().len(), 999);
    assert_eq!([&results[1000]["verdict"], &results[1001]["verdict"]], ["violated"; 2]);
}

#[test]
fn many_variables_are_each_looked_at() {
    let report = pipeline(&["check", &Folder::new().write("a.md", many_variables(3000)), "--format", "json"]).json();
    assert_eq!(report["warnings"].as_array().unwrap().len(), 3000);
}

#[test]
fn too_many_steps_are_refused_before_they_are_made() {
    let cell: String = (0..10).map(|bit| format!("[b[{bit}] = 1] Act{bit}<br>")).collect();
    let rows: String = (0..20).map(|state| format!("|S{state}|{cell}|\n")).collect();
    let text = format!(
        "## Machine m × 200\n|state \\ event|go|\n|-|-|\n{rows}\n## Variables\n|name|values|initial|\n|-|-|-|\n|b[10]|0..1|0|\n"
    );
    let found = pipeline(&["check", &Folder::new().write("a.md", text), "--max-memory", "100"]);
    assert_contains(&found.refused(), "past the limit of 2000000 steps");
}
