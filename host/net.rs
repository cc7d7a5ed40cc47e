//! The base of every outgoing HTTP client.

/// A client with the system's roots and proxy variables.
pub fn client_builder() -> reqwest::ClientBuilder {
    // This fails only when the provider is already installed.
    #[expect(deprecated, reason = "the other provider takes minutes to build, from C")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
}
