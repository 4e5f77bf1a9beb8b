//! gRPC as bytes in and bytes out. On the wire a unary call is a stream of one, so one handler serves all.

use std::convert::Infallible;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::{Buf, BufMut, Bytes};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use hyper_util::rt::{TokioExecutor, TokioIo};
use tfwasm_core::limits;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::BoxFuture;
use tonic::server::StreamingService;

pub type Replies = BoxStream<'static, Result<Bytes, Status>>;

pub fn one(reply: impl Into<Bytes>) -> Replies {
    futures::stream::iter([Ok(reply.into())]).boxed()
}

#[async_trait]
pub trait Service: Send + Sync {
    /// Only the call that writes to a state store has more than one message.
    async fn answer(&self, method: &str, messages: Vec<Bytes>) -> Result<Replies, Status>;
}

#[derive(Clone, Copy)]
pub struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Raw;
    type Decoder = Raw;

    fn encoder(&mut self) -> Raw {
        Raw
    }

    fn decoder(&mut self) -> Raw {
        Raw
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, out: &mut EncodeBuf) -> Result<(), Status> {
        out.put(message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, input: &mut DecodeBuf) -> Result<Option<Bytes>, Status> {
        Ok(Some(input.copy_to_bytes(input.remaining())))
    }
}

struct Method {
    server: Arc<dyn Service>,
    name: String,
}

impl StreamingService<Bytes> for Method {
    type Response = Bytes;
    type ResponseStream = Replies;
    type Future = BoxFuture<tonic::Response<Replies>, Status>;

    fn call(&mut self, request: tonic::Request<tonic::Streaming<Bytes>>) -> Self::Future {
        let (server, name) = (self.server.clone(), self.name.clone());
        // A task of its own runs to its end even if Terraform hangs up, so no write is left half done.
        let answer = tokio::spawn(async move { server.answer(&name, request.into_inner().try_collect().await?).await });
        Box::pin(
            async move { answer.await.map_err(|fault| Status::internal(fault.to_string()))?.map(tonic::Response::new) },
        )
    }
}

pub async fn serve_connection(
    server: Arc<dyn Service>,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> hyper::Result<()> {
    let service = hyper::service::service_fn(move |request: http::Request<hyper::body::Incoming>| {
        let server = server.clone();
        async move {
            let path = request.uri().path();
            let Some(name) = path.strip_prefix("/tfplugin6.Provider/").or(path.strip_prefix("/plugin.GRPCController/"))
            else {
                return Ok::<_, Infallible>(Status::unimplemented(path).into_http());
            };
            let method = Method { server, name: name.into() };
            Ok(tonic::server::Grpc::new(Raw)
                .max_decoding_message_size(limits::RPC_BYTES)
                .streaming(method, request)
                .await)
        }
    });
    hyper::server::conn::http2::Builder::new(TokioExecutor::new())
        .max_concurrent_streams(None)
        .serve_connection(TokioIo::new(stream), service)
        .await
}
