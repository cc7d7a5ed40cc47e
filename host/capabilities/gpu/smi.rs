//! Turns what `probe.sh` prints into a report: `nvidia-smi -q -x`, `nvidia-smi -L` and `ps`.
//!
//! Tags come and go between drivers, and any value can be `N/A` or a sentence.

use std::collections::HashMap;
use std::str::FromStr;

use roxmltree::{Document, Node, ParsingOptions};

use super::facts;
use super::wit::{ComputeMode, Device, Machine, Memory, Process, Report, Slice};
use crate::text::shorten;

pub const SECTION_MARK: &str = "\n@toolcrib ";
pub const LAST_SECTION: &str = "\n@toolcrib end\n";

pub fn report(host: &str, output: &str) -> Report {
    let output = without_arguments(&output.replace('\r', ""));
    let sections = output.split(SECTION_MARK).skip(1);
    let sections: Vec<_> = sections.filter_map(|section| section.split_once('\n')).collect();
    let section = |wanted| sections.iter().find(|(name, _)| *name == wanted).map(|(_, text)| *text);
    if section("missing").is_some() {
        return Report::failed(host, "No NVIDIA driver is installed: nvidia-smi was not found.");
    }
    let list = section("list").unwrap_or_default();
    let lookup = Lookup::new(list, section("owners").unwrap_or_default());

    let mut report = Report::empty();
    let mut machine = Machine::new(host, "ssh");
    let whole = lookup.add_gpus(section("all").unwrap_or_default(), 0, &mut machine);
    for (name, text) in &sections {
        let Some(index) = name.strip_prefix("gpu ").and_then(number) else { continue };
        if let Err(message) = lookup.add_gpus(text, index, &mut machine) {
            report.note(host, format!("GPU {index}: {message}"));
        }
    }
    if machine.devices.is_empty() {
        return Report::failed(host, whole.err().unwrap_or("nvidia-smi sees no GPU.".into()));
    }
    // Some drivers leave a dead GPU out of the XML, and still succeed.
    if report.problems.is_empty() {
        list.lines().filter(|line| line.starts_with("Unable")).for_each(|it| report.note(host, it));
    }
    machine.devices.sort_by_key(|device| device.index);
    machine.devices.dedup_by_key(|device| device.index);
    report.machines.push(machine);
    report
}

/// Done before parsing, so that no odd character in one user's command line can spoil the document.
fn without_arguments(output: &str) -> String {
    const OPEN: &str = "<process_name>";
    let mut pieces = output.split(OPEN);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (command, rest) = piece.split_at(piece.find("</process_name>").unwrap_or(0));
        let name = facts::program(command).split(|c: char| c.is_control() || "<>&".contains(c));
        kept.extend([OPEN].into_iter().chain(name.take(1)).chain([rest]));
    }
    kept
}

/// What the XML lacks.
#[derive(Default)]
struct Lookup<'a> {
    indexes: HashMap<&'a str, u32>,
    /// The profile and UUID of each slice, by its parent's UUID and its index.
    slices: HashMap<(&'a str, u32), (&'a str, &'a str)>,
    owners: HashMap<u32, &'a str>,
}

impl<'a> Lookup<'a> {
    fn new(list: &'a str, owners: &'a str) -> Self {
        let mut lookup = Self::default();
        let mut parent = "";
        for (description, uuid) in list.lines().filter_map(|line| line.rsplit_once("(UUID: ")) {
            let uuid = uuid.trim_end().trim_end_matches(')');
            let index = |word: &str| number(word.trim_end_matches(':'));
            match description.split_whitespace().collect::<Vec<_>>()[..] {
                ["GPU", word, ..] => {
                    parent = uuid;
                    lookup.indexes.extend(index(word).map(|index| (uuid, index)));
                }
                ["MIG", profile, "Device", word] => {
                    lookup.slices.extend(index(word).map(|it| ((parent, it), (profile, uuid))));
                }
                _ => {}
            }
        }
        let owners = owners.lines().filter_map(|line| line.trim().split_once(' '));
        lookup.owners =
            owners.filter_map(|(pid, user)| Some((number(pid)?, user.trim()))).collect();
        lookup
    }

    /// Reads one run of `nvidia-smi -q -x`, with any warnings around it.
    fn add_gpus(&self, run: &str, first_index: u32, machine: &mut Machine) -> Result<(), String> {
        const CLOSE: &str = "</nvidia_smi_log>";
        let span = run.find("<nvidia_smi_log").zip(run.rfind(CLOSE));
        let Some(xml) = span.and_then(|(start, end)| run.get(start..end + CLOSE.len())) else {
            let words = run.lines().map(str::trim).filter(|line| !line.contains('<'));
            let words = words.collect::<Vec<_>>().join(" ");
            return Err(format!("nvidia-smi failed: {}", shorten(words.trim(), 300)));
        };
        let options = ParsingOptions { nodes_limit: 2_000_000, ..Default::default() };
        let document = Document::parse_with_options(xml, options)
            .map_err(|error| format!("nvidia-smi's XML is damaged: {error}"))?;
        let log = document.root_element();
        let version =
            |tag| text(log, tag).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        machine.driver_version = version("driver_version").map(str::to_owned);
        machine.cuda_version = version("cuda_version").map(str::to_owned);
        let gpus = children(log, "gpu").zip(first_index..=u32::MAX);
        machine.devices.extend(gpus.map(|(gpu, position)| self.device(gpu, position)));
        Ok(())
    }

