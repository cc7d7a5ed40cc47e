//! The signals that would end the process, caught so that it can put its affairs in order first.

pub use self::os::{Signals, die_of};

#[cfg(unix)]
mod os {
    use std::io;
    use std::task::Poll;

    use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    use tokio::signal::unix::{Signal, signal};

    pub struct Signals(Vec<(i32, Signal)>);

    impl Signals {
        pub fn listen() -> io::Result<Self> {
            let others = [SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];
            let others = others.into_iter().filter(|&number| !is_ignored(number));
            let listen = |number: i32| Ok((number, signal(number.into())?));
            [SIGTERM, SIGINT]
                .into_iter()
                .chain(others)
                .map(listen)
                .collect::<Result<_, _>>()
                .map(Self)
        }

        /// The signal's number.
        pub async fn next(&mut self) -> i32 {
            std::future::poll_fn(|context| {
                let mut signals = self.0.iter_mut();
                let came = signals.find_map(|(number, signal)| {
                    signal.poll_recv(context).is_ready().then_some(*number)
                });
                came.map_or(Poll::Pending, Poll::Ready)
            })
            .await
        }
    }

    /// As `nohup` arranges for SIGHUP.
    fn is_ignored(number: i32) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action this only reads the old.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(number, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    }

    /// A shell stops a loop on Ctrl-C only if the program died of that signal.
    pub fn die_of(number: i32) -> ! {
        // SAFETY: neither call touches memory, and the default action runs no code of ours.
        unsafe {
            libc::signal(number, libc::SIG_DFL);
            libc::raise(number);
        }
        // A container's first process survives that.
        std::process::exit(128 + number)
    }
}

#[cfg(windows)]
mod os {
    use std::io;

    use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

    const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

    pub struct Signals(CtrlC, CtrlBreak, CtrlClose);

    impl Signals {
        pub fn listen() -> io::Result<Self> {
            Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
        }

        /// The status to exit with.
        pub async fn next(&mut self) -> i32 {
            tokio::select! {
                _ = self.0.recv() => {}
                _ = self.1.recv() => {}
                _ = self.2.recv() => {}
            }
            STATUS_CONTROL_C_EXIT
        }
    }

    pub fn die_of(status: i32) -> ! {
        std::process::exit(status)
    }
}
