//! Pulls a plugin that is laid out as a CNCF Wasm OCI artifact, with Docker's credentials.

use std::error::Error;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use docker_credential::DockerCredential;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError, OciErrorCode};
use oci_client::manifest::{ImageIndexEntry, WASM_LAYER_MEDIA_TYPE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};

use super::download::{CONNECT_TIME, Progress, STALL_TIME, collect, is_loopback};
use crate::net;
use crate::text::{shorten, visible};

/// The layout's own, and the older one that some tools still push.
const LAYER_TYPES: [&str; 2] = ["application/wasm", WASM_LAYER_MEDIA_TYPE];
const MAX_QUOTED_CHARACTERS: usize = 300;

pub async fn pull(text: &str, pinned: Option<&str>, progress: Progress<'_>) -> Result<Vec<u8>> {
    let reference: Reference = text.parse().context("expected oci://REGISTRY/NAME:TAG")?;
    let registry = reference.registry().to_owned();
    let login = tokio::task::spawn_blocking(move || login(&registry)).await?;
    let auth = login.as_ref().unwrap_or(&RegistryAuth::Anonymous);
    let pull = async {
        let client = connect(&reference, auth).await?;
        let digest = match pinned {
            Some(pin) => format!("sha256:{pin}"),
            None => find_layer(&client, &reference, auth).await?,
        };
        // The stream fails unless its bytes have the digest.
        let blob = client.pull_blob_stream(&reference, digest.as_str()).await?;
        collect(blob.stream, blob.content_length, progress).await
    };
    pull.await.map_err(|error| {
        let Some(answer) = error.downcast_ref().and_then(answer) else { return error };
        if !error.downcast_ref().is_some_and(is_refusal) {
            return anyhow!(answer);
        }
        let cause = match &login {
            Ok(_) => "the registry refused Docker's credentials".to_owned(),
            Err(why) => format!("the registry wants a login, or has no such plugin ({why:#})"),
        };
        anyhow!("{cause}: {answer}. Try `docker login {}`", reference.registry())
    })
}

/// As Docker does, this falls back to plain HTTP for a registry on this machine only.
async fn connect(reference: &Reference, auth: &RegistryAuth) -> Result<Client> {
    net::install_crypto();
    // A proxy's loopback is another machine's, and it would get the login in the clear. The only way
    // to turn the client's proxies off is to name one that covers nothing.
    let unused_proxy = is_loopback(reference.registry()).then_some("http://localhost");
    let connect_by = async |protocol| {
        let client = Client::try_from(ClientConfig {
            protocol,
            platform_resolver: Some(Box::new(wasm_entry)),
            connect_timeout: Some(CONNECT_TIME),
            read_timeout: Some(STALL_TIME),
            https_proxy: unused_proxy.map(Into::into),
            no_proxy: Some("*,0.0.0.0/0,::/0".into()),
            ..ClientConfig::default()
        })?;
        client.auth(reference, auth, RegistryOperation::Pull).await.map(|_| client)
    };
    match connect_by(ClientProtocol::Https).await {
        Err(OciDistributionError::RequestError(error))
            if is_loopback(reference.registry()) && !has_bad_certificate(&error) =>
        {
            Ok(connect_by(ClientProtocol::Http).await?)
        }
        connected => Ok(connected?),
    }
}

fn has_bad_certificate(error: &(dyn Error + 'static)) -> bool {
    // An I/O error's `source` skips the error that it wraps.
    let wrapped = error.downcast_ref().and_then(std::io::Error::get_ref).map(|it| it as &dyn Error);
    matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))
        || wrapped.or(error.source()).is_some_and(has_bad_certificate)
}

async fn find_layer(client: &Client, reference: &Reference, auth: &RegistryAuth) -> Result<String> {
    let (manifest, _) = client.pull_image_manifest(reference, auth).await?;
    let layers = manifest.layers.into_iter();
    let wasm: Vec<_> = layers.filter(|layer| LAYER_TYPES.contains(&&*layer.media_type)).collect();
    match wasm.as_slice() {
        [layer] => Ok(layer.digest.clone()),
        [] => bail!("it has no `application/wasm` layer. Is it a container image?"),
        _ => bail!("it has {} Wasm layers, and a plugin has one", wasm.len()),
    }
}

fn wasm_entry(entries: &[ImageIndexEntry]) -> Option<String> {
    let is_wasm = |entry: &&ImageIndexEntry| {
        entry.platform.as_ref().is_none_or(|platform| platform.architecture.to_string() == "wasm")
    };
    entries.iter().find(is_wasm).map(|entry| entry.digest.clone())
}

fn is_refusal(error: &OciDistributionError) -> bool {
    match error {
        OciDistributionError::AuthenticationFailure(_)
        | OciDistributionError::UnauthorizedError { .. } => true,
        OciDistributionError::RegistryError { envelope, .. } => {
            envelope.errors.iter().any(|error| error.code == OciErrorCode::Denied)
        }
        _ => false,
    }
}

/// What the registry answered. Its URLs are left out, since a redirect's may hold a signature.
fn answer(error: &OciDistributionError) -> Option<String> {
    let answer = match error {
        OciDistributionError::AuthenticationFailure(body) => body.clone(),
        OciDistributionError::UnauthorizedError { .. } => "401 Unauthorized".to_owned(),
        OciDistributionError::ServerError { code, message, .. } => format!("{code} {message}"),
        OciDistributionError::RegistryError { envelope, .. } => {
            Vec::from_iter(envelope.errors.iter().map(|error| &*error.message)).join("; ")
        }
        _ => return None,
    };
    Some(format!("it answered `{}`", visible(&shorten(answer.trim(), MAX_QUOTED_CHARACTERS))))
}

/// Blocks while a credential helper runs.
fn login(registry: &str) -> Result<RegistryAuth> {
    // Docker files its own hub under this address.
    let server = if registry == "docker.io" { "https://index.docker.io/v1/" } else { registry };
    let folder = std::env::var_os("DOCKER_CONFIG").map(PathBuf::from);
    let folder = folder.or_else(|| Some(std::env::home_dir()?.join(".docker")));
    let config = folder.and_then(|folder| std::fs::read(folder.join("config.json")).ok());
    let config = config.context("Docker has no config.json")?;
    match docker_credential::get_credential_from_reader(config.as_slice(), server)? {
        DockerCredential::UsernamePassword(user, password) => {
            Ok(RegistryAuth::Basic(user, password))
        }
        DockerCredential::IdentityToken(_) => {
            bail!("Docker has an identity token for it, and toolcrib needs a name and password")
        }
    }
}
