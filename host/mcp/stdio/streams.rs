//! stdin and stdout as async streams.
//!
//! Pipes and sockets are polled directly. Files and terminals can't be, and go through tokio's threads.

use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

#[cfg(unix)]
pub fn input_is_a_file() -> bool {
    use rustix::fs::{FileType, fstat};

    fstat(io::stdin()).is_ok_and(|input| FileType::from_raw_mode(input.st_mode).is_file())
}

#[cfg(windows)]
pub fn input_is_a_file() -> bool {
    winapi_util::file::typ(winapi_util::HandleRef::stdin()).is_ok_and(|kind| kind.is_disk())
}

#[cfg(not(unix))]
pub fn open() -> io::Result<(Input, Output, impl Sized)> {
    Ok((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()), ()))
}

/// The third value puts the streams back as they were, since a shell may share them.
#[cfg(unix)]
pub fn open() -> io::Result<(Input, Output, impl Sized)> {
    use std::os::fd::{AsFd, OwnedFd};

    use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};
    use tokio::net::UnixStream;
    use tokio::net::unix::pipe;

    struct Restore([OFlags; 2]);

    impl Drop for Restore {
        fn drop(&mut self) {
            let _ = fcntl_setfl(io::stdin(), self.0[0]);
            let _ = fcntl_setfl(io::stdout(), self.0[1]);
        }
    }

    let restore = Restore([fcntl_getfl(io::stdin())?, fcntl_getfl(io::stdout())?]);
    let kind = |stream: &OwnedFd| io::Result::Ok(FileType::from_raw_mode(fstat(stream)?.st_mode));
    let socket = |stream: OwnedFd| {
        let socket = std::os::unix::net::UnixStream::from(stream);
        socket.set_nonblocking(true)?;
        UnixStream::from_std(socket)
    };
    let stdin = io::stdin().as_fd().try_clone_to_owned()?;
    let input: Input = match kind(&stdin)? {
        FileType::Fifo => Box::new(pipe::Receiver::from_owned_fd(stdin)?),
        FileType::Socket => Box::new(socket(stdin)?),
        _ => Box::new(tokio::io::stdin()),
    };
    let stdout = io::stdout().as_fd().try_clone_to_owned()?;
    let output: Output = match kind(&stdout)? {
        FileType::Fifo => Box::new(pipe::Sender::from_owned_fd(stdout)?),
        FileType::Socket => Box::new(socket(stdout)?),
        _ => Box::new(tokio::io::stdout()),
    };
    Ok((input, output, restore))
}
