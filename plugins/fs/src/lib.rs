toolcrib_sdk::plugin!();
