//! Files on S3 and HDFS. Each is a `FileStore`; listing, fetching and putting are those of local files.

pub mod hdfs;
mod http;
pub mod s3;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    s3::register(registry);
    hdfs::register(registry);
}
