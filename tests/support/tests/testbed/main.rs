use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use leat_test_support::{Direction, Proxy, free_port, until};

/// A proxy, and the two ends of a connection through it.
fn connected() -> (Proxy, TcpStream, TcpStream) {
    let listener = TcpListener::bind(("127.0.0.1", free_port())).unwrap();
    let proxy = Proxy::to(listener.local_addr().unwrap().port());
    let client = TcpStream::connect(("127.0.0.1", proxy.port())).unwrap();
    (proxy, client, listener.accept().unwrap().0)
}

#[test]
fn a_cut_comes_after_exactly_that_many_bytes() {
    let (proxy, mut client, mut server) = connected();
    proxy.cut_after(Direction::ToClient, 4);
    server.write_all(b"0123456789").unwrap();
    let mut received = String::new();
    client.read_to_string(&mut received).unwrap();
    assert_eq!(received, "0123");
}

#[test]
fn a_hang_holds_bytes_back_until_it_is_mended() {
    let (proxy, mut client, mut server) = connected();
    proxy.hang_after(Direction::ToServer, 4);
    client.write_all(b"0123456789").unwrap();
    until("it hangs", || proxy.is_failing());
    assert_eq!(proxy.bytes_passed(Direction::ToServer), 4);
    proxy.mend();
    let mut received = [0; 10];
    server.read_exact(&mut received).unwrap();
    assert_eq!(&received, b"0123456789");
}
