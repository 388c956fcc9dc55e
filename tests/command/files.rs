//! No output replaces an input, and none is lost.

use crate::common::{Folder, assert_contains};
use crate::{PUMP, read, shell};

#[test]
fn no_output_replaces_anything_that_was_read() {
    let port = read("tests/command/inputs/switch.S");
    let slips = [
        ("pump.md", "pipeline run pump.md --emit promela -o pump.md"),
        ("pump.md", "pipeline run pump.md -o new/../pump.md"),
        ("pump.md", "ln -s pump.md link; pipeline run pump.md -o link"),
        ("pump.md", "ln pump.md link; pipeline run link --from table -o pump.md"),
        ("pump.md", "pipeline run - --from table -o pump.md < pump.md"),
        ("pump.md", "pipeline run pump.md | pipeline run - -o pump.md"),
        ("design/pump.md", "pipeline check design --report design/pump.md"),
        ("port.tags", "pipeline check port.S --tags port.tags --report port.tags"),
        ("sizes.h", "pipeline run port.S -o sizes.h"),
        ("more.inc", "pipeline run port.S -o more.inc"),
        ("own.j2", "pipeline run pump.md --emit own.j2 -o own.j2"),
        ("same.sh", "pipeline run pump.md --filter 'sh same.sh' -o same.sh"),
        ("src/A.java", "pipeline run src --pass instrument --emit java -o src"),
        ("00-read.xml", "pipeline run 00-read.xml --dump-after read --dump-dir ."),
    ];
    for (input, line) in slips {
        let folder = Folder::new();
        folder.write("pump.md", read(PUMP));
        folder.write("design/pump.md", read(PUMP));
        folder.write("port.S", format!("#include \"sizes.h\"\n.include \"more.inc\"\n{port}"));
        folder.write("sizes.h", "#define SIZE 4\n");
        folder.write("more.inc", ".equ MORE, 1\n");
        folder.write("port.tags", "##tasks 2\n");
        folder.write("own.j2", "text\n");
        folder.write("same.sh", "cat\n");
        folder.write("src/A.java", "class A { int f(int x) { return x; } }\n");
        folder.write("00-read.xml", read("tests/kit/version-1/tables.xml"));
        let before = read(&folder.path(input));
        let run = shell(&folder, line);
        assert_eq!((line, run.code, run.stdout.as_str()), (line, 2, ""), "{}", run.stderr);
        assert_contains(&run.stderr, "this is an input");
        assert_eq!(read(&folder.path(input)), before, "{line}");
    }
}

#[test]
fn an_input_is_replaced_when_that_is_asked_for() {
    let folder = Folder::new();
    shell(&folder, "pipeline run $INPUTS/pump.md -o a.xml && pipeline run a.xml --pass to-model -o a.xml --in-place")
        .exits(0);
    assert_contains(&read(&folder.path("a.xml")), "<model");
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let line = "umask 077; touch old; chmod 664 old; ln -s old link; ln -s unborn dangling
        for name in link dangling; do pipeline run $INPUTS/pump.md -o $name; done
        stat -c '%a %F' old unborn link dangling; cmp old unborn";
    let modes = shell(&Folder::new(), line).exits(0);
    assert_eq!(modes, "664 regular file\n600 regular file\n777 symbolic link\n777 symbolic link\n");
}

#[test]
fn a_page_that_cannot_be_written_is_refused_before_the_search_or_keeps_its_results() {
    let folder = Folder::new();
    let early = shell(&folder, "touch file; pipeline check $INPUTS/pump.md --report file/page.html");
    assert_eq!(early.stdout, "");
    assert_contains(&early.refused(), "cannot write this file");
    let late = shell(&folder, "pipeline check $INPUTS/pump.md --report /dev/full");
    assert_contains(&late.stdout, "holds");
    assert_contains(&late.refused(), "cannot write this file");
}
