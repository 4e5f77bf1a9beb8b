//! A provider process, from the handshake to the exit.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use futures::future::{BoxFuture, FutureExt, Shared};
use tfwasm_system::log;
use tfwasm_system::unix::{self, Listener, Signals, Stream, parent_id};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;

use crate::server::Server;
use crate::socket::{COOKIE, socket_folder};
use crate::{grpc, tls};

type Opening = Shared<BoxFuture<'static, Option<Arc<Server>>>>;

pub fn is_launched_by_terraform() -> bool {
    // A provisioner or a credential helper may inherit the cookie, and it passes arguments.
    std::env::var(COOKIE.0).is_ok_and(|cookie| cookie == COOKIE.1) && std::env::args_os().len() == 1
}

pub async fn serve() -> Result<ExitCode> {
    let versions = std::env::var("PLUGIN_PROTOCOL_VERSIONS").unwrap_or_default();
    ensure!(
        versions.split(',').any(|version| version == "6"),
        "tfwasm needs plugin protocol 6, which Terraform has from 1.0"
    );
    let mut signals = Signals::listen()?;
    unix::raise_open_file_limit();
    let parent = parent_id();

    // The package is read while Terraform connects. `current_exe` would resolve a link out of it.
    let executable = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let open = async move { Arc::new(Server::open(executable.parent().unwrap_or(Path::new("."))).await) };
    let opening: Opening = tokio::spawn(open).map(Result::ok).boxed().shared();

    let folder = socket_folder()?;
    let socket = folder.path().join("socket");
    let listener = Listener::bind(&socket)?;
    let client = std::env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
    let (acceptor, certificate) = client.as_deref().map(tls::acceptor).transpose()?.unzip();
    let mut stdout = std::io::stdout();
    writeln!(
        stdout,
        "1|6|unix|{}|grpc|{}",
        socket.display(),
        BASE64_STANDARD_NO_PAD.encode(certificate.unwrap_or_default())
    )?;
    stdout.flush()?;

    let has_shut_down =
        || opening.peek().is_some_and(|server| server.as_ref().is_none_or(|server| server.has_shut_down()));
    let mut connections = tokio::task::JoinSet::new();
    let mut heartbeat = tokio::time::interval(Duration::from_millis(250));
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => drop(connections.spawn(connect(opening.clone(), acceptor.clone(), stream))),
                Err(cause) => {
                    log::error(&format!("cannot accept a connection: {cause}"));
                    // The cause, such as too many open files, takes a while to pass.
                    heartbeat.tick().await;
                }
            },
            Some(_) = connections.join_next() => if has_shut_down() { break },
            () = signals.terminated() => if let Some(server) = opening.clone().await { server.stop().await },
            // A killed Terraform tells nobody.
            _ = heartbeat.tick() => if parent_id() != parent || has_shut_down() && connections.is_empty() { break },
        }
    }
    opening.await.context("the package could not be opened")?.end().await;
    Ok(ExitCode::SUCCESS)
}

async fn connect(opening: Opening, acceptor: Option<TlsAcceptor>, stream: Stream) {
    match acceptor {
        None => converse(opening, stream).await,
        Some(acceptor) => match acceptor.accept(stream).await {
            Ok(secured) => converse(opening, secured).await,
            Err(cause) => log::error(&format!("the TLS handshake with Terraform failed: {cause}")),
        },
    }
}

async fn converse(opening: Opening, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
    let Some(server) = opening.await else { return };
    if let Some(cause) = grpc::serve_connection(server.clone(), stream).await.err().filter(|_| !server.has_shut_down())
    {
        log::debug(&format!("the connection to Terraform ended: {cause}"));
    }
}
