//! OpenSSH's SFTP server behind a login of the test's own, since sshd knows only the system's passwords.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;

use russh::server::{Auth, ChannelOpenHandle, Config, Handler, Msg, Session};
use russh::{Channel, ChannelId};

struct PasswordServer;

impl Handler for PasswordServer {
    type Error = russh::Error;

    async fn auth_password(&mut self, _: &str, password: &str) -> Result<Auth, Self::Error> {
        Ok(if password == "open sesame" { Auth::Accept } else { Auth::reject() })
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Self::Error> {
        let mut command = tokio::process::Command::new("/usr/lib/openssh/sftp-server");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        tokio::spawn(async move {
            let mut pipes = tokio::io::join(server.stdout.take().unwrap(), server.stdin.take().unwrap());
            let _ = tokio::io::copy_bidirectional(&mut channel.into_stream(), &mut pipes).await;
            drop(server);
        });
        reply.accept().await;
        Ok(())
    }

    async fn subsystem_request(
        &mut self,
        channel: ChannelId,
        _: &str,
        session: &mut Session,
    ) -> Result<(), Self::Error> {
        session.channel_success(channel)
    }
}

/// Serves until the runtime is dropped.
pub fn serve(host_key: &Path) -> (u16, tokio::runtime::Runtime) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let mut config = Config::default();
    config.keys.push(russh::keys::load_secret_key(host_key, None).unwrap());
    let config = Arc::new(config);
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let port = listener.local_addr().unwrap().port();
    runtime.spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            drop(russh::server::run_stream(config.clone(), client, PasswordServer).await);
        }
    });
    (port, runtime)
}
