//! The `gpu` plugin: what the GPUs are doing, and where a job can run.

mod find;
mod page;
mod status;
mod unit;

use toolcrib_sdk::{Reply, Result, gpu, plugin, prompt, resource, tool};

/// What a model may write after each number. A GB is 1024 MiB here, so these are all the same.
const GB: [&str; 3] = ["GB", "GiB", "G"];
const GPUS: [&str; 2] = ["GPU", "GPUs"];

/// Lists each NVIDIA GPU's memory, load, health and processes, on all known hosts. To choose a GPU for a job, use find.
#[tool(name = "status", read_only, requires = "gpu")]
fn show_status(
    /// Limit the answer to one GPU, by index (such as "1") or UUID. Leave it out to get them all.
    gpu: Option<String>,
    /// Limit the answer to one host, by name. Leave it out to get them all.
    host: Option<String>,
) -> Result<Reply> {
    Ok(status::describe(&query(host)?, given(&gpu))?.into())
}

/// Finds the best GPUs for a job, and gives their host and CUDA_VISIBLE_DEVICES. Reserves nothing. With no arguments, names the GPU with the most free memory.
#[tool(name = "find", read_only, requires = "gpu")]
fn find_room(
    /// Free memory that the job needs on each GPU, in GB (1024 MiB).
    #[schemars(range(min = 0), extend("x-units" = GB))]
    memory_gb: Option<f64>,
    /// How many GPUs the job needs, all on one host. Default 1.
    #[schemars(range(min = 1, max = find::MAX_COUNT), extend("x-units" = GPUS))]
    count: Option<u32>,
    /// Limit the answer to one host, by name. Leave it out to get them all.
    host: Option<String>,
) -> Result<Reply> {
    let job = find::Job::new(memory_gb, count)?;
    Ok(find::search(&query(host)?, &job).into())
}

/// Every GPU's memory, load, health and processes.
#[resource(name = "status", uri = "gpu://status", mime_type = "text/plain", requires = "gpu")]
fn status_resource() -> Result<String> {
    Ok(status::describe(&query(None)?, None)?.text())
}

/// Chooses GPUs for a job from what is free now, and says how to start it.
#[prompt(title = "Place my job", requires = "gpu")]
fn place_my_job(
    /// Free memory that the job needs on each GPU, in GB (1024 MiB).
    #[schemars(range(min = 0), extend("x-units" = GB))]
    memory_gb: Option<f64>,
    /// How many GPUs the job needs, all on one host. Default 1.
    #[schemars(range(min = 1, max = find::MAX_COUNT), extend("x-units" = GPUS))]
    count: Option<u32>,
    /// The command that starts the job.
    command: Option<String>,
) -> Result<String> {
    let job = find::Job::new(memory_gb, count)?;
    let found = find::search(&query(None)?, &job).text();
    let command = given(&command).map(|command| format!(" I start it with: {command}"));
    Ok(format!(
        "My job needs {job}.{}\n\nThis is what is free now:\n\n{found}\n\n\
         Tell me which host to use and how to start the job there, with the CUDA_VISIBLE_DEVICES \
         line exactly as given. If nothing fits, tell me what comes closest and whom to ask.",
        command.unwrap_or_default()
    ))
}

fn query(host: Option<String>) -> Result<gpu::Report> {
    // For a host, unlike a GPU, 0 can only be a filler.
    Ok(gpu::query(given(&host).filter(|host| *host != "0"))?)
}

/// Models often fill an optional argument with a word for none.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !matches!(*text, "" | "false" | "all"))
}

plugin!(show_status, find_room, status_resource, place_my_job; needs: { gpu: true });
