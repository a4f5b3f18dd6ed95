use std::fs;

use serde_json::{Value, json};

use crate::support::{FLOW, Host};

fn names(listing: &Value) -> Vec<&str> {
    listing["entries"].as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_is_listed_with_its_folders_first_and_a_missing_one_gives_the_nearest() {
    let host = Host::with_flow(FLOW).await;
    fs::create_dir_all(host.path("in/old")).unwrap();
    for number in 0..1000 {
        fs::write(host.path(&format!("in/{number:03}")), "").unwrap();
    }
    let all = host.get("folder?path=in&files=true").await;
    assert_eq!(names(&all)[..2], ["old", "000"]);
    assert_eq!((names(&all).len(), &all["has_more"], &all["is_as_asked"]), (1000, &json!(true), &json!(true)));

    let nearest = host.get("folder?path=in/not/there&files=false").await;
    assert_eq!(names(&nearest), ["old"]);
    assert_eq!((&nearest["path"], &nearest["is_as_asked"]), (&all["path"], &json!(false)));
}