    fn device(&self, gpu: Node, position: u32) -> Device {
        let uuid = text(gpu, "uuid").filter(|uuid| uuid.starts_with("GPU-"));
        let mig_enabled = text(gpu, "mig_mode/current_mig") == Some("Enabled");
        let slices = find(gpu, "mig_devices").into_iter().flat_map(|it| children(it, "mig_device"));
        let slices: Vec<_> = slices.collect();
        let power = find(gpu, "gpu_power_readings").or_else(|| find(gpu, "power_readings"));
        let watts = |tags: [&str; 3]| {
            tags.iter().find_map(|tag| value(power?, tag).filter(|it: &f64| it.is_finite()))
        };
        let processes =
            find(gpu, "processes").filter(|it| !is_unsupported(it.text())).map(|list| {
                children(list, "process_info")
                    .map(|process| self.process(process, &slices))
                    .collect()
            });
        let index = uuid.and_then(|uuid| self.indexes.get(uuid)).copied().unwrap_or(position);
        Device {
            uuid: uuid.map(str::to_owned),
            name: text(gpu, "product_name").map(str::to_owned),
            memory: memory(gpu),
            shared_memory: !mig_enabled && is_unsupported(text(gpu, "fb_memory_usage/total")),
            utilization_percent: value(gpu, "utilization/gpu_util"),
            temperature_celsius: value(gpu, "temperature/gpu_temp"),
            power_watts: watts(["power_draw", "average_power_draw", "instant_power_draw"]),
            power_limit_watts: watts([
                "current_power_limit",
                "enforced_power_limit",
                "power_limit",
            ]),
            compute_mode: text(gpu, "compute_mode").and_then(|mode| match mode {
                "Default" => Some(ComputeMode::Default),
                "Prohibited" => Some(ComputeMode::Prohibited),
                _ => mode.starts_with("Exclusive").then_some(ComputeMode::Exclusive),
            }),
            faults: faults(gpu),
            mig_enabled,
            slices: slices.iter().filter_map(|&slice| self.slice(slice, uuid)).collect(),
            processes,
            ..Device::unknown(index)
        }
    }

    fn slice(&self, slice: Node, parent: Option<&str>) -> Option<Slice> {
        let index = value(slice, "index")?;
        let listed = parent.and_then(|parent| self.slices.get(&(parent, index)).copied());
        Some(Slice {
            index,
            uuid: listed.map(|(_, uuid)| uuid.to_owned()),
            profile: listed.map(|(profile, _)| profile.to_owned()),
            memory: memory(slice),
            utilization_percent: None,
            extra: Vec::new(),
        })
    }

    fn process(&self, process: Node, slices: &[Node]) -> Process {
        let instance = |node| ["gpu_instance_id", "compute_instance_id"].map(|it| text(node, it));
        let slice = slices.iter().find(|&&slice| instance(slice) == instance(process));
        let pid = value(process, "pid");
        Process {
            pid,
            name: text(process, "process_name").map(str::to_owned),
            owner: pid.and_then(|pid| self.owners.get(&pid)).map(|owner| owner.to_string()),
            memory_mib: value(process, "used_memory"),
            slice: slice.and_then(|&slice| value(slice, "index")),
            ..Process::UNKNOWN
        }
    }
}

fn memory(owner: Node) -> Memory {
    let mib = |tag| value(find(owner, "fb_memory_usage")?, tag);
    Memory { total_mib: mib("total"), used_mib: mib("used"), free_mib: mib("free") }
}

fn faults(gpu: Node) -> Option<Vec<String>> {
    let says_yes = |path| match text(gpu, path)? {
        "Yes" | "Reset" | "Reboot" | "Drain and Reset" => Some(true),
        "No" | "None" => Some(false),
        _ => None,
    };
    let counters = find(gpu, "ecc_errors/volatile").into_iter().flat_map(|it| it.children());
    let errors = counters.filter_map(|counter| match counter.tag_name().name() {
        "double_bit" => value::<u64>(counter, "total"),
        tag if tag.contains("uncorrectable") => number(counter.text()?),
        _ => None,
    });
    // A GPU that has failed puts the error in place of each value.
    let failure = text(gpu, "fb_memory_usage/free").filter(|text| {
        ["lost", "reset", "error"].iter().any(|word| text.to_ascii_lowercase().contains(word))
    });
    facts::faults([
        (failure.unwrap_or_default(), failure.map(|_| true)),
        (facts::UNCORRECTABLE_ERRORS, errors.max().map(|count| count > 0)),
        (facts::REMAP_FAILED, says_yes("remapped_rows/remapped_row_failure")),
        (facts::NEEDS_RESET, says_yes("remapped_rows/remapped_row_pending")),
        (facts::NEEDS_RESET, says_yes("retired_pages/pending_retirement")),
        (facts::NEEDS_RESET, says_yes("gpu_reset_status/reset_required")),
        (facts::NEEDS_RESET, says_yes("gpu_recovery_action")),
    ])
}

fn is_unsupported(text: Option<&str>) -> bool {
    matches!(text.map(str::trim), Some("N/A" | "Not Supported"))
}

fn children<'a>(parent: Node<'a, 'a>, tag: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |child| child.has_tag_name(tag))
}

fn find<'a>(start: Node<'a, 'a>, path: &str) -> Option<Node<'a, 'a>> {
    path.split('/').try_fold(start, |node, tag| children(node, tag).next())
}

fn text<'a>(start: Node<'a, 'a>, path: &str) -> Option<&'a str> {
    find(start, path)?.text().map(str::trim).filter(|text| !text.is_empty())
}

fn value<T: FromStr>(start: Node, path: &str) -> Option<T> {
    number(text(start, path)?)
}

/// The number before a unit, as in `81920 MiB`.
fn number<T: FromStr>(text: &str) -> Option<T> {
    text.split_whitespace().next()?.parse().ok()
}
