//! What the GPU sources need from the operating system.

pub use self::system::*;

#[cfg(unix)]
mod system {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::LazyLock;
    use std::{fs, io};

    use rustix::process::{self, Pid, Signal};

    pub fn host_name() -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }

    /// On Linux, the running code even after its file has been replaced.
    pub fn this_program() -> io::Result<Command> {
        let linux = cfg!(target_os = "linux");
        let path = if linux { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(path);
        command.arg0("toolcrib");
        Ok(command)
    }

    /// Skips the exit handlers, in which a driver could hang.
    pub fn exit_at_once() {
        let _ = process::kill_process(process::getpid(), Signal::KILL);
    }

    /// Takes the terminal away, so that not even a jump host can prompt, and makes the child the
    /// leader of a group.
    pub fn detach(command: &mut Command) {
        let in_child = || {
            // For when the server is killed, and so can't end the child itself.
            #[cfg(target_os = "linux")]
            process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(process::setsid().map(drop)?)
        };
        // SAFETY: both are bare system calls, which are safe after a fork.
        unsafe { command.pre_exec(in_child) };
    }

    /// Ends a detached child, and whatever it started.
    pub fn kill_group(leader: u32) {
        if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
            let _ = process::kill_process_group(leader, Signal::KILL);
        }
    }

    /// In a container NVML gives the host's PIDs, which there may belong to other processes.
    pub fn sees_host_processes() -> bool {
        static SEES: LazyLock<bool> = LazyLock::new(|| is_initial_namespace("pid", 0xEFFF_FFFC));
        *SEES
    }

    /// Linux gives the namespaces that it boots with fixed inode numbers.
    fn is_initial_namespace(kind: &str, inode: u64) -> bool {
        fs::metadata(format!("/proc/self/ns/{kind}")).is_ok_and(|it| it.ino() == inode)
    }

    /// The device and folder of a process's `/`.
    fn root_of(process: &str) -> Option<Vec<String>> {
        let mounts = fs::read_to_string(format!("/proc/{process}/mountinfo")).ok()?;
        let root = mounts.lines().rfind(|mount| mount.split(' ').nth(4) == Some("/"))?;
        Some(root.split(' ').skip(2).take(2).map(str::to_owned).collect())
    }

    pub fn owner(pid: u32) -> Option<String> {
        // A container that shares the host's PIDs still has user IDs or names of its own.
        static KNOWS_USERS: LazyLock<bool> = LazyLock::new(|| {
            sees_host_processes()
                && is_initial_namespace("user", 0xEFFF_FFFD)
                && root_of("1").is_none_or(|root| Some(root) == root_of("self"))
        });
        let uid = KNOWS_USERS.then(|| fs::metadata(format!("/proc/{pid}")).ok())??.uid();
        let user = uzers::get_user_by_uid(uid);
        Some(user.map_or(uid.to_string(), |user| user.name().to_string_lossy().into_owned()))
    }
}

#[cfg(not(unix))]
mod system {
    use std::process::Command;

    pub fn host_name() -> String {
        std::env::var("COMPUTERNAME").unwrap_or_else(|_| "localhost".into())
    }

    pub fn this_program() -> std::io::Result<Command> {
        std::env::current_exe().map(Command::new)
    }

    pub fn exit_at_once() {
        std::process::exit(0)
    }

    pub fn detach(_command: &mut Command) {}

    pub fn kill_group(_leader: u32) {}

    pub fn sees_host_processes() -> bool {
        true
    }

    pub fn owner(_pid: u32) -> Option<String> {
        None
    }
}
