//! The index of several designs, a refusal, and `--watch`.

use std::process::{Child, Stdio};

use crate::browser::{Browser, DESKTOP, PHONE};
use crate::common::{assert_contains, command, root};

fn player() -> String {
    std::fs::read_to_string(root().join("corpus/tables/cd-player.md")).unwrap()
}

#[test]
fn an_index_leads_to_the_page_of_each_design() {
    let mut page = Browser::new(PHONE);
    page.folder.write("all/a good #1.md", player().replacen("| Unload → Empty", "| Finish, Unload → Empty", 1));
    page.folder.write("all/<b>bad.md", player());
    page.folder.write("all/broken.md", player().replace("→ Stopped", "→ Stoped"));
    page.open(&["check", "--each", &page.folder.path("all")], 2);
    assert_eq!(page.texts("td.verdict"), "error, violated, holds");
    assert_contains(&page.texts("li"), "motor = off in Empty");
    page.check("$$('b').length == 0 && document.documentElement.scrollWidth <= innerWidth");
    page.picture("index-phone");
    page.click("a", "<b>bad.md");
    page.wait_until("texts('.chosen .name') == 'motor = off in Empty'");

    page.folder.write("Id.java", "class Id {\n//@ ensures \\result == n;\nstatic int id(int n) { return n; } }\n");
    let jobs =
        "[jobs.player]\ninputs = [\"all/a good #1.md\"]\n[jobs.proof]\ncommand = \"prove\"\ninputs = [\"Id.java\"]\n";
    page.resize(DESKTOP);
    page.open(&["check", "--project", &page.folder.write("pipeline.toml", jobs), "--format", "json"], 0);
    page.picture("index");
    page.click("a", "proof");
    page.wait_until("texts('.claim .verdict') == 'proved'");
    page.go(&format!("file://{}", page.folder.path("page.html")));
    page.print("index-print");
}

struct Watcher(Child);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn an_open_page_follows_each_save_and_a_refusal_replaces_it() {
    let mut page = Browser::new(DESKTOP);
    let design = page.folder.write("player.md", player());
    let path = page.folder.path("page.html");
    let mut watch = command();
    watch.args(["check", &design, "--watch", "--report", &path]).env("TMPDIR", page.folder.path(""));
    let _watcher = Watcher(watch.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    while !std::fs::exists(&path).unwrap() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    page.go(&format!("file://{path}"));
    page.press("End");
    page.folder.write("player.md", player().replace("eject", "open"));
    page.wait_until("$$('td.lit')[0]?.dataset.event == 'open'");
    page.folder.write("player.md", player().replace("→ Stopped", "→ Stoped"));
    page.wait_until("texts('.refusal').includes('Stoped') && $$('[data-result], table.machine').length == 0");
    page.picture("refusal");
    page.folder.write("player.md", player());
    page.wait_until("$$('td.lit')[0]?.dataset.event == 'eject'");
}
