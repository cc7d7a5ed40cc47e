//! Reads the driver and its GPUs through NVML. Only the helper process runs this.

use nvml_wrapper::enum_wrappers::device::{
    ComputeMode as Mode, EccCounter, MemoryError, TemperatureSensor,
};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::error::{NvmlError, nvml_sym, nvml_try};
use nvml_wrapper::struct_wrappers::device::ProcessInfo;
use nvml_wrapper::{Device as Handle, Nvml, cuda_driver_version_major, cuda_driver_version_minor};
use nvml_wrapper_sys::bindings::{nvmlMemory_t, nvmlProcessInfo_v1_t};
use serde::{Deserialize, Serialize};

use super::wit::{ComputeMode, Device, Memory, Process, Slice};
use super::{facts, os};

const MIB: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct Driver {
    pub version: Option<String>,
    pub cuda_version: Option<String>,
    pub gpu_count: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Unavailable {
    Absent(Absence),
    Broken(String),
}

/// Why this machine isn't one with GPUs.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Absence {
    DriverNotInstalled,
    DriverNotLoaded,
    NoGpu,
}

impl Absence {
    pub fn message(self) -> &'static str {
        match self {
            Self::DriverNotInstalled => "No NVIDIA driver is installed on this machine.",
            Self::DriverNotLoaded => "No NVIDIA driver is loaded on this machine.",
            Self::NoGpu => "The NVIDIA driver is loaded, but sees no GPU.",
        }
    }
}

impl Unavailable {
    pub fn into_message(self) -> String {
        match self {
            Self::Absent(absence) => absence.message().to_owned(),
            Self::Broken(message) => message,
        }
    }
}

impl From<NvmlError> for Unavailable {
    fn from(error: NvmlError) -> Self {
        match error {
            NvmlError::LibloadingError(_) | NvmlError::LibraryNotFound => {
                Self::Absent(Absence::DriverNotInstalled)
            }
            NvmlError::DriverNotLoaded => Self::Absent(Absence::DriverNotLoaded),
            other => Self::Broken(explain(other)),
        }
    }
}

fn explain(error: NvmlError) -> String {
    match error {
        NvmlError::LibRmVersionMismatch => "The NVIDIA driver and library versions differ \
            (version mismatch), as happens after an upgrade. Reboot, or reload the driver."
            .into(),
        NvmlError::GpuLost => "The GPU is lost: it fell off the bus. Reboot the machine.".into(),
        NvmlError::ResetRequired => "The GPU needs a reset: `nvidia-smi --gpu-reset`.".into(),
        NvmlError::NoPermission => "This user has no permission to use /dev/nvidia*.".into(),
        other => format!("NVML failed: {other}."),
    }
}

pub fn driver(nvml: &Nvml) -> Result<Driver, Unavailable> {
    let gpu_count = nvml.device_count()?;
    if gpu_count == 0 {
        return Err(Unavailable::Absent(Absence::NoGpu));
    }
    let cuda_version = nvml.sys_cuda_driver_version().ok().map(|version| {
        format!("{}.{}", cuda_driver_version_major(version), cuda_driver_version_minor(version))
    });
    Ok(Driver { version: nvml.sys_driver_version().ok(), cuda_version, gpu_count })
}

pub fn gpu(nvml: &Nvml, index: u32) -> Result<Device, String> {
    nvml.device_by_index(index).and_then(|handle| read(&handle, index)).map_err(explain)
}

fn read(gpu: &Handle, index: u32) -> Result<Device, NvmlError> {
    let mig_enabled = known(gpu.mig_mode())?.is_some_and(|mode| mode.current == 1);
    let memory = memory(gpu);
    let watts = |milliwatts: u32| f64::from(milliwatts) / 1000.0;
    let mut device = Device {
        uuid: known(gpu.uuid())?,
        name: known(gpu.name())?,
        shared_memory: !mig_enabled && matches!(memory, Err(NvmlError::NotSupported)),
        memory: known(memory)?.unwrap_or(Memory::UNKNOWN),
        utilization_percent: known(gpu.utilization_rates())?.map(|rates| rates.gpu),
        temperature_celsius: known(gpu.temperature(TemperatureSensor::Gpu))?.map(u32::cast_signed),
        power_watts: known(gpu.power_usage())?.map(watts),
        power_limit_watts: known(gpu.enforced_power_limit())?.map(watts),
        compute_mode: known(gpu.compute_mode())?.map(|mode| match mode {
            Mode::Default => ComputeMode::Default,
            Mode::Prohibited => ComputeMode::Prohibited,
            Mode::ExclusiveProcess | Mode::ExclusiveThread => ComputeMode::Exclusive,
        }),
        faults: faults(gpu)?,
        mig_enabled,
        ..Device::unknown(index)
    };
    if mig_enabled {
        add_slices(gpu, &mut device)?;
    } else {
        device.processes = processes(gpu, None)?;
    }
    Ok(device)
}

/// Any one field may be unsupported or forbidden. Only a dead GPU spoils the rest.
fn known<T>(result: Result<T, NvmlError>) -> Result<Option<T>, NvmlError> {
    match result {
        Err(error @ (NvmlError::GpuLost | NvmlError::ResetRequired)) => Err(error),
        other => Ok(other.ok()),
    }
}

