use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::ops::Range;

use parking_lot::Mutex;

/// Below those that the system gives to clients, so that none is taken while its server is down.
const PORTS: Range<u16> = 20_000..30_000;

static CLAIMS: Mutex<Vec<File>> = Mutex::new(Vec::new());

/// A TCP and UDP port of 127.0.0.1 that no other test, in any process, gets until this process ends.
pub fn free_port() -> u16 {
    let folder = std::env::temp_dir().join("leat-test-ports");
    fs::create_dir_all(&folder).unwrap();
    let claim = |port: &u16| {
        let Ok(file) = File::create(folder.join(port.to_string())) else { return false };
        let address = ("127.0.0.1", *port);
        let is_free = file.try_lock().is_ok() && TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok();
        CLAIMS.lock().extend(is_free.then_some(file));
        is_free
    };
    PORTS.into_iter().find(claim).expect("no port is free")
}
