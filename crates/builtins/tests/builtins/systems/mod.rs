//! The components that talk to other systems, each against a server on loopback.

mod connectors;
mod databases;
mod hdfs;
mod hdfs_stand_in;
mod http;
mod http_answers;
mod http_requests;
mod kafka;
mod listeners;
mod mqtt;
mod s3;
mod s3_stand_in;
mod sftp;
mod sftp_password;
mod stores;
mod support;