fn add_slices(gpu: &Handle, device: &mut Device) -> Result<(), NvmlError> {
    // The count is a maximum, and there may be gaps.
    for index in 0..known(gpu.mig_device_count())?.unwrap_or(0) {
        let Some(slice) = known(gpu.mig_device_by_index(index))? else { continue };
        let name = known(slice.name())?;
        device.slices.push(Slice {
            index,
            uuid: known(slice.uuid())?,
            profile: name.and_then(|name| Some(name.rsplit_once("MIG ")?.1.to_owned())),
            memory: known(memory(&slice))?.unwrap_or(Memory::UNKNOWN),
            utilization_percent: None,
            extra: Vec::new(),
        });
        if let Some(processes) = processes(&slice, Some(index))? {
            device.processes.get_or_insert_default().extend(processes);
        }
    }
    Ok(())
}

fn memory(gpu: &Handle) -> Result<Memory, NvmlError> {
    let (total, used, free) = match gpu.memory_info() {
        Ok(memory) => (memory.total, memory.used, memory.free),
        // Drivers before 510 have only the first version of the call.
        Err(NvmlError::FailedToLoadSymbol(_) | NvmlError::FunctionNotFound) => {
            let read = nvml_sym(gpu.nvml().lib().nvmlDeviceGetMemoryInfo.as_ref())?;
            let mut memory = nvmlMemory_t { total: 0, free: 0, used: 0 };
            // SAFETY: the handle is live, and `memory` has the type that the call fills.
            nvml_try(unsafe { read(gpu.handle(), &mut memory) })?;
            (memory.total, memory.used, memory.free)
        }
        Err(error) => return Err(error),
    };
    Ok(Memory {
        total_mib: Some(total / MIB),
        used_mib: Some(used.div_ceil(MIB)),
        free_mib: Some(free / MIB),
    })
}

fn faults(gpu: &Handle) -> Result<Option<Vec<String>>, NvmlError> {
    let errors = known(gpu.total_ecc_errors(MemoryError::Uncorrected, EccCounter::Volatile))?;
    let (remap_pending, remap_failed) = known(remapped_rows(gpu))?.unzip();
    Ok(facts::faults([
        (facts::UNCORRECTABLE_ERRORS, errors.map(|count| count > 0)),
        (facts::REMAP_FAILED, remap_failed),
        (facts::NEEDS_RESET, remap_pending),
        (facts::NEEDS_RESET, known(gpu.are_pages_pending_retired())?),
    ]))
}

/// Whether a remapping of memory rows is pending, and whether one has failed.
fn remapped_rows(gpu: &Handle) -> Result<(bool, bool), NvmlError> {
    let read = nvml_sym(gpu.nvml().lib().nvmlDeviceGetRemappedRows.as_ref())?;
    let [mut corrected, mut uncorrected, mut pending, mut failed] = [0; 4];
    // SAFETY: the handle is live, and each pointer is to an integer.
    nvml_try(unsafe {
        read(gpu.handle(), &mut corrected, &mut uncorrected, &mut pending, &mut failed)
    })?;
    Ok((pending != 0, failed != 0))
}

fn processes(gpu: &Handle, slice: Option<u32>) -> Result<Option<Vec<Process>>, NvmlError> {
    // Version 3 adds nothing, and some 535 drivers overrun its buffer with larger records.
    let compute = match gpu.running_compute_processes_v2() {
        Err(NvmlError::FailedToLoadSymbol(_)) => first_version_processes(gpu),
        listed => listed.map(pids_and_bytes),
    };
    let Some(mut all) = known(compute)? else { return Ok(None) };
    all.extend(known(gpu.running_graphics_processes_v2())?.map(pids_and_bytes).unwrap_or_default());
    // A process that both computes and draws is in both lists.
    all.sort_by_key(|&(pid, _)| pid);
    all.dedup_by_key(|&mut (pid, _)| pid);

    let describe = |(pid, bytes): (u32, Option<u64>)| {
        let command = os::sees_host_processes().then(|| gpu.nvml().sys_process_name(pid, 4096));
        Process {
            pid: Some(pid),
            name: command.and_then(Result::ok).map(|it| facts::program(&it).to_owned()),
            owner: os::owner(pid),
            memory_mib: bytes.map(|bytes| bytes / MIB),
            slice,
            ..Process::UNKNOWN
        }
    };
    Ok(Some(all.into_iter().map(describe).collect()))
}

fn pids_and_bytes(processes: Vec<ProcessInfo>) -> Vec<(u32, Option<u64>)> {
    let pair = |process: ProcessInfo| match process.used_gpu_memory {
        UsedGpuMemory::Used(bytes) => (process.pid, Some(bytes)),
        UsedGpuMemory::Unavailable => (process.pid, None),
    };
    processes.into_iter().map(pair).collect()
}

/// For drivers that lack version 2.
fn first_version_processes(gpu: &Handle) -> Result<Vec<(u32, Option<u64>)>, NvmlError> {
    let list = nvml_sym(gpu.nvml().lib().nvmlDeviceGetComputeRunningProcesses.as_ref())?;
    let mut records = vec![nvmlProcessInfo_v1_t { pid: 0, usedGpuMemory: 0 }; 1024];
    let mut count = records.len() as u32;
    // SAFETY: the handle is live, and `records` has room for `count`.
    nvml_try(unsafe { list(gpu.handle(), &mut count, records.as_mut_ptr()) })?;
    let records = records.iter().take(count as usize);
    Ok(records.map(|it| (it.pid, Some(it.usedGpuMemory).filter(|&n| n != u64::MAX))).collect())
}
