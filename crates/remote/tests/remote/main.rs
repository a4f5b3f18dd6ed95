//! Files on S3, SFTP and HDFS.
