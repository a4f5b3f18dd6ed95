//! Files on S3, SFTP and HDFS. Each is a `FileStore`; listing, fetching and putting are those of local files.

mod hdfs;
mod http;
mod s3;
mod sftp;
mod tree;

use leat_sdk::Registry;

pub fn register(registry: &mut Registry) {
    s3::register(registry);
    sftp::register(registry);
    hdfs::register(registry);
}
