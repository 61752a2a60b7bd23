//! Runs a command, such as the end-to-end tests, with a MySQL server for every origin that it starts.

use std::process::{Command, ExitCode};

use hopline_tests::services::{MYSQL_VARIABLE, MySql};

#[tokio::main]
async fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let mut command = Command::new(arguments.next().expect("usage: with-mysql COMMAND [ARGS]"));
    let server = if std::env::var_os(MYSQL_VARIABLE).is_none() { Some(MySql::start().await) } else { None };
    command.args(arguments).envs(server.iter().map(|server| (MYSQL_VARIABLE, &server.url)));
    if command.status().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
