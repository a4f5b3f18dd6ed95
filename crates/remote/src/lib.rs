//! Files on S3, SFTP and HDFS.

use leat_sdk::Registry;

pub fn register(_registry: &mut Registry) {}
