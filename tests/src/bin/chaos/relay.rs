//! The KV API as a process that can be killed and frozen, while the fake behind it keeps the keys.

use std::net::SocketAddr;
use std::process::Command;

use hopline_tests::Process;
use tokio::net::{TcpListener, TcpStream};

pub async fn start(listen: SocketAddr, target: SocketAddr) -> Process {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--relay", &listen.to_string(), &target.to_string()]);
    Process::listening(&mut command, listen.port()).await
}

pub async fn serve(listen: SocketAddr, target: SocketAddr) -> ! {
    let listener = TcpListener::bind(listen).await.unwrap();
    loop {
        let (mut caller, _) = listener.accept().await.unwrap();
        tokio::spawn(async move {
            tokio::io::copy_bidirectional(&mut caller, &mut TcpStream::connect(target).await?).await
        });
    }
}
