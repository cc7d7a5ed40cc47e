//! The plugins embedded in the binary.

pub struct Bundled {
    pub name: &'static str,
    pub wasm: &'static [u8],
    /// Written by `cargo xtask plugins`, so that starting up hashes nothing.
    pub digest: &'static str,
    /// Its digest and its listing as JSON, recorded likewise, so that the first list compiles nothing.
    pub listing: &'static str,
}

impl PartialEq for Bundled {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

macro_rules! bundle {
    ($name:literal) => {
        Bundled {
            name: $name,
            wasm: include_bytes!(concat!("../../plugins/prebuilt/", $name, ".wasm")),
            digest: include_str!(concat!("../../plugins/prebuilt/", $name, ".digest"))
                .split_at(64)
                .0,
            listing: include_str!(concat!("../../plugins/prebuilt/", $name, ".json")),
        }
    };
}

pub static BUNDLED: [Bundled; 3] = [bundle!("calc"), bundle!("fs"), bundle!("gpu")];
