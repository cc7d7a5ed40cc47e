//! Rust types for `wit/`.

wasmtime::component::bindgen!({
    path: "wit",
    world: "plugin",
    imports: { "toolcrib:plugin/gpu": async },
    exports: { default: async },
    additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
});
