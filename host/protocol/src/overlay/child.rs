//! A native provider's process, with tfwasm in Terraform's place.

use std::collections::VecDeque;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use tfwasm_core::{limits, text};
use tfwasm_system::log;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::time::timeout;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status, Streaming};

use super::version5;
use crate::grpc::Raw;
use crate::socket::{COOKIE, socket_folder};

const HANDSHAKE_TIME: Duration = Duration::from_secs(60);
/// Terraform kills us two seconds after it has our answer.
const EXIT_TIME: Duration = Duration::from_secs(1);
const KEPT_LINES: usize = 40;

pub struct Child {
    pub protocol: u32,
    channel: Channel,
    process: Process,
    _socket_folder: tempfile::TempDir,
}

struct Process {
    running: tokio::sync::Mutex<tokio::process::Child>,
    last_output: Arc<Mutex<VecDeque<String>>>,
    /// Held until its standard error has been read to the end.
    reading: Arc<tokio::sync::Mutex<()>>,
}

impl Process {
    /// How it ended, if it has, and what it last wrote.
    async fn describe_end(&self) -> String {
        let status = timeout(EXIT_TIME, async { self.running.lock().await.wait().await }).await;
        let _ = timeout(EXIT_TIME, self.reading.lock()).await;
        let ended =
            status.ok().and_then(Result::ok).map(|status| format!("It ended with {status}.")).unwrap_or_default();
        let output: String = self.last_output.lock().iter().map(|line| format!("\n  {line}")).collect();
        if output.is_empty() { ended } else { format!("{ended} Its last output:\n{output}") }
    }
}

