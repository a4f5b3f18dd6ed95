use leat_testbed::Proxy;

use super::stores::Store;
use super::support::serve;

fn start(user: &str) -> (Store, Proxy) {
    let proxy = Proxy::to(serve(|_| super::hdfs_stand_in::router()));
    let common = format!(
        "webhdfs_url = \"http://127.0.0.1:{}\"\nusername = \"{user}\"\ncommunications_timeout = \"2 sec\"",
        proxy.port()
    );
    let in_folder = format!("{common}\ndirectory = \"/files\"");
    let list = ("ListHDFS", format!("{in_folder}\nsettle_time = \"0 sec\""));
    (Store { list, fetch: ("FetchHDFS", common), put: ("PutHDFS", in_folder), services: String::new() }, proxy)
}

#[test]
fn files_go_up_and_come_back() {
    let (store, _proxy) = start("leat");
    store.round_trip();
}

#[test]
fn outages_lose_nothing() {
    let (store, proxy) = start("leat");
    store.outages(&proxy);
}

#[test]
fn references_are_downloaded_once() {
    let (store, proxy) = start("leat");
    store.references(&proxy);
}

#[test]
fn a_wrong_user_is_named() {
    let (store, _proxy) = start("stranger");
    store.refuses_login("refused the user");
}
