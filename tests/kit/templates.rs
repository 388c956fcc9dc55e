//! A slip in a template is not passed over, and a user's back end is given what a built-in one is.

use std::process::Command;

use crate::common::{Folder, assert_contains, pipeline, run};

const COUNTER: &str = "## Machine m\n|state \\ event|go|\n|-|-|\n|A|Add|\n\n## Actions\n|name|effect|\n|-|-|\n|Add|n ← n + 1|\n\n\
    ## Variables\n|name|values|initial|\n|-|-|-|\n|n|0..3|0|\n";

#[test]
fn a_number_in_an_attribute_compares_as_a_number_and_is_still_text() {
    let folder = Folder::new();
    let template = "{% set n = ir.descendants('declaration')[0].attrs %}\
        {{ n.high > 255 }} {{ n.high == 3 }} {{ n.high == '3' }} {{ n.high + '!' }} {{ 'given' if n.low }}";
    let printed = pipeline(&["run", &folder.write("a.md", COUNTER), "--emit", &folder.write("a.txt.j2", template)]);
    assert_eq!(printed.exits(0), "False True True 3! given");
}

#[test]
fn a_mode_that_no_rule_has_gets_a_warning() {
    let folder = Folder::new();
    let rules = "{% rule ir %}{{ apply(node.descendants('state'), mode='delcare') }}{% endrule %}\
        {% rule state %}use{% endrule %}{% rule state mode=declare %}declare{% endrule %}";
    let printed = pipeline(&["run", &folder.write("a.md", COUNTER), "--emit", &folder.write("a.j2", rules)]);
    assert_contains(&printed.stderr, "no rule has the mode `delcare`");
    assert_contains(&printed.stderr, "did you mean `declare`?");
    for back_end in ["table", "dot", "promela", "nusmv", "java"] {
        assert_eq!(pipeline(&["run", &folder.path("a.md"), "--emit", back_end]).stderr, "");
    }
}

#[test]
fn every_template_gets_a_model_with_its_range_checks() {
    let folder = Folder::new();
    let design = folder.write("a.md", COUNTER);
    let kinds = "{% rule model %}{{ node.descendants('assertion') | map(attribute='attrs.kind') | join }}{% endrule %}";
    folder.write("own/rules.j2", kinds);
    for passes in ["", "passes = ['to-model']", "passes = ['to-model', 'insert-range-checks', 'lower-inboxes']"] {
        folder.write("own/backend.toml", format!("dialect = 'model'\n{passes}"));
        assert_eq!(pipeline(&["run", &design, "--emit", &folder.path("own")]).exits(0), "range");
    }
}

#[test]
fn a_copy_of_each_built_in_back_end_prints_the_same() {
    let folder = Folder::new();
    let design = "corpus/tables/cd-player.md";
    for name in ["table", "dot", "promela", "nusmv", "java", "report"] {
        let copy = folder.path(name);
        pipeline(&["template", name, "-o", &copy]).exits(0);
        let print = |back_end: &str| {
            if name != "report" {
                return pipeline(&["run", design, "--emit", back_end]).exits(0);
            }
            pipeline(&["check", design, "--report", &folder.path("page.html"), "--report-with", back_end]).exits(1);
            std::fs::read_to_string(folder.path("page.html")).unwrap()
        };
        assert!(print(&copy) == print(name), "{name}");
    }
}

#[test]
fn graphviz_shows_a_name_as_it_was_written() {
    let folder = Folder::new();
    let design = folder.write("a.tsv", "state \\ event\tgo &#65;\nR&amp;D \\N\t→ R&amp;D \\N\n");
    let graph = folder.write("a.dot", pipeline(&["run", &design, "--emit", "dot"]).exits(0));
    let picture = run(Command::new("dot").args(["-Tsvg", &graph])).exits(0);
    assert_contains(&picture, ">R&amp;amp;D \\N<");
    assert_contains(&picture, ">go &amp;#65;<");
}
