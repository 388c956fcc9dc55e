//! The shape of the tree, JML, errors, and files as people save them.

use crate::common::{Folder, assert_contains, pipeline};
use crate::jdk;

/// A dump without its places and layout.
fn shape(path: &str) -> String {
    let dump = pipeline(&["run", path]).exits(0);
    let without = |text: &str, name: &str| {
        let mut parts = text.split(name);
        parts.next().into_iter().chain(parts.map(|part| part.split_once('"').unwrap().1)).collect::<String>()
    };
    without(&without(&dump, " at=\""), " source=\"").lines().map(str::trim).collect()
}

#[test]
fn the_tree_is_javaml() {
    let folder = Folder::new();
    let tree = shape(&folder.write("A.java", "class A { void m(int n) { for (long i = 0x1L; i < n; i++) p.q(i); } }"));
    assert_contains(
        &tree,
        concat!(
            r#"<loop kind="for"><init><local-variable name="i"><type name="long" primitive="true"/>"#,
            r#"<literal-number kind="long" value="0x1L"/></local-variable></init><test><binary-expr op="&lt;">"#,
            r#"<var-ref name="i"/><var-ref name="n"/></binary-expr></test><update><unary-expr op="++" post="true">"#,
            r#"<var-ref name="i"/></unary-expr></update><send message="q"><target><var-ref name="p"/></target>"#,
        ),
    );
    let modern = shape("corpus/java/syntax/Modern.java");
    assert_contains(&modern, r#"<record-pattern><type name="Circle"/><type-pattern name="r"><type name="var"/>"#);
    assert_contains(&modern, r#"<case><literal-null/><default-case/></case>"#);
    assert_contains(&modern, r#"<binary-expr op="-"><var-ref name="non"/><var-ref name="sealed"/>"#);
    assert_eq!(modern.matches("<case-guard>").count(), 6);
}

#[test]
fn jml_becomes_assertions_and_prints_back() {
    let path = "corpus/java/syntax/Specified.java";
    let tree = shape(path);
    let kinds: Vec<&str> =
        tree.split("<assertion kind=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    let invariant = "loop-invariant";
    assert_eq!(
        kinds,
        [
            "class-invariant",
            "requires",
            "ensures",
            invariant,
            invariant,
            invariant,
            "decreases",
            "assume",
            "assert",
            "assert",
            "requires",
            "ensures",
            "requires",
            "ensures"
        ]
    );
    assert_contains(&tree, "</assertion><method name=\"max\">");
    assert_contains(&tree, "</assertion><loop kind=\"for\">");
    assert_contains(&tree, "status=\"observed\"");
    let printed = pipeline(&["run", path, "--emit", "java"]).exits(0);
    for line in [
        "//@ private invariant total >= 0;",
        "//@ public normal_behavior\n",
        "//@ assignable total;",
        "// why\n",
        r"//@ ensures (\forall int i, j; 0 <= i && i < j && j < a.length; a[i] <= \result) && total == \old(total) + 1;",
        r"//@ maintaining (\exists int k; 0 <= k && k < i; a[k] == m);",
        "//@ loop_invariant i > 1 ==> m >= a[0] ==> a.length > 1 <==> true;",
        "//@ loop_invariant i >= 1; // observed",
        r"//@ assert (\sum int k; 0 <= k && k < 1; k) == 0;",
        "//@ also\n",
        "/*@ spec_public @*/",
    ] {
        assert_contains(&printed, line);
    }
    let folder = Folder::new();
    assert_eq!(pipeline(&["run", &folder.write("Specified.java", &printed), "--emit", "java"]).exits(0), printed);
}

#[test]
fn java_25_prints_back_as_it_was_written() {
    for name in ["Compact.java", "Prologue.java"] {
        let path = format!("corpus/java/syntax25/{name}");
        assert_eq!(pipeline(&["run", &path, "--emit", "java"]).exits(0), std::fs::read_to_string(&path).unwrap());
    }
}

#[test]
fn an_error_in_javaml_is_shown_at_its_element() {
    let folder = Folder::new();
    let text = "<java-source-program>\n<java-class-file>\n<class name='A' colour='red'/></java-class-file></java-source-program>";
    assert_contains(&pipeline(&["run", &folder.write("a.xml", text)]).refused(), "a.xml:3:");
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for name in ["Corners.java", "Specified.java"] {
        let folder = Folder::new();
        let text = std::fs::read_to_string(format!("corpus/java/syntax/{name}")).unwrap();
        let dump = |text: &str| pipeline(&["run", &folder.write(name, text)]).exits(0);
        assert_eq!(dump(&format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), dump(&text));
    }
}

#[test]
fn another_encoding_must_be_named() {
    let folder = Folder::new();
    let path = folder.write("A.java", b"class A { String s = \"\x8d\x87\x8c\x76\"; }");
    assert_contains(&pipeline(&["run", &path]).refused(), "--encoding");
    assert_contains(&pipeline(&["run", &path, "--encoding", "shift_jis", "--emit", "java"]).exits(0), "\"合計\"");
}

#[test]
fn every_bad_file_is_reported_with_its_place() {
    let deep = format!("class A {{ int x = {}1{}; }}", "(".repeat(20_000), ")".repeat(20_000));
    assert_contains(&pipeline(&["run", &Folder::new().write("A.java", deep)]).refused(), "past the limit of 10000");
    let generic = |depth| format!("class A {{ {}A{} x; }}", "A<".repeat(depth), ">".repeat(depth));
    pipeline(&["run", &Folder::new().write("A.java", generic(255))]).exits(0);
    assert_contains(
        &pipeline(&["run", &Folder::new().write("A.java", generic(256))]).refused(),
        "past the limit of 255",
    );
    let cases = [
        ("class A { int f() { return 1\n } }", "1:28", "`;`"),
        ("class A { int x = ; }", "1:19", "expected an expression, but found `;`"),
        ("class A { void f() {", "1:20", "a statement after this, but the file ends"),
        ("class A { String s = \"open; }", "1:22", "not closed"),
        ("class A { /* open", "1:11", "never closed"),
        ("class A { void f() { a + b; } }", "1:22", "not a statement"),
        ("class A { void f() { int x; this(1); } }", "1:29", "statement of a constructor"),
        ("class A {} } ", "1:12", "a declaration"),
        ("class A {} int f() {}", "1:12", "outside every class"),
        ("class A { int... x; }", "1:14", "`...`"),
        ("class A { static static int x; }", "1:18", "repeats"),
        ("class A {} import b.C;", "1:12", "then its imports"),
        ("class A { int # x; }", "1:15", "unexpected character `#`"),
    ];
    let folder = Folder::new();
    cases.iter().enumerate().for_each(|(index, (text, ..))| drop(folder.write(&format!("F{index}.java"), text)));
    let errors = pipeline(&["run", &folder.path("")]).refused();
    for (index, (_, place, cause)) in cases.iter().enumerate() {
        let error = errors.split("error: ").find(|error| error.contains(&format!("F{index}.java:{place}")));
        assert_contains(error.unwrap_or_else(|| panic!("no error for file {index} in {errors}")), cause);
    }
}

#[test]
fn mangled_files_are_refused_or_printed_but_never_crash() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(3);
    let texts = ["Corners", "Specified", "Modern"]
        .map(|name| std::fs::read(format!("corpus/java/syntax/{name}.java")).unwrap());
    for index in 0..900 {
        let mut text = texts[index % 3].clone();
        let from = random.usize(..text.len() - 8);
        let to = random.usize(..text.len() - 8);
        let piece = text[from..from + random.usize(0..8)].to_vec();
        text.splice(to..to + random.usize(0..8), piece);
        folder.write(&format!("F{index}.java"), text);
    }
    let errors = pipeline(&["run", &folder.path("")]).refused();
    let good = (0..900).map(|index| folder.path(&format!("F{index}.java"))).filter(|path| !errors.contains(path));
    let print = |files: &[String]| pipeline(&[&["run".to_owned(), "--emit=java".to_owned()], files].concat());
    // Some files parse and have no meaning, such as one with a `yield` outside every `switch`.
    let mut good: Vec<String> = good.collect();
    let senseless = print(&good).stderr;
    good.retain(|path| !senseless.contains(path));
    print(&good).exits(0);
}

#[test]
fn plain_javaml_is_accepted() {
    let folder = Folder::new();
    pipeline(&["run", "corpus/java/syntax/plain-javaml.xml", "--emit", "java", "-o", &folder.path("out")]).exits(0);
    assert_contains(
        &std::fs::read_to_string(folder.path("out/Plain.java")).unwrap(),
        "/** A class. */\npublic final class Plain",
    );
    assert_eq!(jdk::compile_and_run(&folder.path("out"), "Plain", &[]).exits(0), "7 255\n");
}

/// A fully parenthesised expression of type `int`.
fn expression(random: &mut fastrand::Rng, depth: usize) -> String {
    let choice = if depth == 0 { 0 } else { random.usize(0..9) };
    let op = ["+", "-", "*", "/", "%", "<<", ">>", ">>>", "&", "|", "^"][random.usize(..11)];
    let prefix = ["-", "+", "~", "(int) (short) ", "(int) (Integer) "][random.usize(..5)];
    let test = ["&&", "||", "==", "^"][random.usize(..4)];
    let leaf = ["x", "y", "(x++)", "(--y)", "((new int[2])[1])"][random.usize(..5)];
    let mut next = || expression(random, depth - 1);
    match choice {
        0 => leaf.to_owned(),
        1 | 2 => format!("({prefix}{})", next()),
        3 => format!(
            "((({} < {}) {test} (!(((Object) {}) instanceof Long))) ? {} : {})",
            next(),
            next(),
            next(),
            next(),
            next()
        ),
        4 => format!("(x += {})", next()),
        5 => format!("((\"\" + {}).length())", next()),
        _ => format!("({} {op} {})", next(), next()),
    }
}

#[test]
fn a_tree_without_parens_prints_with_the_right_precedence() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(7);
    let methods: String = (0..300)
        .map(|index| format!("int f{index}(int x, int y) {{ return {}; }}\n", expression(&mut random, 4)))
        .collect();
    let source = folder.write(
        "in/A.java",
        format!("class A {{ {methods} void g(boolean p) {{ if (p) {{ if (!p) g(p); }} else g(!p); }} }}"),
    );
    let strip = r"sed -e '/<\/\?paren/d' -e '/^ *<true-case/{n;/<block/{N;s/.*\n//;:a;n;/<\/block/!ba;d}}'";
    let printed = pipeline(&["run", &source, "--filter", strip, "--emit", "java"]).exits(0);
    assert!(printed.matches('(').count() < methods.matches('(').count() * 3 / 4);
    let classes = [source, folder.write("out/A.java", printed)].map(|source| {
        jdk::compile(&source, &folder.path("classes"), &["-g:none"]);
        jdk::files(folder.path("classes"), "class")
    });
    assert!(classes[0] == classes[1]);
}

#[test]
fn text_from_a_dump_cannot_become_code() {
    let folder = Folder::new();
    let source = folder.write(
        "A.java",
        "class A { public static void main(String[] a) { /*ONE*/ System.out.print(\"TWO\"); //THREE\n } }",
    );
    let dump = pipeline(&["run", &source])
        .exits(0)
        .replace("ONE", r"*/ fail(); \u002a/ \user /*")
        .replace("THREE", r"&#10;fail(); \u000a fail();");
    let dump = folder.write("A.xml", dump.replace("TWO", r"&quot;); fail(\u0022&#10;\"));
    pipeline(&["run", &dump, "--emit", "java", "-o", &folder.path("out")]).exits(0);
    assert_eq!(jdk::compile_and_run(&folder.path("out"), "A", &[]).exits(0), "\"); fail(\"\n\\");
}
