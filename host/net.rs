//! The base of every outgoing HTTP client.

/// A client with the system's roots and proxy variables.
pub fn client_builder() -> reqwest::ClientBuilder {
    install_crypto();
    reqwest::Client::builder().user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")))
}

/// For a library that builds its own client.
pub fn install_crypto() {
    // This fails only when the provider is already installed.
    #[expect(deprecated, reason = "the other provider takes minutes to build, from C")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
