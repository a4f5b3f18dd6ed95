//! A real NameNode and DataNode, from the folder that `.ci/install-hdfs` fills.

use std::fs;
use std::path::Path;
use std::process::Command;

use leat_test_support::{Server, free_port, until};
use tempfile::TempDir;

use super::raw_http::request;

const LOGGING: &str = "log4j.rootLogger=WARN,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\n\
                       log4j.appender.out.layout=org.apache.log4j.SimpleLayout\n";

/// Its superuser is `leat`.
pub struct Hadoop {
    pub namenode: Server,
    pub datanode: Server,
    folder: TempDir,
}

impl Hadoop {
    pub fn start(home: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [rpc, namenode_port, datanode_port] = [(); 3].map(|()| free_port());
        let settings = [
            ("fs.defaultFS", format!("hdfs://127.0.0.1:{rpc}")),
            ("hadoop.tmp.dir", folder.path().display().to_string()),
            ("dfs.namenode.http-address", format!("127.0.0.1:{namenode_port}")),
            ("dfs.datanode.http.address", format!("127.0.0.1:{datanode_port}")),
            ("dfs.datanode.address", "127.0.0.1:0".into()),
            ("dfs.datanode.ipc.address", "127.0.0.1:0".into()),
            ("dfs.datanode.hostname", "127.0.0.1".into()),
            ("dfs.namenode.datanode.registration.ip-hostname-check", "false".into()),
            ("dfs.replication", "1".into()),
            ("dfs.client.retry.window.base", "10".into()),
        ];
        let settings =
            settings.map(|(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>"));
        fs::write(folder.path().join("hdfs-site.xml"), format!("<configuration>{}</configuration>", settings.concat()))
            .unwrap();
        fs::write(folder.path().join("log4j.properties"), LOGGING).unwrap();
        let java = |class: &str| {
            let mut command = Command::new(home.join("jdk/bin/java"));
            let lib = home.join("lib");
            command.args(["-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir=."]);
            command.args(["-cp", &format!(".:{0}:{0}/*", lib.display())]);
            command.arg(format!("org.apache.hadoop.hdfs.server.{class}"));
            command.env("HADOOP_USER_NAME", "leat").current_dir(&folder);
            command
        };
        let formatted = java("namenode.NameNode").arg("-format").output().unwrap();
        assert!(formatted.status.success(), "{formatted:?}");
        let namenode = Server::start(java("namenode.NameNode"), namenode_port);
        let datanode = Server::start(java("datanode.DataNode"), datanode_port);
        let trial = format!("http://127.0.0.1:{namenode_port}/webhdfs/v1/trial?op=CREATE&user.name=leat");
        until("the DataNode has joined", || request("PUT", &trial, &[], b"").status == 307);
        Self { namenode, datanode, folder }
    }

    /// Deletes the blocks that hold just this, behind the DataNode's back.
    pub fn lose_blocks(&self, content: &str) {
        let mut paths = vec![self.folder.path().join("dfs/data")];
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if fs::read(&path).is_ok_and(|bytes| bytes == content.as_bytes()) {
                fs::remove_file(path).unwrap();
            }
        }
    }
}
