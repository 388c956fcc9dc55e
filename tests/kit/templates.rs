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

/// What a single template prints for the counter's model.
fn printed(template: &str, flags: &[&str]) -> crate::common::Run {
    let folder = Folder::new();
    let paths = [folder.write("a.md", COUNTER), folder.write("a.txt.j2", template)];
    pipeline(&[&["run", &paths[0], "--pass", "to-model", "--emit", &paths[1]], flags].concat())
}

#[test]
fn typed_attributes_have_the_types_of_the_vocabulary() {
    let template = "{% set n = (ir.descendants('variable') | by('name')).n[0].typed %}\
        {{ n.high + 1 }} {{ n.every_value is true }} {{ n.input is false }} {{ n.size is undefined }} {{ n.name }}";
    assert_eq!(printed(template, &[]).exits(0), "4 True True True n");
    let older = "{% rule model %}{{ apply(node.child('process'), typed='mine', warn=1) }}{{ typed or warn or '.' }}{% endrule %}\
        {% rule process %}{{ typed }}{% endrule %}";
    assert_eq!(printed(older, &[]).exits(0), "mine.");
}

#[test]
fn a_variable_keeps_its_type_and_a_slip_in_one_is_refused() {
    assert_eq!(printed("{{ prefix }}", &["-V", "prefix=a=b"]).exits(0), "a=b");
    assert_contains(&printed("{{ prefix }}", &["-V", "prefx=a"]).refused(), "no variable `prefx`");
    let folder = Folder::new();
    folder.write("own/backend.toml", "[variables]\nwidth = 8\nloud = false");
    folder.write("own/ir.j2", "{{ width * 2 }} {{ 'yes' if loud else 'no' }}");
    let with = |flags: &[&str]| {
        pipeline(&[&["run", "corpus/tables/starved.md", "--emit", &folder.path("own")], flags].concat())
    };
    assert_eq!(with(&[]).exits(0), "16 no");
    assert_eq!(with(&["-Vwidth=21", "-V", "loud"]).exits(0), "42 yes");
    assert_contains(&with(&["-V", "width=wide"]).refused(), "`width` must be an integer");
}

#[test]
fn a_template_speaks_of_the_source_at_its_place() {
    let rules = |call: &str| {
        format!("{{% rule model %}}a{{{{ {call}('too wide', at=node.all('variable')[1]) }}}}b{{% endrule %}}")
    };
    let warned = printed(&rules("warn"), &[]);
    assert_contains(&warned.stderr, "warning: too wide");
    assert_contains(&warned.stderr, "|n|0..3|0|");
    assert_eq!(warned.exits(0), "ab");
    let refused = printed(&rules("error"), &[]).refused();
    assert_contains(&refused, "error: too wide");
    assert_contains(&refused, "|n|0..3|0|");
    let lacking = "{% from 'library.j2' import expression %}\
        {% rule model %}{{ expression(node.descendants('binary-expr')[0], {'?': none}) }}{% endrule %}";
    assert_contains(&printed(lacking, &[]).refused(), "cannot print the operator");
}

/// The front end reads the printed text back to the tree that it came from.
#[test]
fn the_library_prints_the_parentheses_that_are_needed() {
    fn random(rng: &mut fastrand::Rng, depth: u8) -> String {
        if depth == 0 {
            return ["a", "b", "1"][rng.usize(..3)].to_owned();
        }
        let [x, y, z] = [0; 3].map(|_| {
            let shallower = rng.u8(..depth);
            random(rng, shallower)
        });
        match rng.u8(..8) {
            0 => format!("({}{x})", ["-", "+", "!", "~"][rng.usize(..4)]),
            1 => format!("({x} ? {y} : {z})"),
            2 => format!("({x}[{y}])").replace("1[", "a["),
            _ => format!("({x} {} {y})", ["+", "-", "*", "%", "==", "<=", "&&", "||", "&", "^", "<<"][rng.usize(..11)]),
        }
    }
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(3));
    let source = format!(
        "class A {{\n{}}}",
        (0..300).map(|_| format!("int f = {};\n", random(&mut rng, 5))).collect::<String>()
    );
    let template = "{% from 'library.j2' import expression %}{% rule var-ref %}{{ attrs.name }}{% endrule %}{% rule ir %}class A {\n\
        {% for field in node.descendants('field') %}int f = {{ expression(field.last) }};\n{% endfor %}}{% endrule %}";
    let printed =
        pipeline(&["run", &folder.write("A.java", &source), "--emit", &folder.write("a.j2", template)]).exits(0);
    assert!(printed.matches('(').count() * 2 < source.matches('(').count());
    let prefix = "{% rule * %}{% if tag != 'paren' %}{{ tag }} {{ attrs.op or attrs.value or '' }}\n{% endif %}{{ apply(children) }}{% endrule %}";
    let shape = |text: &str| {
        pipeline(&["run", &folder.write("A.java", text), "--emit", &folder.write("b.j2", prefix)]).exits(0)
    };
    assert!(shape(&printed) == shape(&source), "{printed}");
}

#[test]
fn a_later_built_in_back_end_does_not_hide_a_users_folder() {
    let folder = Folder::new();
    let design = folder.write("a.md", COUNTER);
    for name in ["murphi", "tree"] {
        folder.write(&format!("{name}/ir.j2"), "mine");
        let mut command = crate::common::command();
        assert_eq!(run(command.current_dir(folder.path("")).args(["run", &design, "--emit", name])).exits(0), "mine");
    }
}