/// Always reads, since a full pipe would stall the child. Structured lines below `error` may hold secrets, so
/// they go only to a log that the user asked for.
async fn drain(stderr: impl AsyncRead + Unpin, kept: Arc<Mutex<VecDeque<String>>>) {
    let (mut lines, mut has_panicked) = (BufReader::new(stderr).split(b'\n'), false);
    while let Ok(Some(line)) = lines.next_segment().await {
        if log::is_on() {
            log::raw(&line);
        }
        let line = String::from_utf8_lossy(&line);
        let is_chatter = if line.starts_with('{') {
            !line.contains(r#""@level":"error""#)
        } else {
            ["[TRACE]", "[DEBUG]", "[INFO]"].iter().any(|tag| line.contains(tag))
        };
        let mut kept = kept.lock();
        // A crash in Go says why at its start, and then goes on for pages.
        if !has_panicked && ["panic: ", "fatal error: ", "SIG"].iter().any(|start| line.starts_with(start)) {
            has_panicked = true;
            kept.clear();
        }
        let is_full = has_panicked && kept.len() == KEPT_LINES;
        if !is_chatter && !is_full {
            kept.push_back(text::printable(&line, 300));
        }
        if kept.len() > KEPT_LINES {
            kept.pop_front();
        }
    }
}

/// Once it serves, a Go provider prints into a stream, and stalls if nobody reads that.
async fn drain_stream(channel: Channel) -> Result<()> {
    #[derive(Message)]
    struct Printed {
        #[prost(bytes = "vec", tag = "2")]
        text: Vec<u8>,
    }

    let mut stream = call(channel, "/plugin.GRPCStdio/StreamStdio".into(), vec![Bytes::new()]).await?;
    while let Some(message) = stream.message().await? {
        log::debug(&String::from_utf8_lossy(&Printed::decode(message)?.text));
    }
    Ok(())
}

async fn call(channel: Channel, path: String, messages: Vec<Bytes>) -> Result<Streaming<Bytes>, Status> {
    let mut client = tonic::client::Grpc::new(channel).max_decoding_message_size(limits::RPC_BYTES);
    client.ready().await.map_err(|cause| Status::unavailable(cause.to_string()))?;
    let path = path.try_into().map_err(|_| Status::unimplemented("no such method"))?;
    Ok(client.streaming(tonic::Request::new(futures::stream::iter(messages)), path, Raw).await?.into_inner())
}

impl Child {
    pub async fn start(binary: &Path) -> Result<Child> {
        let folder = socket_folder()?;
        let mut command = Command::new(binary);
        // With no client certificate it serves plain HTTP/2, in a folder that only this user can enter.
        command
            .env_remove("PLUGIN_CLIENT_CERT")
            .env("PLUGIN_UNIX_SOCKET_DIR", folder.path())
            .envs([COOKIE, ("PLUGIN_PROTOCOL_VERSIONS", "5,6")]);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        tfwasm_system::unix::die_with_us(&mut command);
        let mut running = command.spawn().with_context(|| format!("cannot run {}", binary.display()))?;
        let (stdout, stderr) =
            running.stdout.take().zip(running.stderr.take()).context("the native provider has no pipes")?;
        let process = Process { running: running.into(), last_output: Arc::default(), reading: Arc::default() };
        let (kept, reading) = (process.last_output.clone(), process.reading.clone().lock_owned().await);
        tokio::spawn(async move {
            drain(stderr, kept).await;
            drop(reading);
        });

        let (mut stdout, mut line) = (BufReader::new(stdout), String::new());
        let _ = timeout(HANDSHAKE_TIME, (&mut stdout).take(8192).read_line(&mut line)).await;
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
        let (protocol, address) = match line.trim().split('|').collect::<Vec<_>>()[..] {
            ["1", version @ ("5" | "6"), "unix", socket, "grpc", ..] => (version.parse()?, format!("unix://{socket}")),
            _ => bail!(
                "it did not start as a provider of protocol 5 or 6 does, but printed {:?}. {}",
                text::excerpt(&line, 200),
                process.describe_end().await
            ),
        };
        let channel =
            Endpoint::from_shared(address)?.connect().await.context("cannot connect to the native provider")?;
        tokio::spawn(drain_stream(channel.clone()));
        Ok(Child { protocol, channel, process, _socket_folder: folder })
    }

    /// `method` is its name in protocol 6.
    pub async fn stream(&self, method: &str, messages: Vec<Bytes>) -> Result<Streaming<Bytes>> {
        let method = if self.protocol == 5 { version5::method(method) } else { method };
        match call(self.channel.clone(), format!("/tfplugin{}.Provider/{method}", self.protocol), messages).await {
            Ok(replies) => Ok(replies),
            Err(status) => Err(self.explain(status).await),
        }
    }

    pub async fn ask(&self, method: &str, request: Bytes) -> Result<Bytes> {
        match self.stream(method, vec![request]).await?.message().await {
            Ok(reply) => reply.with_context(|| format!("it gave no answer to {method}")),
            Err(status) => Err(self.explain(status).await),
        }
    }

    async fn explain(&self, status: Status) -> anyhow::Error {
        match status.code() {
            Code::Unimplemented | Code::InvalidArgument => status.into(),
            _ => anyhow!(
                "The call failed: {}. {}",
                text::excerpt(status.message(), 300),
                self.process.describe_end().await
            ),
        }
    }

    pub async fn shut_down(&self) {
        let mut running = self.process.running.lock().await;
        let politely = async {
            // It drops the connection instead of answering.
            let _ = call(self.channel.clone(), "/plugin.GRPCController/Shutdown".into(), vec![Bytes::new()]).await;
            running.wait().await
        };
        if timeout(EXIT_TIME, politely).await.is_err() {
            let _ = running.kill().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::{StreamExt, TryStreamExt};

    use super::*;
    use crate::grpc::{Replies, Service, serve_connection};

    struct Echo;

    #[async_trait::async_trait]
    impl Service for Echo {
        async fn answer(&self, _: &str, messages: Vec<Bytes>) -> Result<Replies, Status> {
            Ok(futures::stream::iter(messages).map(Ok).boxed())
        }
    }

    #[tokio::test]
    async fn every_message_of_a_request_is_passed_on_and_received() {
        let folder = socket_folder().unwrap();
        let socket = folder.path().join("socket");
        let listener = tfwasm_system::unix::Listener::bind(&socket).unwrap();
        tokio::spawn(async move { serve_connection(Arc::new(Echo), listener.accept().await.unwrap().0).await });
        let channel = Endpoint::from_shared(format!("unix://{}", socket.display())).unwrap().connect().await.unwrap();
        let chunks = vec![Bytes::from("one"), Bytes::from("two"), Bytes::from("three")];
        let replies = call(channel, "/tfplugin6.Provider/WriteStateBytes".into(), chunks.clone()).await.unwrap();
        assert_eq!(replies.try_collect::<Vec<_>>().await.unwrap(), chunks);
    }
}
