//! HDFS, through its REST interface, WebHDFS.

mod download;
mod processors;
mod status;
mod store;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    registry
        .processor::<processors::ListHdfs>()
        .processor::<processors::FetchHdfs>()
        .processor::<processors::PutHdfs>();
}
