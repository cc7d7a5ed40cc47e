//! The engine's settings.

use std::sync::Arc;

use wasmtime::{CacheStore, Config, Enabled, Engine, PoolingAllocationConfig, Result};

/// The calls that may hold an instance at once. A full pool is an error, so the rest wait.
pub const MAX_CALLS: u32 = 64;
/// Listings have their own, so that a busy server can still load a plugin.
pub const MAX_LISTINGS: u32 = 4;
const MAX_INSTANCES: u32 = MAX_CALLS + MAX_LISTINGS;
const MEMORIES_PER_INSTANCE: u32 = 4;
const TABLES_PER_INSTANCE: u32 = 8;
/// Python's components are made of dozens of modules.
const MODULES_PER_INSTANCE: u32 = 512;
/// Up to this much is reset in place between calls, which is cheaper than faulting it in again.
const KEPT_RESIDENT_BYTES: usize = 2 << 20;
/// With this many idle slots, a plugin takes over another's, so what they keep resident is bounded.
const MAX_IDLE_SLOTS: u32 = 32;

pub fn new() -> Result<Engine> {
    Engine::new(common().allocation_strategy(pool())).or_else(|error| {
        tracing::debug!("no room for the instance pool, so calls will be slower: {error:#}");
        // Under `ulimit -v`, memories are bounds-checked and reserve little more than they use.
        Engine::new(
            common()
                .memory_reservation(0)
                .memory_reservation_for_growth(16 << 20)
                .memory_guard_size(64 << 10),
        )
    })
}

/// An engine that only compiles. Its code suits the pooled engine, but not the one that stands in.
pub fn incremental(functions: Arc<dyn CacheStore>) -> Result<Engine> {
    Engine::new(common().enable_incremental_compilation(functions)?)
}

fn common() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true);
    // Errors show no backtrace, so these would only make the code larger and slower to load.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).debug_symbols(false);
    config.native_unwind_info(cfg!(windows));
    config
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(MAX_INSTANCES)
        .total_stacks(MAX_INSTANCES)
        .max_core_instances_per_component(MODULES_PER_INSTANCE)
        .total_core_instances(MAX_INSTANCES * MODULES_PER_INSTANCE)
        .max_memories_per_component(MEMORIES_PER_INSTANCE)
        .max_memories_per_module(MEMORIES_PER_INSTANCE)
        .total_memories(MAX_INSTANCES * MEMORIES_PER_INSTANCE)
        .max_tables_per_component(TABLES_PER_INSTANCE)
        .max_tables_per_module(TABLES_PER_INSTANCE)
        .total_tables(MAX_INSTANCES * TABLES_PER_INSTANCE)
        .table_elements(200_000)
        .max_component_instance_size(32 << 20)
        .max_core_instance_size(16 << 20)
        .max_unused_warm_slots(MAX_IDLE_SLOTS)
        .table_keep_resident(64 << 10)
        .pagemap_scan(Enabled::Auto);
    // Without the kernel's list of dirty pages, every kept byte is rewritten after every call.
    let scans = PoolingAllocationConfig::is_pagemap_scan_available();
    pool.linear_memory_keep_resident(if scans { KEPT_RESIDENT_BYTES } else { 0 });
    pool
}
