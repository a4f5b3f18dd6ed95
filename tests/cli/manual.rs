//! The commands in the manual. A `sh` block is run. A `console` block needs a package, another
//! machine or a person, so only the options of its `leat` commands are checked.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::examples::repository;
use crate::support::{Folder, Running};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain([repository("README.md")]).collect()
}

fn blocks(page: &Path, language: &str) -> String {
    let text = fs::read_to_string(page).unwrap();
    let opening = format!("{language}\n");
    text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(&opening)).collect()
}

#[test]
fn each_pages_commands_run_in_an_empty_folder() {
    let scripts: Vec<_> = pages().iter().map(|page| blocks(page, "sh")).filter(|script| !script.is_empty()).collect();
    assert!(scripts.len() >= 3);
    for script in scripts {
        let folder = Folder::empty();
        let mut shell = Command::new("bash");
        let script = script.replace("8470", &leat_test_support::free_port().to_string());
        shell.args(["-exc", &format!("trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}")]);
        let leat = folder.command("");
        let usual = std::env::var("PATH").unwrap();
        let path = format!("{}:{usual}", Path::new(leat.get_program()).parent().unwrap().display());
        shell
            .envs(leat.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("PATH", path)
            .env("no_proxy", "*");
        shell.current_dir(folder.path(""));
        Running::start(shell, b"").wait().expect(0, "");
    }
}

#[test]
fn the_other_commands_have_only_options_that_exist() {
    let all: String = pages().iter().map(|page| blocks(page, "console")).collect::<String>().replace("\\\n", "");
    let commands: Vec<_> = all.lines().filter_map(|line| line.strip_prefix("leat ")?.split('#').next()).collect();
    assert!(commands.len() >= 4);
    for words in commands.iter() {
        Folder::empty().leat(&format!("{words} --help")).expect(0, "Usage");
    }
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split(['#', ')']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.starts_with("http")) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}
